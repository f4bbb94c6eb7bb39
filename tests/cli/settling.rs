//! Settling students through `grader review`, and the files that it hands out.

use serde_json::json;

use crate::batch_input::{HALF, RIGHT, class_lab, grades};
use crate::deadlines::{commit, worksheet};
use crate::returning::{addressees, returned};
use crate::rubrics::{BATCH, STYLE, with_a_rubric};
use crate::server::{Server, adding};

#[test]
fn the_history_says_who_upheld_an_appeal_and_who_withdrew_it() {
    let lab = class_lab();
    lab.write("class/bo/prog.sh", HALF).grader(BATCH).exits(0);
    let server = Server::start(&lab, "out");
    let undo = server.save(
        "bo",
        "Ann",
        adding("adjustments", json!({"points": "+0,5", "reason": "Appeal upheld"})),
    );
    server.download("grades.csv");
    assert_eq!(grades(&lab), ["bo 1.5 graded"]);
    server.save("bo", "Ben", undo);
    server.stop();
    assert_eq!(grades(&lab), ["bo 1 graded"]);
    let history = lab.json("out/students/bo/result.json")["student"]["history"].take();
    let dated = regex::Regex::new(r"20\d\d-\d\d-\d\d \d\d:\d\d:\d\d UTC").unwrap();
    let told = |line: &serde_json::Value| {
        dated.replace_all(line[0].as_str().unwrap(), "DATE").into_owned()
    };
    assert_eq!(told(&history[1]["signed"]), "Ann gave the adjustment 0.5 (Appeal upheld) on DATE.");
    let withdrawn =
        "the adjustment 0.5 (Appeal upheld): Ben did, on DATE. Ann had given it on DATE.";
    assert_eq!(told(&history[2]["withdrawn"]), withdrawn);
}

#[test]
fn a_set_score_settles_anyone_and_an_undone_withdrawal_comes_back_before_it() {
    let lab = with_a_rubric();
    lab.write("roster.csv", "name\nada\nbo\ncy\n")
        .grader(&format!("{BATCH} --roster roster.csv"))
        .exits(0);
    let server = Server::start(&lab, "out");
    let set = |score: &str, reason: &str| {
        adding("adjustments", json!({"score": score, "reason": reason}))
    };
    server.save("cy", "Ann", set("6", "On paper"));
    assert_eq!(server.try_to_save("cy", "Ben", set("7", "By mail")).0, 422);
    let withdrawal =
        server.save("bo", "Ann", adding("adjustments", json!({"points": "-1", "reason": "Late"})));
    server.save("bo", "Ann", set("4", "Agreed"));
    server.save("bo", "Ann", server.save("bo", "Ann", withdrawal));
    assert!(server.page("ada").contains("1 left"));
    server.stop();
    assert_eq!(grades(&lab), ["ada  needs-review", "bo 4 graded", "cy 6 missing"]);
}

#[test]
#[ignore = "needs git"]
fn a_commit_that_was_never_graded_is_outdated_until_the_next_batch() {
    let lab = class_lab();
    let first = commit(&lab, "ada", "2026-09-30T10:00:00Z", HALF);
    commit(&lab, "ada", "2026-10-01T09:00:00Z", RIGHT);
    commit(&lab, "bo", "2026-10-01T09:00:00Z", HALF);
    commit(&lab, "bo", "2026-10-02T09:00:00Z", RIGHT);
    commit(&lab, "cy", "2026-10-02T09:00:00Z", HALF);
    commit(&lab, "cy", "2026-10-05T09:00:00Z", RIGHT);
    lab.grader(&format!("{BATCH} --deadline 2026-10-01T12:00:00Z")).exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded", "cy  needs-review"]);
    let server = Server::start(&lab, "out");
    assert!(server.page("ada").contains(&first));
    let undo = server.save("ada", "Ann", adding("commits", json!({"commit": first})));
    server.save("bo", "Ann", adding("extensions", json!({"until": "2026-10-03 12:00"})));
    server.save("cy", "Ann", adding("extensions", json!({"until": "2026-10-03 12:00"})));
    for id in ["ada", "bo", "cy"] {
        assert!(server.page(id).contains("outdated until the next batch"), "{id}");
    }
    assert_eq!(server.post("download", &json!({"file": "feedback.zip"})).0, 422);
    assert_eq!(grades(&lab), ["ada 2 outdated", "bo 1 outdated", "cy  outdated"]);
    lab.grader("batch --out out").exits(0);
    assert_eq!(["ada", "bo", "cy"].map(|id| server.score(id)), ["1/2", "2/2", "1/2"]);
    server.save("ada", "Ann", undo);
    assert!(server.score("ada") == "2/2" && !server.page("ada").contains("outdated"));
}

#[test]
#[ignore = "needs git"]
fn a_mark_that_makes_another_commit_the_better_one_says_so() {
    let lab = class_lab();
    commit(&lab, "ada", "2026-10-01T09:00:00Z", b"#!/bin/sh\n");
    commit(&lab, "ada", "2026-10-02T09:00:00Z", RIGHT);
    let terms = "--deadline 2026-10-01T12:00:00Z --late 30%/day";
    lab.write("suite/style.toml", STYLE).grader(&format!("{BATCH} {terms}")).exits(0);
    let server = Server::start(&lab, "out");
    server.save("ada", "Ann", adding("marks", json!({"style/code": "8"})));
    assert!(server.page("ada").contains("can make another commit the better one"));
    server.save("ada", "Ann", adding("marks", json!({"style/code": "8"})));
    assert_eq!(server.score("ada"), "8/10");
}

#[test]
fn the_gradebook_and_the_zip_hold_all_that_was_saved_a_moment_before() {
    let lab = class_lab();
    let people = [(1, "Ada A"), (2, "Bo B")]
        .map(|(number, name)| (number, name, "Submitted for grading", ""));
    lab.write("suite/style.toml", STYLE).write("sheet.csv", worksheet(&people));
    lab.write("class/Ada A_1_assignsubmission_file/prog.sh", RIGHT);
    lab.write("class/Bo B_2_assignsubmission_file/prog.sh", HALF);
    lab.grader(&format!("{BATCH} --gradebook sheet.csv")).exits(0);
    let server = Server::start(&lab, "out");
    server.save("Ada-A-1", "Ann", adding("comments", json!({"item": "long", "text": "Split it"})));
    let (said, sheet) = server.download("gradebook.csv");
    assert!(
        String::from_utf8_lossy(&sheet).contains(",80,")
            && said.contains("(Bo B) has no final score")
    );
    let (said, zip) = server.download("feedback.zip");
    assert_eq!(addressees(lab.write("back.zip", zip)), ["Ada A_1"]);
    assert!(
        said.contains("It does not reach Bo B")
            && returned(&lab).pop_first().unwrap().1.contains("Split it")
    );
}

#[test]
fn a_class_from_no_course_site_gets_a_folder_for_each_student() {
    let lab = with_a_rubric();
    let server = Server::start(&lab, "out");
    server.save(
        "bo",
        "Ann",
        adding("comments", json!({"item": "long", "file": "prog.sh", "line": "2"})),
    );
    let files = returned(lab.write("back.zip", server.download("feedback.zip").1));
    assert_eq!(Vec::from_iter(files.keys()), ["bo/feedback.html", "bo/feedback.txt"]);
    assert!(!files["bo/feedback.txt"].contains("--case style/code"));
    assert!(files["bo/feedback.txt"].contains("2 │ echo 1\n  Too long."));
    assert_eq!(server.get("students/bo/feedback.txt").1, files["bo/feedback.txt"]);
    assert_eq!(server.get("students/bo/feedback.html").1, files["bo/feedback.html"]);
}

//! Resuming, regrading, sharding and merging.

use std::process::Stdio;

use crate::batch_input::{HALF, RIGHT, class_lab, grades, rows};
use crate::lab::{Lab, REPOSITORY, eventually};

const BATCH: &str = "batch class --suite suite --out out";

fn graded_class() -> Lab {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT)
        .write("class/bo/prog.sh", HALF)
        .grader(BATCH)
        .exits(0)
        .says("Graded 2 students");
    lab
}

#[test]
fn only_what_changed_runs_again_and_moved_scores_are_named() {
    let lab = graded_class();
    lab.grader(BATCH).says("Graded 0 students; 2 needed no new run").never_says("Moved");
    lab.write("class/bo/prog.sh", RIGHT)
        .grader(BATCH)
        .says("Graded 1 student")
        .says("Moved: bo, 1 → 2, on h/err (wrong-output → pass)");
    lab.write("suite/h.toml", lab.read("suite/h.toml").replace("2\\n", "3\\n"))
        .grader(BATCH)
        .says("Graded 2 students")
        .says("Moved: ada, 2 → 1");
    if !cfg!(portable) {
        lab.grader(&format!("{BATCH} --isolation off")).says("Graded 2 students");
    }
    lab.grader(&format!("{BATCH} --isolation off --regrade")).says("Graded 2 students");
}

#[test]
fn new_points_and_hints_only_rescore() {
    let lab = graded_class();
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "points = 4\nhint = \"Use stderr.\"");
    lab.grader(BATCH).says("Graded 0 students").says("Moved: ada, 2 → 5, on h/err (points)");
    assert!(lab.read("out/students/bo/feedback.html").contains("Use stderr."));
}

#[test]
fn a_grader_error_leaves_the_score_empty_and_is_tried_again() {
    let lab = graded_class();
    lab.script("suite/referee", "exit 1")
        .write("suite/i.toml", "[[case]]\nname = \"c\"\nreferee.command = [\"./referee\"]");
    lab.grader(BATCH).exits(3);
    assert_eq!(grades(&lab), ["ada  grader-error", "bo  grader-error"]);
    assert!(lab.json("out/students/ada/result.json")["score"].is_null());
    lab.script("suite/referee", r#"echo '{"verdict": "pass"}'"#).grader(BATCH).exits(0);
    lab.script("suite/referee", r#"echo '{"verdict": "rule-broken"}'"#)
        .grader(BATCH)
        .exits(0)
        .says("Moved: ada, 3 → 2");
}

#[test]
fn a_killed_batch_resumes_where_it_stopped() {
    let lab = class_lab();
    lab.write(
        "suite/suite.toml",
        lab.read("suite/suite.toml") + "isolation.read = [\"../gate\"]\n",
    )
    .write("gate/closed", "");
    let waits =
        format!("#!/bin/sh\n[ -e {} ] && sleep 9\necho 1; echo 2 >&2", lab.absolute("gate/closed"));
    lab.write("class/ada/prog.sh", RIGHT)
        .write("class/bo/prog.sh", HALF)
        .write("class/cy/prog.sh", waits);
    let mut first =
        lab.grader_command(&format!("{BATCH} -j 1")).stdout(Stdio::null()).spawn().unwrap();
    eventually("two results are saved", || lab.path("out/students/bo/result.json").exists());
    lab.grader(BATCH).exits(2).says("another grader is writing there");
    first.kill().unwrap();
    first.wait().unwrap();
    std::fs::remove_file(lab.path("gate/closed")).unwrap();
    lab.write("out/students/ada/result.json", "{\"format\": 1, \"sui");
    lab.grader(BATCH).exits(0).says("Graded 1 student; 2 needed").says("result.json is damaged");
    assert_eq!(lab.read("out/students/ada/result.json.damaged-1"), "{\"format\": 1, \"sui");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded", "cy 2 graded"]);
}

#[test]
fn one_student_can_be_looked_into_without_losing_the_others() {
    let lab = graded_class();
    lab.write("class/ada/prog.sh", HALF).write("class/cy/prog.sh", RIGHT);
    lab.grader(&format!("{BATCH} --student 'B*' --keep"))
        .exits(0)
        .says("Grading bo")
        .says("h/err wrong-output")
        .never_says("Grading ada");
    assert_eq!(grades(&lab), ["ada 2 outdated", "bo 1 graded", "cy  not-graded"]);
    assert!(lab.path("out/students/bo/kept/prog.sh").exists());
    lab.write("sheet.csv", "Student,ID,Test (1)\nPoints Possible,,2\nada,7,\nbo,8,\n");
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "hidden = true\nargs = [\"new\"]");
    lab.grader(&format!("{BATCH} --student ada --gradebook sheet.csv"))
        .says("(bo) has no final score (outdated)");
    assert!(!lab.read("out/students/bo/feedback.html").contains("line expected"));
    lab.grader(&format!("{BATCH} --student zed")).exits(2).says("matches nobody");
}

#[test]
fn adjustments_last_through_every_regrade() {
    let lab = graded_class();
    lab.write("adjust.csv", "student,points,reason\nada,-25%,late, by a day\nbo,-5,copied\n")
        .grader(&format!("{BATCH} --adjust adjust.csv"))
        .exits(0);
    lab.grader(&format!("{BATCH} --regrade")).exits(0);
    assert_eq!(grades(&lab), ["ada 1.5 graded", "bo 0 graded"]);
    assert!(
        lab.read("out/students/ada/feedback.html").contains("Adjusted by -0.5: late, by a day")
    );
    lab.write("adjust.csv", "student,points,reason\n")
        .grader(&format!("{BATCH} --adjust adjust.csv"))
        .says("Moved: ada, 1.5 → 2, by an adjustment");
}

#[test]
fn feedback_holds_nothing_of_hidden_cases_or_other_students() {
    let lab = graded_class();
    lab.write("suite/h.toml", "[[case]]\nname = \"c\"\nargs = [\"SECRET\"]\nstdout = \"SECRET\"\nhint = \"SECRET\"\nhidden = true").grader(BATCH).exits(0);
    let page = lab.read("out/students/bo/feedback.html");
    assert!(
        page.contains("h/c")
            && !page.contains("SECRET")
            && !page.contains(">ada")
            && !page.contains(&lab.absolute(""))
    );
    assert!(
        lab.read("out/students/bo/staff.html").contains("SECRET")
            && lab.read("out/students/bo/result.json").contains("SECRET")
    );
}

#[test]
fn merged_shards_equal_one_run_and_a_wrong_set_is_refused() {
    let lab = class_lab();
    for index in 0..12 {
        lab.write(&format!("class/s{index}/prog.sh"), if index % 3 == 0 { HALF } else { RIGHT });
    }
    lab.write("roster.csv", "name\ns1\nAbsent One\n").write("adjust.csv", "s2,-1,late");
    let batch = |options: &str| {
        lab.grader(&format!(
            "batch class --suite suite --roster roster.csv --adjust adjust.csv {options}"
        ))
    };
    batch("--out whole").exits(0);
    for index in 1..=3 {
        batch(&format!("--out part{index} --shard {index}/3")).exits(0).never_says("13 students");
    }
    lab.grader("merge part3 part1 part2 --out merged").exits(0);
    lab.shell("diff -r -x .given.json -I merged_suite -I staff_digest -I '20[0-9][0-9]-[0-9][0-9]-[0-9][0-9]' whole merged")
        .exits(0);

    lab.grader("merge part1 part2 --out m").exits(2).says("missing shards: 3/3");
    lab.grader("merge part1 part2 part3 part1 --out m").exits(2).says("repeated");
    lab.grader("merge whole --out m").exits(2).says("not graded with --shard");
    lab.write("class/s0/prog.sh", RIGHT);
    batch("--out part1 --shard 1/3").exits(0);
    lab.grader("merge part1 part2 part3 --out m").exits(2).says("graded from another download");
    for index in 2..=3 {
        batch(&format!("--out part{index} --shard {index}/3")).exits(0);
    }
    lab.grader("merge part1 part2 part3 --out renewed").exits(0);
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "points = 2");
    batch("--out part3 --shard 3/3").exits(0);
    lab.grader("merge part1 part2 part3 --out m").exits(2).says("a different suite");
    batch("--out x --shard 4/3").exits(2);
}

#[test]
fn a_folder_that_is_not_ours_or_is_newer_is_left_alone() {
    let lab = graded_class();
    lab.write("site/index.html", "mine")
        .grader("batch class --suite suite --out site")
        .exits(2)
        .says("no batch wrote");
    lab.grader(&format!("{BATCH} --case g"))
        .exits(2)
        .says("such as h/err, which this run would lose");
    lab.grader("batch class --suite card_game --out out").exits(2).says("the suite test");
    lab.write("out/batch.json", "{\"format\": 2}").grader(BATCH).exits(2).says("newer grader");
    lab.write("out/batch.json", "{\"form").grader(BATCH).exits(2).says("damaged");
}

/// The shard in this fixture must never be written again: it stands for what users have stored.
#[test]
fn a_stored_folder_of_format_1_opens_whole() {
    let lab = Lab::new();
    lab.grader(&format!("merge {REPOSITORY:?}/tests/fixtures/format-1 --out out")).exits(0);
    assert_eq!(grades(&lab), ["Absent One  missing", "ada 1.5 graded", "bo 1 graded"]);
    let page = lab.read("out/students/bo/feedback.html");
    assert!(page.contains("class=\"line expected\"") && page.contains("Use stderr."));
}

/// Nor must this folder, which has manual marks, a late rule, a fix and an adjustment.
#[test]
fn a_stored_folder_keeps_its_marks_its_history_and_what_each_decision_was_for() {
    let lab = Lab::new();
    lab.copy(format!("{REPOSITORY}/tests/fixtures/format-1-history/."), ".");
    let stored = || {
        let history =
            |id| lab.json(&format!("out/students/{id}/result.json"))["student"]["history"].take();
        let rows = rows(&lab, "out/grades.csv").into_iter().map(|row| row[..10].to_vec());
        (Vec::from_iter(rows), ["ada-11", "bo-12", "cy-13"].map(history))
    };
    let before = stored();
    assert_eq!(before.1[2].as_array().unwrap().len(), 3);
    lab.grader(BATCH)
        .exits(0)
        .never_says("Moved")
        .never_says("other work")
        .never_says("has changes");
    assert_eq!(stored(), before);
    lab.write("class/cy_13_103_prog.sh", "echo 4")
        .grader(BATCH)
        .says("Staff made a fix for other work");
    lab.shell("rm -r out/staff/fixes/cy-13").exits(0);
    lab.grader(BATCH).says("basics/style was marked for other work");
}

#[test]
fn a_mended_interpreter_script_regrades() {
    let lab = graded_class();
    lab.write("suite/suite.toml", lab.read("suite/suite.toml") + "interpreter = [\"./run.sh\"]");
    lab.script("suite/run.sh", "").grader(BATCH).says("Moved: ada, 2 → 0");
    lab.script("suite/run.sh", "exec sh \"$@\"").grader(BATCH).says("Moved: ada, 0 → 2");
}

//! What staff said, as files: who may change it, and what a folder survives.

use std::process::Stdio;

use crate::batch_input::{HALF, RIGHT, class_lab, grades, rows};
use crate::deadlines::worksheet;
use crate::lab::{Lab, Output, REPOSITORY, eventually};
use crate::record::history;

const BATCH: &str = "batch class --suite suite --out out";
const AGAIN: &str = "batch --out out";
const ADJUSTMENTS: &str = "out/staff/adjustments.csv";

fn class_of_two() -> Lab {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo/prog.sh", HALF);
    lab
}

#[test]
fn a_sheet_withdraws_only_its_own_rows_and_a_repeated_command_undoes_no_edit() {
    let lab = class_of_two();
    let adjust = |name: &str, rows: &str| {
        lab.write(name, format!("student,points,reason\n{rows}"))
            .grader(&format!("{BATCH} --adjust {name}"))
    };
    adjust("a.csv", "ada,-1,no report\nbo,-1,no report\n").exits(0);
    let kept = lab.read(ADJUSTMENTS);
    for rows in ["bo,+1,appeal\n", ""] {
        adjust("b.csv", rows).exits(2).says("ada: -1 (no report)").says(ADJUSTMENTS);
    }
    assert_eq!(lab.read(ADJUSTMENTS), kept);
    lab.write(ADJUSTMENTS, kept.replace("ada,-1", "ada,-0.5"));
    adjust("a.csv", "ada,-1,no report\nbo,-1,no report\n").exits(0);
    adjust("a.csv", "ada,-1,no report\n").exits(0);
    assert_eq!(grades(&lab), ["ada 1.5 graded", "bo 1 graded"]);
    let line = &lab.json("out/students/bo/result.json")["student"]["history"][1];
    assert_eq!(line["withdrawn"][0], "the adjustment -1 (no report)");
    assert!(!lab.read("out/batch.json").contains("no report"));
}

#[test]
fn several_markers_share_a_class_unless_they_disagree() {
    let lab = class_of_two();
    lab.write("suite/s.toml", "[[case]]\nname = 'c'\nmanual = true\npoints = 8\n");
    lab.write("a.csv", "student,s/c,marker\nada,3,Kim\n").write("b.csv", "student,s/c\nbo,4\n");
    lab.grader(&format!("{BATCH} --marks a.csv")).exits(0);
    lab.grader(&format!("{AGAIN} --marks b.csv")).exits(2).says("ada: 3 (s/c)");
    lab.grader(&format!("{AGAIN} --marks a.csv --marks b.csv")).exits(0);
    assert!(lab.read("out/staff/marks.csv").contains("Kim"));
    lab.write("b.csv", "student,s/c\nbo,4\nada,5\n");
    lab.grader(&format!("{AGAIN} --marks a.csv --marks b.csv")).exits(2).says("b.csv:3 says 5");
    assert_eq!(grades(&lab), ["ada 5 graded", "bo 5 graded"]);
}

#[test]
fn a_team_s_row_and_its_result_follow_the_members_when_the_download_is_gone() {
    let lab = class_lab();
    lab.write("class/red/prog.sh", RIGHT).write("class/blue/prog.sh", HALF);
    lab.write("teams.csv", "ada,red\nbo,blue\n").write("adjust.csv", "red,-0.5,untidy");
    lab.grader(&format!("{BATCH} --teams teams.csv --adjust adjust.csv")).exits(0);
    lab.write("out/staff/teams.csv", "student,team\nada,blue\nbo,red\n").shell("rm -r class suite");
    lab.grader(AGAIN).exits(0).says("the stored results were rescored");
    assert_eq!(grades(&lab), ["ada 1 graded", "bo 1.5 graded"]);
    assert_eq!(lab.read("out/students/bo/sources/prog.sh").as_bytes(), RIGHT);
}

#[test]
fn someone_leaves_only_with_the_roster_or_their_row_and_comes_back_as_they_were() {
    let lab = class_of_two();
    lab.write("roster.csv", "name,login,email\nAda Quill,ada,a@example.edu\nBo Marsh,bo,\n");
    lab.write("adjust.csv", "bo,+0.5,appeal").copy("class/ada", "few/ada");
    lab.grader(&format!("{BATCH} --roster roster.csv --adjust adjust.csv")).exits(0);
    assert_eq!(rows(&lab, "out/grades.csv")[0][9..], ["ada", "", "ada", "a@example.edu"]);
    let whole = lab.read("out/staff/roster.csv");
    lab.write("out/staff/roster.csv", whole.replace("Bo Marsh,bo,\n", ""));
    lab.grader(AGAIN).exits(0).says("bo handed something in, but is not on the roster");
    lab.grader("batch few --out out").exits(0).says("bo is no longer in the class");
    assert_eq!(grades(&lab), ["Ada Quill 2 graded"]);
    lab.write("out/staff/roster.csv", whole).grader(AGAIN).exits(0);
    assert_eq!(grades(&lab), ["Ada Quill 2 graded", "Bo Marsh 1.5 graded"]);
    lab.shell("rm out/staff/roster.csv; sed -i /^ada/d out/staff/people.csv").exits(0);
    lab.grader(AGAIN).exits(0);
    assert_eq!(grades(&lab), ["bo 1.5 graded"]);
}

#[test]
fn new_work_comes_in_only_when_its_download_is_named() {
    let lab = class_of_two();
    lab.grader(BATCH).exits(0);
    lab.write("class/bo/prog.sh", RIGHT).write("class/cy/prog.sh", RIGHT);
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "points = 2");
    lab.grader(AGAIN).exits(0).says("has changed for 1 submission");
    assert_eq!(grades(&lab), ["ada 3 graded", "bo 1 graded"]);
}

#[test]
fn another_assignment_is_refused_or_not_used_whatever_its_name_and_its_cases_are_called() {
    let lab = class_of_two();
    lab.grader(BATCH).exits(0);
    lab.copy("suite", "next").write("week2/ada/prog.sh", "echo 3");
    lab.shell("sed -i 's/= \"[12]/= \"3/' next/[gh].toml").exits(0);
    lab.grader("batch week2 --suite next --out out").exits(2).says("another assignment");
    lab.shell("cp next/* suite && rm -r class").exits(0);
    lab.grader(AGAIN).exits(0).says("has other cases now");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded"]);
}

#[test]
fn a_worksheet_times_only_the_work_that_it_was_about() {
    let lab = class_lab();
    let hand_in = |program| lab.write("class/Ada A_1_assignsubmission_file/prog.sh", program);
    let sheet = |status| worksheet(&[(1, "Ada A", status, "")]);
    let line = format!("{BATCH} --gradebook sheet.csv --late 50%");
    hand_in(HALF).write("sheet.csv", sheet("Submitted")).grader(&line).exits(0);
    hand_in(RIGHT).grader(&line).exits(0);
    assert_eq!(grades(&lab), ["Ada A  needs-review"]);
    lab.write("sheet.csv", sheet("Submitted – 2 days late")).grader(&line).exits(0);
    assert_eq!(rows(&lab, "out/gradebook.csv")[0][1], "50");
}

#[test]
fn an_edit_made_while_the_class_is_graded_counts() {
    let lab = class_of_two();
    lab.write(
        "suite/suite.toml",
        lab.read("suite/suite.toml") + "limits.time = '20s'\nisolation.read = ['../gate']\n",
    );
    let waits = format!(
        "#!/bin/sh\nwhile [ -e {} ]; do sleep 0.05; done; echo 1",
        lab.absolute("gate/closed")
    );
    lab.write("gate/closed", "").write("class/bo/prog.sh", waits);
    let run = lab.grader_command(BATCH).stdout(Stdio::piped()).spawn().unwrap();
    eventually("the batch has begun", || lab.path("out/batch.json").exists());
    lab.write(ADJUSTMENTS, "student,points,reason\nada,-1,no report\n");
    std::fs::remove_file(lab.path("gate/closed")).unwrap();
    assert!(run.wait_with_output().unwrap().status.success());
    assert_eq!(grades(&lab), ["ada 1 graded", "bo 1 graded"]);
    assert_eq!(history(&lab, "ada"), ["1 first-grading"]);
}

#[test]
fn all_but_the_staff_folder_and_the_history_can_be_made_again() {
    let lab = class_of_two();
    lab.grader(BATCH).exits(0);
    lab.write(ADJUSTMENTS, "student,points,reason\nada,-1,no report\n").grader(AGAIN).exits(0);
    let state = || (grades(&lab), history(&lab, "ada"));
    let before = state();
    for (damage, line) in [
        ("rm out/batch.json", AGAIN),
        ("truncate -s 9 out/work/ada/* out/published.json", AGAIN),
        ("truncate -s -9 out/history.jsonl", AGAIN),
        ("cd out; rm -r students work *.json *.csv *.html", BATCH),
    ] {
        lab.shell(damage).exits(0);
        lab.grader(line).exits(0).never_says("Moved");
        assert_eq!(state(), before, "{damage}");
    }
}

#[test]
fn a_migration_that_is_killed_anywhere_loses_nothing() {
    for micros in (0..60_000).step_by(6000) {
        let lab = Lab::new();
        lab.copy(format!("{REPOSITORY}/tests/fixtures/format-1-history/out"), "out");
        let before = (grades(&lab), history(&lab, "cy-13"));
        let mut run = lab.grader_command(AGAIN).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_micros(micros));
        let _ = run.kill();
        run.wait().unwrap();
        lab.grader(AGAIN).exits(0).never_says("Moved").never_says("warning: the");
        assert_eq!((grades(&lab), history(&lab, "cy-13")), before);
        assert!(lab.path("out/staff/fixes/cy-13/prog.sh").exists());
    }
}

#[test]
fn what_a_referee_reads_is_part_of_its_verdict() {
    let lab = class_of_two();
    lab.script("suite/referee", "echo \"{\\\"verdict\\\": \\\"$(cat data/start ../end)\\\"}\"");
    lab.write("suite/i.toml", "[[case]]\nname = 'c'\nreferee.command = ['./referee']");
    for (start, end, ran, score) in
        [("pass", "", 2, 3), ("pass", "", 0, 3), ("", "pass", 2, 3), ("", "goal-missed", 2, 2)]
    {
        lab.write("suite/data/start", start).write("end", end);
        lab.grader(BATCH).exits(0).says(&format!("Graded {ran} students"));
        assert_eq!(grades(&lab)[0], format!("ada {score} graded"));
    }
}

#[test]
fn a_new_compiler_moves_no_mark_and_its_failures_are_held() {
    let lab = Lab::new();
    lab.suite("binary = 'p'\nbuild.command = 'cc -o p p.c'", "[[case]]\nname = 'c'\nexit = 0");
    lab.write("class/ada/p.c", "int main(void) { return 0; }").write("class/bo/p.c", "oh");
    lab.grader(BATCH).exits(0);
    lab.script(
        "newer/bin/cc",
        "[ $1 = --version ] && echo 'cc 99' && exit; echo 'p.c:1:1: error: no' >&2; exit 1",
    );
    let path = format!("{}:{}", lab.absolute("newer/bin"), std::env::var("PATH").unwrap());
    let with_it = |line: &str| Output::of(lab.grader_command(line).env("PATH", &path));
    with_it(BATCH).exits(0).never_says("Moved");
    with_it(&format!("{BATCH} --regrade --allow newer")).exits(0).says("fails under cc 99");
    assert_eq!(grades(&lab), ["ada  needs-review", "bo 0 build-failed"]);
}

//! What an output folder survives: kills, damage, other suites and other compilers.

use std::process::Stdio;

use crate::batch_input::{HALF, RIGHT, class_lab, grades, rows};
use crate::deadlines::worksheet;
use crate::lab::{Lab, Output, REPOSITORY, eventually};
use crate::record::history;
use crate::staff_folder::{ADJUSTMENTS, AGAIN, BATCH, class_of_two};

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
fn an_assignment_that_is_all_marked_by_hand_is_not_taken_for_the_next() {
    let lab = Lab::new();
    lab.suite("binary = 'p'", "[[case]]\nname = 'poem'\nmanual = true");
    lab.write("class/ada/poem.txt", "one").grader(BATCH).exits(0);
    lab.suite("binary = 'p'", "[[case]]\nname = 'essay'\nmanual = true");
    lab.write("class/ada/poem.txt", "two").grader(BATCH).exits(2).says("another assignment");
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

#[test]
fn a_set_score_settles_one_who_is_outdated_and_no_feedback_goes_out_before_an_edit_counts() {
    let lab = class_lab();
    lab.write("class/Ada A_1_assignsubmission_file/prog.sh", HALF).grader(BATCH).exits(0);
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "args = ['x']").shell("rm -r class");
    lab.grader(AGAIN).exits(0).says("name its download");
    let export = || lab.grader("export feedback out --out back.zip");
    lab.write(ADJUSTMENTS, "student,score,reason\n1,2,appeal\n").grader(AGAIN).exits(0);
    assert_eq!(grades(&lab), ["Ada A 2 graded"]);
    export().exits(0);
    lab.write(ADJUSTMENTS, "student,score,reason\n1,1,appeal\n");
    export().exits(2).says("no mark shows yet");
    lab.shell("rm out/published.json").exits(0);
    lab.grader(AGAIN).says("2 → 1, by an adjustment");
}

#[test]
fn shards_that_are_damaged_or_behind_the_merged_folder_s_suite_are_refused() {
    let lab = class_of_two();
    lab.grader("batch class --suite suite --out part --shard 1/1").exits(0);
    lab.grader("merge part --out out").exits(0);
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "points = 3").grader(AGAIN).exits(0);
    lab.grader("merge part --out out").exits(2).says("the suite has changed");
    lab.write("part/work/ada/files.json", "{")
        .grader("merge part --out other")
        .exits(2)
        .says("is damaged");
}

//! What a batch keeps for an appeal: the record, the history and the sources.

use crate::batch_input::{HALF, RIGHT, class_lab, rows, zip};
use crate::lab::{Lab, REPOSITORY};

const BATCH: &str = "batch class --suite suite --out out";

/// "score reason,reason" for each line.
pub fn history(lab: &Lab, id: &str) -> Vec<String> {
    lines(&lab.json(&format!("out/students/{id}/result.json"))["student"]["history"])
}

fn lines(history: &serde_json::Value) -> Vec<String> {
    let line = |line: &serde_json::Value| {
        let reasons = line["reasons"].as_array().unwrap().iter();
        let reasons: Vec<&str> = reasons.map(|reason| reason.as_str().unwrap()).collect();
        format!("{} {}", line["score"], reasons.join(","))
    };
    history.as_array().unwrap().iter().map(line).collect()
}

/// Changes whenever a file of a student's is written, even with the same bytes.
pub fn stamps(lab: &Lab) -> String {
    lab.shell("find out/students -type f -printf '%p %i %T@\\n' | sort").exits(0).stdout.clone()
}

#[test]
fn the_record_has_the_files_as_handed_in_and_the_copy_has_them_as_graded() {
    let lab = Lab::new();
    lab.suite("binary = \"p\"\nbuild.command = \"make\"", "[[case]]\nname = \"c\"\nexit = 0");
    let main = b"int main(void) { return 0; }\n";
    let big = vec![b'x'; (1 << 20) + 1];
    let work = zip(&[
        ("hw/p.c", main),
        ("hw/p.o", b"\x7fELF\0"),
        ("hw/p.d", b"p.o: p.c"),
        ("hw/big.txt", &big),
        ("hw/build/CMakeCache.txt", b"x"),
        ("hw/build/made.c", b"x"),
    ]);
    lab.write("class/ada/hw.zip", work).write("fixes/ada/Makefile", "p: p.c\n\tcc -o p p.c\n");
    lab.grader(&format!("{BATCH} --fixes fixes")).exits(0).says("1/1");

    let record = &lab.json("out/students/ada/result.json")["student"]["record"];
    let sum = lab.shell("sha256sum class/ada/hw.zip").stdout;
    assert_eq!(record["files"].as_array().unwrap().len(), 1);
    assert_eq!(record["files"][0]["path"], "hw.zip");
    assert_eq!(record["files"][0]["sha256"], sum[..64]);
    assert_eq!(record["grader_version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(record["suite"], "test");
    assert_eq!(record["suite_digest"], lab.json("out/batch.json")["suite_fingerprint"]);
    assert_eq!(record["compilers"][0], lab.shell("cc --version").stdout.lines().next().unwrap());
    assert!(record["graded_at"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert_eq!(record["sources_left_out"], 1);
    let kept = lab.shell("cd out/students/ada/sources && find . -type f | LC_ALL=C sort").stdout;
    assert_eq!(kept, "./hw/hw/Makefile\n./hw/hw/p.c\n");
}

#[test]
fn each_change_of_a_mark_is_appended_with_its_reason() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", "#!/bin/sh\n").grader(BATCH).exits(0);
    lab.write("class/ada/prog.sh", HALF).grader(BATCH).exits(0);
    lab.write("fixes/ada/prog.sh", RIGHT).grader(&format!("{BATCH} --fixes fixes")).exits(0);
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "points = 4").grader(BATCH).exits(0);
    lab.write("adjust.csv", "ada,-1,copied a line");
    lab.grader(&format!("{BATCH} --adjust adjust.csv")).exits(0);
    assert_eq!(
        history(&lab, "ada"),
        ["0 first-grading", "1 new-submission", "2 fix", "5 changed-suite", "4 adjustment"]
    );
    let result = lab.json("out/students/ada/result.json");
    assert_eq!(result["student"]["history"][4]["adjustments"][0], "copied a line");
}

#[test]
fn an_unchanged_regrade_rewrites_nothing_and_a_spoilt_copy_is_made_again() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo/prog.sh", HALF).grader(BATCH).exits(0);
    let first = stamps(&lab);
    lab.grader(BATCH).says("Graded 0 students");
    lab.grader(&format!("{BATCH} --regrade")).says("Graded 2 students");
    assert_eq!(stamps(&lab), first);
    lab.write("out/students/bo/sources/prog.sh", "edited").grader(BATCH).exits(0);
    assert_eq!(lab.read("out/students/bo/sources/prog.sh").as_bytes(), HALF);
}

#[test]
fn a_hold_that_only_the_whole_class_shows_is_one_line() {
    let lab = Lab::new();
    lab.suite("binary = \"p\"\nbuild.command = \"false\"", "[[case]]\nname = \"c\"\nexit = 0");
    for index in 0..5 {
        lab.write(&format!("class/s{index}/p.c"), "");
    }
    lab.grader(BATCH).says("5 need review");
    assert_eq!(history(&lab, "s0"), ["null first-grading"]);
}

#[test]
fn a_student_with_no_submission_has_a_history_too() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT).write("roster.csv", "name\nada\nbo\n");
    lab.write("adjust.csv", "student,score,reason\nbo,1.5,on paper\n");
    lab.grader(&format!("{BATCH} --roster roster.csv --adjust adjust.csv")).exits(0);
    assert_eq!(lines(&lab.json("out/students/bo/history.json")), ["1.5 adjustment"]);
    lab.write("class/bo/prog.sh", HALF).write("adjust.csv", "student,score,reason\n");
    lab.grader(&format!("{BATCH} --adjust adjust.csv")).exits(0);
    assert_eq!(history(&lab, "bo"), ["1.5 adjustment", "1 new-submission"]);
}

#[test]
fn a_mark_from_a_grader_with_no_history_starts_the_history() {
    let lab = Lab::new();
    lab.write("adjust.csv", "ada,-25%,late\nbo,0.5,appeal");
    let merge = format!("merge {REPOSITORY:?}/tests/fixtures/format-1 --out out");
    lab.grader(&format!("{merge} --adjust adjust.csv")).exits(0);
    assert_eq!(history(&lab, "bo"), ["1 earlier-grading", "1.5 adjustment"]);
}

#[test]
fn identical_submissions_are_named_to_staff_alone_however_they_are_packed() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo.zip", zip(&[("mine/prog.sh", RIGHT)]));
    lab.write("class/cy/prog.sh", HALF).write("class/di/prog.sh", HALF);
    lab.write("teams.csv", "student,team\ncy,red\ndi,red\n");
    lab.grader(&format!("{BATCH} --teams teams.csv")).exits(0);
    let remarks: Vec<String> =
        rows(&lab, "out/grades.csv").into_iter().map(|row| row[10].clone()).collect();
    assert_eq!(remarks, ["Identical to bo.", "Identical to ada.", "Team: red.", "Team: red."]);
    assert!(!lab.read("out/students/ada/feedback.html").contains("Identical"));
}

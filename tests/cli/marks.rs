//! Cases that staff mark by hand.

use crate::batch_input::{HALF, RIGHT, class_lab, grades};
use crate::lab::Lab;
use crate::record::{history, stamps};

const BATCH: &str = "batch class --suite suite --out out";
const STYLE: &str = "[[case]]\nname = \"code\"\nmanual = true\npoints = 8\n";
const HEADER: &str = "student,name,team,style/code,comment\r\n";

/// Two points from the cases, and eight by hand.
fn marked_by_hand() -> Lab {
    let lab = class_lab();
    lab.write("suite/style.toml", STYLE);
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo/prog.sh", HALF);
    lab
}

fn mark(lab: &Lab, rows: &str) -> crate::lab::Output {
    lab.write("marks.csv", format!("{HEADER}{rows}")).grader(&format!("{BATCH} --marks marks.csv"))
}

#[test]
fn a_single_run_skips_a_manual_case_and_a_batch_waits_for_its_mark() {
    let lab = marked_by_hand();
    let run = lab.grade("class/ada");
    run.are(&["pass", "pass", "skipped"]).exits(0).says("Staff mark this by hand");
    assert_eq!(run.report["max_score"], 2);
    lab.grader(BATCH).exits(0).says("Not marked yet: style/code (out of 8)");
    assert_eq!(grades(&lab), ["ada  needs-review", "bo  needs-review"]);
    assert!(
        lab.read("out/marks.csv")
            .starts_with("student,name,team,style/code,comment,work\r\nada,ada,,,,")
    );
    mark(&lab, "ada,ada,,0,\r\nbo,bo,,,\r\n").exits(0).says("Graded 0 students").says("2/10");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo  needs-review"]);
}

#[test]
fn marks_and_comments_of_several_lines_survive_every_regrade() {
    let lab = marked_by_hand();
    let sheet = "\u{feff}student;style/code;comment\r\nada;6,5;\"- Good \"\"names\"\"; <b>long</b>\r\n- Très clair\"\r\nbo;8;\r\n";
    lab.write("marks.csv", sheet).grader(&format!("{BATCH} --marks marks.csv")).exits(0);
    let first = stamps(&lab);
    lab.grader(&format!("{BATCH} --regrade")).exits(0).never_says("warning");
    assert_eq!(stamps(&lab), first);
    assert_eq!(grades(&lab), ["ada 8.5 graded", "bo 9 graded"]);
    lab.grader(&format!("{BATCH} --student ada"))
        .says("The marker's comment: - Good \"names\"; <b>long</b> - Très clair")
        .says("gave 6.5 of 8");
    let page = lab.read("out/students/ada/feedback.html");
    assert!(page.contains("Très clair") && !page.contains("<b>long"));
    assert!(!lab.read("out/students/bo/feedback.html").contains("Très clair"));

    // The batch's own sheet holds them, guarded from the spreadsheet, and reads back the same.
    assert!(lab.read("out/marks.csv").contains("6.5,\"'- Good"));
    lab.grader(&format!("{BATCH} --marks out/marks.csv")).exits(0);
    assert_eq!(stamps(&lab), first);
}

#[test]
fn commas_in_a_long_comment_do_not_hide_a_sheet_s_semicolons() {
    let lab = marked_by_hand();
    let sheet = "student;style/code;comment\nada;4;\"a, b\nc, d\ne, f\ng, h\"\n";
    lab.write("marks.csv", sheet).grader(&format!("{BATCH} --marks marks.csv")).exits(0);
    assert_eq!(grades(&lab)[0], "ada 6 graded");
}

#[test]
fn a_sheet_filled_in_where_it_lies_is_never_written_over() {
    let lab = marked_by_hand();
    lab.grader(BATCH).exits(0);
    let filled =
        format!("{}\nada,ada,,7,,my own note\n", "student,name,team,style/code,comment,todo");
    lab.write("out/marks.csv", &filled).write("class/cy/prog.sh", RIGHT);
    lab.grader(BATCH).exits(0).says("these columns change no mark: todo");
    lab.grader(&format!("{BATCH} --marks out/marks.csv")).exits(0).never_says("Moved");
    assert_eq!(lab.read("out/marks.csv"), filled);
    assert_eq!(history(&lab, "ada"), ["null first-grading", "9 manual-marks"]);
}

#[test]
fn a_doubtful_row_stops_the_batch_and_changes_nothing() {
    let lab = marked_by_hand();
    mark(&lab, "ada,,,5,\nbo,,,5,\n").exits(0);
    for (rows, complaint) in [
        ("ada,,,9,\n", "marks.csv:2: 9 for style/code is out of range; write a mark from 0 to 8"),
        ("ada,,,-1,\n", "out of range"),
        ("ada,,,good,\n", "\"good\" for style/code is not a number"),
        ("ada,,,7,5,\n", "more cells than the header"),
        ("ada,,,7,5\n", "only the number 5"),
        ("adb,,,7,\n", "did you mean \"ada\""),
        ("ada,,,7,\nada,,,6,\n", "line 2 marks \"ada\" too"),
        ("ada,,,7,\"open\nbo,,,6,\n", "never closed"),
    ] {
        mark(&lab, rows).exits(2).says(complaint);
    }
    lab.write("marks.csv", "student,style\nada,1\n")
        .grader(&format!("{BATCH} --marks marks.csv"))
        .exits(2)
        .says("no column is headed \"style/code\"");
    assert_eq!(grades(&lab), ["ada 7 graded", "bo 6 graded"]);
    mark(&lab, "ada,,,5,\n").exits(0).says("Moved: bo, 6 → no score");
}

#[test]
fn a_mark_is_doubted_once_its_case_or_its_work_has_changed() {
    let lab = marked_by_hand();
    mark(&lab, "ada,,,4,\nbo,,,4,\n").exits(0);
    lab.write("class/bo/prog.sh", RIGHT);
    for _ in 0..2 {
        mark(&lab, "ada,,,4,\nbo,,,4,\n").says("style/code was marked for other work");
        assert_eq!(grades(&lab), ["ada 6 graded", "bo  needs-review"]);
    }
    mark(&lab, "ada,,,4,\nbo,,,5,\n").never_says("other work");
    lab.write("suite/style.toml", STYLE.replace('8', "16"));
    lab.grader(BATCH).says("marked out of 8, but now out of 16");
    assert_eq!(grades(&lab), ["ada  needs-review", "bo  needs-review"]);
}

#[test]
fn a_team_has_one_row_and_the_total_and_a_group_s_points_scale_its_mark() {
    let lab = marked_by_hand();
    lab.write("suite/suite.toml", lab.read("suite/suite.toml") + "total = 100");
    lab.write("suite/style.toml", format!("group.points = 2\n{STYLE}"));
    lab.write("teams.csv", "student,team\nada,red\ncy,red\n");
    lab.grader(&format!("{BATCH} --teams teams.csv")).says("style/code (out of 2)");
    assert_eq!(lab.read("out/marks.csv").matches(",red,").count(), 1);
    mark(&lab, "ada,ada,red,1,\nbo,bo,,2,\n").exits(0);
    assert_eq!(grades(&lab), ["ada 75 graded", "bo 75 graded", "cy 75 graded"]);
    mark(&lab, "ada,ada,red,1,\ncy,cy,red,0,\nbo,bo,,2,\n").exits(0);
    assert_eq!(grades(&lab), ["ada 75 graded", "bo 75 graded", "cy 50 graded"]);
}

#[test]
fn a_manual_case_blocks_nothing_and_hides_no_grader_error() {
    let lab = marked_by_hand();
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "needs = [\"style\"]");
    mark(&lab, "ada,,,0,\n").exits(0);
    lab.grader(BATCH).exits(0);
    assert_eq!(grades(&lab)[0], "ada 2 graded");
    lab.script("suite/referee", "exit 1");
    lab.write("suite/i.toml", "[[case]]\nname = \"c\"\nreferee.command = [\"./referee\"]");
    lab.grader(BATCH).exits(3);
    assert_eq!(grades(&lab), ["ada  grader-error", "bo  grader-error"]);
}

#[test]
fn shards_can_be_marked_when_they_are_merged() {
    let lab = marked_by_hand();
    for index in 1..=2 {
        lab.grader(&format!("batch class --suite suite --out p{index} --shard {index}/2")).exits(0);
    }
    lab.write("marks.csv", format!("{HEADER}ada,,,3,\nbo,,,4,\n"));
    lab.grader("merge p1 p2 --out out --marks marks.csv").exits(0);
    lab.grader("merge p1 p2 --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 5 graded", "bo 5 graded"]);
    assert_eq!(history(&lab, "bo"), ["null first-grading", "5 manual-marks"]);
    assert_eq!(lab.read("out/students/bo/sources/prog.sh").as_bytes(), HALF);
}

#[test]
fn a_manual_case_runs_nothing_and_is_in_no_all_or_nothing_group() {
    let lab = Lab::new();
    lab.suite("", &format!("{STYLE}stdout = \"1\""))
        .grader("list --suite suite")
        .exits(2)
        .says("`stdout` does nothing");
    lab.suite("", &format!("group.scoring = \"all\"\n{STYLE}"))
        .grader("list --suite suite")
        .exits(2)
        .says("all-or-nothing");
}

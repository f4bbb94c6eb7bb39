//! One assignment from its download to its return, for a made-up class.

use crate::batch_input::{rows, zip};
use crate::deadlines::worksheet;
use crate::lab::Lab;
use crate::record::{history, stamps};
use crate::returning::{addressees, returned};

const BATCH: &str = "batch download.zip --suite suite --out out --gradebook worksheet.csv";
const MAKEFILE: &[u8] = b"add: add.c\n\tcc -o add add.c\n";
const CASES: &str = r#"
[[case]]
name = "small"
args = ["2", "3"]
stdout = "5\n"
points = 3

[[case]]
name = "negative"
args = ["-271828", "1"]
stdout = "271827\n"
points = 3
hidden = true

[[case]]
name = "style"
manual = true
points = 4
"#;

fn adder(sum: &str) -> Vec<u8> {
    let body = format!("int a = atoi(v[1]), b = atoi(v[2]); printf(\"%d\\n\", {sum});");
    format!("#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) {{ {body} }}\n")
        .into()
}

/// Each participant's grade, in the worksheet's order.
fn uploaded(lab: &Lab) -> Vec<String> {
    rows(lab, "out/gradebook.csv").iter().map(|row| row[1].clone()).collect()
}

#[test]
fn a_class_goes_from_its_download_to_the_gradebook_and_the_feedback_zip() {
    let lab = Lab::new();
    lab.suite("binary = \"add\"\nbuild.command = \"make\"", CASES);
    let late_work = zip(&[("hw/Makefile", MAKEFILE), ("hw/add.c", &adder("b + a"))]);
    let download = zip(&[
        ("Red_1_assignsubmission_file/Makefile", MAKEFILE),
        ("Red_1_assignsubmission_file/add.c", &adder("a + b")),
        ("Blue_2_assignsubmission_file/hw.zip", &late_work),
        ("Green_3_assignsubmission_file/Makefile", b"add: add.c\n    cc -o add add.c\n"),
        ("Green_3_assignsubmission_file/add.c", &adder("abs(a + b)")),
    ]);
    let (in_time, late) = ("Submitted for grading", "Submitted for grading - 1 day 3 hours late");
    let sheet = worksheet(&[
        (3, "Ada Example", in_time, "Red"),
        (1, "Bo Sample", in_time, "Red"),
        (2, "Cy Madeup", late, "Blue"),
        (4, "Di Fiction", late, "Blue"),
        (5, "Ed Pretend", in_time, "Green"),
    ]);
    lab.write("download.zip", download).write("worksheet.csv", sheet);

    // Nobody has a score before the marks by hand.
    lab.grader(&format!("{BATCH} --late 10%/day")).exits(0).says("5 need review");
    assert_eq!(uploaded(&lab), ["", "", "", "", ""]);

    // Green's Makefile lost its tab, and staff forgive that.
    lab.write("fixes/Ed-Pretend-5/Makefile", MAKEFILE);
    lab.grader(&format!("{BATCH} --fixes fixes")).exits(0).says("Graded 1 student;");

    let marks = lab
        .read("out/marks.csv")
        .replace(",Red,,", ",Red,4,")
        .replace(",Blue,,", ",Blue,2.5,\"Clear, but terse.\nName your variables.\"")
        .replace(",Green,,", ",Green,3,");
    lab.write("out/marks.csv", marks);
    lab.grader(&format!("{BATCH} --marks out/marks.csv")).exits(0).says("Graded 0 students");
    assert_eq!(uploaded(&lab), ["70", "70", "44", "44", "90"]);

    // The hidden case expected the wrong sign, and only Green's mistake passed it.
    lab.write("suite/g.toml", CASES.replace("\"271827", "\"-271827"));
    lab.grader(BATCH).exits(0).says("Moved: Ada Example (Ada-Example-3), 7 → 10, on g/negative");
    assert_eq!(uploaded(&lab), ["100", "100", "68", "68", "60"]);
    assert_eq!(
        history(&lab, "Di-Fiction-4"),
        ["null first-grading", "4.4 manual-marks", "6.8 changed-suite"]
    );
    let settled = stamps(&lab);
    lab.grader(BATCH).exits(0).never_says("Moved").says("Lateness costs 1.7");
    assert_eq!(stamps(&lab), settled);

    lab.grader("export feedback out --out back.zip --moodle 4.5").exits(0).says("for 5 students");
    assert_eq!(addressees(&lab), ["Blue_2", "Green_3", "Red_1"]);
    let pages: Vec<String> = returned(&lab).into_values().collect();
    for sentence in ["1 day 3 hours late, which costs 1.7 points", "Name your variables."] {
        assert!(pages[0].contains(sentence) && !pages[2].contains(sentence), "{sentence}");
    }
    assert!(pages[1].contains("Staff changed Makefile"));
    assert!(pages.iter().all(|page| !page.contains("27182") && !page.contains("Ada Example")));
}

//! What `grader batch` takes as a class.

use std::io::{Cursor, Write};

use crate::lab::Lab;

pub const RIGHT: &[u8] = b"#!/bin/sh\necho 1; echo 2 >&2\n";
pub const HALF: &[u8] = b"#!/bin/sh\necho 1\n";

/// Two points in two groups, for a script called `prog.sh`.
pub fn class_lab() -> Lab {
    let lab = Lab::new();
    lab.suite("binary = \"prog.sh\"", "[[case]]\nname = \"out\"\nstdout = \"1\\n\"\n")
        .write("suite/h.toml", "[[case]]\nname = \"err\"\nstderr = \"2\\n\"\n");
    lab
}

/// The rows of a CSV file, without its header.
pub fn rows(lab: &Lab, name: &str) -> Vec<Vec<String>> {
    csv::Reader::from_reader(lab.read(name).as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// "name score status" for each student.
pub fn grades(lab: &Lab) -> Vec<String> {
    rows(lab, "out/grades.csv")
        .iter()
        .map(|row| format!("{} {} {}", row[0], row[1], row[4]))
        .collect()
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_folder_may_mix_folders_programs_and_archives() {
    let lab = class_lab();
    lab.write("class/wrap/test-ada/prog.sh", RIGHT)
        .write("class/wrap/bo.sh", HALF)
        .write("class/wrap/notes.txt", "")
        .write("class/wrap/.DS_Store", "");
    lab.write(
        "class/wrap/cy.zip",
        zip(&[("__MACOSX/._x", b""), ("v2/inner.zip", &zip(&[("deep\\prog.sh", RIGHT)]))]),
    );
    lab.write("class/wrap/mac.lee", b"\xcf\xfa\xed\xfe")
        .shell("cd class/wrap && tar czf di.tar.gz test-ada && cp cy.zip bo.zip")
        .exits(0);
    lab.grader("batch class --suite suite --out out")
        .exits(0)
        .says("notes.txt: not a folder")
        .never_says("DS_Store")
        .says("a macOS program");
    let mut found = grades(&lab);
    found.sort();
    assert_eq!(
        found,
        [
            "ada 2 graded",
            "bo 1 graded",
            "bo 2 graded",
            "cy 2 graded",
            "di 2 graded",
            "mac.lee 0 build-failed"
        ]
    );
    assert!(lab.read("out/grades.csv").starts_with("student,score,max_score,percent,status,g,h,"));
}

#[test]
fn one_student_s_project_is_not_taken_for_a_class() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT).write("class/ada/lib/a", "").write("class/ada/doc/b", "");
    lab.grader("batch class --suite suite --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded"]);
}

#[test]
fn a_moodle_download_is_read_in_each_of_its_layouts() {
    let lab = class_lab();
    let download = zip(&[
        ("Zoe\u{308} Marten_11_assignsubmission_file/prog.sh", RIGHT),
        ("Sam Lee_12_assignsubmission_file_/work.zip", &zip(&[("prog.sh", HALF)])),
        ("Sam Lee_13_assignsubmission_file_prog.sh", RIGHT),
        ("Sam Lee_13_assignsubmission_file_notes.txt", b""),
        ("Tex Only_14_assignsubmission_onlinetext/onlinetext.html", b""),
        ("Eve Out_15_assignsubmission_file/../../../escaped", b""),
    ]);
    lab.write("download.zip", download)
        .grader("batch download.zip --suite suite --out out")
        .exits(0)
        .says("online text");
    assert_eq!(
        grades(&lab),
        ["Eve Out 0 bad-archive", "Sam Lee 1 graded", "Sam Lee 2 graded", "Zoë Marten 2 graded"]
    );
    assert!(
        lab.path("out/students/Zoe-Marten-11/feedback.html").exists()
            && lab.read("out/grades.csv").starts_with('\u{feff}')
    );
}

#[test]
fn a_canvas_download_gathers_each_student_s_files_under_their_own_names() {
    let lab = class_lab();
    let download = zip(&[
        ("leesam_21_950_prog-1.sh", RIGHT),
        ("martenzoe_LATE_22_901_prog-2.sh", b"#!/bin/sh\n. \"$(dirname \"$0\")/part-1.sh\"\n"),
        ("martenzoe_LATE_22_902_part-1.sh", RIGHT),
    ]);
    lab.write("download.zip", download)
        .grader("batch download.zip --suite suite --out out")
        .exits(0)
        .says("graded late");
    assert_eq!(grades(&lab), ["leesam 2 graded", "martenzoe 2 graded"]);
}

#[test]
fn a_bad_archive_costs_its_student_alone_and_says_why() {
    let lab = class_lab();
    let good = zip(&[("prog.sh", RIGHT)]);
    let names: Vec<String> = (0..20_001).map(|index| format!("{index}/")).collect();
    lab.write("class/good.zip", &good).write("class/cut.zip", &good[..good.len() / 2]);
    lab.write("class/out.zip", zip(&[("../../escaped", b"")]))
        .write("class/root.zip", zip(&[(&lab.absolute("escaped"), b"")]));
    lab.write("class/nested.zip", (0..3).fold(good, |inner, _| zip(&[("again.zip", &inner)])));
    lab.write(
        "class/many.zip",
        zip(&names.iter().map(|name| (name.as_str(), &b""[..])).collect::<Vec<_>>()),
    );
    lab.shell("truncate -s 600M big && tar cSzf class/big.tgz big && rm big").exits(0);
    lab.grader("batch class --suite suite --out out").exits(0);
    for (student, reason) in [
        ("big", "more than 512 MiB"),
        ("cut", "damaged"),
        ("many", "more than 20000 files"),
        ("nested", "nested more than 3"),
        ("out", "leads outside"),
        ("root", "leads outside"),
    ] {
        assert!(grades(&lab).contains(&format!("{student} 0 bad-archive")), "{student}");
        assert!(
            lab.read(&format!("out/students/{student}/feedback.html")).contains(reason),
            "{student}"
        );
    }
    assert!(
        grades(&lab).contains(&"good 2 graded".into())
            && !lab.path("escaped").exists()
            && lab.scratch_folders() == 0
    );
}

#[test]
fn nothing_is_unpacked_through_a_link() {
    let lab = class_lab();
    lab.write("second/door/prog.sh", RIGHT).write("outside/kept", "");
    lab.shell("mkdir class first && ln -s $PWD/outside first/door && tar cf class/eve.tar -C first door -C ../second door/prog.sh").exits(0);
    lab.grader("batch class --suite suite --out out").exits(0);
    assert!(!lab.path("outside/prog.sh").exists());
}

#[test]
fn a_submission_cannot_read_a_classmate_or_the_results() {
    let lab = class_lab();
    let copying = format!(
        "#!/bin/sh\nsh {} 2>&1 | head -n 1; cat {} >/dev/null && echo 2 >&2",
        lab.absolute("class/ada.sh"),
        lab.absolute("out/batch.json")
    );
    lab.write("class/ada.sh", RIGHT)
        .write("class/eve.sh", copying)
        .grader("batch class --suite suite --out out")
        .exits(0);
    let is_confined = lab.json("out/students/eve/result.json")["guards"]
        .as_array()
        .unwrap()
        .contains(&"files".into());
    assert_eq!(grades(&lab)[1], if is_confined { "eve 0 graded" } else { "eve 2 graded" });
}

#[test]
fn a_class_of_binaries_that_lost_their_run_bits_finds_its_suite_once() {
    let lab = Lab::new();
    for name in ["class/plain/a.out", "class/other/a.out"] {
        lab.install("faulty_card_game", name).set_mode(name, 0o644);
    }
    lab.grader("batch class --out out --case rules").exits(0).says("Suite: card_game");
    assert_eq!(grades(&lab), ["other 59 graded", "plain 59 graded"]);
}

#[test]
fn names_with_markup_or_formulas_stay_text() {
    let lab = class_lab();
    lab.write("class/=SUM(1,2)/prog.sh", RIGHT)
        .write("class/<img src=x onerror=alert(1)>\x1b[31m/prog.sh", HALF);
    lab.grader("batch class --suite suite --out out --report markdown=out/summary.md --report junit=out/junit.xml").exits(0).never_says("\x1b");
    assert!(grades(&lab).contains(&"'=SUM(1,2) 2 graded".into()));
    for page in ["index.html", "summary.md", "students/img-src-x-onerror-alert-1-31m/feedback.html"]
    {
        assert!(!lab.read(&format!("out/{page}")).contains("<img"), "{page}");
    }
    assert_eq!(
        roxmltree::Document::parse(&lab.read("out/junit.xml"))
            .unwrap()
            .root_element()
            .attribute("failures"),
        Some("1")
    );
}

#[test]
fn a_choice_between_projects_is_put_before_the_staff() {
    let lab = class_lab();
    lab.write("class/ada/v1/prog.sh", HALF)
        .write("class/ada/v2/prog.sh", RIGHT)
        .write("class/ada/z-backup/prog.sh", HALF)
        .write("class/bo.sh", HALF);
    lab.grader("batch class --suite suite --out out")
        .exits(0)
        .says("the folder v1 (earns 1), the folder v2 (earns 2), the folder z-backup (earns 1)")
        .says("`build.folder`");
    assert_eq!(grades(&lab)[0], "ada  needs-review");
    lab.grade("class/ada").is("grader-error").says("Move all but your own").never_says("--fixes");
    lab.write("fixes/ada/v1/prog.sh", "").write("fixes/ada/z-backup/prog.sh", "");
    lab.grader("batch class --suite suite --out out --fixes fixes").exits(0);
    assert_eq!(grades(&lab)[0], "ada 2 graded");
    lab.write("suite/suite.toml", lab.read("suite/suite.toml") + "build.folder = 'V1'");
    lab.grade("class/ada").are(&["pass", "wrong-output"]).says("out: v2/prog.sh, z-backup/prog.sh");
}

#[test]
fn a_plain_class_is_not_merged_for_its_dated_names_or_a_stray_project_file() {
    let lab = class_lab();
    lab.write("dated/ada_2026_12_hw.zip", zip(&[("prog.sh", RIGHT)]))
        .write("dated/bo_2026_12_hw.zip", zip(&[("prog.sh", HALF)]));
    lab.grader("batch dated --suite suite --out out").exits(0);
    assert_eq!(grades(&lab), ["ada_2026_12_hw 2 graded", "bo_2026_12_hw 1 graded"]);
    lab.write("class/hw/ada/prog.sh", RIGHT)
        .write("class/hw/bo/prog.sh", HALF)
        .write("class/hw/Makefile", "");
    lab.grader("batch class --suite suite --out other").exits(0);
    lab.shell("cp other/grades.csv out").exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded"]);
}

#[test]
fn of_two_archives_on_canvas_the_later_counts_unless_the_earlier_earns_more() {
    let lab = class_lab();
    lab.write("class/leesam_21_900_work.zip", zip(&[("prog.sh", HALF)]))
        .write("class/leesam_21_950_better.zip", zip(&[("prog.sh", RIGHT)]));
    lab.grader("batch class --suite suite --out out").exits(0);
    assert_eq!(grades(&lab), ["leesam 2 graded"]);
    lab.write("class/leesam_21_990_worse.zip", zip(&[("prog.sh", HALF)]));
    lab.grader("batch class --suite suite --out out").exits(0).says("better (earns 2)");
    assert_eq!(grades(&lab), ["leesam  needs-review"]);
}

//! What is held for review, how staff settle it, and what is stored meanwhile.

use std::io::{Cursor, Write};

use crate::batch_input::{HALF, RIGHT, class_lab, grades, rows, zip};
use crate::gradebooks::batch;
use crate::lab::Lab;

const BATCH: &str = "batch class --suite suite --out out";
const SOUND: &str = "#include <stdio.h>\nint main(void) { puts(\"1\"); }\n";

fn c_class(sources: &[(&str, &str)]) -> Lab {
    let lab = Lab::new();
    lab.suite(
        "binary = \"prog\"\n[build]\ncommand = \"make\"",
        "[[case]]\nname = \"c\"\nstdout = \"1\\n\"\n",
    );
    for (student, source) in sources {
        lab.write(&format!("class/{student}/prog.c"), source)
            .write(&format!("class/{student}/Makefile"), "prog: prog.c\n");
    }
    lab
}

fn encrypted(mut archive: Vec<u8>) -> Vec<u8> {
    for (signature, flags) in [(b"PK\x03\x04", 6), (b"PK\x01\x02", 8)] {
        for at in memchr::memmem::find_iter(&archive.clone(), signature) {
            archive[at + flags] |= 1;
        }
    }
    archive
}

#[test]
fn a_missing_system_library_or_header_is_held_and_an_own_mistake_is_a_zero() {
    let lab = c_class(&[
        ("header", "#include <not/installed.h>\n"),
        ("library", SOUND),
        ("misplaced", "#include <my.h>\n"),
        ("quoted", "#include \"gone.h\"\n"),
        ("sound", SOUND),
        ("typo", "int main(void) { oops }"),
    ]);
    lab.write("class/library/Makefile", "LDLIBS = -lnotinstalled\nprog: prog.c\n")
        .write("class/misplaced/include/my.h", "");
    let output = lab.grader(BATCH);
    output.exits(0).says("<not/installed.h>").says("-lnotinstalled").says("2 need review");
    assert_eq!(
        grades(&lab),
        [
            "header  needs-review",
            "library  needs-review",
            "misplaced 0 build-failed",
            "quoted 0 build-failed",
            "sound 1 graded",
            "typo 0 build-failed"
        ]
    );
    assert!(
        lab.read("out/index.html").contains("Needs review")
            && lab.json("out/students/header/result.json")["score"].is_null()
    );
    let alone = lab.grade("class/library");
    alone.is("grader-error").exits(3).says("needs review");
    assert!(alone.report["score"].is_null());
}

#[test]
fn most_builds_failing_alike_are_held_until_each_is_settled() {
    let broken =
        |lines: usize| format!("{}int main(void) {{ return staff_helper; }}\n", "\n".repeat(lines));
    let lab = c_class(&[("a", SOUND), ("b", "oops"), ("x", &broken(1)), ("y", &broken(2))]);
    lab.grader(BATCH).exits(0).never_says("review");
    lab.copy("class/y", "class/z").write("class/z/prog.c", broken(30));
    let output = lab.grader(BATCH);
    output.exits(0).says("Most builds in the class fail").says("Moved: x, 0 → no score");
    assert!(output.stdout.find("\n  x ") < output.stdout.find("\n  a "));
    lab.grader(BATCH).never_says("Moved");
    lab.write("fixes/x/prog.c", SOUND);
    batch(&lab, "--fixes fixes --adjust", "student,score,reason\ny,0,never compiled\n").exits(0);
    assert_eq!(
        grades(&lab),
        ["a 1 graded", "b 0 build-failed", "x 1 graded", "y 0 graded", "z  needs-review"]
    );
}

#[test]
fn an_archive_in_a_strange_format_or_with_a_password_is_held() {
    let lab = class_lab();
    let locked = encrypted(zip(&[("ada/prog.sh", RIGHT), ("bo/prog.sh", RIGHT)]));
    lab.write("class/locked.zip", &locked)
        .write("class/rar.rar", "Rar!\x1a\x07\0")
        .write("class/both/a.rar", "Rar!\x1a\x07\0")
        .write("class/both/a.zip", zip(&[("prog.sh", RIGHT)]));
    batch(&lab, "--gradebook", "Student,ID,Test (1)\nPoints Possible,,2\nlocked,1,1.5\n")
        .exits(0)
        .says("password")
        .says("a RAR file");
    assert_eq!(grades(&lab), ["both 2 graded", "locked  needs-review", "rar  needs-review"]);
    assert_eq!(rows(&lab, "out/gradebook.csv")[1][2], "1.5");
    lab.write("fixes/rar/prog.sh", HALF)
        .grader(&format!("{BATCH} --fixes fixes"))
        .exits(0)
        .says("Moved: rar, no score → 1, by");
    lab.write("class.zip", locked)
        .grader("batch class.zip --suite suite --out other")
        .exits(2)
        .says("encrypted with a password");
}

#[test]
#[ignore = "needs 7z, xz and bzip2"]
fn every_usual_archive_format_opens_in_a_batch_and_a_run() {
    let lab = class_lab();
    let padded = [RIGHT, "# padding, so that it is compressed\n".repeat(99).as_bytes()].concat();
    lab.write("work/prog.sh", padded)
        .write("work/.git/x", "")
        .write("work/z", "")
        .write("class/.keep", "");
    let packers = [
        "7z a class/a.7z work",
        "7z a -mm=Deflate64 class/b.zip work",
        "7z a -mm=BZip2 class/c.zip work",
        "tar cJf class/d.tar.xz work",
        "tar cjf class/e.tar.bz2 work",
        "7z a -pword class/y.7z work",
        "7z a -pword -mem=AES256 class/z.zip work",
    ];
    lab.shell(&packers.join(" && ")).exits(0);
    lab.grader(BATCH).exits(0).says("y.7z is encrypted").says("z.zip is encrypted");
    assert_eq!(
        grades(&lab),
        [
            "a 2 graded",
            "b 2 graded",
            "c 2 graded",
            "d 2 graded",
            "e 2 graded",
            "y  needs-review",
            "z  needs-review"
        ]
    );
    lab.grade("class/a.7z").is("pass");
}

#[test]
fn bulk_that_is_not_the_student_s_counts_towards_no_limit_and_names_and_folders_do() {
    let lab = class_lab();
    let with = |pattern: &str, count: usize, extra: &str| {
        let names: Vec<String> = (0..count)
            .map(|index| pattern.replace('#', &index.to_string()))
            .chain([extra.into()])
            .collect();
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let stored = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        names.iter().for_each(|name| archive.start_file(name, stored).unwrap());
        archive.start_file("prog.sh", stored).unwrap();
        archive.write_all(b"#!/bin/sh\necho 1; ls \"$(dirname \"$0\")\"/node_modules/x >/dev/null 2>&1 && echo 2 >&2; true").unwrap();
        archive.finish().unwrap().into_inner()
    };
    lab.write("class/env.zip", with("my-env/lib/#", 20_001, "my-env/pyvenv.cfg"))
        .write("class/git.zip", with(".git/objects/#", 20_001, "node_modules/x"));
    lab.write("class/huge.zip", with("node_modules/#", 20_001, "node_modules/x"))
        .write("class/implied.zip", with(&format!("#/{}x", "d/".repeat(38)), 520, "a"));
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_data(&mut tar::Header::new_gnu(), "a".repeat(2 << 20), &b""[..]).unwrap();
    lab.write("class/long.tar", tar.into_inner().unwrap())
        .grader(BATCH)
        .exits(0)
        .says("name is too long")
        .says("more than 20000 files");
    assert_eq!(
        grades(&lab),
        [
            "env 1 graded",
            "git 2 graded",
            "huge 1 graded",
            "implied 0 bad-archive",
            "long 0 bad-archive"
        ]
    );
}

#[test]
fn fixes_are_laid_over_the_project_shown_as_a_diff_and_remembered() {
    let lab = class_lab();
    lab.write("class/ada.zip", zip(&[("hw/final/prog.sh", HALF), ("hw/final/x", b"")]))
        .write("class/bo/prog.sh", HALF);
    lab.write("fixes/adda/prog.sh", RIGHT)
        .grader(&format!("{BATCH} --fixes fixes"))
        .exits(2)
        .says("did you mean \"ada\"?");
    lab.shell("mv fixes/adda fixes/ada && $GRADER batch class --suite suite --out out --fixes fixes && rm -r fixes").exits(0);
    lab.grader(&format!("{BATCH} --regrade")).exits(0).never_says("Moved");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded"]);
    assert!(lab.read("out/students/ada/feedback.html").contains("+ echo 1; echo 2 &gt;&amp;2"));
    lab.write("none/.keep", "")
        .grader(&format!("{BATCH} --fixes none"))
        .exits(2)
        .says("bring: ada");
    lab.write("fixes/.keep", "")
        .grader(&format!("{BATCH} --fixes fixes"))
        .says("Moved: ada, 2 → 1");
}

#[test]
fn a_score_is_set_outright_also_for_someone_with_no_submission() {
    let lab = class_lab();
    lab.write("class/Ada One_1_assignsubmission_file/prog.sh", HALF);
    lab.write("grades.csv", "Identifier,Full name,Grade,Maximum grade\nParticipant 1,Ada One,,10\nParticipant 2,Bo Two,,10\n");
    let adjust = |rows: &str| {
        batch(
            &lab,
            "--gradebook grades.csv --adjust",
            format!("student,points,score,reason\n{rows}"),
        )
    };
    adjust("1,-1,,late\n1,,2,oral exam\nBo Two,,1.5,handed in on paper").exits(0);
    lab.grader(&format!("{BATCH} --gradebook grades.csv")).exits(0);
    assert_eq!(
        lab.read("out/gradebook.csv"),
        "Identifier,Grade\nParticipant 1,10\nParticipant 2,7.5\n"
    );
    assert!(
        lab.read("out/students/Ada-One-1/feedback.html")
            .contains("Score set to 2 by staff: oral exam")
    );
    for (rows, complaint) in [
        ("1,1,1,x", "both points and a score"),
        ("1,=2,,x", "`score` column"),
        ("1,,-1,x", "cannot be"),
        ("1,,1,x\n1,,2,y", ":3: an earlier row"),
        ("2,-1,,late", "handed nothing in"),
    ] {
        adjust(rows).exits(2).says(complaint);
    }
}

#[test]
fn grading_a_few_into_the_class_s_folder_keeps_the_rest() {
    let lab = class_lab();
    for student in ["ada", "bo", "cy"] {
        lab.write(&format!("class/{student}/prog.sh"), HALF);
    }
    batch(&lab, "--roster", "name\nada\nbo\ncy\n").exits(0);
    lab.write("mended/ada/prog.sh", RIGHT)
        .grader("batch mended --suite suite --out out")
        .exits(0)
        .says("whose stored results were rescored: bo, cy");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded", "cy 1 graded"]);
    lab.shell("rm -r class/cy").exits(0);
    lab.grader(BATCH).exits(0).never_says("Moved: cy");
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "args = [\"new\"]")
        .grader("batch mended --suite suite --out out")
        .exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 outdated", "cy 1 outdated"]);
}

#[test]
fn a_merge_does_not_overwrite_another_assignment_and_moved_follows_the_uploaded_mark() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", HALF).write("class/bo/prog.sh", RIGHT).grader(BATCH).exits(0);
    lab.write("suite/h.toml", lab.read("suite/h.toml") + "points = 0")
        .grader(BATCH)
        .says("Moved: ada, 1/2 → 1/1, on h/err (points)");
    lab.write("suite/suite.toml", lab.read("suite/suite.toml").replace("test", "next"))
        .grader("batch class --suite suite --out part --shard 1/1")
        .exits(0);
    lab.grader("merge part --out out").exits(2).says("holds results for the suite test");
}

#[test]
fn no_verdict_of_a_referee_that_changed_midway_is_kept() {
    let lab = class_lab();
    let ruling = |verdict: &str| format!("echo '{{\"verdict\": \"{verdict}\"}}'");
    let original = format!("[ -e ../spoil ] && mv ../spoil referee; {}", ruling("pass"));
    lab.write("class/ada/prog.sh", RIGHT)
        .write("class/bo/prog.sh", RIGHT)
        .script("suite/referee", &original)
        .script("spoil", &ruling("goal-missed"));
    lab.write("suite/i.toml", "[[case]]\nname = \"c\"\nreferee.command = [\"./referee\"]")
        .grader(&format!("{BATCH} -j 1"))
        .exits(3)
        .says("referee changed while");
    lab.script("suite/referee", &original).grader(BATCH).exits(0);
    assert_eq!(grades(&lab), ["ada 3 graded", "bo 3 graded"]);
}

#[test]
fn a_run_and_a_batch_agree_and_keep_changes_nothing() {
    let lab = c_class(&[("data", SOUND), ("litter", SOUND)]);
    lab.write(
        "class/packed/work.zip",
        zip(&[("Makefile", b"prog: prog.c\n"), ("prog.c", SOUND.as_bytes())]),
    )
    .write("class/packed/notes.c", "");
    lab.write("class/data/Makefile", "prog: prog.c words.gz\n\t$(CC) -o $@ $<\n")
        .write("class/data/words.gz", b"\x1f\x8b");
    lab.write(
        "class/litter/Makefile",
        format!("prog: prog.c\n\tmkdir -p {}; $(CC) -o $@ $<\n", "d/".repeat(45)),
    );
    lab.grader(&format!("{BATCH} --keep")).exits(0).says("The kept copy is incomplete");
    assert_eq!(grades(&lab), ["data 1 graded", "litter 1 graded", "packed 1 graded"]);
    for student in ["data", "litter", "packed"] {
        lab.grade(&format!("class/{student}")).is("pass");
    }
}

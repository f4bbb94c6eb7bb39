//! Each course site's download, and whose mark each submission becomes. Every student is made up.

use crate::batch_input::{HALF, RIGHT, class_lab, grades, rows, zip};
use crate::gradebooks::batch;
use crate::lab::Lab;

const BATCH: &str = "batch class --suite suite --out out";

fn class_of(files: &[(&str, &[u8])]) -> Lab {
    let lab = class_lab();
    for (name, bytes) in files {
        lab.write(&format!("class/{name}"), bytes);
    }
    lab
}

/// The cells of one column of the gradebook, or `-` for an empty one.
fn marks(lab: &Lab, column: usize) -> String {
    let cells: Vec<String> = rows(lab, "out/gradebook.csv")
        .iter()
        .map(|row| if row[column].is_empty() { "-".into() } else { row[column].clone() })
        .collect();
    cells.join(" ")
}

fn team_class() -> Lab {
    class_of(&[
        ("Red Ramp;D_2_assignsubmission_file/prog.sh", RIGHT),
        ("Blue 1_1_assignsubmission_file/prog.sh", HALF),
        ("Default group_assignsubmission_file/prog.sh", RIGHT),
    ])
}

fn team_sheet(header: &str) -> String {
    let people = [
        ("Ada One", "Red: R&D"),
        ("Bo Two", "Blue_1"),
        ("Cy Three", "Red: R&D"),
        ("Di Four", "Default group"),
        ("Ed Five", "Green"),
    ];
    let row = |(number, (name, team))| {
        format!("Participant {number},{name},Submitted -  - ,{team},,10.00,Yes,-,-,<b>kept</b>\n")
    };
    (1..).zip(people).map(row).fold(format!("{header}\n"), |sheet, row| sheet + &row)
}

const TEAM_HEADER: &str = "Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments";

#[test]
fn a_worksheet_as_the_roster_tells_namesakes_apart_by_their_numbers() {
    let lab = class_lab();
    lab.write("class/Sam Lee_20_assignsubmission_file/prog.sh", RIGHT);
    let rows = [14, 20].map(|number| (number, "Sam Lee", "Submitted for grading", ""));
    lab.write("sheet.csv", crate::deadlines::worksheet(&rows));
    lab.grader("batch class --suite suite --out out --roster sheet.csv").exits(0);
    assert_eq!(lab.json("out/batch.json")["missing"], serde_json::json!(["Sam-Lee-14"]));
}

#[test]
fn a_moodle_team_s_mark_goes_to_its_members_and_never_by_the_group_s_number() {
    for (header, sent_back) in [
        (TEAM_HEADER, "Identifier,Grade,Last modified (grade)\n"),
        (
            "ID,Nimi,Tila,Ryhmä,Arvosana,Maksimi,Muutettavissa,Palautus,Arviointi,Palaute",
            "ID,Arvosana,Arviointi\n",
        ),
    ] {
        let lab = team_class();
        batch(&lab, "--gradebook", team_sheet(header)).exits(0).says("Team: Red: R&D.");
        assert_eq!(marks(&lab, 1), "10 5 10 10 -");
        assert!(lab.read("out/gradebook.csv").starts_with(sent_back));
        lab.grader(BATCH).says("Graded 0 students; 4 needed");
        assert_eq!(
            grades(&lab),
            ["Ada One 2 graded", "Bo Two 1 graded", "Cy Three 2 graded", "Di Four 2 graded"]
        );
    }
}

#[test]
fn teams_learnt_later_keep_their_results_and_adjustments_also_in_a_merge() {
    let lab = team_class();
    batch(&lab, "--adjust", "Red-Ramp-D-2,-1,late").exits(0);
    batch(&lab, "--gradebook", team_sheet(TEAM_HEADER))
        .exits(0)
        .says("Graded 0 students")
        .never_says("no longer");
    assert_eq!(marks(&lab, 1), "5 5 5 10 -");
    for shard in 1..=2 {
        lab.grader(&format!("batch class --suite suite --out part{shard} --shard {shard}/2"))
            .exits(0);
    }
    lab.write("late.csv", "Blue_1,-1,late").shell("rm -r out").exits(0);
    lab.grader("merge part1 part2 --out out --gradebook sheet.csv --adjust late.csv").exits(0);
    assert_eq!(marks(&lab, 1), "10 0 10 10 -");
}

#[test]
fn a_number_under_another_name_is_held_until_staff_say_whose_it_is() {
    let lab = class_of(&[
        ("Ada Byron_1_assignsubmission_file/prog.sh", RIGHT),
        ("Bo Two_2_assignsubmission_file/prog.sh", HALF),
    ]);
    let sheet = "Identifier,Full name,Grade,Maximum grade\nParticipant 1,Ada King,3,10\nParticipant 2,Bo M. Two,,10\n";
    batch(&lab, "--gradebook", sheet)
        .exits(0)
        .says("which on the sheet is Ada King")
        .says("1 needs review");
    assert_eq!((marks(&lab, 1), &*grades(&lab)[0]), ("3 5".into(), "Ada Byron  needs-review"));
    lab.write("teams.csv", "student,team\nAda King,Ada-Byron-1\n");
    batch(&lab, "--teams teams.csv --gradebook", sheet).exits(0);
    assert_eq!(marks(&lab, 1), "10 5");
}

#[test]
fn a_blind_worksheet_gives_lateness_drafts_and_locks() {
    let lab = class_lab();
    let statuses = [
        ("Submitted for grading - 1 day 3 hours late -  - ", "", "Yes"),
        (
            "Submitted for grading - Extension granted until: Monday 2 March 2026 9:00 AM -  - ",
            "-",
            "Yes",
        ),
        ("Draft (not submitted) -  - ", "", "Yes"),
        ("Submitted for grading - Graded -  - ", "\"1,00\"", "No"),
        ("Submitted for grading - Graded -  - ", "EX", "Yes"),
    ];
    let mut sheet = "Identifier,Status,Grade,Maximum grade,Grade can be changed\n".to_owned();
    for (number, (status, grade, is_open)) in (1..).zip(statuses) {
        lab.write(&format!("class/Participant_{number}_assignsubmission_file/prog.sh"), HALF);
        sheet += &format!("Participant {number},{status},{grade},\"5,00\",{is_open}\n");
    }
    batch(&lab, "--gradebook", sheet)
        .exits(0)
        .says("drafts on the course site, and were graded like the rest: Participant-3")
        .says("is locked")
        .says("would save \"EX\" as 0");
    assert_eq!(marks(&lab, 1), "2,5 2,5 2,5 1,00 -");
    assert_eq!(
        rows(&lab, "out/grades.csv").iter().map(|row| &*row[8]).collect::<Vec<_>>(),
        ["late", "", "", "", ""]
    );
}

#[test]
fn canvas_groups_are_told_from_their_numbers_and_shared_by_teams() {
    let lab =
        class_of(&[("team_1_101_9001_prog.sh", RIGHT), ("team_2_LATE_103_9002_prog.sh", HALF)]);
    let sheet = "LastName,FirstName,ID,Section,Test (1),Final Score\nPoints Possible,,,,10,\nOne,Ada,101,A,,5\nTwo,Bo,102,A,,5\nThree,Cy,103,A,,5\n";
    batch(&lab, "--gradebook", sheet).exits(0).says("give --teams for the others");
    assert_eq!((marks(&lab, 4), rows(&lab, "out/gradebook.csv")[0].len()), ("10 10 - 5".into(), 5));
    lab.write("teams.csv", "student;team\nAda One;Red\n102;Red\n103;Team 2\n");
    batch(&lab, "--teams teams.csv --gradebook", sheet).exits(0).never_says("--teams");
    assert_eq!(marks(&lab, 4), "10 10 10 5");
    lab.write("teams.csv", "101,Team 2\n103,Team 1\n");
    batch(&lab, "--teams teams.csv --gradebook", sheet).exits(0).says("2 need review");
    assert_eq!(marks(&lab, 4), "10 - - -");
    batch(&lab, "--teams", "101,a\n101,b").exits(2).says("sheet.csv:2").says("is in both");
}

#[test]
fn canvas_s_renaming_is_undone_only_where_that_is_safe() {
    let parts = b"#!/bin/sh\nfor part in \"$(dirname \"$0\")\"/part*; do . \"$part\"; done";
    let lab = class_of(&[
        ("anon_aB3_9001_prog-0f8fad5b-d9cb-469f-a165-70867728950e.sh", RIGHT),
        ("LATE_anon_Zq7_9002_work-1.zip", &zip(&[("prog.sh", HALF)])),
        ("both_21_9003_prog.sh", parts),
        ("both_21_9004_part-1.sh", b"echo 1"),
        ("both_21_9005_part-2.sh", b"echo 2 >&2"),
        ("unsure_22_9006_prog-1.sh", RIGHT),
        ("unsure_22_9007_prog-2.sh", HALF),
        ("linked_23_link.html", b""),
    ]);
    lab.grader(BATCH).exits(0).says("online text or a link");
    assert_eq!(
        grades(&lab),
        ["anon_aB3 2 graded", "anon_Zq7 1 graded", "both 2 graded", "unsure  needs-review"]
    );
    let lab = class_of(&[
        ("ada_1_2_lab-1.sh", RIGHT),
        ("ada_1_3_notes.sh", b""),
        ("bo_4_5_lab-1-1.sh", HALF),
        ("bo_4_6_x.sh", b""),
    ]);
    lab.write("suite/suite.toml", lab.read("suite/suite.toml").replace("prog.sh", "lab-1.sh"))
        .grader(BATCH)
        .exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded"]);
}

#[test]
fn blackboard_and_brightspace_give_each_student_s_last_attempt() {
    let receipt = b"Name: Ada One (a_one)\n\nFiles:\n\tOriginal filename: prog.sh\n\tFilename: Lab_1_a_one_attempt_2026-03-03-09-00-00_pr0g.sh\n";
    let lab = class_of(&[
        ("Lab_1_a_one_attempt_2026-03-02-09-00-00_prog.sh", HALF),
        ("Lab_1_a_one_attempt_2026-03-03-09-00-00_pr0g.sh", RIGHT),
        ("Lab_1_a_one_attempt_2026-03-03-09-00-00_other.sh", b""),
        ("Lab_1_a_one_attempt_2026-03-03-09-00-00.txt", receipt),
        ("Lab_1_btwo_attempt_2026-03-02-09-00-00_prog.sh", HALF),
    ]);
    batch(&lab, "--roster", "username\na_one\nbtwo\n")
        .exits(0)
        .says("The last of 2 attempts")
        .never_says("roster");
    assert_eq!(grades(&lab), ["Ada One 2 graded", "btwo 1 graded"]);
    let lab = class_of(&[
        ("11-7 - Ada One - Oct 9, 2026 1130 AM/prog.sh", HALF),
        ("11-7 - Ada One - Oct 9, 2026 105 PM/prog.sh", RIGHT),
        ("12-7 - Bo Two - 01-02-2026 1205/prog.sh", HALF),
        ("12-7 - Bo Two - 02-01-2026 1205/prog.sh", RIGHT),
        ("index.html", b""),
    ]);
    lab.grader(BATCH).exits(0).says("cannot read their dates");
    assert_eq!(grades(&lab), ["Ada One 2 graded", "Bo Two  needs-review"]);
}

#[test]
fn repositories_lose_their_common_prefix_and_keep_what_was_stored() {
    let lab = class_of(&[("cs1-hw-ann/prog.sh", RIGHT)]);
    batch(&lab, "--adjust", "cs1-hw-ann,-1,late").exits(0);
    lab.write("class/cs1-hw-bob/prog.sh", HALF).write("class/dan/prog.sh", HALF);
    batch(&lab, "--roster", "username\nann\nbob\ndan\n")
        .exits(0)
        .says("1 needed no new run")
        .never_says("warning");
    assert_eq!(grades(&lab), ["bob 1 graded", "ann 1 graded", "dan 1 graded"]);
    batch(&lab, "--student cs1-hw-ann --adjust", "cs1-hw-bob,+1,appeal")
        .exits(0)
        .says("Moved: bob, 1 → 2");
}

#[test]
fn a_team_shares_the_one_submission_of_any_member() {
    let lab = class_of(&[("ada/prog.sh", RIGHT), ("cy/prog.sh", HALF), ("di/prog.sh", RIGHT)]);
    batch(&lab, "--teams", "student,team\nada,red\nbo,red\ncy,blue\ndi,blue\ned,green\n")
        .exits(0)
        .says("several different submissions");
    assert_eq!(
        grades(&lab),
        ["ada 2 graded", "bo 2 graded", "cy  needs-review", "di  needs-review", "ed  missing"]
    );
    batch(&lab, "--teams", "student,team\n").exits(0);
    assert_eq!(
        grades(&lab),
        ["ada 2 graded", "bo  missing", "cy 1 graded", "di 2 graded", "ed  missing"]
    );
}

#[test]
fn a_folder_that_fits_two_people_is_held() {
    let lab = class_of(&[
        ("Sam Lee/prog.sh", RIGHT),
        ("bo/prog.sh", HALF),
        ("bo.zip", &zip(&[("prog.sh", RIGHT)])),
        ("cy/prog.sh", HALF),
    ]);
    batch(&lab, "--roster", "name,id\nSam Lee,1\nSam Lee,2\nbo,3\ncy,4\n")
        .exits(0)
        .says("fits several people")
        .says("Several submissions fit bo");
    assert_eq!(
        grades(&lab),
        ["bo  needs-review", "bo  needs-review", "cy 1 graded", "Sam Lee  needs-review"]
    );
}

#[test]
fn loose_files_never_become_students() {
    for names in [
        &["prog.sh", "helper.c", "helper.h"][..],
        &["ada_prog.sh", "ada_util.sh", "bo_prog.sh", "bo_util.sh"],
    ] {
        let lab = class_of(
            &names
                .iter()
                .map(|name| (*name, if name.ends_with(".sh") { RIGHT } else { b"int f();" }))
                .collect::<Vec<_>>(),
        );
        lab.grader(BATCH).exits(2).says("layout").says(names[1]);
        assert!(!lab.path("out").exists());
    }
    let lab = class_of(&[("ada/prog.sh", RIGHT), ("bo.sh", HALF), ("stray.h", b"int f();")]);
    lab.grader(BATCH).exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded", "stray.h  needs-review"]);
}

#[test]
fn names_in_a_zip_are_read_in_their_code_page() {
    for (raw, name) in [
        (&encoding_rs::GBK.encode("欧阳建国").0[..], "欧阳建国"),
        (b"Zo\x89 M\x81ller", "Zoë Müller"),
        (b"Jos\x82 Pe\xa4a", "José Peña"),
    ] {
        let placeholder = "X".repeat(raw.len());
        let mut bytes = zip(&[(&format!("{placeholder}/prog.sh"), RIGHT), ("al/prog.sh", HALF)]);
        for at in memchr::memmem::find_iter(&bytes.clone(), &placeholder) {
            bytes[at..at + raw.len()].copy_from_slice(raw);
        }
        let lab = class_lab();
        lab.write("class.zip", bytes)
            .grader("batch class.zip --suite suite --out out")
            .exits(0)
            .says("are not UTF-8");
        assert_eq!(grades(&lab)[1], format!("{name} 2 graded"));
    }
}

#[test]
fn a_correction_of_the_teams_never_hands_on_another_team_s_result() {
    let lab = class_of(&[("ada/prog.sh", RIGHT), ("cy/prog.sh", HALF), ("di/prog.sh", RIGHT)]);
    lab.write("late.csv", "team,points,reason\nred,-1,late");
    batch(&lab, "--adjust late.csv --teams", "ada,red\nbo,Red\ncy,blue\ndi,blue").exits(0);
    lab.grader("batch class --suite suite --out part --shard 1/1 --teams sheet.csv").exits(0);
    lab.write("teams.csv", "ada,red\nbo,green\nfi,green\ncy,blue\ndi,blue")
        .copy("class/ada", "few/ada");
    lab.grader("batch few --suite suite --out out --teams teams.csv").exits(0);
    assert_eq!(
        grades(&lab),
        ["ada 1 graded", "bo  missing", "cy  needs-review", "di  needs-review", "fi  missing"]
    );
    lab.shell("rm -r out && $GRADER merge part --out out --teams teams.csv").exits(0);
    assert_eq!(
        grades(&lab),
        ["ada 2 graded", "bo  missing", "cy  needs-review", "di  needs-review", "fi  missing"]
    );
    lab.shell("rm -r out").exits(0);
    batch(&lab, "--teams", "adda,red\ncy,blue").exits(0).says("puts them in no team: ada, di");
}

#[test]
fn a_row_whose_label_could_mean_someone_else_is_refused() {
    let lab = class_of(&[
        ("Ada B_2_assignsubmission_file/prog.sh", RIGHT),
        ("Sam Lee_1_assignsubmission_file/prog.sh", HALF),
    ]);
    lab.write("teams.csv", "Ada B,1\nSam-Lee-1,2")
        .write("roster.csv", "name,email\nAda B,a@x.edu\nSam Lee,s1@x.edu\nSam Lee,s2@x.edu");
    let adjust = |sheet: &str| batch(&lab, "--teams teams.csv --roster roster.csv --adjust", sheet);
    adjust("2,-1,late").exits(2).says("both a student and another team");
    adjust("id,name,points,reason\nAda-B-2,Sam Lee,-1,late")
        .exits(2)
        .says("is Ada B, and not Sam Lee");
    adjust("student,score,reason\ns1@x.edu,1,on paper").exits(2).says("no student is called");
    adjust("student,reason,score\nAda B,appeal,1,5").exits(2).says("more cells than the header");
    adjust("team,points,reason\n2,-1,late").exits(0);
    assert_eq!(grades(&lab), ["Ada B 2 graded", "Sam Lee  missing", "Sam Lee 0 graded"]);
}

#[test]
fn one_compressed_file_or_an_archive_without_its_ending_is_opened() {
    let lab = class_of(&[("ada/prog.sh", RIGHT), ("bo/work", &zip(&[("prog.sh", HALF)]))]);
    lab.shell("gzip class/ada/prog.sh").exits(0);
    lab.write("fixes/bo/note", "").grader(&format!("{BATCH} --fixes fixes")).exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1 graded"]);
    lab.write("class/bo/work", zip(&[("prog.sh", RIGHT)]))
        .grader(BATCH)
        .says("a fix for other work");
}

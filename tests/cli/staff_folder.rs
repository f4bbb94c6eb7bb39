//! What staff said, as files, and whom it is about.

use crate::batch_input::{HALF, RIGHT, class_lab, grades, rows};
use crate::deadlines::worksheet;
use crate::lab::Lab;

pub const BATCH: &str = "batch class --suite suite --out out";
pub const AGAIN: &str = "batch --out out";
pub const ADJUSTMENTS: &str = "out/staff/adjustments.csv";

pub fn class_of_two() -> Lab {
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
fn a_teammate_s_resubmission_replaces_the_team_s_and_a_download_settles_two_rivals() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", HALF).write("teams.csv", "ada,red\nbo,red\n");
    lab.write("adjust.csv", "red,-0.5,untidy").write("second/bo/prog.sh", RIGHT);
    lab.grader(&format!("{BATCH} --teams teams.csv --adjust adjust.csv")).exits(0);
    lab.copy("class/ada", "both/ada").copy("second/bo", "both/bo");
    for (download, outcome) in
        [("second", "1.5 graded"), ("both", " needs-review"), ("class", "0.5 graded")]
    {
        for _ in 0..2 {
            lab.grader(&format!("batch {download} --out out"))
                .exits(0)
                .never_says("change of team");
            assert_eq!(
                grades(&lab),
                ["ada", "bo"].map(|it| format!("{it} {outcome}")),
                "{download}"
            );
            assert_eq!(
                Vec::from_iter(rows(&lab, "out/grades.csv").iter().map(|row| &row[9])),
                ["ada", "bo"]
            );
        }
    }
}

#[test]
fn a_change_of_teams_chooses_no_work_and_loses_none() {
    let lab = class_of_two();
    lab.write("teams.csv", "ada,red\nbo,blue\ncy,Ｒed.\n");
    lab.grader(&format!("{BATCH} --teams teams.csv")).exits(0);
    lab.copy("class/bo", "few/bo").grader("batch few --out out").exits(0);
    let (settled, edit) =
        (grades(&lab), |it| lab.shell(&format!("sed -i {it} out/staff/teams.csv")));
    assert_eq!(settled, ["ada 2 graded", "bo 1 graded", "cy 2 graded"]);
    edit("s/blue/red/").exits(0);
    for line in [AGAIN, "batch few --out out"] {
        lab.grader(line).exits(0).says("none with a score");
    }
    lab.write("few/bo/notes.txt", "newer").grader("batch few --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 1 graded", "bo 1 graded", "cy 1 graded"]);
    edit("/^bo/s/red/blue/").exits(0);
    lab.grader(AGAIN).exits(0).says("change of team");
    assert_eq!(grades(&lab), settled);
}

#[test]
fn a_teammate_s_work_past_the_cutoff_holds_the_team_in_a_merge_too() {
    let lab = class_lab();
    lab.write("class/Lab_ada_attempt_2026-10-01-09-00-00_prog.sh", RIGHT)
        .write("more/Lab_bo_attempt_2026-10-09-09-00-00_prog.sh", HALF)
        .write("teams.csv", "ada,red\nbo,red\n");
    let terms = "--teams teams.csv --deadline 2026-10-02 --late 10%/day --cutoff 2026-10-05";
    for (download, outcome) in [("class", "2 graded"), ("more", " needs-review")] {
        lab.grader(&format!("batch {download} --suite suite --out part --shard 1/1 {terms}"))
            .exits(0);
        lab.grader("merge part --out out").exits(0);
        assert_eq!(Vec::from_iter(grades(&lab).iter().map(|it| it.ends_with(outcome))), [true; 2]);
    }
    assert!(lab.read("out/grades.csv").contains("after the cutoff"));
}

#[test]
fn the_download_that_was_named_last_chooses_a_team_s_work_whatever_is_merged_again() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", HALF).write("late/bo/prog.sh", RIGHT);
    lab.write("teams.csv", "ada,red\nbo,red\ncy,red\n").copy("class", "back");
    for download in ["class", "late"] {
        let line =
            format!("batch {download} --suite suite --out part --shard 1/1 --teams teams.csv");
        lab.grader(&line).exits(0);
    }
    let ends_with = |line: &str, outcomes: [&str; 3]| {
        lab.grader(line).exits(0).never_says("no longer in the class");
        let all = grades(&lab);
        assert_eq!(
            Vec::from_iter(all.iter().map(|it| it.split_once(' ').unwrap().1)),
            outcomes,
            "{line}"
        );
    };
    let (one, two, held, merge) = ("1 graded", "2 graded", " needs-review", "merge part --out out");
    ends_with(merge, [two; 3]);
    lab.write("split.csv", "ada,red\nbo,blue\ncy,red\n");
    ends_with("batch --out out --teams split.csv", [one, two, one]);
    lab.shell("sed -i s/blue/red/ out/staff/teams.csv").exits(0);
    ends_with("batch back --out out", [one; 3]);
    ends_with(merge, [one; 3]);
    lab.write("late/cy/prog.sh", [HALF, b"# other"].concat());
    ends_with("batch late --out out", [held; 3]);
    lab.shell("rm -r late/cy").exits(0);
    ends_with("batch late --out out", [two; 3]);
}

#[test]
fn one_who_was_missing_keeps_the_id_that_the_roster_gave_them() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT)
        .write("roster.csv", "name,login\nAda Q,ada\nBo Marsh,bo\n");
    let ids = || Vec::from_iter(rows(&lab, "out/grades.csv").into_iter().map(|row| row[9].clone()));
    lab.grader(&format!("{BATCH} --roster roster.csv")).exits(0);
    let before = ids();
    lab.write("class/bo/prog.sh", HALF).grader(BATCH).exits(0);
    assert_eq!((ids(), &*grades(&lab)[1]), (before, "Bo Marsh 1 graded"));
}

#[test]
fn one_resubmission_from_blackboard_is_known_without_its_receipt() {
    let lab = class_lab();
    let upload =
        |folder, user| format!("{folder}/Lab_1_{user}_attempt_2026-10-01-09-00-00_prog.sh");
    lab.write(&upload("class", "ada"), HALF).write(&upload("class", "b_ada"), HALF);
    lab.write(&upload("more", "b_ada"), RIGHT).grader(BATCH).exits(0);
    lab.grader("batch more --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 1 graded", "b_ada 2 graded"]);
    lab.write(&upload("resit", "resit_ada"), RIGHT).write(&upload("resit", "resit_b_ada"), HALF);
    lab.grader("batch resit --out out").exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "b_ada 1 graded"]);
}

#[test]
fn a_name_that_comes_back_under_another_login_is_a_question() {
    let lab = class_of_two();
    lab.write("roster.csv", "name,login\nAda Quill,ada\nBo Marsh,bo\nCy Dahl,cy\n");
    lab.write("adjust.csv", "student,score,reason\ncy,2,on paper\n");
    lab.grader(&format!("{BATCH} --roster roster.csv --adjust adjust.csv")).exits(0);
    let before = grades(&lab);
    lab.shell("sed -i s/,cy/,cdahl/ out/staff/roster.csv").exits(0);
    lab.grader(AGAIN).exits(2).says("another Cy Dahl has joined");
    lab.shell("sed -i 's/,cy,/,cy | cdahl,/' out/staff/people.csv").exits(0);
    lab.grader(AGAIN).exits(0).never_says("Moved");
    assert_eq!(grades(&lab), before);
}

#[test]
fn neither_an_earlier_copy_nor_an_editor_s_backup_confirms_what_was_for_other_work() {
    let lab = class_of_two();
    lab.write("suite/s.toml", "[[case]]\nname = 'c'\nmanual = true\npoints = 8\n");
    lab.write("m.csv", "student,s/c\nada,5\nbo,5\n").write("fixes/ada/prog.sh", RIGHT);
    lab.grader(&format!("{BATCH} --marks m.csv --fixes fixes")).exits(0);
    let earlier = lab.read("out/staff/marks.csv");
    lab.write("out/staff/marks.csv", earlier.replace("bo,5", "bo,7")).grader(AGAIN).exits(0);
    lab.write("class/ada/prog.sh", HALF).write("class/bo/prog.sh", RIGHT).grader(BATCH).exits(0);
    lab.write("out/staff/marks.csv", &earlier).write("out/staff/fixes/ada/prog.sh~", RIGHT);
    lab.grader(AGAIN).exits(0).says("none with a score").says("fix");
    lab.write("out/staff/marks.csv", earlier.replace("bo,5", "bo,6")).grader(AGAIN).exits(0);
    assert_eq!(grades(&lab), ["ada  needs-review", "bo 8 graded"]);
}

#[test]
fn the_sheet_to_fill_in_gets_no_column_twice_however_it_was_headed() {
    let lab = class_of_two();
    lab.write("suite/s.toml", "[[case]]\nname = 'c'\nmanual = true\npoints = 8\n");
    lab.grader(BATCH).exits(0);
    let sheet = lab.read("out/marks.csv");
    let edited = sheet.replace("s/c,comment", "S/C,Feedback").replace("ada,ada,,", "ada,ada,,5");
    lab.write("out/marks.csv", edited).write("class/cy/prog.sh", RIGHT).grader(BATCH).exits(0);
    assert_eq!(lab.read("out/marks.csv").lines().next(), sheet.lines().next());
    assert_eq!(grades(&lab)[0], "ada 7 graded");
}

#[test]
fn what_was_said_of_one_member_stays_theirs() {
    let lab = class_lab();
    lab.write("suite/s.toml", "[[case]]\nname = 'c'\nmanual = true\npoints = 8\n");
    lab.write("class/red_111_900_prog.sh", RIGHT).write("adjust.csv", "ada,-1,PRIVATE");
    let book = "Student,ID,SIS Login ID,Lab (1)\nPoints Possible,,,10\n\"Q, Ada\",111,ada,\n\"M, Bo\",112,bo,\n";
    lab.write("book.csv", book).write("teams.csv", "ada,red\nbo,red\n");
    lab.grader(&format!("{BATCH} --gradebook book.csv --adjust adjust.csv")).exits(0);
    lab.write("a.csv", "student,s/c,comment\nada,2,PRIVATE\nbo,2,\n");
    lab.grader(&format!("{AGAIN} --teams teams.csv --marks a.csv")).exits(0);
    assert_eq!(grades(&lab), ["M, Bo 4 graded", "Q, Ada 3 graded"]);
    assert!(lab.read("out/students/red-111/feedback.html").contains("PRIVATE"));
    assert!(!lab.read("out/students/M-Bo-112/feedback.html").contains("PRIVATE"));
}

#[test]
fn the_sheet_to_fill_in_keeps_notes_and_no_old_copy_of_it_undoes_an_appeal() {
    let lab = class_of_two();
    lab.write("suite/s.toml", "[[case]]\nname = 'c'\nmanual = true\npoints = 8\n");
    lab.grader(BATCH).exits(0);
    lab.shell(
        "sed -i 's/work/work,todo/; s/ada,ada,,\\(.*\\)\r/ada,ada,,2\\1,ask Kim/' out/marks.csv",
    )
    .exits(0);
    let open_copy = lab.read("out/marks.csv");
    lab.write("class/cy/prog.sh", RIGHT).grader(BATCH).exits(0);
    assert!(["cy,cy", "ask Kim"].iter().all(|it| lab.read("out/marks.csv").contains(it)));
    lab.write("class/ada/prog.sh", HALF).grader(BATCH).exits(0);
    lab.shell("sed -i s/^ada,2/ada,5/ out/staff/marks.csv").exits(0);
    lab.grader(AGAIN).exits(0);
    assert_eq!(grades(&lab)[0], "ada 6 graded");
    lab.write("out/marks.csv", open_copy).grader(AGAIN).exits(2).says("saved from an old copy");
}

#[test]
fn a_name_that_two_have_settles_nothing_and_hidden_names_push_nobody_out() {
    let lab = class_lab();
    lab.write("class/Sam Lee_11_assignsubmission_file/prog.sh", RIGHT)
        .write("mail/Sam Lee/prog.sh", HALF);
    lab.write("sheet.csv", worksheet(&[11, 13].map(|it| (it, "Sam Lee", "Submitted", ""))));
    lab.write("adjust.csv", "Sam Lee,-1,untidy")
        .grader(&format!("{BATCH} --gradebook sheet.csv"))
        .exits(0);
    lab.grader(&format!("{AGAIN} --adjust adjust.csv")).exits(2).says("fits several");
    lab.grader("batch mail --out out").exits(0).never_says("Moved").says("fits several people");

    for (download, number) in [("blind", 41), ("blind", 42), ("one", 42)] {
        lab.write(&format!("{download}/Participant_{number}_assignsubmission_file/prog.sh"), RIGHT);
    }
    lab.write("roster.csv", "name\nAda Quill\nBo Marsh\n");
    lab.grader("batch blind --suite suite --out other --roster roster.csv").exits(0);
    lab.grader("batch one --out other").exits(0).says("2 with a score");
}

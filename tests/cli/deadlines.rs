//! Deadlines, late rules and extensions, for git repositories and for course sites.

use crate::batch_input::{HALF, RIGHT, class_lab, grades};
use crate::lab::{Lab, Output};
use crate::record::{history, stamps};

const BATCH: &str = "batch class --suite suite --out out";
const DEADLINE: &str = "--deadline 2026-10-01T12:00:00+02:00";
const WRONG: &[u8] = b"#!/bin/sh\n";
const IN_TIME: &str = "2026-10-01T10:00:00Z";
const A_SECOND_LATE: &str = "2026-10-01T10:00:01Z";
const THIRD_DAY: &str = "2026-10-03T11:00:00Z";

fn git(lab: &Lab, id: &str, script: &str) -> String {
    let setup = "export GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=s GIT_COMMITTER_NAME=s EMAIL=s@example.org";
    let script = format!("{setup}; set -e; mkdir -p class/{id}; cd class/{id}; {script}");
    lab.shell(&script).exits(0).stdout.trim().into()
}

/// Returns the commit's id.
pub fn commit(lab: &Lab, id: &str, date: &str, program: &[u8]) -> String {
    lab.write(&format!("class/{id}/prog.sh"), program);
    let commit = format!("GIT_COMMITTER_DATE={date} git commit -q --allow-empty -m work");
    git(
        lab,
        id,
        &format!("[ -d .git ] || git init -q -b main; git add -A; {commit}; git rev-parse HEAD"),
    )
}

fn batch(lab: &Lab, options: &str) -> Output {
    lab.grader(&format!("{BATCH} {options}"))
}

#[test]
#[ignore = "needs git"]
fn the_last_commit_in_time_is_graded_in_clones_and_bare_repositories() {
    let lab = class_lab();
    let in_time = commit(&lab, "ada", IN_TIME, HALF);
    commit(&lab, "ada", A_SECOND_LATE, RIGHT);
    commit(&lab, "cy", THIRD_DAY, RIGHT);
    git(&lab, "ada", "git clone -q --bare . ../bo.git; git -C ../bo.git gc -q");
    batch(&lab, "").exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 2 graded", "cy 2 graded"]);
    batch(&lab, &format!("{DEADLINE} --student '*'"))
        .exits(0)
        .says("Deadline: 2026-10-01 12:00:00 +02:00.")
        .says(&format!("Graded commit {} of 2026-10-01 12:00:00 +02:00", &in_time[..10]))
        .says("1 later commit was not graded")
        .says("No commit was made by the deadline");
    assert_eq!(grades(&lab), ["ada 1 graded", "bo 1 graded", "cy  needs-review"]);
    assert!(lab.read("out/students/bo/feedback.html").contains(&in_time[..10]));
    assert_eq!(lab.read("out/students/bo/sources/prog.sh").as_bytes(), HALF);

    commit(&lab, "ada", THIRD_DAY, WRONG);
    batch(&lab, "").says("Graded 0 students").says("Deadline:");
    batch(&lab, "--deadline none").never_says("Deadline:");
    assert_eq!(grades(&lab), ["ada 0 graded", "bo 2 graded", "cy 2 graded"]);
}

#[test]
#[ignore = "needs git"]
fn the_better_of_two_commits_counts_after_the_penalty() {
    let lab = class_lab();
    for (id, date) in [("ada", A_SECOND_LATE), ("bo", THIRD_DAY)] {
        commit(&lab, id, IN_TIME, HALF);
        commit(&lab, id, date, RIGHT);
    }
    commit(&lab, "cy", THIRD_DAY, RIGHT);
    batch(&lab, &format!("{DEADLINE} --late 20%/day --student '*'"))
        .exits(0)
        .says("Handed in 1 second late, which costs 0.4 points: 20% for each day begun")
        .says("It gives 1, which is no better");
    assert_eq!(grades(&lab), ["ada 1.6 graded", "bo 1 graded", "cy 0.8 graded"]);
    let late: Vec<String> =
        crate::batch_input::rows(&lab, "out/grades.csv").iter().map(|row| row[8].clone()).collect();
    assert_eq!(late, ["late", "", "late"]);
    let first = stamps(&lab);
    batch(&lab, "").says("Graded 0 students");
    batch(&lab, "--regrade").says("Graded 3 students");
    assert_eq!(stamps(&lab), first);

    batch(&lab, "--late 10%/day").says("Graded 1 student;");
    assert_eq!(grades(&lab), ["ada 1.8 graded", "bo 1.4 graded", "cy 1.4 graded"]);
    assert_eq!(lab.read("out/students/bo/sources/prog.sh").as_bytes(), RIGHT);
    assert_eq!(history(&lab, "ada"), ["1.6 first-grading", "1.8 lateness"]);

    lab.write("more.csv", "student,until\nbo,2026-10-03 12:59\ncy,2026-10-03\n");
    batch(&lab, "--extensions more.csv").exits(0);
    assert_eq!(grades(&lab), ["ada 1.8 graded", "bo 1.8 graded", "cy 2 graded"]);

    let options = format!("{DEADLINE} --late 10%/day --extensions more.csv");
    for index in 1..=2 {
        let shard = format!("--out p{index} --shard {index}/2");
        lab.grader(&format!("batch class --suite suite {options} {shard}")).exits(0);
    }
    lab.grader("merge p1 p2 --out merged").exits(0);
    assert_eq!(lab.read("merged/grades.csv"), lab.read("out/grades.csv"));
    lab.grader("batch class --suite suite --out merged").says("Graded 0 students");
}

#[test]
#[ignore = "needs git"]
fn a_named_commit_beats_a_forged_date() {
    let lab = class_lab();
    let honest = commit(&lab, "ada", IN_TIME, HALF);
    commit(&lab, "ada", IN_TIME, RIGHT);
    commit(&lab, "bo", THIRD_DAY, HALF);
    commit(&lab, "bo", IN_TIME, RIGHT);
    batch(&lab, DEADLINE).says("one of the dates is wrong");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo  needs-review"]);
    lab.write("commits.csv", format!("student,commit\nada,{}\nbo,{honest}\n", &honest[..8]));
    batch(&lab, "--commits commits.csv").says("no one commit whose id starts with");
    assert_eq!(grades(&lab), ["ada 1 graded", "bo  needs-review"]);
    batch(&lab, "--late 10%/day").says("cannot tell by how much");
    assert_eq!(grades(&lab)[0], "ada  needs-review");
    batch(&lab, "--late 25%").exits(0);
    assert_eq!(grades(&lab)[0], "ada 1.5 graded");
    lab.write("commits.csv", "student,commit\nada,1.23E+07\n");
    batch(&lab, "--commits commits.csv")
        .exits(2)
        .says("commits.csv:2: \"1.23E+07\" is not a commit");
}

#[test]
#[ignore = "needs git"]
fn nothing_in_a_repository_s_settings_runs_or_is_followed() {
    let lab = class_lab();
    lab.script("trap", &format!("touch {}; cat", lab.absolute("sprung")));
    lab.write("class/ada/.gitattributes", "* filter=x export-ignore eol=crlf\n");
    let right = commit(&lab, "ada", IN_TIME, RIGHT);
    let trap = lab.absolute("trap");
    let keys =
        "core.fsmonitor core.pager filter.x.smudge filter.x.process core.alternateRefsCommand";
    git(
        &lab,
        "ada",
        &format!(
            "for key in {keys}; do git config $key {trap}; done; cp {trap} .git/hooks/post-checkout"
        ),
    );
    // Each of these would take Ada's work for its own.
    let objects = lab.absolute("class/ada/.git/objects");
    git(
        &lab,
        "bo",
        &format!(
            "git init -q -b main; echo {objects} > .git/objects/info/alternates; echo {right} > .git/refs/heads/main"
        ),
    );
    git(&lab, "cy", "echo 'gitdir: ../ada/.git' > .git");
    git(&lab, "di", "ln -s ../ada/.git .git");
    let in_time = commit(&lab, "ed", IN_TIME, HALF);
    let late = commit(&lab, "ed", THIRD_DAY, RIGHT);
    git(&lab, "ed", &format!("git replace {in_time}:prog.sh {late}:prog.sh"));
    batch(&lab, DEADLINE).exits(0).says("keeps its history somewhere else");
    assert_eq!(
        grades(&lab),
        ["ada 2 graded", "bo  needs-review", "cy  needs-review", "di  needs-review", "ed 1 graded"]
    );
    assert!(!lab.path("sprung").exists());
    assert_eq!(lab.scratch_folders(), 0);
}

#[test]
#[ignore = "needs git"]
fn what_a_repository_cannot_show_is_held_or_remarked_on() {
    let lab = class_lab();
    commit(&lab, "ada", "2026-09-30T10:00:00Z", HALF);
    git(&lab, "ada", "git checkout -q -b side");
    commit(&lab, "ada", IN_TIME, RIGHT);
    git(&lab, "ada", "git checkout -q main");
    commit(&lab, "ada", THIRD_DAY, HALF);
    git(&lab, "ada", "git clone -q --depth 1 file://$PWD ../bo");
    git(&lab, "cy", "git init -q");
    lab.write("class/di/prog.sh", RIGHT);
    git(&lab, "ed", "git init -q --object-format=sha256");
    commit(&lab, "ed", IN_TIME, RIGHT);
    batch(&lab, &format!("{DEADLINE} --late 10%"))
        .exits(0)
        .says("in time too, but on another branch")
        .says("The clone is shallow")
        .says("has no commit")
        .says("cannot tell whether the work was in time");
    assert_eq!(
        grades(&lab),
        [
            "ada  needs-review",
            "bo  needs-review",
            "cy  needs-review",
            "di  needs-review",
            "ed 2 graded"
        ]
    );
    lab.write("more.csv", "student,until\ndi,excused\n");
    batch(&lab, "--extensions more.csv").exits(0);
    assert_eq!(grades(&lab)[3], "di 2 graded");
}

#[test]
fn terms_that_cannot_work_are_refused_with_the_reason() {
    let lab = class_lab();
    lab.write("class/ada/prog.sh", RIGHT).write("class/bo/prog.sh", RIGHT);
    batch(&lab, DEADLINE).exits(2).says("nothing here shows when work was handed in");
    batch(&lab, "--deadline 01/10/2026").exits(2).says("the day or the month first");
    batch(&lab, "--late -10%").exits(2).says("10%/day, 1/hour, or a flat 20%");
    lab.write("class/ada/.git/objects/none", "");
    batch(&lab, "--late 10%").exits(2).says("--late needs --deadline");
    let mut without_git = lab.grader_command(&format!("{BATCH} {DEADLINE}"));
    Output::of(without_git.env("PATH", lab.path("tmp"))).exits(3).says("needs git");
    lab.write("more.csv", "until\n2026-10-03\n");
    batch(&lab, "--extensions more.csv").exits(2).says("cannot read \"until\" as student,until");
    lab.write("more.csv", "student,until\nbo,2026-09-03\n");
    batch(&lab, &format!("{DEADLINE} --extensions more.csv")).exits(2).says("before the deadline");
}

#[test]
#[ignore = "needs git"]
fn no_later_commit_lowers_a_mark_and_the_terms_can_change_without_the_repository() {
    let lab = class_lab();
    commit(&lab, "ada", IN_TIME, WRONG);
    commit(&lab, "ada", "2026-10-01T10:10:00Z", RIGHT);
    commit(&lab, "ada", THIRD_DAY, HALF);
    batch(&lab, &format!("{DEADLINE} --late 10%/day")).exits(0);
    assert_eq!(grades(&lab), ["ada 1.8 graded"]);
    let timing = &lab.json("out/students/ada/result.json")["student"]["timing"];
    assert_eq!(timing["candidates"][1]["why"], "not graded, as it could not have counted");
    lab.shell("rm -rf class").exits(0);
    for (options, row) in [
        ("--late-cap 5%", "ada 1.9 graded"),
        ("--cutoff '2026-10-01 12:05'", "ada 0 graded"),
        ("--cutoff none --grace 15min", "ada 2 graded"),
        ("--deadline 2026-10-04T00:00:00Z", "ada 2 outdated"),
    ] {
        lab.grader(&format!("batch --out out {options}")).exits(0);
        assert_eq!(grades(&lab), [row], "{options}");
    }
}

#[test]
#[ignore = "needs git"]
fn a_branch_goes_by_its_dates_and_a_tag_vouches_for_no_late_commit() {
    let lab = class_lab();
    commit(&lab, "ada", "2026-09-30T10:00:00Z", WRONG);
    git(&lab, "ada", "git checkout -q -b side");
    commit(&lab, "ada", IN_TIME, HALF);
    git(&lab, "ada", "git tag -m handed early");
    commit(&lab, "ada", THIRD_DAY, RIGHT);
    git(&lab, "ada", "git tag moved; git checkout -q main");
    for (name, row) in
        [("side", "ada 1 graded"), ("early", "ada 1 graded"), ("moved", "ada  needs-review")]
    {
        lab.write("commits.csv", format!("student,commit\nada,{name}\n"));
        batch(&lab, &format!("{DEADLINE} --commits commits.csv")).exits(0);
        assert_eq!(grades(&lab), [row], "{name}");
    }
}

#[test]
fn a_file_that_git_keeps_elsewhere_holds_only_those_who_could_earn_more() {
    let lab = class_lab();
    for (id, program) in [("ada", RIGHT), ("bo", HALF)] {
        lab.write(&format!("class/{id}/prog.sh"), program)
            .write(&format!("class/{id}/data"), "version https://git-lfs.github.com/spec/v1\n");
    }
    batch(&lab, "").exits(0).says("large files elsewhere");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo  needs-review"]);
}

/// A Moodle worksheet from rows of number, name, status and group.
pub fn worksheet(rows: &[(u32, &str, &str, &str)]) -> String {
    let header = "Identifier,Full name,Status,Group,Grade,Maximum grade,Grade can be changed,Last modified (grade)\n";
    rows.iter().fold(header.into(), |sheet, (number, name, status, group)| {
        format!("{sheet}Participant {number},{name},\"{status} -  - \",{group},,100.00,Yes,-\n")
    })
}

#[test]
fn moodle_s_worksheet_gives_the_length_and_an_extension_shortens_it() {
    let lab = class_lab();
    let rows = [
        (1, "Ada A", "Submitted for grading", ""),
        (2, "Bo B", "Submitted for grading - 1 day 3 hours late", ""),
        (
            3,
            "Cy C",
            "Submitted for grading - Extension granted until: 3 October 2026, 11:59 PM",
            "",
        ),
        (4, "Di D", "No submission - Assignment is overdue by: 4 days 15 hours", ""),
        (5, "Ed E", "Отправлено - 2 дн. позже", ""),
    ];
    for (number, name, ..) in rows.into_iter().chain([(6, "Flo F", "", "")]) {
        lab.write(&format!("class/{name}_{number}_assignsubmission_file/prog.sh"), RIGHT);
    }
    lab.write("sheet.csv", worksheet(&rows));
    batch(&lab, "--late 10%/day").exits(2).says("give the grading worksheet");
    batch(&lab, "--late 10%/day --gradebook sheet.csv --student bo*")
        .says("Handed in more than 1 day 3 hours late, which costs 0.4 points");
    batch(&lab, "").exits(0);
    let scores = |lab: &Lab| -> Vec<String> {
        grades(lab).iter().map(|row| row.split(' ').nth(2).unwrap().into()).collect()
    };
    assert_eq!(scores(&lab), ["2", "1.6", "2", "", "", ""]);
    batch(&lab, "--late 25%").exits(0);
    assert_eq!(scores(&lab), ["2", "1.5", "2", "", "1.5", ""]);
    for (until, score) in [("02 12:00", "1.8"), ("02 15:30", ""), ("02 16:00", "2")] {
        lab.write("more.csv", format!("student,until\nBo B,2026-10-{until}\n"));
        batch(&lab, &format!("--late 10%/day {DEADLINE} --extensions more.csv")).exits(0);
        assert_eq!(scores(&lab)[1], score, "{until}");
    }
}

#[test]
fn a_teammate_is_as_late_as_the_member_who_uploaded() {
    let lab = class_lab();
    lab.write("class/Ada A_1_assignsubmission_file/prog.sh", RIGHT);
    let late = "Submitted for grading - 3 hours 5 mins late";
    lab.write("sheet.csv", worksheet(&[(1, "Ada A", late, ""), (2, "Bo B", "No submission", "")]));
    lab.write("teams.csv", "student,team\nAda A,red\nBo B,red\n");
    batch(&lab, "--late 10%/hour --gradebook sheet.csv --teams teams.csv").exits(0);
    assert_eq!(grades(&lab), ["Ada A 1.2 graded", "Bo B 1.2 graded"]);
}

#[test]
fn an_extension_given_before_the_work_came_still_finds_its_student() {
    let lab = class_lab();
    lab.write("class/aada_101_9001_prog.sh", RIGHT)
        .write("more.csv", "student,until\nBo Bell,excused");
    lab.write(
        "book.csv",
        "Student,ID,Test (1)\nPoints Possible,,2\n\"A, Ada\",101,\n\"Bell, Bo\",102,\n",
    );
    batch(&lab, "--late 50% --gradebook book.csv --extensions more.csv").exits(0);
    lab.write("class/bellbo_LATE_102_9002_prog.sh", RIGHT);
    batch(&lab, "").exits(0);
    assert_eq!(grades(&lab), ["aada 2 graded", "bellbo 2 graded"]);
}

#[test]
fn canvas_s_late_mark_decides_a_flat_rule_and_no_other() {
    let lab = class_lab();
    lab.write("class/ada_101_9001_prog.sh", RIGHT).write("class/bo_LATE_102_9002_prog.sh", RIGHT);
    batch(&lab, "--late 10%/day").exits(0).says("cannot tell by how much").says("own late policy");
    assert_eq!(grades(&lab), ["ada 2 graded", "bo  needs-review"]);
    lab.write("adjust.csv", "bo,10%,appeal");
    batch(&lab, "--late 50% --adjust adjust.csv").exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 1.2 graded"]);
    assert!(lab.read("out/students/bo-102/feedback.html").contains("which costs 1 point"));
    batch(&lab, "--late none").exits(0);
    assert_eq!(grades(&lab), ["ada 2 graded", "bo 2.2 graded"]);
}

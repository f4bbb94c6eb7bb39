//! Made-up projects, changed in ways that must not move a mark.
//!
//! `GRADER_TEST_PROJECTS` sets how many each test makes of each kind, and `GRADER_TEST_SEED` the
//! first seed. A project is made from its own seed alone.

mod changes;
mod programs;

use std::collections::BTreeMap;

use self::changes::Project;
use self::programs::{Kind, Quality};
use crate::batch_input::rows;
use crate::dice::{Dice, setting};
use crate::lab::Lab;

const CASES: &str = r#"
[[case]]
name = "positive"
stdin = "2 3\n"
stdout = "5\n"
[[case]]
name = "negative"
stdin = "-2 7\n"
stdout = "5\n"
[[case]]
name = "accents"
stdin = "0 0\n"
stdout = "Die Größe ist für alle gültig\n"
[[case]]
name = "data"
in_project = true
stdin = "1 0\n"
stdout = "v 1 2 3\n"
"#;

/// Returns how many were held, and how many there were. No other mark may differ from the right one.
fn grade(kind: Kind, usual_count: u64, make: fn(Kind, &mut Dice) -> Project) -> (usize, usize) {
    let lab = Lab::new();
    let build = match kind {
        Kind::Make => "binary = 'adder'\nbuild = { command = 'make', require = ['Makefile'] }",
        Kind::Command => "binary = 'adder'\nbuild.command = 'cc -o adder *.c'",
        Kind::Script => "binary = 'adder.sh'\ninterpreter = ['sh']",
        _ => "build.language = 'auto'",
    };
    lab.suite(&format!("{build}\nlimits.time = '10s'"), CASES);
    let first = setting("GRADER_TEST_SEED", 0);
    let mut projects = BTreeMap::new();
    for seed in first..first + setting("GRADER_TEST_PROJECTS", usual_count) {
        let (mut dice, id) = (Dice::new(seed << 8 | kind as u64), format!("seed{seed}"));
        let project = make(kind, &mut dice);
        project.hand_in(&lab, &format!("class/{id}"), &mut dice);
        projects.insert(id, project);
    }
    lab.grader("batch class --suite suite --out out --explain off");
    let (mut held, mut wrong) = (0, Vec::new());
    let grades = rows(&lab, "out/grades.csv");
    assert_eq!(grades.len(), projects.len());
    for row in grades {
        let project = &projects[&row[0]];
        let result = lab.json(&format!("out/students/{}/result.json", row[0]));
        let story =
            format!("{kind:?} {} {:?}: {:?}", row[0], project.quality, project.files.keys());
        if row[4] == "needs-review" {
            held += 1;
            println!("held: {story}\n  {}", result["review"]["reason"]);
        } else if row[1] != project.quality.points().to_string() {
            let cases = result["cases"].as_array().unwrap();
            let said = cases.iter().find(|case| case["message"] != "").map(|case| &case["message"]);
            wrong.push(format!("{story}\n  got {}: {said:?} {}", row[1], result["notes"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("{kind:?}: {held} of {} held", projects.len());
    (held, projects.len())
}

fn harmless(kind: Kind, dice: &mut Dice) -> Project {
    let quality =
        dice.pick(&[Quality::Right, Quality::Right, Quality::WrongPart, Quality::WrongMain]);
    let mut project = Project::new(kind, quality, dice);
    project.add_copies(Quality::Unfinished, 8, dice);
    project.change_harmlessly(dice);
    project
}

fn beside_a_right_copy(kind: Kind, dice: &mut Dice) -> Project {
    use Quality::{BrokenMain, BrokenPart, WrongMain, WrongPart};
    let mut project =
        Project::new(kind, dice.pick(&[WrongPart, WrongMain, BrokenPart, BrokenMain]), dice);
    project.add_copies(Quality::Right, 2, dice);
    project.change_harmlessly(dice);
    project
}

fn try_kinds(kinds: &[Kind], count: u64) {
    let tallies = kinds.iter().map(|&kind| grade(kind, count, harmless));
    let (held, all) = tallies.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
    // A few projects say nothing of the share.
    assert!(all < 50 || held * 10 <= all, "{held} of {all} were held");
    for &kind in kinds {
        grade(kind, (count / 2).max(2), beside_a_right_copy);
    }
}

#[test]
fn no_harmless_change_or_right_copy_moves_a_mark() {
    try_kinds(&[Kind::C, Kind::Make, Kind::Command, Kind::Shell, Kind::Script], 12);
}

#[test]
#[ignore = "needs c++, Python and Node"]
fn nor_does_one_in_other_languages() {
    try_kinds(&[Kind::Cpp, Kind::Python, Kind::Node], 6);
}

#[test]
#[ignore = "needs Java"]
fn nor_does_one_where_builds_are_slow() {
    try_kinds(&[Kind::Java, Kind::Rust], 2);
}

//! Made-up terms in which teams change, and their members hand in by turns.

use std::collections::BTreeSet;

use crate::batch_input::{HALF, RIGHT, class_lab, rows};
use crate::dice::{Dice, setting};
use crate::lab::Lab;

const PEOPLE: [&str; 4] = ["ada", "bo", "cy", "di"];
/// Each earns its place in the list.
const PROGRAMS: [&[u8]; 3] = [b"#!/bin/sh\n", HALF, RIGHT];

#[derive(Debug, Default)]
struct Member {
    team: usize,
    score: Option<usize>,
    /// Those whose work a download has brought in place of theirs.
    replaced_by: BTreeSet<usize>,
}

struct TeamTerm {
    lab: Lab,
    dice: Dice,
    members: [Member; 4],
    /// The last command that named a download.
    command: String,
    story: Vec<String>,
}

impl TeamTerm {
    fn team_of(&self, one: usize) -> Vec<usize> {
        (0..PEOPLE.len()).filter(|&it| self.members[it].team == self.members[one].team).collect()
    }

    fn write_teams(&self, name: &str) {
        let rows =
            PEOPLE.iter().zip(&self.members).map(|(name, it)| format!("{name},t{}\n", it.team));
        self.lab.write(name, format!("student,team\n{}", String::from_iter(rows)));
    }

    fn run(&mut self, line: &str) {
        self.story.push(format!("{line}: {:?}", self.members));
        self.lab.grader(line).exits(0);
        let grades = rows(&self.lab, "out/grades.csv");
        assert_eq!(grades.len(), PEOPLE.len(), "{grades:#?}\n{:#?}", self.story);
        for (one, name) in PEOPLE.iter().enumerate() {
            let team = self.team_of(one);
            let counts =
                |it: &&usize| !team.iter().any(|by| self.members[**it].replaced_by.contains(by));
            let scores =
                Vec::from_iter(team.iter().filter(counts).filter_map(|&it| self.members[it].score));
            let score = if let [only] = scores[..] { only.to_string() } else { String::new() };
            let row = grades.iter().find(|row| row[9] == *name);
            assert_eq!(
                row.map(|it| &it[1]),
                Some(&score),
                "{name}: {grades:#?}\n{:#?}",
                self.story
            );
        }
    }

    fn download(&mut self, options: &str) {
        let (folder, first) = (format!("download-{}", self.story.len()), self.dice.below(4));
        let some =
            BTreeSet::from([first, if self.dice.one_in(2) { first } else { self.dice.below(4) }]);
        for &one in &some {
            let score = self.dice.below(PROGRAMS.len());
            let program = [PROGRAMS[score], format!("# {one} {folder}").as_bytes()].concat();
            self.lab.write(&format!("{folder}/{}/prog.sh", PEOPLE[one]), program);
            (self.members[one].score, self.members[one].replaced_by) =
                (Some(score), BTreeSet::new());
            for other in self.team_of(one).into_iter().filter(|it| !some.contains(it)) {
                self.members[other].replaced_by.insert(one);
            }
        }
        self.command = format!("batch {folder} --suite suite --out out {options}");
        self.run(&self.command.clone());
    }
}

#[test]
fn a_team_has_the_work_that_a_download_last_chose_or_is_held() {
    let first = setting("GRADER_TEST_SEED", 0);
    for seed in first..first + setting("GRADER_TEST_TERMS", 2) {
        let (lab, dice, story) = (class_lab(), Dice::new(seed), vec![format!("seed {seed}")]);
        let members = [0, 0, 1, 1].map(|team| Member { team, ..Member::default() });
        let mut term = TeamTerm { lab, dice, members, command: String::new(), story };
        term.write_teams("teams.csv");
        term.download("--teams teams.csv");
        for _ in 0..12 {
            match term.dice.below(5) {
                0 | 1 => term.download(""),
                2 => term.run(&term.command.clone()),
                _ => {
                    term.members[term.dice.below(4)].team = term.dice.below(3);
                    term.write_teams("out/staff/teams.csv");
                    term.run("batch --out out");
                }
            }
        }
    }
}

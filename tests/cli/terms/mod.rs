//! Made-up terms: any order of appeals, resubmissions, renames, mended cases, merges and kills,
//! compared after each with a simple model of what staff said.
//!
//! `GRADER_TEST_TERMS` sets how many each course site gets, and `GRADER_TEST_SEED` the first seed.

mod class;
mod events;
mod teams;

use std::collections::HashMap;

use self::class::{SITES, Site};
use self::events::{EVENTS, Term};
use crate::batch_input::rows;
use crate::dice::{Dice, setting};

type Row = HashMap<String, String>;

fn check(term: &mut Term, lines: &mut HashMap<String, usize>) {
    let sheet = term.lab.read(&format!("{}/grades.csv", term.out));
    let grades: Vec<Row> =
        csv::Reader::from_reader(sheet.as_bytes()).deserialize().map(Result::unwrap).collect();
    let has_gradebook = matches!(term.class.site, Site::Moodle | Site::Canvas);
    let uploaded = if has_gradebook {
        rows(&term.lab, &format!("{}/gradebook.csv", term.out))
    } else {
        Vec::new()
    };
    let mut found = 0;
    for person in &mut term.class.people {
        let number = person.number.to_string();
        let row =
            grades.iter().find(|row| row["id"].contains(&number) || row["login"].contains(&number));
        let Some(row) = row else {
            assert!(has_gradebook && person.work.is_none(), "{number} has no row:\n{sheet}");
            continue;
        };
        found += 1;
        assert_eq!(*person.id.get_or_insert(row["id"].clone()), row["id"], "{sheet}");
        let score = person.score(term.class.expected);
        let status = match (score, person.work) {
            (Some(_), _) => "graded",
            (None, Some(_)) => "needs-review",
            (None, None) => "missing",
        };
        assert_eq!(
            (row["score"].parse().ok(), &*row["status"]),
            (score, status),
            "{person:?}\n{sheet}"
        );
        if let Some(line) =
            uploaded.iter().find(|line| line.iter().any(|cell| cell.ends_with(&number)))
        {
            let cell = &line[if term.class.site == Site::Moodle { 1 } else { 3 }];
            assert_eq!(
                cell.parse().ok(),
                score.map(|it| it.min(30.0)),
                "the gradebook, for {number}"
            );
        }
        if person.work.is_some() {
            let result = term.lab.json(&format!("{}/students/{}/result.json", term.out, row["id"]));
            let history = result["student"]["history"].as_array().unwrap();
            let marks = Vec::from_iter(history.iter().map(|line| line["score"].as_f64()));
            assert_eq!(marks.last(), Some(&score), "{history:?}");
            assert!(marks.windows(2).all(|pair| pair[0] != pair[1]), "{history:?}");
            assert!(
                history.iter().all(|line| line["reasons"] != serde_json::json!(["regrade"])),
                "{history:?}"
            );
            assert!(
                lines.insert(number, marks.len()).is_none_or(|before| before <= marks.len()),
                "{history:?}"
            );
        }
    }
    assert_eq!(found, grades.len(), "{sheet}");
}

/// Tells the story if a check fails.
struct Told(Term, Site, u64);

impl Drop for Told {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:?}, seed {}:\n{}", self.1, self.2, self.0.story.join("\n"));
        }
    }
}

#[test]
fn every_mark_is_what_staff_said_whatever_happens_in_a_term() {
    let first = setting("GRADER_TEST_SEED", 0);
    for seed in first..first + setting("GRADER_TEST_TERMS", 1) {
        for (place, site) in (0..).zip(SITES) {
            let mut told = Told(Term::begin(site, Dice::new(seed * 5 + place)), site, seed);
            let (term, mut lines) = (&mut told.0, HashMap::new());
            check(term, &mut lines);
            for _ in 0..12 {
                EVENTS[term.dice.below(EVENTS.len())](term);
                check(term, &mut lines);
            }
        }
    }
}

//! What of a stored result today's suite lets a student see. An old input may have moved into a
//! hidden case under another name, so cases are known by their fingerprints.

use std::collections::{HashMap, HashSet};

use super::class_suite::ClassSuite;
use super::entry::fingerprint;
use crate::model::{Report, Suite};

pub struct VisibleCases<'a> {
    /// Of those that are graded, by the id of each result.
    fingerprints: HashMap<String, &'a String>,
    /// Of those in the whole suite.
    tasks: HashSet<String>,
    others_are_hidden: bool,
}

impl<'a> VisibleCases<'a> {
    pub fn of(ClassSuite { grader, cases, case_fingerprints, .. }: &'a ClassSuite) -> Self {
        let graded = cases.iter().zip(case_fingerprints).filter(|(case, _)| !case.hidden);
        let results = graded.flat_map(|(case, fingerprint)| {
            case.result_ids().into_iter().map(move |id| (id, fingerprint))
        });
        let all = &grader.suite.cases;
        let visible = all.iter().filter(|case| !case.hidden);
        Self {
            fingerprints: results.collect(),
            tasks: visible.map(|case| fingerprint::of(&case.task)).collect(),
            others_are_hidden: all.iter().any(|case| case.hidden),
        }
    }

    pub fn sort_cases(&self, report: &mut Report) {
        let mut fingerprints = report.student.iter().flat_map(|it| &it.case_fingerprints);
        for case in &mut report.cases {
            let now = self.fingerprints.get(&case.id);
            let is_unchanged = fingerprints.next().is_some_and(|then| now == Some(&then));
            case.hidden = !is_unchanged && (case.hidden || self.others_are_hidden);
        }
    }

    /// An aside can quote its case's numbers. One from an earlier grader may be of any case.
    pub fn sort_asides(&self, report: &mut Report) {
        for aside in &mut report.asides {
            aside.is_hidden = if aside.task.is_empty() {
                aside.is_hidden || self.others_are_hidden
            } else {
                !self.tasks.contains(&aside.task)
            };
        }
    }
}

/// For the asides that have just been found.
pub fn note_tasks(suite: &Suite, report: &mut Report) {
    for aside in report.asides.iter_mut().filter(|aside| aside.task.is_empty()) {
        if let Some(case) = suite.cases.iter().find(|it| it.result_ids().contains(&aside.seen_in)) {
            aside.task = fingerprint::of(&case.task);
        }
    }
}

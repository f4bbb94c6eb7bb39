//! What of a stored result today's suite lets a student see. An old input may have moved into a
//! hidden case under another name, so cases are known by their fingerprints.

use std::collections::HashMap;

use super::class_suite::ClassSuite;
use crate::model::Report;

pub struct VisibleCases<'a> {
    /// By the id of each result.
    fingerprints: HashMap<String, &'a String>,
    others_are_hidden: bool,
}

impl<'a> VisibleCases<'a> {
    pub fn of(setting: &'a ClassSuite) -> Self {
        let results = setting.visible_cases().flat_map(|(case, fingerprint)| {
            case.result_ids().into_iter().map(move |id| (id, fingerprint))
        });
        let others_are_hidden = setting.grader.suite.cases.iter().any(|case| case.hidden);
        Self { fingerprints: results.collect(), others_are_hidden }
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
            aside.is_hidden = if aside.case_fingerprint.is_empty() {
                aside.is_hidden || self.others_are_hidden
            } else {
                self.fingerprints.get(&aside.seen_in) != Some(&&aside.case_fingerprint)
            };
        }
    }

    /// For the asides that have just been found.
    pub fn note_cases_of(&self, report: &mut Report) {
        for aside in
            report.asides.iter_mut().filter(|it| it.case_fingerprint.is_empty() && !it.is_hidden)
        {
            if let Some(fingerprint) = self.fingerprints.get(&aside.seen_in) {
                aside.case_fingerprint.clone_from(fingerprint);
            }
        }
    }
}

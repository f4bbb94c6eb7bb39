//! Gathers the failures that one mistake explains.

use std::collections::HashMap;

use crate::model::{CaseResult, Place, Verdict};

pub struct Cause<'a> {
    /// The case that is shown for all of them.
    pub example: &'a CaseResult,
    pub others: Vec<&'a CaseResult>,
}

impl<'a> Cause<'a> {
    pub fn cases(&self) -> impl Iterator<Item = &'a CaseResult> {
        [self.example].into_iter().chain(self.others.iter().copied())
    }

    fn add(&mut self, case: &'a CaseResult) {
        let worth_showing =
            |case: &CaseResult| (case.evidence.explanation.is_some(), case.costs_points());
        let other = if worth_showing(case) > worth_showing(self.example) {
            std::mem::replace(&mut self.example, case)
        } else {
            case
        };
        self.others.push(other);
    }
}

/// What failures that read alike share. Nothing is known of a hidden case, so it is like no other.
fn symptom(case: &CaseResult) -> (Verdict, &str) {
    (case.verdict, if case.evidence.cause.is_empty() { &case.id } else { &case.evidence.cause })
}

fn place(case: &CaseResult) -> Option<&Place> {
    case.evidence.explanation.as_ref()?.place()
}

/// In the order in which each first appears, with what was blocked after what blocked it.
pub fn causes(cases: &[CaseResult]) -> Vec<Cause<'_>> {
    let failures = cases.iter().filter(|case| case.verdict.is_failure());
    // Failures that read alike are told apart by their lines. One that has none goes with the first that has.
    let first_places: HashMap<_, _> =
        failures.clone().rev().filter_map(|case| Some((symptom(case), place(case)?))).collect();
    let (mut found, mut indices) = (Vec::<Cause>::new(), HashMap::new());
    for case in failures {
        let line = place(case).or_else(|| first_places.get(&symptom(case)).copied());
        let index = *indices.entry((symptom(case), line)).or_insert(found.len());
        match found.get_mut(index) {
            Some(known) => known.add(case),
            None => found.push(Cause { example: case, others: Vec::new() }),
        }
    }
    found.sort_by_key(|cause| cause.example.was_kept_back());
    found
}

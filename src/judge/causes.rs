//! Gathers the failures that one mistake explains.

use std::collections::HashMap;

use crate::model::{CaseResult, Verdict};

pub struct Cause<'a> {
    /// The case that is shown for all of them.
    pub example: &'a CaseResult,
    pub others: Vec<&'a CaseResult>,
}

impl<'a> Cause<'a> {
    pub fn cases(&self) -> impl Iterator<Item = &'a CaseResult> {
        [self.example].into_iter().chain(self.others.iter().copied())
    }
}

/// In the order in which each first appears, with what was blocked after what blocked it.
pub fn causes(cases: &[CaseResult]) -> Vec<Cause<'_>> {
    let mut found: Vec<Cause> = Vec::new();
    let mut places = HashMap::new();
    for case in cases.iter().filter(|case| case.verdict.is_failure()) {
        // Nothing is known of a hidden case's cause, so it is like no other.
        let cause = if case.evidence.cause.is_empty() { &case.id } else { &case.evidence.cause };
        let place = *places.entry((case.verdict, cause)).or_insert(found.len());
        match found.get_mut(place) {
            Some(known) => known.others.push(case),
            None => found.push(Cause { example: case, others: Vec::new() }),
        }
    }
    found.sort_by_key(|cause| cause.example.verdict == Verdict::Blocked);
    found
}

//! Gathers the failures that read alike, or that were traced to one line.

use std::collections::HashMap;

use crate::model::{CaseResult, Evidence, Place, Verdict};

pub struct Cause<'a> {
    /// The case that is shown for all of them.
    pub example: &'a CaseResult,
    pub others: Vec<&'a CaseResult>,
}

impl<'a> Cause<'a> {
    pub fn cases(&self) -> impl Iterator<Item = &'a CaseResult> {
        [self.example].into_iter().chain(self.others.iter().copied())
    }

    /// Whether each was traced to the one line. Without that they only look the same.
    pub fn is_traced(&self) -> bool {
        self.cases().all(|case| place(case).is_some())
    }

    fn add(&mut self, case: &'a CaseResult) {
        let worth_showing = |case: &CaseResult| {
            (case.costs_points(), place(case).is_some(), case.evidence.explanation.is_some())
        };
        let other = if worth_showing(case) > worth_showing(self.example) {
            std::mem::replace(&mut self.example, case)
        } else {
            case
        };
        self.others.push(other);
    }
}

/// What failures that read alike share. Nothing is known of a hidden case, so it is like no other.
fn symptom(case: &CaseResult) -> (Verdict, &str, &str) {
    let Evidence { cause, programs, .. } = &case.evidence;
    (case.verdict, if cause.is_empty() { &case.id } else { cause }, programs)
}

fn place(case: &CaseResult) -> Option<&Place> {
    case.traced_cause()?.place()
}

/// In the order in which each first appears, with what was blocked after what blocked it.
pub fn causes(cases: &[CaseResult]) -> Vec<Cause<'_>> {
    let failures = cases.iter().filter(|case| case.verdict.is_failure());
    // The same wrong words are one mistake, even where their string was found only once. Crashes
    // and hangs all read alike, so there each line stands apart, and so do those with none.
    let wrong_texts = failures.clone().rev().filter(|case| case.verdict == Verdict::WrongOutput);
    let first_places: HashMap<_, _> =
        wrong_texts.filter_map(|case| Some((symptom(case), place(case)?))).collect();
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

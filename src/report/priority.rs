//! The order in which a student should mend things.

use std::collections::HashMap;

use crate::judge::{Cause, causes};
use crate::model::{CaseResult, Points, Verdict};
use crate::score;

pub struct Ranked<'a> {
    pub cause: Cause<'a>,
    /// What it costs, with what the cases that it blocks are worth.
    pub stake: Points,
}

/// The grader's own faults first, then the costliest. What was blocked comes last, as there is
/// nothing to mend in it.
pub fn ranked(cases: &[CaseResult]) -> Vec<Ranked<'_>> {
    let causes = causes(cases);
    let behind: HashMap<&str, Points> = causes
        .iter()
        .filter_map(|cause| Some((cause.example.blocker()?, score::lost(cause.cases()))))
        .collect();
    let rank = |cause: &Cause| {
        let blocks = cause.cases().filter_map(|case| behind.get(&*case.id)).copied();
        blocks.fold(score::lost(cause.cases()), |sum, points| sum + points)
    };
    let mut ranked: Vec<Ranked> =
        causes.into_iter().map(|cause| Ranked { stake: rank(&cause), cause }).collect();
    ranked.sort_by_cached_key(|Ranked { cause, stake }| {
        let verdict = cause.example.verdict;
        (
            verdict != Verdict::GraderError,
            cause.example.was_kept_back(),
            -*stake,
            -score::bonus(cause.cases()),
        )
    });
    ranked
}

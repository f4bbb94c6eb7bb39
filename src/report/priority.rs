//! What each mistake costs, and so the order in which a student should mend things.

use std::collections::HashMap;

use crate::judge::{Cause, causes};
use crate::model::{Points, Report, Verdict};
use crate::score::{self, Scaling};

/// The points are in the units of the score.
pub struct Ranked<'a> {
    pub cause: Cause<'a>,
    pub lost: Points,
    /// What the cases that it blocks are worth.
    pub blocks: Points,
    /// Both of those together.
    pub stake: Points,
    pub bonus: Points,
}

/// The grader's own faults first, then the costliest. What was blocked comes last, as there is
/// nothing to mend in it.
pub fn ranked(report: &Report) -> Vec<Ranked<'_>> {
    let (causes, scale) = (causes(&report.cases), Scaling::of(report));
    let behind: HashMap<&str, Points> = causes
        .iter()
        .filter_map(|cause| Some((cause.example.blocker()?, score::lost(cause.cases()))))
        .collect();
    let mut ranked = Vec::new();
    for cause in causes {
        let blocks = cause.cases().filter_map(|case| behind.get(&*case.id)).copied().sum();
        let lost = score::lost(cause.cases());
        let [lost, blocks, stake, bonus] =
            [lost, blocks, lost + blocks, score::bonus(cause.cases())].map(|it| scale.apply(it));
        ranked.push(Ranked { cause, lost, blocks, stake, bonus });
    }
    ranked.sort_by_key(|Ranked { cause, stake, bonus, .. }| {
        let example = cause.example;
        (example.verdict != Verdict::GraderError, example.was_kept_back(), -*stake, -*bonus)
    });
    ranked
}

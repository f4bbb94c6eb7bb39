//! Whose score changed since the last run, and on which cases.

use std::collections::HashMap;

use crate::model::{CaseResult, Points, Report, Verdict};

/// How a result differs from the stored one.
pub struct Movement {
    pub name: String,
    pub scores: [Option<Points>; 2],
    /// Each case that changed, with its verdict before and after.
    pub cases: Vec<(String, Verdict, Verdict)>,
}

/// `None` if no points moved.
pub fn movement(before: &Report, after: &Report) -> Option<Movement> {
    let old: HashMap<&String, &CaseResult> =
        before.cases.iter().map(|case| (&case.id, case)).collect();
    let changed = after.cases.iter().filter_map(|case| {
        let (verdict, score) = old
            .get(&case.id)
            .map_or((Verdict::Skipped, Points::ZERO), |old| (old.verdict, old.score));
        (score != case.score).then(|| (case.id.clone(), verdict, case.verdict))
    });
    let cases: Vec<_> = changed.collect();
    (before.score != after.score || !cases.is_empty()).then(|| Movement {
        name: after.target.clone(),
        scores: [before.score, after.score],
        cases,
    })
}

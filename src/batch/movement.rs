//! Whose score changed since the last run, and on which cases.

use std::collections::{HashMap, HashSet};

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
    let kept: HashSet<&String> = after.cases.iter().map(|case| &case.id).collect();
    let removed =
        before.cases.iter().filter(|case| case.score > Points::ZERO && !kept.contains(&case.id));
    let cases: Vec<_> = changed
        .chain(removed.map(|case| (case.id.clone(), case.verdict, Verdict::Skipped)))
        .collect();
    // Namesakes are told apart by their ids.
    let name = match after.student.as_ref().map(|standing| &standing.student) {
        Some(student) if student.id != student.name => format!("{} ({})", student.name, student.id),
        _ => after.target.clone(),
    };
    (before.score != after.score || !cases.is_empty()).then_some(Movement {
        name,
        scores: [before.score, after.score],
        cases,
    })
}

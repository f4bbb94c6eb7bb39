//! Whose mark changed since the last run, and on which cases.

use std::collections::{HashMap, HashSet};

use crate::model::{CaseResult, ChangeReason, Points, Report, Row, Verdict};

/// A score, and what it is out of.
pub type Mark = Option<(Points, Points)>;

/// What a student had before this run.
pub struct Before {
    pub mark: Mark,
    /// Each case that changed, with its verdict before and after.
    cases: Vec<(String, Verdict, Verdict)>,
    /// What else changed, to follow "by".
    other_cause: Option<String>,
}

pub struct Movement {
    pub name: String,
    pub marks: [Mark; 2],
    pub cases: Vec<(String, Verdict, Verdict)>,
    /// Follows "by". It is told only if no case changed.
    pub other_cause: String,
}

impl Before {
    /// For a student with no result now.
    pub fn only(mark: Mark) -> Self {
        Self { mark, cases: Vec::new(), other_cause: Some("an adjustment".into()) }
    }

    pub fn of(before: &Report, after: &Report) -> Self {
        let old: HashMap<&String, &CaseResult> =
            before.cases.iter().map(|case| (&case.id, case)).collect();
        let changed = after.cases.iter().filter_map(|case| {
            let none = (Verdict::Skipped, Points::ZERO, Points::ZERO);
            let (verdict, score, max_score) =
                old.get(&case.id).map_or(none, |old| (old.verdict, old.score, old.max_score));
            ((score, max_score) != (case.score, case.max_score))
                .then(|| (case.id.clone(), verdict, case.verdict))
        });
        let kept: HashSet<&String> = after.cases.iter().map(|case| &case.id).collect();
        let removed = before
            .cases
            .iter()
            .filter(|case| case.max_score > Points::ZERO && !kept.contains(&case.id));
        let cases = changed
            .chain(removed.map(|case| (case.id.clone(), case.verdict, Verdict::Skipped)))
            .collect();
        let penalty = |report: &Report| {
            report.fallback.as_ref().map(|used| (used.penalty.points, used.penalty.percent))
        };
        let causes = [
            (
                crate::score::adjustments(before) != crate::score::adjustments(after),
                "an adjustment",
            ),
            (penalty(before) != penalty(after), "a fallback's penalty"),
            (before.total != after.total, "the suite's total"),
        ];
        let found = causes.into_iter().find(|&(has_changed, _)| has_changed);
        let other_cause = found.map(|(_, cause)| cause.into()).or_else(|| recorded(before, after));
        Self { mark: before.score.map(|score| (score, before.max_score)), cases, other_cause }
    }

    /// `None` if the mark is the same, and for the same reasons.
    pub fn movement_to(self, row: &Row) -> Option<Movement> {
        let (student, mark) = (&row.student, row.score.map(|score| (score, row.max_score)));
        // Namesakes are told apart by their ids.
        let name = if student.id == student.name {
            student.id.clone()
        } else {
            format!("{} ({})", student.name, student.id)
        };
        (self.mark != mark || mark.is_some() && !self.cases.is_empty()).then(|| Movement {
            name,
            marks: [self.mark, mark],
            cases: self.cases,
            other_cause: self.other_cause.unwrap_or_else(|| ChangeReason::Review.to_string()),
        })
    }
}

/// The reasons that the history gives for this run's change, if it has a line for it.
fn recorded(before: &Report, after: &Report) -> Option<String> {
    let known = before.student.as_ref()?.history.len();
    let newest = after.student.as_ref()?.history.get(known..)?.last()?;
    Some(newest.reasons.iter().map(ChangeReason::to_string).collect::<Vec<_>>().join(" and "))
}

//! Whose mark changed since the last run, and on which cases.

use std::collections::{HashMap, HashSet};

use crate::model::{CaseResult, ChangeReason, Points, Report, Row, Verdict};

/// A score, and what it is out of.
pub type Scored = Option<(Points, Points)>;

/// What a student had before this run.
pub struct Before {
    pub mark: Scored,
    /// Each case that changed, with its verdict before and after.
    cases: Vec<(String, Verdict, Verdict)>,
    reasons: Vec<ChangeReason>,
}

pub struct Movement {
    pub name: String,
    pub marks: [Scored; 2],
    pub cases: Vec<(String, Verdict, Verdict)>,
    /// As the history gives them. They are told only if no case changed.
    pub reasons: Vec<ChangeReason>,
}

impl Before {
    /// For a student with no result now.
    pub fn only(mark: Scored) -> Self {
        Self { mark, cases: Vec::new(), reasons: vec![ChangeReason::Adjustment] }
    }

    pub fn of(before: &Report, after: &Report) -> Self {
        let old: HashMap<&String, &CaseResult> =
            before.cases.iter().map(|case| (&case.id, case)).collect();
        let changed = after.cases.iter().filter_map(|case| {
            let none = (Verdict::Skipped, Points::ZERO, Points::ZERO);
            let (verdict, score, max_score) =
                old.get(&case.id).map_or(none, |old| (old.verdict, old.score, old.max_score));
            if (score, max_score) != (case.score, case.max_score) {
                Some((case.id.clone(), verdict, case.verdict))
            } else {
                None
            }
        });
        let kept: HashSet<&String> = after.cases.iter().map(|case| &case.id).collect();
        let removed = before
            .cases
            .iter()
            .filter(|case| case.max_score > Points::ZERO && !kept.contains(&case.id));
        let cases = changed
            .chain(removed.map(|case| (case.id.clone(), case.verdict, Verdict::Skipped)))
            .collect();
        let mark = before.score.map(|score| (score, before.max_score));
        Self { mark, cases, reasons: recorded(before, after).unwrap_or(vec![ChangeReason::Review]) }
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
        if self.mark != mark || mark.is_some() && !self.cases.is_empty() {
            Some(Movement {
                name,
                marks: [self.mark, mark],
                cases: self.cases,
                reasons: self.reasons,
            })
        } else {
            None
        }
    }
}

/// The reasons that the history gives for this run's change, if it has a line for it. Without one,
/// the mark can still move when the whole class shows a failed build to be in doubt.
fn recorded(before: &Report, after: &Report) -> Option<Vec<ChangeReason>> {
    let known = before.student.as_ref()?.history.len();
    let newest = after.student.as_ref()?.history.get(known..)?.last()?;
    Some(newest.reasons.clone())
}

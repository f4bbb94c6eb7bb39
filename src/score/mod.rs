//! Turns results into points. Pure, and the only place that does.
//!
//! The order is: the cases, with their groups, manual marks and bonuses; scaled to the total, or
//! what they lost taken off it; less the fallback's penalty and the late one, and plus the
//! adjustments, each percentage being of the scaled score; never below 0. A score that staff set
//! replaces all that. It is rounded once, at the end.

mod scheme;
#[cfg(test)]
mod tests;

pub use scheme::{Scheme, Stake, offered};

use crate::model::{
    Adjustment, CaseResult, ManualCase, ManualMark, Points, Report, RubricItem, Verdict,
};

/// Every step from the cases to the score.
pub struct Tally {
    pub earned: Points,
    pub possible: Points,
    pub scaled: Points,
    pub out_of: Points,
    /// With the penalties taken off.
    pub before_adjustments: Points,
    /// What staff's adjustments change it by.
    pub adjusted_by: Points,
    pub score: Points,
    /// The score before it was rounded, for scaling to a gradebook.
    pub exact: f64,
}

impl Tally {
    pub fn of(report: &Report) -> Self {
        Self::with_pending(report, Points::ZERO)
    }

    /// `pending` is what the cases with no result yet are worth.
    pub fn with_pending(report: &Report, pending: Points) -> Self {
        let (earned, judged) = subtotal(&report.cases);
        let possible = judged + pending;
        let out_of = maximum(possible, report.total);
        let scaled = if out_of == possible {
            earned.value()
        } else if report.deducts && !report.has(Verdict::BuildFailed) {
            (out_of - (possible - earned)).max(Points::ZERO).value()
        } else {
            earned.value() * out_of.value() / possible.value()
        };
        let rounded = |exact: f64| Points::rounded(exact.max(0.0), out_of);
        let penalised = scaled + penalties(report).map(|it| exact_worth(it, scaled)).sum::<f64>();
        let before_adjustments = rounded(penalised);
        let (adjusted_by, exact) = match set_score(adjustments(report)) {
            Some(set) => (set - before_adjustments, set.value()),
            None => {
                let change = adjustments(report).iter().map(|it| exact_worth(it, scaled)).sum();
                (Points::nearest(change), (penalised + change).max(0.0))
            }
        };
        let (scaled, score) = (rounded(scaled), rounded(exact));
        Self { earned, possible, scaled, out_of, before_adjustments, adjusted_by, score, exact }
    }
}

fn penalties(report: &Report) -> impl Iterator<Item = &Adjustment> {
    let timing = report.student.as_ref().and_then(|standing| standing.timing.as_ref());
    let late = timing.and_then(|timing| timing.penalty.as_ref());
    report.fallback.iter().map(|used| &used.penalty).chain(late)
}

/// What a case's rubric items count from: 0 if they only add, and otherwise all its points.
pub fn rubric_start(case: &ManualCase) -> Points {
    let points = || case.rubric.iter().map(|item| item.points);
    let only_adds = points().all(|it| it >= Points::ZERO) && points().any(|it| it > Points::ZERO);
    if only_adds { Points::ZERO } else { case.points }
}

/// The mark that these items make, each named once. They count from `start`.
pub fn by_rubric(case: &ManualCase, start: Points, items: &[&RubricItem]) -> ManualMark {
    let sum = start + items.iter().map(|item| item.points).sum();
    ManualMark {
        points: sum.clamp(Points::ZERO, case.points),
        out_of: case.points,
        is_summed: true,
    }
}

/// Gives a manual case's result the same share of its points as the mark is of the sheet's.
pub fn award_by_hand(result: &mut CaseResult, mark: Option<ManualMark>) {
    (result.score, result.credit) = (Points::ZERO, 0.0);
    let Some(ManualMark { points, out_of, .. }) = mark else { return };
    result.score = points.rescaled(out_of, result.max_score + result.bonus);
    if points < out_of {
        result.credit = points.value() / out_of.value();
    }
}

/// What the cases earned, and what they could have.
pub fn subtotal(cases: &[CaseResult]) -> (Points, Points) {
    (cases.iter().map(|case| case.score).sum(), cases.iter().map(|case| case.max_score).sum())
}

/// What the cases offer as a bonus.
pub fn bonus<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Points {
    cases.into_iter().map(|case| case.bonus).sum()
}

/// What these failures cost together.
pub fn lost<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Points {
    let costly = cases.into_iter().filter(|case| case.costs_points());
    costly.map(|case| case.max_score - case.score + case.forfeits).sum()
}

/// From the cases' points to the units of the score.
pub struct Scaling {
    possible: Points,
    out_of: Points,
    deducts: bool,
}

impl Scaling {
    pub fn of(report: &Report) -> Self {
        let possible = subtotal(&report.cases).1;
        let deducts = report.deducts && !report.has(Verdict::BuildFailed);
        Self { possible, out_of: maximum(possible, report.total), deducts }
    }

    /// Something never rounds to nothing.
    pub fn apply(&self, points: Points) -> Points {
        if self.out_of == self.possible || points == Points::ZERO {
            points
        } else if self.deducts {
            points.min(self.out_of)
        } else {
            points.rescaled(self.possible, self.out_of).max(Points::LEAST)
        }
    }
}

/// What a group earned. Nothing if none of it applied, or if some of it is not judged or marked.
pub fn of_group<'a>(cases: impl Iterator<Item = &'a CaseResult>) -> Option<Points> {
    let mut earned = None;
    for case in cases {
        match case.verdict {
            Verdict::GraderError => return None,
            Verdict::Skipped if case.max_score > Points::ZERO => return None,
            Verdict::Skipped => {}
            _ => earned = Some(earned.unwrap_or(Points::ZERO) + case.score),
        }
    }
    earned
}

/// Full marks, for cases that are worth `possible` together.
pub fn maximum(possible: Points, total: Option<Points>) -> Points {
    if possible > Points::ZERO { total.unwrap_or(possible) } else { possible }
}

fn exact_worth(adjustment: &Adjustment, scaled: f64) -> f64 {
    let points = adjustment.points.value();
    if adjustment.percent { scaled * points / 100.0 } else { points }
}

/// To show.
pub fn worth(adjustment: &Adjustment, scaled: Points) -> Points {
    Points::nearest(exact_worth(adjustment, scaled.value()))
}

pub fn adjustments(report: &Report) -> &[Adjustment] {
    report.student.as_ref().map_or(&[], |standing| &standing.adjustments)
}

pub fn set_score(adjustments: &[Adjustment]) -> Option<Points> {
    adjustments.iter().find(|one| one.sets_score).map(|one| one.points)
}

/// Whether the score stands: staff set it, or nothing is in doubt.
pub fn is_final(report: &Report) -> bool {
    set_score(adjustments(report)).is_some()
        || report.review.is_none() && !report.has(Verdict::GraderError)
}

/// Fills in the report's score and maximum. After a grader error a single run still shows what
/// was earned so far, where a batch, whose scores are uploaded, shows nothing.
pub fn conclude(report: &mut Report) {
    let tally = Tally::of(report);
    let is_shown = is_final(report) || report.student.is_none() && report.review.is_none();
    (report.score, report.max_score) =
        (if is_shown { Some(tally.score) } else { None }, tally.out_of);
}

/// A score as a gradebook takes it: scaled to the sheet's maximum and never above it, since Moodle
/// drops such a grade without a word.
pub fn for_gradebook(exact: f64, out_of: Points, maximum: Points) -> Points {
    let share =
        if out_of > Points::ZERO { exact / out_of.value() } else { exact / maximum.value() };
    Points::rounded(share.min(1.0) * maximum.value(), maximum)
}

//! How the score came from the cases, and what else bears on it, a sentence each.

use super::phrases::{confinement, fraction, suite_choice};
use crate::judge::visible::escape;
use crate::model::{Points, Report, Verdict, some_of};
use crate::score::{self, Tally};

/// The suite, the confinement, the adjustments and the notes, a sentence each.
pub fn circumstances(report: &Report) -> Vec<String> {
    [suite_choice(report), confinement(report)].into_iter().chain(remarks(report)).collect()
}

pub fn remarks(report: &Report) -> impl Iterator<Item = String> {
    let tally = Tally::of(report);
    let held = report
        .review
        .iter()
        .filter(|_| !score::is_final(report))
        .map(|review| format!("Held for review: {}", review.reason));
    let fixed = (!report.fixes.is_empty()).then(|| {
        format!(
            "Staff changed {} before grading.",
            some_of(report.fixes.iter().map(|fix| fix.path.clone()), 6)
        )
    });
    let scaling = (tally.possible != tally.out_of && report.review.is_none()).then(|| {
        if report.deducts {
            return format!("Each failed case takes its points off {}, down to 0.", tally.out_of);
        }
        format!(
            "The cases give {}, which is scaled to {}.",
            fraction(tally.earned, tally.possible),
            fraction(tally.scaled, tally.out_of)
        )
    });
    let fallback = report.fallback.iter().map(|used| {
        let reason = escape(&used.penalty.reason);
        match -score::worth(&used.penalty, tally.scaled) {
            Points::ZERO => format!("Built by a fallback, at no cost: {reason}"),
            cost => format!("Built by a fallback, which costs {cost}: {reason}"),
        }
    });
    let forfeits = report.cases.iter().filter(|case| case.forfeits > Points::ZERO && case.verdict != Verdict::GraderError).map(|case| {
        format!("The group {} is all or nothing, so its passed cases earn nothing until {} passes too.", escape(case.place().0), escape(&case.id))
    });
    let is_set = score::set_score(score::adjustments(report)).is_some();
    let adjustments =
        score::adjustments(report).iter().filter(|one| one.sets_score == is_set).map(|one| {
            let reason = escape(&one.reason);
            if one.sets_score {
                format!("Score set to {} by staff: {reason}", one.points)
            } else {
                format!("Adjusted by {:+}: {reason}", score::worth(one, tally.scaled).value())
            }
        });
    let all = held
        .chain(fixed)
        .chain(report.notes.iter().cloned())
        .chain(forfeits)
        .chain(scaling)
        .chain(fallback)
        .chain(adjustments);
    all.collect::<Vec<_>>().into_iter()
}

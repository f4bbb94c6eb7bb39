//! How the score came from the cases, and what else bears on it, a sentence each.

mod timing;

use super::phrases::{confinement, fraction, suite_choice};
use crate::model::visible::escape;
use crate::model::{Points, Report, Verdict, some_of};
use crate::score::{self, Tally};

/// The suite, the confinement, the adjustments and the notes, a sentence each.
pub fn circumstances(report: &Report) -> Vec<String> {
    [suite_choice(report), confinement(report)].into_iter().chain(remarks(report)).collect()
}

/// In the order in which each comes to bear on the score.
pub fn remarks(report: &Report) -> impl Iterator<Item = String> {
    let tally = Tally::of(report);
    let timing = report.student.as_ref().and_then(|standing| standing.timing.as_ref());
    let mut all = Vec::new();
    if !score::is_final(report)
        && let Some(review) = &report.review
    {
        let is_private = report.student.as_ref().is_some_and(|standing| standing.has_unclear_owner);
        let reason = if is_private { "It is unclear whose work this is." } else { &review.reason };
        all.push(format!("Held for review: {reason}"));
    }
    all.extend(timing.map(timing::what_was_graded).unwrap_or_default());
    if !report.fixes.is_empty() {
        let paths = some_of(report.fixes.iter().map(|fix| fix.path.clone()), 6);
        all.push(format!("Staff changed {paths} before grading."));
    }
    all.extend(report.notes.iter().cloned());
    all.extend(forfeits(report));
    all.extend(scaling(report, &tally));
    all.extend(fallback(report, &tally));
    all.extend(
        timing.map(|timing| timing::what_it_cost(timing, report, &tally)).unwrap_or_default(),
    );
    all.extend(adjustments(report, &tally));
    all.extend(comment(report));
    all.into_iter()
}

fn forfeits(report: &Report) -> impl Iterator<Item = String> {
    let culprits = report.cases.iter().filter(|case| case.forfeits > Points::ZERO);
    culprits.filter(|case| case.verdict != Verdict::GraderError).map(|case| {
        let (group, _) = case.place();
        format!(
            "The group {} is all or nothing, so its passed cases earn nothing until {} passes too.",
            escape(group),
            escape(&case.id)
        )
    })
}

fn scaling(report: &Report, tally: &Tally) -> Option<String> {
    if tally.possible == tally.out_of || report.review.is_some() {
        return None;
    } else if report.deducts {
        return Some(format!("Each failed case takes its points off {}, down to 0.", tally.out_of));
    }
    Some(format!(
        "The cases give {}, which is scaled to {}.",
        fraction(tally.earned, tally.possible),
        fraction(tally.scaled, tally.out_of)
    ))
}

fn fallback(report: &Report, tally: &Tally) -> Option<String> {
    let penalty = &report.fallback.as_ref()?.penalty;
    let reason = escape(&penalty.reason);
    Some(match -score::worth(penalty, tally.scaled) {
        Points::ZERO => format!("Built by a fallback, at no cost: {reason}"),
        cost => format!("Built by a fallback, which costs {cost}: {reason}"),
    })
}

/// A score that is set replaces the other adjustments, so they are not told.
fn adjustments(report: &Report, tally: &Tally) -> Vec<String> {
    let all = score::adjustments(report);
    if let Some(set) = all.iter().find(|one| one.sets_score) {
        return vec![format!("Score set to {} by staff: {}", set.points, escape(&set.reason))];
    }
    let worth = |one| score::worth(one, tally.scaled).value();
    all.iter().map(|one| format!("Adjusted by {:+}: {}", worth(one), escape(&one.reason))).collect()
}

/// A remark for each of its lines, since a remark is one line in every format.
fn comment(report: &Report) -> Vec<String> {
    let text = report.student.as_ref().map_or("", |standing| &standing.marks.comment);
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut lines: Vec<String> =
        lines.map(|line| escape(line.replace(char::is_whitespace, " "))).collect();
    if let Some(first) = lines.first_mut() {
        first.insert_str(0, "The marker's comment: ");
    }
    lines
}

//! Which of two graded commits counts.

use crate::model::{CommitChoice, PassedOver, Report, Timing, Verdict};
use crate::score::Tally;

/// Of two concluded reports, the place of the one that counts. It gains a note of the other.
pub fn choose(reports: &mut [Report]) -> usize {
    for report in &mut *reports {
        note(report, None);
    }
    let [first, second] = reports else { return 0 };
    let first_is_late = is_newest(first);
    let (in_time, late) = if first_is_late { (second, first) } else { (first, second) };
    let late_counts = late_counts(in_time, late);
    let (counted, other) = if late_counts { (late, in_time) } else { (in_time, late) };
    let commit = timing(other).and_then(|timing| timing.commit.clone());
    let score = if is_unjudged(other) { None } else { Some(Tally::of(other).before_adjustments) };
    note(counted, commit.map(|commit| PassedOver { commit, score }));
    if late_counts == first_is_late { 0 } else { 1 }
}

/// Where it cannot be told which is better, the one in doubt counts, so that staff see why. A late
/// commit whose penalty is undecided is compared without one: if it still loses, none matters.
fn late_counts(in_time: &Report, late: &Report) -> bool {
    if is_unjudged(in_time) || timing(in_time).is_some_and(|timing| timing.doubt.is_some()) {
        return false;
    }
    is_unjudged(late) || Tally::of(late).before_adjustments > Tally::of(in_time).before_adjustments
}

fn is_unjudged(report: &Report) -> bool {
    report.has(Verdict::GraderError)
}

fn timing(report: &Report) -> Option<&Timing> {
    report.student.as_ref()?.timing.as_ref()
}

fn is_newest(report: &Report) -> bool {
    let commit = timing(report).and_then(|timing| timing.commit.as_ref());
    commit.is_some_and(|commit| commit.choice == CommitChoice::Newest)
}

fn note(report: &mut Report, passed_over: Option<PassedOver>) {
    if let Some(timing) = report.student.as_mut().and_then(|standing| standing.timing.as_mut()) {
        timing.passed_over = passed_over;
    }
}

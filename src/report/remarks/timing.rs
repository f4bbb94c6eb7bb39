//! Which commit was graded, how late the work was, and what that cost.

use crate::model::visible::counted;
use crate::model::{Commit, CommitChoice, Delay, PassedOver, Report, Timing};
use crate::report::phrases::points;
use crate::score::{self, Tally};

pub fn what_was_graded(timing: &Timing) -> Vec<String> {
    let mut sentences = Vec::new();
    match (&timing.due, timing.is_extended) {
        (Some(due), true) => sentences.push(format!("The deadline was extended to {due}.")),
        (Some(due), false) => sentences.push(format!("The deadline was {due}.")),
        (None, true) => sentences.push("Staff gave more time for this work.".into()),
        (None, false) => {}
    }
    if let Some(commit) = &timing.commit {
        let later = match timing.later_commits {
            _ if timing.passed_over.is_some() => String::new(),
            0 => String::new(),
            1 => " 1 later commit was not graded.".into(),
            several => format!(" {several} later commits were not graded."),
        };
        sentences.push(format!("Graded {}.{later}", described(commit)));
    }
    sentences
}

pub fn what_it_cost(timing: &Timing, report: &Report, tally: &Tally) -> Vec<String> {
    let mut sentences = Vec::new();
    // A score that staff set owes nothing to a penalty, and one that is held has none yet.
    let is_worked_out =
        score::is_final(report) && score::set_score(score::adjustments(report)).is_none();
    if timing.delay.is_late() {
        let late = how_late(timing.delay);
        sentences.push(match &timing.penalty {
            Some(penalty) if is_worked_out => {
                let cost = points(-score::worth(penalty, tally.scaled));
                format!("Handed in {late}, which costs {cost}: {}.", penalty.reason)
            }
            _ => format!("Handed in {late}."),
        });
    }
    if let Some(PassedOver { commit, score: Some(score), .. }) = &timing.passed_over
        && is_worked_out
    {
        let may_be_late =
            matches!(commit.choice, CommitChoice::Newest | CommitChoice::LastOfItsStep);
        let after = if may_be_late { " after any penalty" } else { "" };
        sentences.push(format!(
            "Also graded {}. It gives {score}{after}, which is no better.",
            described(commit)
        ));
    }
    sentences
}

fn described(commit: &Commit) -> String {
    let which = match commit.choice {
        CommitChoice::LastInTime => "the last one made in time",
        CommitChoice::Newest => "the newest",
        CommitChoice::LastOfItsStep => "the last one before the penalty rose",
        CommitChoice::OtherBranch => "made in time on another branch",
        CommitChoice::Named => "the one that staff named",
    };
    format!("commit {} of {}, {which}", commit.short_id(), commit.at)
}

fn how_late(delay: Delay) -> String {
    if delay.most == Some(delay.least) {
        format!("{} late", duration(delay.least))
    } else if delay.least > 1 {
        format!("more than {} late", duration(delay.least - 1))
    } else {
        "late".into()
    }
}

/// In the two largest units that it has.
fn duration(seconds: u64) -> String {
    let parts = [
        (seconds / 86_400, "day"),
        (seconds / 3600 % 24, "hour"),
        (seconds / 60 % 60, "minute"),
        (seconds % 60, "second"),
    ];
    let shown = parts.into_iter().filter(|&(count, _)| count > 0).take(2);
    shown.map(|(count, unit)| counted(count as usize, unit)).collect::<Vec<_>>().join(" ")
}

//! The cases that staff mark by hand.

mod own_sheet;
mod renewing;
mod sheets;

pub use renewing::bind_marks;
pub use sheets::{read, rows};

use std::collections::{BTreeMap, HashMap};

use super::reader::ManualCase;
use super::statement::Statement;
use crate::class::people::Subject;
use crate::model::visible::escape;
use crate::model::{CaseResult, Finding, ManualMark, Marks, Points, Review, Verdict, some_of};
use crate::score;

/// What a comment is about. No case has this id, as each has a group.
pub const COMMENT: &str = "comment";

#[derive(Clone, Default)]
pub struct GivenMarks {
    pub marks: Marks,
    /// By case, a digest of the work that was marked. Empty until that has been graded.
    works: BTreeMap<String, String>,
}

/// A member's own mark counts over their team's.
pub fn by_student(
    statements: &[Statement],
    members: &dyn Fn(&Subject) -> Vec<String>,
) -> HashMap<String, GivenMarks> {
    let mut in_turn: Vec<&Statement> = statements.iter().collect();
    in_turn.sort_by_key(|statement| matches!(statement.subject, Subject::Student(_)));
    let mut all: HashMap<String, GivenMarks> = HashMap::new();
    for statement @ Statement { subject, about, value, out_of, .. } in in_turn {
        for id in members(subject) {
            let given = all.entry(id).or_default();
            if about == COMMENT {
                given.marks.comment.clone_from(value);
            } else if let (Ok(points), &Some(out_of)) = (value.parse(), out_of) {
                given
                    .marks
                    .cases
                    .insert(about.clone(), ManualMark { points: Points::nearest(points), out_of });
                given.works.insert(about.clone(), statement.work().into());
            }
        }
    }
    all
}

/// Gives the manual cases' results their marks. `work` is the digest of what was graded, or `None`
/// to take every mark as given for it. Returns what staff have still to do.
pub fn apply(
    cases: &[ManualCase],
    given: &GivenMarks,
    work: Option<&str>,
    results: &mut [CaseResult],
) -> Option<Review> {
    let by_id: HashMap<&String, &ManualCase> = cases.iter().map(|case| (&case.id, case)).collect();
    let (mut unmarked, mut doubted) = (Vec::new(), Vec::new());
    for result in results {
        let Some(case) = by_id.get(&result.id) else { continue };
        let (id, points) = (escape(&case.id), case.points);
        let is_for_other_work =
            |then: &String| !then.is_empty() && work.is_some_and(|it| it != then);
        let mut mark = None;
        match given.marks.cases.get(&case.id) {
            None => unmarked.push(format!("{id} (out of {points})")),
            Some(old) if old.out_of != points => {
                doubted.push(format!(
                    "{id} was marked out of {}, but now out of {points}",
                    old.out_of
                ));
            }
            Some(_) if given.works.get(&case.id).is_some_and(is_for_other_work) => {
                doubted.push(format!("{id} was marked for other work than is graded now"));
            }
            Some(own) => mark = Some(*own),
        }
        let finding = match mark {
            None => Finding::new(Verdict::Skipped, "Staff have not marked this yet."),
            Some(mark) if mark.points == mark.out_of => Finding::pass(),
            Some(ManualMark { points, out_of }) => Finding::new(
                Verdict::GoalMissed,
                format!("Staff marked this by hand, and gave {points} of {out_of}."),
            ),
        };
        (result.verdict, result.message) = (finding.verdict, finding.message);
        result.evidence = finding.evidence;
        score::award_by_hand(result, mark);
    }
    if !doubted.is_empty() {
        let next_step = "Change the mark in marks.csv, or confirm it by emptying its `work` cell \
                         there or in staff/marks.csv.";
        let reason = format!("{}.", some_of(doubted.into_iter(), 4));
        Some(Review { reason, next_step: next_step.into() })
    } else if !unmarked.is_empty() {
        let reason = format!("Not marked yet: {}.", some_of(unmarked.into_iter(), 4));
        Some(Review { reason, next_step: "Fill in their row of marks.csv, and run again.".into() })
    } else {
        None
    }
}

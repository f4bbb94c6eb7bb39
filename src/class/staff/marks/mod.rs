//! The cases that staff mark by hand.

pub mod reading;
pub mod writing;

pub use writing::{MARKS, SheetDigests};

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::model::visible::escape;
use crate::model::{CaseResult, Finding, ManualMark, Marks, Points, Review, Verdict, some_of};
use crate::score;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ManualCase {
    pub id: String,
    pub points: Points,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GivenMarks {
    #[serde(flatten)]
    pub marks: Marks,
    /// A digest of the submission as it was when they were given. Empty until it has been graded.
    #[serde(default)]
    pub made_for: String,
}

impl ManualCase {
    /// A mark out of other points than the case has now could mean either of two things.
    fn mark_in(&self, marks: &Marks) -> Option<ManualMark> {
        marks.cases.get(&self.id).copied().filter(|mark| mark.out_of == self.points)
    }
}

/// Gives the manual cases' results their marks. Returns what is still to be marked.
pub fn apply(cases: &[ManualCase], marks: &Marks, results: &mut [CaseResult]) -> Option<Review> {
    let by_id: HashMap<&String, &ManualCase> = cases.iter().map(|case| (&case.id, case)).collect();
    let mut unmarked = Vec::new();
    for result in results {
        let Some(case) = by_id.get(&result.id) else { continue };
        let mark = case.mark_in(marks);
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
        if mark.is_none() {
            let (id, points) = (escape(&case.id), case.points);
            unmarked.push(match marks.cases.get(&case.id) {
                Some(old) => {
                    format!("{id} (marked out of {}, but now out of {points})", old.out_of)
                }
                None => format!("{id} (out of {points})"),
            });
        }
    }
    if unmarked.is_empty() {
        None
    } else {
        Some(Review {
            reason: format!("Not marked yet: {}.", some_of(unmarked.into_iter(), 4)),
            next_step: "Fill in marks.csv, and give it with --marks.".into(),
        })
    }
}

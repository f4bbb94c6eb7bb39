//! What `grader review` adds to the pages. A control carries the change that it would save, or the
//! row that it would replace.

mod controls;
mod notes;
mod rubric;
mod settling;

pub use controls::{Marking, Toolbar, encoded, verbatim};

use serde_json::json;

use super::sources::Sources;
use crate::model::{Report, Row};
use crate::score::Tally;
use notes::{Note, PendingRows};
use rubric::RubricCard;
use settling::Settling;

/// What the class page offers.
pub struct Downloads {
    pub has_gradebook: bool,
    pub is_from_moodle: bool,
}

pub(super) struct MarkingView<'a> {
    pub given: &'a Marking<'a>,
    /// For the scripts.
    pub facts: String,
    /// Short enough for the bar.
    pub score: String,
    /// Empty unless the student waits for a mark.
    pub held_for: &'a str,
    pub cards: Vec<RubricCard<'a>>,
    pub comment: controls::Field<'a>,
    pub notes: Vec<Note<'a>>,
    pub pending: PendingRows,
    pub settling: Settling<'a>,
}

impl<'a> MarkingView<'a> {
    pub fn new(
        given: &'a Marking<'a>,
        row: &Row,
        report: Option<&'a Report>,
        sources: &Sources,
    ) -> Self {
        let Marking { bar, work, is_own, edition, .. } = given;
        let student = &row.student;
        let facts = json!({
            "key": bar.key, "version": bar.version, "login": bar.login(), "student": student.id,
            "name": student.name, "work": work, "isOwn": is_own, "edition": edition,
        });
        let score = match (row.score, report.map(Tally::of)) {
            (Some(score), _) => format!("{score}/{}", row.max_score),
            (None, Some(tally)) => format!("{}/{} so far", tally.score, tally.out_of),
            (None, None) => "No score".into(),
        };
        Self {
            given,
            facts: encoded(&facts),
            score,
            held_for: match report.and_then(|report| report.review.as_ref()) {
                Some(review) if !given.needs_settling => &review.reason,
                _ => "",
            },
            cards: report.map(|report| rubric::cards(given, report)).unwrap_or_default(),
            comment: given.field(crate::model::StaffSheet::Marks, "comment"),
            notes: notes::notes(given, sources, report),
            pending: notes::pending(given),
            settling: Settling::new(given, report),
        }
    }
}

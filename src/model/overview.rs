//! A graded class in brief.

use std::collections::{BTreeMap, BTreeSet};

use super::{CaseResult, Points, RubricItem, Status, Student, Verdict};

/// In each student's folder.
pub const FEEDBACK_PAGE: &str = "feedback.html";
pub const STAFF_PAGE: &str = "staff.html";
/// The feedback as plain text.
pub const FEEDBACK_TEXT: &str = "feedback.txt";

/// A class in brief: enough for the gradebook and the overview, however many students there are.
pub struct Class {
    pub suite: String,
    pub case_ids: Vec<String>,
    /// The ids of the cases that staff have marked by hand.
    pub marked_by_hand: BTreeSet<String>,
    pub rubric: Vec<ItemUse>,
    pub groups: Vec<String>,
    pub rows: Vec<Row>,
    /// Those that cost the class most, the costliest first.
    pub mistakes: Vec<Mistake>,
    /// All the others, in the same order.
    pub lesser_mistakes: Vec<Toll>,
    /// What was not taken as a submission, and why.
    pub ignored: Vec<String>,
    /// Which confinement was in force, as a sentence.
    pub confinement: String,
}

/// How a rubric item was used.
pub struct ItemUse {
    pub case: String,
    pub item: RubricItem,
    /// The rows of the students who have it.
    pub given_to: Vec<usize>,
    /// How many students each marker gave it to. A row that names none is under the empty name.
    pub markers: BTreeMap<String, usize>,
}

#[derive(Clone)]
pub struct Row {
    pub student: Student,
    pub status: Status,
    pub score: Option<Points>,
    /// The score before it was rounded.
    pub exact: f64,
    pub max_score: Points,
    pub adjustment: Points,
    /// By the class's groups and cases. Empty for a student with no result.
    pub group_scores: Vec<Option<Points>>,
    pub verdicts: Vec<Option<Verdict>>,
    /// Why the status is not `graded`, or what else staff should look at.
    pub remark: String,
    /// The part of the remark that says why the status is not `graded`.
    pub reason: String,
    /// The reason that staff gave for each adjustment.
    pub adjusted_for: Vec<String>,
    /// The parts of the remark that only the whole class shows, and so no result holds.
    pub class_remarks: Vec<String>,
}

impl Row {
    pub fn percent(&self) -> Option<Points> {
        self.score.and(Some(Points::percentage(self.exact, self.max_score)))
    }
}

impl Class {
    /// Those who need review first.
    pub fn by_urgency(&self) -> impl Iterator<Item = &Row> {
        let is_held = |row: &&Row| row.status == Status::NeedsReview;
        self.rows.iter().filter(is_held).chain(self.rows.iter().filter(move |row| !is_held(row)))
    }
}

/// What went wrong at one case, or in the build. A student's mistake that fails several cases is
/// counted once, at one of them.
pub struct Mistake {
    /// From the first student of the first way.
    pub example: CaseResult,
    /// The rows of all who made it.
    pub made_by: Vec<usize>,
    /// The most common few, which need not cover all who made it.
    pub ways: Vec<Way>,
    pub toll: Toll,
}

/// One of the ways in which a case was failed.
pub struct Way {
    pub verdict: Verdict,
    /// The first student's.
    pub message: String,
    /// What the source showed it to be, or empty.
    pub kind: String,
    pub made_by: Vec<usize>,
}

/// What a mistake costs the class.
#[derive(Clone, Copy)]
pub struct Toll {
    /// Its place among the class's cases, or `None` for the build.
    pub case: Option<usize>,
    pub students: usize,
    pub cost: Points,
}

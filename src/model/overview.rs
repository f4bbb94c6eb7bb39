//! A graded class in brief.

use super::{CaseResult, Points, Status, Student, Verdict};

/// A class in brief: enough for the gradebook and the overview, however many students there are.
pub struct Class {
    pub suite: String,
    pub case_ids: Vec<String>,
    pub groups: Vec<String>,
    pub rows: Vec<Row>,
    /// The most common first.
    pub mistakes: Vec<Mistake>,
    /// What was not taken as a submission, and why.
    pub ignored: Vec<String>,
    /// Which confinement was in force, as a sentence.
    pub confinement: String,
    /// The page in each student's folder that shows staff everything.
    pub staff_page: &'static str,
}

pub struct Row {
    pub student: Student,
    pub status: Status,
    pub score: Option<Points>,
    pub max_score: Points,
    pub adjustment: Points,
    /// By the class's groups and cases. Empty for a student with no result.
    pub group_scores: Vec<Option<Points>>,
    pub verdicts: Vec<Option<Verdict>>,
    /// Why the status is not `graded`, or what else staff should look at.
    pub remark: String,
}

impl Row {
    pub fn percent(&self) -> Option<Points> {
        self.score.map(|score| score.percent_of(self.max_score))
    }
}

impl Class {
    /// Those who need review first.
    pub fn by_urgency(&self) -> impl Iterator<Item = &Row> {
        let is_held = |row: &&Row| row.status == Status::NeedsReview;
        self.rows.iter().filter(is_held).chain(self.rows.iter().filter(move |row| !is_held(row)))
    }
}

pub struct Mistake {
    pub example: CaseResult,
    /// Each row that made it, with the index of the first case that shows it.
    pub made_by: Vec<(usize, usize)>,
}

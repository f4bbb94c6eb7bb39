//! The controls that settle a student: adjustments, a score, an extension and a commit.

use super::controls::{Field, Marking, encoded};
use super::notes::in_words;
use crate::model::{Commit, Report, StaffRow, StaffSheet};

pub struct Settling<'a> {
    pub decided: Vec<Decided<'a>>,
    /// Adjustments then have no effect.
    pub is_score_set: bool,
    pub score: Field<'a>,
    pub extension: Field<'a>,
    pub commit: Field<'a>,
    pub candidates: Vec<CommitOffer<'a>>,
}

pub struct Decided<'a> {
    pub row: &'a StaffRow,
    pub words: String,
    pub removal: String,
}

pub struct CommitOffer<'a> {
    pub commit: &'a Commit,
    pub remark: String,
    pub choice: String,
}

impl<'a> Settling<'a> {
    pub fn new(marking: &'a Marking, report: Option<&'a Report>) -> Self {
        let sheets = [StaffSheet::Adjustments, StaffSheet::Extensions, StaffSheet::Commits];
        let decided = |row: &'a StaffRow| Decided {
            row,
            words: in_words(marking, row),
            removal: encoded(&[row.changed_to(None)]),
        };
        let named = marking.field(StaffSheet::Commits, "commit");
        let offer = |commit: &'a Commit, remark: String| {
            let new = marking.new_row(StaffSheet::Commits, &[("commit", &commit.id)]);
            let choice =
                named.row.map_or(new.added(), |row| row.changed_to(Some(new.cells.clone())));
            CommitOffer { commit, remark, choice: encoded(&[choice]) }
        };
        let mut candidates = Vec::new();
        if let Some(timing) = report.and_then(|report| report.student.as_ref()?.timing.as_ref()) {
            candidates
                .extend(timing.commit.iter().map(|commit| offer(commit, "shown here".into())));
            for other in &timing.candidates {
                let remark =
                    other.score.map_or(other.why.clone(), |score| format!("earns {score}"));
                candidates.push(offer(&other.commit, remark));
            }
        }
        Self {
            decided: sheets
                .into_iter()
                .flat_map(|sheet| marking.in_sheet(sheet))
                .map(decided)
                .collect(),
            is_score_set: marking
                .in_sheet(StaffSheet::Adjustments)
                .any(|row| !row.cell("score").is_empty()),
            score: marking.field(StaffSheet::Adjustments, "score"),
            extension: marking.field(StaffSheet::Extensions, "until"),
            commit: named,
            candidates,
        }
    }
}

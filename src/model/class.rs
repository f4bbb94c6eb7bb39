//! A class: who each student is, and where each stands. Parts of this are stored by a batch.

mod amendment;
mod marks;
mod record;
mod timing;

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Points;
use super::outcome::is_default;

pub use amendment::{Amendment, RowCells, StaffRow, StaffSheet};
pub use marks::{Annotation, ManualCase, ManualMark, Marks, RubricItem};
pub use record::{ChangeReason, HashedFile, MarkChange, Record, SOURCES_FOLDER};
pub use timing::{Commit, CommitChoice, Delay, PassedOver, Timing};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Student {
    /// Unique in the class, and safe as a folder's name.
    pub id: String,
    pub name: String,
    /// The number that the course site knows the student, or the submission, by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<String>,
    #[serde(default)]
    pub late: bool,
    /// How late, where the course site says more than `late` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<Delay>,
    /// Whether the course site counts that from an extension of its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_site_extension: bool,
    /// Uploaded, but never declared final on the course site.
    #[serde(default, skip_serializing_if = "is_default")]
    pub draft: bool,
    /// The team whose one submission this student shares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub login: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// When the course site says that the work came, by the site's own clock and in its words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site_time: Option<String>,
    /// Logins, addresses and other names that a sheet may call the student by.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// Until it is settled who this is, what they were called before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former_names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Graded,
    BuildFailed,
    BadArchive,
    GraderError,
    /// The grader cannot tell whose work it is or whose fault, so staff must decide.
    NeedsReview,
    /// On the roster, with no submission.
    Missing,
    /// Left out by `--student` or not at hand, with no result yet.
    NotGraded,
    /// The same, with a result from before something changed.
    Outdated,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Self::Graded => "graded",
            Self::BuildFailed => "build-failed",
            Self::BadArchive => "bad-archive",
            Self::GraderError => "grader-error",
            Self::NeedsReview => "needs-review",
            Self::Missing => "missing",
            Self::NotGraded => "not-graded",
            Self::Outdated => "outdated",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    pub points: Points,
    /// Whether `points` is a percentage of the scaled score.
    #[serde(default)]
    pub percent: bool,
    /// Whether `points` is the score itself, in place of all that was earned and adjusted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sets_score: bool,
    pub reason: String,
}

/// What a batch adds to a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    #[serde(flatten)]
    pub student: Student,
    pub status: Status,
    #[serde(default)]
    pub adjustments: Vec<Adjustment>,
    /// Kept apart from the status, which a doubt may replace for a time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bad_archive: bool,
    /// Whether the grader built it from sources, which decides the cases that apply.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_project: bool,
    /// Whether it is one program, rather than a folder of sources.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_program: bool,
    /// Whether it is in doubt whose work this is. The reason may name other students.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_unclear_owner: bool,
    /// What the grader had to choose, for staff to see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub remarks: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks: Marks,
    /// Empty unless the batch has a deadline or a late rule, or a commit was graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// Empty in a result from a grader that kept none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<Record>,
    /// Every mark that the student has had, the oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Vec<MarkChange>,
    /// If the cases decided which of several programs counts, the suite's fingerprint at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen_under: Option<String>,
    /// Of the submission, and of the settings that bear on every case.
    pub fingerprint: String,
    /// Of what decides each result's verdict, in the order of the results.
    pub case_fingerprints: Vec<String>,
}

impl Standing {
    /// Of a student of whom nothing is known yet.
    pub fn new(student: Student) -> Self {
        Self {
            student,
            status: Status::Graded,
            adjustments: Vec::new(),
            bad_archive: false,
            is_project: false,
            is_program: false,
            has_unclear_owner: false,
            remarks: Vec::new(),
            marks: Marks::default(),
            timing: None,
            record: None,
            history: Vec::new(),
            chosen_under: None,
            fingerprint: String::new(),
            case_fingerprints: Vec::new(),
        }
    }
}

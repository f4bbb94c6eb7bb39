//! What staff need to answer an appeal: what was graded, with what, and how the mark has moved.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Status;
use crate::model::Points;
use crate::model::outcome::is_default;

/// The folder, within a student's own, that holds the copy of their sources.
pub const SOURCES_FOLDER: &str = "sources";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// In RFC 3339 and UTC. A later run that finds the same keeps this time.
    pub graded_at: String,
    pub grader_version: String,
    pub suite: String,
    /// Of the cases, their points and the settings.
    pub suite_digest: String,
    /// What each compiler or interpreter that the sources call for says its version is.
    pub compilers: Vec<String>,
    /// As they were handed in: archives still packed, and no fix applied.
    pub files: Vec<HashedFile>,
    /// What the copy in [`SOURCES_FOLDER`] holds: unpacked, and with the fixes.
    pub sources: Vec<HashedFile>,
    /// How many more sources there were than the copy has room for.
    #[serde(skip_serializing_if = "is_default")]
    pub sources_left_out: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashedFile {
    /// Relative, and as the student wrote it, so it may hold control characters.
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

/// One line of a student's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkChange {
    /// When the run began, in RFC 3339 and UTC. Empty for a mark from a grader that kept no history.
    pub at: String,
    pub score: Option<Points>,
    pub max_score: Points,
    pub status: Status,
    pub reasons: Vec<ChangeReason>,
    /// What staff wrote for the adjustments then in force, if those changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adjustments: Vec<String>,
    /// What staff had said and took back, since the line before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub withdrawn: Vec<String>,
    /// Who gave what since the line before, a sentence for each row that names its marker.
    #[serde(default, skip_serializing_if = "is_default")]
    pub signed: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeReason {
    FirstGrading,
    /// The mark that a grader with no history left.
    EarlierGrading,
    NewSubmission,
    OtherCommit,
    NoSubmission,
    /// Other work counts, since the team has other members.
    Team,
    Fix,
    ChangedSuite,
    NewGrader,
    NewCompiler,
    ManualMarks,
    Lateness,
    Adjustment,
    /// A doubt arose or was settled.
    Review,
    /// Nothing that the record holds is different.
    Regrade,
}

impl fmt::Display for ChangeReason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            Self::FirstGrading => "the first grading",
            Self::EarlierGrading => "a grading from before the history began",
            Self::NewSubmission => "a new submission",
            Self::OtherCommit => "another commit",
            Self::NoSubmission => "the lack of a submission",
            Self::Team => "a change of team",
            Self::Fix => "a fix",
            Self::ChangedSuite => "a change to the suite",
            Self::NewGrader => "another version of the grader",
            Self::NewCompiler => "another compiler",
            Self::ManualMarks => "manual marks",
            Self::Lateness => "lateness",
            Self::Adjustment => "an adjustment",
            Self::Review => "a doubt that arose or was settled",
            Self::Regrade => "a new run",
        })
    }
}

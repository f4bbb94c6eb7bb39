//! What an output folder holds: the suite in brief, and the class. A stored format, which has
//! nothing that cannot be made again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::class::entry::{Handover, Shard, fingerprint};
use crate::class::site::{Site, SiteList};
use crate::model::{CaseResult, ManualCase, Points, Report, Review, Student, Verdict};

/// Of `batch.json`, and of the folder that it describes.
pub const FOLDER_FORMAT: u32 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format: u32,
    #[serde(flatten)]
    pub suite: SuiteOutline,
    pub shard: Option<Shard>,
    /// In a shard, of the whole download, so that a merge can tell a shard that is out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_fingerprint: Option<String>,
    /// In a shard, the folders of the results that are its own.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub graded_here: BTreeSet<String>,
    /// False during a run, and after one that could not bring everyone up to date.
    pub finished: bool,
    /// Whether the last run filled in a gradebook.
    pub has_current_gradebook: bool,
    pub site: Site,
    /// What is dropped from the start of each folder's name.
    pub prefix: String,
    /// The whole class, also in a shard.
    pub students: Vec<Student>,
    /// The ids of those who handed in nothing.
    pub missing: BTreeSet<String>,
    pub submissions: Vec<Handover>,
    /// Those whose students have left the class.
    pub set_apart: Vec<Handover>,
    pub ignored: Vec<String>,
    /// For the feedback zip.
    pub listing: SiteList,
    /// Why it is unclear whose mark this is, by student id.
    pub doubts: BTreeMap<String, Review>,
    pub shared_failure: Option<SharedFailure>,
    /// By tool, the version that the class was first built with.
    pub compilers: BTreeMap<String, String>,
    /// Those that one shard had and another did not.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub mixed_compilers: BTreeSet<String>,
    /// The fingerprint of the suite that the last merge brought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_suite: Option<String>,
    /// Where the suite lay, if only an earlier grader has used one here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier_suite: Option<PathBuf>,
    /// A digest of the staff folder, as the marks follow from it.
    pub staff_digest: String,
    /// Of the present run, for records and histories. Not stored, so that grading twice writes
    /// the same file.
    #[serde(skip)]
    pub run_began: String,
}

/// All that rescoring needs of a suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteOutline {
    #[serde(rename = "suite")]
    pub name: String,
    /// Of the cases, their points and the settings.
    #[serde(rename = "suite_fingerprint")]
    pub fingerprint: String,
    /// The version of the grader, without which the fingerprints mean nothing.
    pub read_by: String,
    pub case_ids: Vec<String>,
    /// A fingerprint of what each case does, whatever it is called.
    pub tasks: Vec<String>,
    pub max_score: Points,
    pub manual_cases: Vec<ManualCase>,
    /// A fingerprint of how the results make a score.
    pub scoring: String,
    /// The ids of the cases that were hidden.
    pub hidden_cases: BTreeSet<String>,
}

impl SuiteOutline {
    /// The fingerprint leaves those out, since a change to one needs no new run.
    pub fn with_rubrics(&self) -> String {
        let has_any = self.manual_cases.iter().any(|case| !case.rubric.is_empty());
        if has_any {
            fingerprint::of((&self.fingerprint, &self.manual_cases))
        } else {
            self.fingerprint.clone()
        }
    }
}

/// The one cause for which most builds fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedFailure {
    pub cause: String,
    pub ids: BTreeSet<String>,
}

/// The first case that the build's failure kept from running.
pub fn build_failure(report: &Report) -> Option<&CaseResult> {
    report.cases.iter().find(|case| case.verdict == Verdict::BuildFailed)
}

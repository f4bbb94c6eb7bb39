//! What an output folder holds, and what later runs carry over. A stored format.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::class::entry::{Handover, Shard};
use crate::class::site::Site;
use crate::class::staff::Said;
use crate::model::{CaseResult, CommandError, Points, Report, Review, Student, Verdict};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format: u32,
    pub suite: String,
    /// Of the cases, their points and the settings.
    pub suite_fingerprint: String,
    pub shard: Option<Shard>,
    /// In a shard, of the whole download, so that a merge can tell a shard that is out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download_fingerprint: Option<String>,
    /// False during a run, and after one that could not bring everyone up to date.
    pub finished: bool,
    /// Whether the last run filled in a gradebook.
    pub has_current_gradebook: bool,
    pub case_ids: Vec<String>,
    pub has_hidden_cases: bool,
    pub max_score: Points,
    pub site: Site,
    /// The whole class, also in a shard.
    pub students: Vec<Student>,
    /// The ids of those who handed in nothing.
    pub missing: BTreeSet<String>,
    pub submissions: Vec<Handover>,
    /// By the ids of those whose submission staff changed, a digest of it as it was then.
    pub fixed: BTreeMap<String, String>,
    pub ignored: Vec<String>,
    #[serde(flatten)]
    pub said: Said,
    /// Why it is unclear whose mark this is, by student id.
    pub doubts: BTreeMap<String, Review>,
    pub shared_failure: Option<SharedFailure>,
    /// Of the present run, for records and histories. Not stored, so that grading twice writes
    /// the same file.
    #[serde(skip)]
    pub run_began: String,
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

impl Manifest {
    /// The students that this folder is about.
    pub fn members(&self) -> impl Iterator<Item = &Student> + Clone {
        self.students.iter().filter(|student| self.shard.is_none_or(|shard| shard.holds(student)))
    }

    /// The first release did not list them, and had one for each student.
    pub fn origins(&self) -> Vec<Handover> {
        if !self.submissions.is_empty() {
            return self.submissions.clone();
        }
        let handed_in = self.students.iter().filter(|student| !self.missing.contains(&student.id));
        handed_in
            .map(|student| Handover {
                student: student.clone(),
                doubt: None,
                holder: student.id.clone(),
                uploads: Vec::new(),
            })
            .collect()
    }

    /// A line for each student who had a result, and has none now.
    pub fn departures(&self, now: &Self) -> Vec<String> {
        let with_work = now.students.iter().filter(|student| !now.missing.contains(&student.id));
        let present: HashSet<&String> = with_work.flat_map(Student::ids).collect();
        let gone = self.students.iter().filter(|student| {
            !present.contains(&student.id) && !self.missing.contains(&student.id)
        });
        gone.map(|Student { name, id, .. }| {
            let fate = if now.missing.contains(id) {
                "has no submission any more, and loses their score"
            } else {
                "is no longer in the class, and leaves grades.csv"
            };
            format!("{name} {fate}; students/{id} stays")
        })
        .collect()
    }

    /// Refuses to let `next` replace the stored results with those of other work. `left_out` are
    /// the suite's cases that it was not run on.
    pub fn check_same_work(
        &self,
        next: &Self,
        left_out: &HashSet<String>,
        out: &Path,
    ) -> Result<(), CommandError> {
        let held = match self.case_ids.iter().find(|id| left_out.contains(*id)) {
            _ if !self.suite.is_empty() && self.suite != next.suite => {
                format!("the suite {}", self.suite)
            }
            Some(id) => format!("cases that --case leaves out, such as {id}"),
            None => return Ok(()),
        };
        Err(CommandError::Unusable(format!(
            "{} holds results for {held}, which this run would lose; choose another --out",
            out.display()
        )))
    }
}

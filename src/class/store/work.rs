//! `work/`: what grading found of each submission, whoever's it is and whatever staff have said.
//! A stored format.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Store, read, remove_drafts};
use crate::class::entry::Handover;
use crate::class::site::Site;
use crate::files::name_of;
use crate::model::{CommandError, FORMAT, Record, Report, Review};
use crate::report::json;
use crate::submission::SourceCopy;
use crate::submission::git::Log;

pub const WORK_FOLDER: &str = "work";
const SUBMISSION: &str = "submission.json";
const COMMITS: &str = "commits.json";

/// One version of a submission, graded.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    format: u32,
    pub basis: Basis,
    /// The submodules and large files that git keeps elsewhere, and that it was graded without.
    #[serde(default)]
    pub elsewhere: Vec<String>,
    /// The ids of the failures whose lines have not been looked for.
    #[serde(default)]
    pub unexplained: Vec<String>,
    /// With its cases' points, but not yet concluded for any one student.
    pub report: Report,
}

/// What an attempt holds for, as far as that can be told without its files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Basis {
    pub work: String,
    /// A digest of the fix that was laid over it, or empty.
    pub fix: String,
    /// Fingerprints, which mean something only to the version of the grader in `read_by`.
    pub suite: String,
    pub settings: String,
    pub read_by: String,
    /// A digest that means the same to every version. Empty if it is not known.
    pub suite_files: String,
}

impl Attempt {
    pub fn new(basis: Basis, elsewhere: Vec<String>, report: Report) -> Self {
        Self { format: FORMAT, basis, elsewhere, unexplained: Vec::new(), report }
    }
}

pub fn record_of(report: &Report) -> Option<&Record> {
    report.student.as_ref()?.record.as_ref()
}

fn compact(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("plain data")
}

impl Store {
    pub fn work_folder(&self, folder: &str) -> PathBuf {
        self.folder.join(WORK_FOLDER).join(folder)
    }

    pub fn attempt(&self, folder: &str, version: &str) -> Result<Option<Attempt>, CommandError> {
        let attempt: Option<Attempt> =
            self.load(&self.work_folder(folder).join(format!("{version}.json")))?;
        Ok(attempt.filter(|attempt| attempt.report.student.is_some()))
    }

    /// `None` if the copy is lost, or was never made.
    pub fn sources(&self, folder: &str, version: &str, report: &Report) -> Option<SourceCopy> {
        let packed = fs::read(self.work_folder(folder).join(format!("{version}.sources"))).ok()?;
        SourceCopy::unpacked(&packed, &record_of(report)?.sources)
    }

    pub fn save_attempt(
        &self,
        (folder, version): (&str, &str),
        attempt: &Attempt,
        sources: Option<&SourceCopy>,
    ) -> Result<(), CommandError> {
        let folder = self.work_folder(folder);
        remove_drafts(&folder);
        if let Some(sources) = sources {
            self.update(folder.join(format!("{version}.sources")), &sources.packed())?;
        }
        self.update(folder.join(format!("{version}.json")), &compact(attempt))
    }

    /// If it is of the repository as it was with these `branches`. `place` is a submission's folder.
    pub fn log(
        &self,
        place: &Path,
        branches: &str,
    ) -> Result<Option<Result<Log, Review>>, CommandError> {
        let stored: Option<(String, _)> = self.load(&place.join(COMMITS))?;
        Ok(stored.filter(|(then, _)| then == branches).map(|(_, log)| log))
    }

    pub fn save_log(
        &self,
        folder: &str,
        branches: &str,
        log: &Result<Log, Review>,
    ) -> Result<(), CommandError> {
        self.update(self.work_folder(folder).join(COMMITS), &compact(&(branches, log)))
    }

    /// A second copy, from which a lost `batch.json` is made again.
    pub fn save_submission(&self, origin: &Handover, site: Site) -> Result<(), CommandError> {
        let site = if origin.is_from_site { Some(site) } else { None };
        self.update(
            self.work_folder(&origin.folder).join(SUBMISSION),
            json::render(&(origin, site)).as_bytes(),
        )
    }

    pub(super) fn stored_submissions(&self) -> Result<Vec<(Handover, Option<Site>)>, CommandError> {
        let mut all: Vec<(Handover, Option<Site>)> = Vec::new();
        for entry in fs::read_dir(self.folder.join(WORK_FOLDER)).into_iter().flatten().flatten() {
            let found: Option<(Handover, _)> = self.load(&entry.path().join(SUBMISSION))?;
            all.extend(found.filter(|(origin, _)| entry.file_name() == *origin.folder));
        }
        all.sort_by(|one, other| one.0.folder.cmp(&other.0.folder));
        Ok(all)
    }

    /// The first of a submission's results that cannot be read.
    pub fn damaged_attempt(&self, folder: &str) -> Result<Option<PathBuf>, CommandError> {
        for entry in fs::read_dir(self.work_folder(folder)).into_iter().flatten().flatten() {
            let name = name_of(&entry.path());
            if let Some(version) = name.strip_suffix(".json")
                && ![SUBMISSION, COMMITS].contains(&&*name)
                && self.attempt(folder, version)?.is_none()
            {
                return Ok(Some(entry.path()));
            }
        }
        Ok(None)
    }

    /// Takes a shard's results of one submission, but keeps one that has the `fix` which they lack.
    pub fn copy_work(&self, from: &Path, folder: &str, fix: &str) -> Result<(), CommandError> {
        let files = fs::read_dir(from).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in files.filter(|it| !it.ends_with(SUBMISSION) && !name_of(it).starts_with('.')) {
            let version = path.file_stem().unwrap_or_default().to_string_lossy();
            if !fix.is_empty() && !path.ends_with(COMMITS) {
                let theirs: Option<Attempt> =
                    Self::open(from).load(&path.with_extension("json"))?;
                let is_better = |(ours, theirs): (Attempt, Attempt)| {
                    theirs.basis.fix != fix
                        && ours.basis == Basis { fix: fix.into(), ..theirs.basis }
                };
                if self.attempt(folder, &version)?.zip(theirs).is_some_and(is_better) {
                    continue;
                }
            }
            self.update(
                self.work_folder(folder).join(name_of(&path)),
                &read(&path)?.unwrap_or_default(),
            )?;
        }
        Ok(())
    }
}

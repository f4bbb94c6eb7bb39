//! A batch's output folder. Every file in it is replaced atomically.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{BatchError, Shard};
use crate::exec::{Fault, save};
use crate::model::{Adjustment, BATCH_FILE, FORMAT, Points, Report, Status, Student};
use crate::report::{html, json};
use crate::sys::{files, host};

const RESULT: &str = "result.json";
pub const FEEDBACK_PAGE: &str = "feedback.html";
/// Written only where hidden cases make it differ from the feedback page.
pub const STAFF_PAGE: &str = "staff.html";

/// What the folder holds, and what later runs carry over. A stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub format: u32,
    pub suite: String,
    /// Of the cases, their points and the settings.
    pub suite_fingerprint: String,
    pub shard: Option<Shard>,
    /// False during a run, and after one that `--student` kept from bringing everyone up to date.
    pub finished: bool,
    pub case_ids: Vec<String>,
    pub has_hidden_cases: bool,
    pub max_score: Points,
    /// The whole class, also in a shard.
    pub students: Vec<Student>,
    /// The ids of those who handed in nothing.
    pub missing: Vec<String>,
    pub ignored: Vec<String>,
    /// Each row's name, then its other cells.
    pub roster: Vec<Vec<String>>,
    /// By student id.
    pub adjustments: BTreeMap<String, Vec<Adjustment>>,
}

impl Manifest {
    /// The students that this folder is about.
    pub fn members(&self) -> impl Iterator<Item = &Student> + Clone {
        self.students
            .iter()
            .filter(|student| self.shard.is_none_or(|shard| shard.holds(&student.id)))
    }

    /// Gives a report its adjustments and its final score.
    pub fn settle(&self, report: &mut Report) {
        let earned = report.earned();
        let Some(standing) = &mut report.student else { return };
        standing.adjustments =
            self.adjustments.get(&standing.student.id).cloned().unwrap_or_default();
        let adjusted =
            earned + standing.adjustments.iter().map(|adjustment| adjustment.worth(earned)).sum();
        report.score =
            (standing.status != Status::GraderError).then_some(adjusted.max(Points::ZERO));
    }
}

pub struct Store {
    pub folder: PathBuf,
    _lock: Option<File>,
}

/// `None` if there is no such file, or if it is damaged and so as good as none.
fn read_versioned<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, BatchError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let Ok(bytes) = fs::read(path) else { return Ok(None) };
    // The version is the first field, so the usual file need not be parsed twice.
    let is_current = bytes.starts_with(format!("{{\n  \"format\": {FORMAT},").as_bytes());
    match (!is_current).then(|| serde_json::from_slice(&bytes)) {
        Some(Ok(Version { format })) if format > FORMAT => Err(BatchError::Unusable(format!(
            "{} has format {format}, and this grader reads up to {FORMAT}; install a newer grader",
            path.display()
        ))),
        _ => {
            Ok(serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
                .ok())
        }
    }
}

impl Store {
    /// For reading only.
    pub fn open(folder: &Path) -> Self {
        Self { folder: folder.into(), _lock: None }
    }

    /// Makes the folder if need be, and keeps other runs out of it.
    pub fn claim(folder: &Path) -> Result<Self, BatchError> {
        let unusable = |reason: &dyn std::fmt::Display| {
            BatchError::Unusable(format!(
                "cannot use {} for the results: {reason}",
                folder.display()
            ))
        };
        fs::create_dir_all(folder)
            .and_then(|()| files::check_writable(&folder.join(BATCH_FILE)))
            .map_err(|error| unusable(&error))?;
        let ours = ["students", "index.html", "grades.csv", "gradebook.csv"]
            .into_iter()
            .find(|name| folder.join(name).exists());
        if let Some(name) = ours.filter(|_| !folder.join(BATCH_FILE).exists()) {
            return Err(unusable(&format!(
                "it has a {name} that no batch wrote; choose another folder"
            )));
        }
        let lock = File::open(folder).map_err(|error| unusable(&error))?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(unusable(
                &"another grader is writing there; wait for it, or give each shard its own folder",
            ));
        }
        remove_drafts(folder);
        Ok(Self {
            folder: folder.canonicalize().map_err(|error| unusable(&error))?,
            _lock: Some(lock),
        })
    }

    /// Unlike a result, a damaged manifest is an error: it holds the adjustments.
    pub fn manifest(&self) -> Result<Option<Manifest>, BatchError> {
        let path = self.folder.join(BATCH_FILE);
        let is_safe = |student: &Student| {
            !matches!(&*student.id, "" | "." | "..") && !student.id.contains('/')
        };
        match read_versioned::<Manifest>(&path)?
            .filter(|manifest| manifest.students.iter().all(is_safe))
        {
            None if path.exists() => Err(BatchError::Unusable(format!(
                "{} is damaged; restore it, or replace its contents with {{}} and give --roster \
                 and --adjust again",
                path.display()
            ))),
            manifest => Ok(manifest),
        }
    }

    pub fn save_manifest(&self, manifest: &Manifest) -> Result<(), Fault> {
        self.write(BATCH_FILE, json::render(manifest).as_bytes())
    }

    pub fn student_folder(&self, id: &str) -> PathBuf {
        self.folder.join("students").join(id)
    }

    pub fn result(&self, id: &str) -> Result<Option<Report>, BatchError> {
        Ok(read_versioned::<Report>(&self.student_folder(id).join(RESULT))?
            .filter(|report| report.student.is_some()))
    }

    /// The result goes last: once it is there, the pages are too.
    pub fn save_result(&self, id: &str, report: &Report) -> Result<(), Fault> {
        let (folder, text) = (self.student_folder(id), json::render(report));
        let has_hidden = report.cases.iter().any(|case| case.hidden);
        let pages_exist = || {
            folder.join(FEEDBACK_PAGE).exists() && (!has_hidden || folder.join(STAFF_PAGE).exists())
        };
        if fs::read(folder.join(RESULT)).is_ok_and(|old| old == text.as_bytes()) && pages_exist() {
            return Ok(());
        }
        remove_drafts(&folder);
        self.write(
            folder.join(FEEDBACK_PAGE),
            html::feedback::render(&report.for_student()).as_bytes(),
        )?;
        if has_hidden {
            self.write(folder.join(STAFF_PAGE), html::feedback::render(report).as_bytes())?;
        } else {
            let _ = fs::remove_file(folder.join(STAFF_PAGE));
        }
        self.write(folder.join(RESULT), text.as_bytes())
    }

    /// `path` is from the output folder.
    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Fault> {
        host::halt_if_interrupted();
        save(&self.folder.join(path), bytes)
    }
}

/// What a killed run was in the middle of writing.
fn remove_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(files::DRAFT_PREFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

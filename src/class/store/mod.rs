//! A batch's output folder. Every file in it is replaced atomically.

mod attempt;
mod compilers;
mod conclusion;
pub mod history;
mod manifest;
mod movement;
mod staff_pages;

pub use attempt::{Attempt, Stored, record_of, save_passed_over};
pub use compilers::Compilers;
pub use history::Grounds;
pub use manifest::{Manifest, SharedFailure, build_failure};
pub use movement::{Before, Movement, Scored};

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::staff::fixes::FIXES;
use crate::files::save;
use crate::model::{
    BATCH_FILE, CommandError, FEEDBACK_PAGE, FORMAT, Fault, Report, STAFF_PAGE, Status, Student,
    without_mark,
};
use crate::report::{html, json};
use crate::sys::files;

const RESULT: &str = "result.json";

pub struct Store {
    pub folder: PathBuf,
    _lock: Option<File>,
}

/// `None` if there is no such file, or if it is damaged and so as good as none.
fn read_versioned<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, CommandError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let Ok(bytes) = fs::read(path) else { return Ok(None) };
    // The version is the first field, so the usual file need not be parsed twice.
    let is_current = bytes.starts_with(format!("{{\n  \"format\": {FORMAT},").as_bytes());
    if !is_current
        && let Ok(Version { format }) = serde_json::from_slice(&bytes)
        && format > FORMAT
    {
        return Err(CommandError::Unusable(format!(
            "{} has format {format}, and this grader reads up to {FORMAT}; install a newer grader",
            path.display()
        )));
    }
    Ok(serde_json::from_slice(without_mark(&bytes)).ok())
}

impl Store {
    /// For reading only.
    pub fn open(folder: &Path) -> Self {
        Self { folder: folder.into(), _lock: None }
    }

    /// Makes the folder if need be, and keeps other runs out of it.
    pub fn claim(folder: &Path) -> Result<Self, CommandError> {
        let unusable = |reason: &dyn std::fmt::Display| {
            CommandError::Unusable(format!(
                "cannot use {} for the results: {reason}",
                folder.display()
            ))
        };
        fs::create_dir_all(folder)
            .and_then(|()| files::check_writable(&folder.join(BATCH_FILE)))
            .map_err(|error| unusable(&error))?;
        let ours = ["students", FIXES, "index.html", "grades.csv", "gradebook.csv"]
            .into_iter()
            .find(|name| folder.join(name).exists());
        if !folder.join(BATCH_FILE).exists()
            && let Some(name) = ours
        {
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
    pub fn manifest(&self) -> Result<Option<Manifest>, CommandError> {
        let path = self.folder.join(BATCH_FILE);
        let is_safe = |student: &Student| {
            student.ids().all(|id| !matches!(&**id, "" | "." | "..") && !id.contains('/'))
        };
        match read_versioned::<Manifest>(&path)?.filter(|manifest| {
            manifest
                .students
                .iter()
                .chain(&manifest.said.roster)
                .chain(&manifest.said.listing.people)
                .all(is_safe)
        }) {
            None if path.exists() => Err(CommandError::Unusable(format!(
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

    pub fn result(&self, id: &str) -> Result<Option<Report>, CommandError> {
        let Some(mut report) = read_versioned::<Report>(&self.student_folder(id).join(RESULT))?
        else {
            return Ok(None);
        };
        let Some(standing) = &mut report.student else { return Ok(None) };
        // The first release kept these two in the status and among the notes.
        standing.bad_archive |= standing.status == Status::BadArchive;
        if standing.remarks.is_empty() {
            standing.remarks.extend(
                report
                    .notes
                    .iter()
                    .find(|note| note.starts_with("There are several projects"))
                    .cloned(),
            );
        }
        Ok(Some(report))
    }

    /// Of the submission that a stored result is about. Empty if there is none.
    pub fn fingerprint(&self, id: &str) -> String {
        let standing = self.result(id).ok().flatten().and_then(|report| report.student);
        standing.map(|standing| standing.fingerprint).unwrap_or_default()
    }

    /// Lets a student whose id has changed keep what is stored.
    pub fn rename_student(&self, from: &str, to: &str) -> Result<(), Fault> {
        let (from, to) = (self.student_folder(from), self.student_folder(to));
        // One who was missing under the new id has a folder with only a staff page in it.
        if from.exists() && !to.join(RESULT).exists() {
            let _ = fs::remove_file(to.join(STAFF_PAGE)).and_then(|()| fs::remove_dir(&to));
        }
        if from.exists() && !to.exists() {
            fs::rename(from, to).map_err(Fault::while_trying("rename a student's folder"))?;
        }
        Ok(())
    }

    /// The result goes last: once it is there, the feedback page is too. The staff page is
    /// removed, and `save_staff_pages` writes it anew.
    pub fn save_result(&self, id: &str, report: &Report) -> Result<(), Fault> {
        let (folder, text) = (self.student_folder(id), json::render(report));
        let is_same = fs::read(folder.join(RESULT)).is_ok_and(|old| old == text.as_bytes());
        if is_same && folder.join(FEEDBACK_PAGE).exists() {
            return Ok(());
        }
        remove_drafts(&folder);
        if let Err(error) = fs::remove_file(folder.join(STAFF_PAGE))
            && error.kind() != ErrorKind::NotFound
        {
            return Err(Fault::while_trying("replace a staff page")(error));
        }
        self.write(
            folder.join(FEEDBACK_PAGE),
            html::feedback::render(&report.for_student()).as_bytes(),
        )?;
        self.write(folder.join(RESULT), text.as_bytes())
    }

    /// `path` is from the output folder.
    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Fault> {
        crate::sys::halt_if_interrupted();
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

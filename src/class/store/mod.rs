//! A batch's output folder. Every file in it is replaced atomically, and a damaged one is put aside.

mod compilers;
mod history;
mod manifest;
mod published;
mod staff_pages;
mod work;

pub use compilers::Compilers;
pub use history::{HISTORY_LOG, History, HistoryLine, now};
pub use manifest::{FOLDER_FORMAT, Manifest, SharedFailure, SuiteOutline, build_failure};
pub use published::{Movement, Publication, Published, Scored};
pub use staff_pages::listed_sources;
pub use work::{Attempt, Basis, WORK_FOLDER, record_of};

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::staff::{FIXES, STAFF};
use crate::files::{name_of, save};
use crate::model::{
    ASSIGNMENT_FILE, BATCH_FILE, CommandError, FEEDBACK_PAGE, FORMAT, Fault, Report, STAFF_PAGE,
    without_mark,
};
use crate::report::{html, json};
use crate::sys::files;

pub const RESULT: &str = "result.json";
/// Among the stored results: a second copy of those that the class had.
const COMPILERS: &str = "+compilers.json";
pub const STUDENTS: &str = "students";

pub struct Store {
    pub folder: PathBuf,
    /// Only a store that has this writes.
    lock: Option<File>,
    /// Whoever wants the lock waits for this first. It is let go after the lock.
    turnstile: Option<File>,
    is_new: bool,
    /// A line for each file that was put aside.
    pub warnings: Mutex<Vec<String>>,
}

/// Whether a path lies among what an output folder keeps from run to run.
pub fn is_kept(out: &Path, path: &Path) -> bool {
    let kept = [STAFF, WORK_FOLDER, HISTORY_LOG, published::PUBLISHED];
    kept.iter().any(|name| files::resolve(path).starts_with(files::resolve(&out.join(name))))
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, CommandError> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(CommandError::Unusable(format!(
            "cannot read {}: {error}; make it readable, and run again",
            path.display()
        ))),
    }
}

/// `None` for a damaged file, and an error for one that is newer than `newest`.
pub fn format_of(path: &Path, bytes: &[u8], newest: u32) -> Result<Option<u32>, CommandError> {
    #[derive(Deserialize)]
    struct Numbered {
        #[serde(default)]
        format: u32,
    }
    match serde_json::from_slice(without_mark(bytes)) {
        Ok(Numbered { format }) if format > newest => Err(CommandError::Unusable(format!(
            "{} has format {format}, and this grader reads up to {newest}; install a newer grader",
            path.display()
        ))),
        found => Ok(found.ok().map(|it| it.format)),
    }
}

fn unusable(folder: &Path, reason: &dyn std::fmt::Display) -> CommandError {
    CommandError::Unusable(format!("cannot use {} for the results: {reason}", folder.display()))
}

impl Store {
    /// For reading only.
    pub fn open(folder: &Path) -> Self {
        let (lock, turnstile, is_new, warnings) = Default::default();
        Self { folder: folder.into(), lock, turnstile, is_new, warnings }
    }

    /// Makes the folder if need be, and keeps other runs out of it.
    pub fn claim(folder: &Path) -> Result<Self, CommandError> {
        let busy =
            "another grader is writing there; wait for it, or give each shard its own folder";
        let mut store = Self::claim_briefly(folder)?.ok_or_else(|| unusable(folder, &busy))?;
        store.turnstile = None;
        Ok(store)
    }

    /// For a moment's work, which other runs wait for. `None` while a batch has the folder.
    pub fn claim_briefly(folder: &Path) -> Result<Option<Self>, CommandError> {
        let unusable = |reason: &dyn std::fmt::Display| unusable(folder, reason);
        let is_new = !folder.exists();
        fs::create_dir_all(folder).map_err(|error| unusable(&error))?;
        let turnstile = File::open(folder.join(WORK_FOLDER)).ok().filter(|it| it.lock().is_ok());
        files::check_writable(&folder.join(BATCH_FILE)).map_err(|error| unusable(&error))?;
        let lock = File::open(folder).map_err(|error| unusable(&error))?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Ok(None);
        }
        let ours = [STUDENTS, FIXES, WORK_FOLDER, "index.html", "grades.csv", "gradebook.csv"];
        if ![BATCH_FILE, ASSIGNMENT_FILE].iter().any(|name| folder.join(name).exists())
            && let Some(name) = ours.into_iter().find(|name| folder.join(name).exists())
        {
            return Err(unusable(&format!(
                "it has a {name} that no batch wrote; choose another folder"
            )));
        }
        remove_drafts(folder);
        let folder = folder.canonicalize().map_err(|error| unusable(&error))?;
        Ok(Some(Self { folder, lock: Some(lock), turnstile, is_new, warnings: Mutex::default() }))
    }

    /// `None` if there is no such file, or if it is damaged. It is then kept under another name.
    pub fn load<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>, CommandError> {
        let Some(bytes) = read(path)? else { return Ok(None) };
        // The version is the first field, so the usual file need not be parsed twice.
        let start: Vec<u8> =
            bytes.iter().take(20).copied().filter(|it| !it.is_ascii_whitespace()).collect();
        if !start.starts_with(format!("{{\"format\":{FORMAT},").as_bytes()) {
            format_of(path, &bytes, FORMAT)?;
        }
        let found = serde_json::from_slice(without_mark(&bytes)).ok();
        if found.is_none() && self.lock.is_some() {
            self.put_aside(path, "damaged", "is damaged")?;
        }
        Ok(found)
    }

    /// `what` follows the file's name in the warning.
    pub fn put_aside(&self, path: &Path, ending: &str, what: &str) -> Result<(), Fault> {
        let names = (1..).map(|count| format!("{}.{ending}-{count}", name_of(path)));
        let aside =
            names.map(|name| path.with_file_name(name)).find(|it| !it.exists()).unwrap_or_default();
        fs::rename(path, &aside)
            .map_err(Fault::while_trying(format!("move {}", path.display())))?;
        let inner = path.strip_prefix(&self.folder).unwrap_or(path).display();
        self.warnings.lock().push(format!("{inner} {what}, and is kept as {}", name_of(&aside)));
        Ok(())
    }

    /// Of a folder in today's format. With none, the submissions are as their own folders tell.
    pub fn manifest(&self) -> Result<Manifest, CommandError> {
        let path = self.folder.join(BATCH_FILE);
        let bytes = read(&path)?.unwrap_or(b"{}".into());
        let is_safe = |name: &String| !matches!(&**name, "" | "." | "..") && !name.contains('/');
        let is_sound = |manifest: &Manifest| {
            let folders =
                manifest.submissions.iter().chain(&manifest.set_apart).map(|it| &it.folder);
            manifest.students.iter().map(|student| &student.id).chain(folders).all(is_safe)
                && (manifest.format == 0 || !manifest.suite.name.is_empty())
        };
        match serde_json::from_slice(without_mark(&bytes)).ok().filter(is_sound) {
            Some(Manifest { format: 0, .. }) => {
                let submissions = self.stored_submissions()?;
                let site = submissions.iter().find_map(|(_, site)| *site).unwrap_or_default();
                Ok(Manifest {
                    site,
                    compilers: self.load(&self.work_folder(COMPILERS))?.unwrap_or_default(),
                    submissions: submissions.into_iter().map(|it| it.0).collect(),
                    ..Manifest::default()
                })
            }
            Some(manifest) => Ok(manifest),
            None => Err(CommandError::Unusable(format!(
                "{} is damaged, or from a newer grader; restore it, or delete it and run the batch \
                 again with its suite. What staff said is in {STAFF}/, and stays",
                path.display()
            ))),
        }
    }

    pub fn save_manifest(&self, manifest: &Manifest) -> Result<(), Fault> {
        if !manifest.compilers.is_empty() {
            self.write(self.work_folder(COMPILERS), json::render(&manifest.compilers).as_bytes())?;
        }
        self.write(BATCH_FILE, json::render(manifest).as_bytes())
    }

    pub fn student_folder(&self, id: &str) -> PathBuf {
        self.folder.join(STUDENTS).join(id)
    }

    pub fn result(&self, id: &str) -> Result<Option<Report>, CommandError> {
        let report: Option<Report> = self.load(&self.student_folder(id).join(RESULT))?;
        Ok(report.filter(|report| report.student.is_some()))
    }

    /// The result goes last: once it is there, the feedback page is too. The staff page is
    /// removed, and `save_staff_pages` writes it anew.
    pub fn save_result(&self, id: &str, report: &Report) -> Result<(), CommandError> {
        let (folder, text) = (self.student_folder(id), json::render(report));
        match read(&folder.join(RESULT))? {
            Some(old) if old != text.as_bytes() => drop(self.result(id)?),
            Some(_) if folder.join(FEEDBACK_PAGE).exists() => return Ok(()),
            _ => {}
        }
        remove_drafts(&folder);
        if let Err(error) = fs::remove_file(folder.join(STAFF_PAGE))
            && error.kind() != ErrorKind::NotFound
        {
            return Err(Fault::while_trying("replace a staff page")(error).into());
        }
        self.write(
            folder.join(FEEDBACK_PAGE),
            html::feedback::render(&report.for_student()).as_bytes(),
        )?;
        Ok(self.write(folder.join(RESULT), text.as_bytes())?)
    }

    /// `path` is from the output folder.
    pub fn write(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), Fault> {
        crate::sys::halt_if_interrupted();
        save(&self.folder.join(path), bytes)
    }

    /// Leaves a file alone that holds this already.
    pub fn update(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<(), CommandError> {
        if read(&self.folder.join(&path))?.is_none_or(|old| old != bytes) {
            self.write(path, bytes)?;
        }
        Ok(())
    }
}

impl Drop for Store {
    /// A run that was refused leaves no empty folder.
    fn drop(&mut self) {
        if self.is_new {
            let _ = fs::remove_dir(&self.folder);
        }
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

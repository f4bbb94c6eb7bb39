//! One version of a submission, graded, and how the output folder keeps it.

use std::fs;
use std::path::{Path, PathBuf};

use super::Store;
use crate::files::save;
use crate::model::{CommandError, Fault, Record, Report, SOURCES_FOLDER, Standing, Student};
use crate::report::json;
use crate::submission::SourceCopy;
use crate::sys::files;

/// Within a student's folder: the commit that was graded too, and did not count.
const PASSED_OVER: &str = "other-commit";
const RESULT: &str = "result.json";

/// A repository has two where a late commit may beat the last one in time.
pub struct Attempt {
    /// With its cases' points, but not yet concluded for any one student.
    pub report: Report,
    /// Empty if the copy is lost, or was never made.
    pub sources: Option<SourceCopy>,
}

/// A report in an output folder, and the folder that it lies in.
pub struct Stored {
    pub report: Report,
    folder: PathBuf,
}

impl Stored {
    /// The result that counts.
    pub fn read(store: &Store, id: &str) -> Result<Option<Self>, CommandError> {
        Ok(store.result(id)?.map(|report| Self { report, folder: store.student_folder(id) }))
    }

    /// Under the student's id, or a former one.
    pub fn of_student(store: &Store, student: &Student) -> Result<Option<Self>, CommandError> {
        student.ids().find_map(|id| Self::read(store, id).transpose()).transpose()
    }

    /// The attempt that this one beat.
    pub fn passed_over(&self) -> Option<Self> {
        self.standing()?.timing.as_ref()?.passed_over.as_ref()?;
        let folder = self.folder.join(PASSED_OVER);
        let report = serde_json::from_slice(&fs::read(folder.join(RESULT)).ok()?).ok()?;
        Some(Self { report, folder })
    }

    pub fn standing(&self) -> Option<&Standing> {
        self.report.student.as_ref()
    }

    pub fn sources(&self) -> Option<SourceCopy> {
        let record = self.standing()?.record.as_ref()?;
        SourceCopy::load(&self.folder.join(SOURCES_FOLDER), &record.sources)
    }

    pub fn into_attempt(self) -> Attempt {
        Attempt { sources: self.sources(), report: self.report }
    }
}

impl Attempt {
    pub fn save_sources(&self, folder: &Path) -> Result<(), Fault> {
        let Some(sources) = &self.sources else { return Ok(()) };
        sources.save(&folder.join(SOURCES_FOLDER))
    }
}

/// Keeps the attempt that did not count, with its concluded report, so that it need not run again.
pub fn save_passed_over(
    student_folder: &Path,
    passed_over: Option<(&Attempt, &Report)>,
) -> Result<(), Fault> {
    let folder = student_folder.join(PASSED_OVER);
    let Some((attempt, report)) = passed_over else {
        if folder.exists() {
            files::remove_folder(&folder).map_err(Fault::while_trying("remove an old result"))?;
        }
        return Ok(());
    };
    attempt.save_sources(&folder)?;
    let (path, text) = (folder.join(RESULT), json::render(report));
    if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    save(&path, text.as_bytes())
}

pub fn record_of(report: &Report) -> Option<&Record> {
    report.student.as_ref()?.record.as_ref()
}

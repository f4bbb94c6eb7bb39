//! `grader export sources`: a folder for each submission, as copy detectors want them.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::GradedClass;
use crate::class::store::record_of;
use crate::model::{CommandError, Fault, SOURCES_FOLDER, some_of};
use crate::submission::SourceCopy;
use crate::sys::files;

pub struct SourceFolders {
    pub folders: usize,
    pub warnings: Vec<String>,
}

/// A team has one folder, or its members would be found to copy each other.
pub fn sources(folder: &Path, out: &Path) -> Result<SourceFolders, CommandError> {
    let class = GradedClass::open(folder)?;
    let place = files::resolve(out);
    if place.exists() && !fs::read_dir(&place).is_ok_and(|mut entries| entries.next().is_none()) {
        let message =
            format!("{} is there already; remove it, or name a new folder", out.display());
        return Err(CommandError::Unusable(message));
    }
    let above = place.parent().unwrap_or(&place);
    let draft = fs::create_dir_all(above)
        .and_then(|()| tempfile::Builder::new().prefix(files::DRAFT_PREFIX).tempdir_in(above))
        .map_err(|error| {
            CommandError::Unusable(format!("cannot write {}: {error}", out.display()))
        })?;
    let writing = || Fault::while_trying(format!("write {}", out.display()));
    let (mut folders, mut teams) = (0, HashSet::new());
    let (mut lacking, mut partial) = (Vec::new(), Vec::new());
    for student in
        class.manifest.students.iter().filter(|it| !class.manifest.missing.contains(&it.id))
    {
        if student.team.as_ref().is_some_and(|team| !teams.insert(team)) {
            continue;
        }
        let (report, place) =
            (class.store.result(&student.id)?, class.store.student_folder(&student.id));
        let record = report.as_ref().and_then(record_of);
        let copy = record.and_then(|it| SourceCopy::load(&place.join(SOURCES_FOLDER), &it.sources));
        let Some(copy) = copy.filter(|copy| copy.files().next().is_some()) else {
            lacking.push(student.id.clone());
            continue;
        };
        copy.write_into(&draft.path().join(&student.id)).map_err(writing())?;
        folders += 1;
        if record.is_some_and(|record| record.sources_left_out > 0) {
            partial.push(student.id.clone());
        }
    }
    files::replace_folder(draft.path(), &place).map_err(writing())?;
    let groups = [
        (lacking, "these have no sources that the batch could keep, or need a new run"),
        (partial, "these have files that were too large or too many to keep"),
    ];
    let warnings = groups.into_iter().filter(|(ids, _)| !ids.is_empty());
    let warning =
        |(ids, what): (Vec<String>, _)| format!("{what}: {}", some_of(ids.into_iter(), 20));
    Ok(SourceFolders { folders, warnings: warnings.map(warning).collect() })
}

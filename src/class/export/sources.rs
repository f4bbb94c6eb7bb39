//! `grader export sources`: a folder for each submission, as copy detectors want them.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::GradedClass;
use crate::class::store::{Stored, record_of};
use crate::model::{CommandError, Fault, some_of};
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
    for handed in class.submissions() {
        let student = handed.students[0];
        if student.team.as_ref().is_some_and(|team| !teams.insert(team)) {
            continue;
        }
        let stored = Stored::read(&class.store, &student.id)?;
        let copy = stored.as_ref().and_then(Stored::sources);
        let Some(copy) = copy.filter(|copy| copy.files().next().is_some()) else {
            lacking.push(student.id.clone());
            continue;
        };
        copy.write_into(&draft.path().join(&student.id)).map_err(writing())?;
        folders += 1;
        let record = stored.as_ref().and_then(|stored| record_of(&stored.report));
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

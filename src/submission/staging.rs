//! Gathers one student's files in one place, unpacked and with staff's fixes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::fixing::lay_over;
use super::nested::{archives_to_open, only_file, open_archives};
use super::parts::{Files, Obstacle, StagingError};
use crate::files::{CopyError, Products, copy as copy_sources};
use crate::model::{FileChange, Suite};
use crate::sys::{Engine, FileKind, Folder, executable, files};

/// A program or a folder of sources, and the scratch folder that it may lie in.
pub struct Staged {
    pub path: PathBuf,
    pub fixes: Vec<FileChange>,
    /// The scratch folder that holds it, unless it is graded where it lies.
    pub(super) folder: Option<Folder>,
}

/// The submission's only file, if that is an executable or a script.
pub fn lone_program(files: &Files) -> Option<PathBuf> {
    let [(source, _)] = &files.sources[..] else { return None };
    let file = if source.is_dir() { only_file(source)? } else { source.clone() };
    if executable::kind(&file).flaw().is_none() { Some(file) } else { None }
}

/// Without a suite, for finding out which one the class was set.
pub fn stage(
    given: &Files,
    engine: &Engine,
    suite: Option<&Suite>,
    hidden: &[PathBuf],
) -> Result<Staged, StagingError> {
    if given.fixes.is_none()
        && let Some(obstacle) = given.obstacle.clone()
    {
        return Err(StagingError::Obstacle(obstacle));
    }
    let marks = suite.map(Suite::project_marks).unwrap_or_default();
    // Where the grader builds by language, a lone script is a source like any other.
    let stands_alone = |file: &Path| {
        given.may_be_prebuilt
            && match executable::kind(file) {
                FileKind::Script(_) => !suite.is_some_and(Suite::picks_a_language),
                kind => kind != FileKind::Text || file.extension().is_none(),
            }
    };
    if let [(folder, None)] = &given.sources[..]
        && given.fixes.is_none()
        && archives_to_open(folder, &marks, hidden).is_empty()
        && !lone_program(given).is_some_and(|file| stands_alone(&file))
    {
        return Ok(Staged { path: folder.clone(), fixes: Vec::new(), folder: None });
    }
    let folder = engine.folder()?;
    gather(given, folder.path(), hidden)?;
    let opened = open_archives(folder.path(), &marks);
    let fixes = match (given.fixes.as_ref().zip(suite), opened) {
        // Staff's files may stand in for an archive that could not be opened.
        (Some((fixes, suite)), Ok(()) | Err(StagingError::Obstacle(_))) => {
            lay_over(fixes, folder.path(), suite)?
        }
        (_, opened) => opened.map(|()| Vec::new())?,
    };
    let path = match only_file(folder.path()).filter(|file| stands_alone(file)) {
        Some(program) => files::make_runnable(&program).map(|()| program)?,
        None => folder.path().into(),
    };
    Ok(Staged { path, fixes, folder: Some(folder) })
}

fn gather(given: &Files, folder: &Path, hidden: &[PathBuf]) -> Result<(), StagingError> {
    for (source, name) in &given.sources {
        let place = folder.join(name.as_deref().unwrap_or_default());
        if !source.is_dir() {
            copy_file(source, &place)?;
            continue;
        }
        fs::create_dir_all(&place)?;
        match copy_sources(source, &place, hidden, Products::Keep) {
            Ok(_) => {}
            Err(CopyError::Io(error)) => return Err(error.into()),
            Err(too_large) => {
                return Err(StagingError::Obstacle(Obstacle::BadArchive(too_large.to_string())));
            }
        }
    }
    Ok(())
}

pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    io::copy(&mut File::open(from)?, &mut files::create(to, files::is_runnable(from))?).map(drop)
}

//! Gathers one student's files, and unpacks their archives, into something that can be graded.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::Entry;
use super::archive::{self, Allowance, Trouble, Unpacker};
use crate::exec::{
    CopyError, Fault, Format, Products, copy_sources, find_project, required_file, source_files,
};
use crate::model::Suite;
use crate::sys::{Engine, Folder, files};

const DEEPEST_NESTING: usize = 3;

/// A program or a folder of sources, and the scratch folder that it may lie in.
pub struct Staged {
    pub path: PathBuf,
    _folder: Option<Folder>,
}

fn is_archive(path: &Path) -> bool {
    archive::stem(&path.file_name().unwrap_or_default().to_string_lossy()).is_some()
}

fn only_file(folder: &Path) -> Option<PathBuf> {
    let mut found = source_files(folder, &[]).flatten().filter(|entry| !entry.file_type().is_dir());
    let only = found.next().filter(|entry| entry.file_type().is_file())?;
    found.next().is_none().then(|| only.into_path())
}

/// The submission's only file, if that is an executable or a script.
pub(super) fn lone_program(entry: &Entry) -> Option<PathBuf> {
    let [(source, _)] = &entry.sources[..] else { return None };
    let file = if source.is_dir() { only_file(source)? } else { source.clone() };
    (!matches!(Format::of(&file), Format::Unusable(_))).then_some(file)
}

impl Entry {
    /// In `Trouble::Bad`, a whole sentence.
    pub(super) fn stage(&self, engine: &Engine, suite: Option<&Suite>) -> Result<Staged, Trouble> {
        if let Some(damage) = &self.damage {
            return Err(Trouble::Bad(damage.clone()));
        }
        if let [(folder, None)] = &self.sources[..]
            && archives_to_open(folder, suite).is_empty()
            && !(self.may_be_prebuilt && lone_program(self).is_some())
        {
            return Ok(Staged { path: folder.clone(), _folder: None });
        }
        let failed = |error| Trouble::Fault(Fault::while_trying("copy the submission")(error));
        let folder = engine.folder().map_err(failed)?;
        for (source, name) in &self.sources {
            let place = folder.path().join(name.as_deref().unwrap_or_default());
            if source.is_dir() {
                fs::create_dir_all(&place).map_err(failed)?;
                copy_sources(source, &place, &[], Products::Keep).map_err(|error| match error {
                    CopyError::TooLarge => Trouble::Bad(error.to_string()),
                    CopyError::Io(error) => failed(error),
                })?;
            } else {
                File::open(source)
                    .and_then(|mut file| {
                        std::io::copy(
                            &mut file,
                            &mut files::create(&place, files::is_runnable(source))?,
                        )
                    })
                    .map_err(failed)?;
            }
        }
        open_archives(folder.path(), suite)?;
        let is_program =
            |file: &PathBuf| Format::of(file) != Format::TEXT || file.extension().is_none();
        let path = match only_file(folder.path())
            .filter(|file| self.may_be_prebuilt && is_program(file))
        {
            Some(program) => files::make_runnable(&program).map(|()| program).map_err(failed)?,
            None => folder.path().into(),
        };
        Ok(Staged { path, _folder: Some(folder) })
    }

    /// A staged copy, for finding out which suite the class was set.
    pub fn sample(&self, engine: &Engine) -> Option<Staged> {
        self.stage(engine, None).ok()
    }
}

/// An archive beside a project is the project's own business: a backup, or data for the build.
fn archives_to_open(folder: &Path, suite: Option<&Suite>) -> Vec<PathBuf> {
    let files = source_files(folder, &[]).flatten().filter(|entry| entry.file_type().is_file());
    let archives: Vec<PathBuf> =
        files.map(|entry| entry.into_path()).filter(|path| is_archive(path)).collect();
    let marks = suite.map_or(&[][..], Suite::project_marks);
    let has_project = || {
        let (project, _) = find_project(folder, marks, "");
        !marks.is_empty() && marks.iter().all(|name| required_file(&project, name).is_some())
    };
    if archives.is_empty() || has_project() { Vec::new() } else { archives }
}

fn open_archives(folder: &Path, suite: Option<&Suite>) -> Result<(), Trouble> {
    let mut unpacker = Unpacker::new(Allowance::STUDENT);
    for depth in 0.. {
        let archives = archives_to_open(folder, suite);
        if archives.is_empty() {
            break;
        } else if depth == DEEPEST_NESTING {
            return Err(Trouble::Bad(format!(
                "The submission has archives nested more than {DEEPEST_NESTING} deep."
            )));
        }
        for path in archives {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            // A folder of its own, so that nothing is unpacked through a link that is there already.
            let stem = archive::stem(&name).unwrap_or_default().trim_start_matches('.');
            let places = (1..).map(|number| {
                path.with_file_name(if number == 1 && !stem.is_empty() {
                    stem.into()
                } else {
                    format!("{stem}_{number}")
                })
            });
            let place = places
                .into_iter()
                .find(|place| place.symlink_metadata().is_err())
                .unwrap_or_default();
            unpacker.unpack(&path, &place).map_err(|trouble| match trouble {
                Trouble::Bad(reason) => Trouble::Bad(format!("The archive {name} {reason}.")),
                fault @ Trouble::Fault(_) => fault,
            })?;
            fs::remove_file(path).map_err(|error| {
                Trouble::Fault(Fault::while_trying("remove an unpacked archive")(error))
            })?;
        }
    }
    Ok(())
}

//! Opens the archives that lie among a student's files.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{self, Allowance, ArchiveError, Unpacker};
use super::parts::{Obstacle, StagingError};
use crate::files::{Inventory, is_document, name_of, own_files};
use crate::model::Review;
use crate::sys::files;

const DEEPEST_NESTING: usize = 3;

pub fn is_archive(path: &Path) -> bool {
    archive::stem(&name_of(path)).is_some()
        || path.extension().is_none() && archive::starts_like_one(path)
}

pub fn only_file(folder: &Path) -> Option<PathBuf> {
    let mut found = own_files(folder).filter(|entry| !entry.file_type().is_dir());
    let only = found.next().filter(|entry| entry.file_type().is_file())?;
    if found.next().is_none() { Some(only.into_path()) } else { None }
}

/// An archive beside a project is the project's own business: a backup, or data for the build.
pub fn archives_to_open(folder: &Path, marks: &[String], hidden: &[PathBuf]) -> Vec<PathBuf> {
    let root = files::resolve(folder);
    let files =
        own_files(&root).filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    let files = files.filter(|path| {
        !hidden
            .iter()
            .any(|secret| secret.starts_with(&root) && *secret != root && path.starts_with(secret))
    });
    let (mut archives, others): (Vec<PathBuf>, Vec<PathBuf>) =
        files.partition(|path| is_archive(path));
    if archives.is_empty() {
        return archives;
    }
    let has_loose_work = others.iter().any(|path| !is_document(path));
    let has_project = if marks.is_empty() { has_loose_work } else { holds_a_project(&root, marks) };
    archives.retain(|path| {
        !(has_project || has_loose_work && archive::may_be_one_file(&name_of(path)))
    });
    archives
}

fn holds_a_project(folder: &Path, marks: &[String]) -> bool {
    !Inventory::of(folder, &[]).projects(folder, marks).is_empty()
}

/// One that fails is passed over if the others held the project.
pub fn open_archives(folder: &Path, marks: &[String]) -> Result<(), StagingError> {
    let mut unpacker = Unpacker::new(Allowance::STUDENT);
    let mut failures = Vec::new();
    for depth in 0.. {
        let archives = archives_to_open(folder, marks, &[]);
        if archives.is_empty() {
            break;
        } else if depth == DEEPEST_NESTING {
            return Err(StagingError::Obstacle(Obstacle::BadArchive(format!(
                "The submission has archives nested more than {DEEPEST_NESTING} deep."
            ))));
        }
        for path in archives {
            let (name, place) = (name_of(&path), free_folder_for(&path));
            if let Err(error) = unpacker.unpack(&path, &place) {
                let _ = files::remove_folder(&place);
                failures.push(obstacle(&name, error)?);
            }
            fs::remove_file(path)?;
            // One compressed file belongs where it was, and not in a folder of its own name.
            if let Some(file) =
                only_file(&place).filter(|file| file.file_name() == place.file_name())
            {
                let aside = place.with_file_name(files::DRAFT_PREFIX);
                fs::rename(file, &aside)
                    .and_then(|()| files::remove_folder(&place))
                    .and_then(|()| fs::rename(aside, &place))?;
            }
        }
    }
    // Where one archive may be sound, the student gets the benefit of the doubt.
    let gravest = failures.into_iter().min_by_key(|failure| !matches!(failure, Obstacle::Held(_)));
    match gravest {
        Some(failure) if !holds_a_project(folder, marks) => Err(StagingError::Obstacle(failure)),
        _ => Ok(()),
    }
}

/// A folder of its own, so that nothing is unpacked through a link that is there already.
fn free_folder_for(archive: &Path) -> PathBuf {
    let name = name_of(archive);
    let stem = archive::stem(&name).unwrap_or(&name).trim_start_matches('.');
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let names = [stem.to_owned()].into_iter().filter(|stem| !stem.is_empty()).chain(numbered);
    names
        .map(|name| archive.with_file_name(name))
        .find(|place| place.symlink_metadata().is_err())
        .unwrap_or_default()
}

fn obstacle(name: &str, error: ArchiveError) -> Result<Obstacle, StagingError> {
    match error {
        ArchiveError::Refused(reason) | ArchiveError::Damaged(reason) => {
            Ok(Obstacle::BadArchive(format!("The archive {name} {reason}.")))
        }
        ArchiveError::Unreadable(reason) => Ok(Obstacle::Held(Review {
            reason: format!("The archive {name} {reason}."),
            next_step: "Unpack it by other means; staff can then give its files with --fixes."
                .into(),
        })),
        ArchiveError::Fault(fault) => Err(StagingError::Fault(fault)),
    }
}

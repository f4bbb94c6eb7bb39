//! Where a suite's files and solutions lie, so that no program is given them by its own place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::{Reference, Suite};
use crate::sys::files;

/// Every path is canonical.
#[derive(Default)]
pub struct SuitePlaces {
    pub folder: Option<PathBuf>,
    /// In order. A link or `..` may lead out of the folder.
    files: Vec<PathBuf>,
    /// The reference, and the known-wrong solutions.
    solutions: Vec<PathBuf>,
    /// `None` for a system command, which must stay usable.
    pub reference: Option<PathBuf>,
}

impl SuitePlaces {
    pub fn of(suite: &Suite) -> Self {
        let Some(folder) = &suite.folder else { return Self::default() };
        let mut files: Vec<PathBuf> =
            suite.secret_files.iter().flat_map(|name| folder.join(name).canonicalize()).collect();
        let homes: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
        let beside = homes.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_a_backup = |path: &PathBuf| original_of(path).is_some_and(|it| files.contains(&it));
        let backups = Vec::from_iter(beside.map(|entry| entry.path()).filter(is_a_backup));
        let reference = match &suite.reference {
            Some(Reference::Path(path)) => path.canonicalize().ok(),
            _ => None,
        };
        let known = suite.known_solutions();
        files.extend(
            backups.into_iter().chain(known.iter().filter(|it| it.starts_with(folder)).cloned()),
        );
        files.sort();
        Self {
            folder: Some(folder.clone()),
            files,
            solutions: known.into_iter().chain(reference.clone()).collect(),
            reference: reference.filter(|path| !path.starts_with("/usr/bin")),
        }
    }

    /// What is hidden from every program: the folder, what lies outside it, and its history.
    pub fn always_hidden(&self) -> Vec<PathBuf> {
        let Some(folder) = &self.folder else { return Vec::new() };
        let outside = self.files.iter().filter(|path| !path.starts_with(folder)).cloned();
        let histories = folder.ancestors().map(|above| above.join(".git")).filter(|it| it.is_dir());
        [folder.clone()]
            .into_iter()
            .chain(self.reference.clone())
            .chain(outside)
            .chain(histories)
            .collect()
    }

    /// Those that hiding the suite's folder does not cover, since `place` is that or lies in it.
    pub fn files_in(&self, place: &Path) -> &[PathBuf] {
        if !self.folder.as_ref().is_some_and(|folder| place.starts_with(folder)) {
            return &[];
        }
        let from = &self.files[self.files.partition_point(|path| path.as_path() < place)..];
        &from[..from.partition_point(|path| path.starts_with(place))]
    }

    pub fn is_a_solution(&self, path: &Path) -> bool {
        self.solutions.contains(&files::resolve(path))
    }
}

/// For a backup as editors name one: `a.toml~`, `.a.toml.swp`, `#a.toml#`, `a.toml.bak`.
fn original_of(path: &Path) -> Option<PathBuf> {
    let (stem, rest) = path.file_name()?.to_str()?.split_once(".toml")?;
    let original = format!("{}.toml", stem.trim_start_matches(['.', '#']));
    if rest.is_empty() { None } else { Some(path.with_file_name(original)) }
}

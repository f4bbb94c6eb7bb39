//! Which files a project holds.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::litter::{ENVIRONMENT_PARTS, is_dependency_folder, is_litter, may_be_environment};
use super::names::name_of;
use crate::model::some_of;

pub const MOST_FILES: usize = 20_000;
pub const LARGEST_COPY: u64 = 512 << 20;
pub const DEEPEST: usize = 40;

/// Everything below `root`, in order, apart from litter and the `hidden` paths. Follows no link.
pub fn source_files<'a>(
    root: &Path,
    hidden: &'a [PathBuf],
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<'a> {
    let walk = WalkDir::new(root)
        .min_depth(1)
        .max_depth(DEEPEST + 1)
        .sort_by(|one, other| one.file_name().cmp(other.file_name()));
    walk.into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_passed_over = is_litter(&name)
            || hidden.iter().any(|secret| secret == entry.path())
            || entry.file_type().is_dir() && is_unwanted_folder(&name, entry.path());
        !is_passed_over
    })
}

fn is_unwanted_folder(name: &str, path: &Path) -> bool {
    let is_in_environment =
        |above: &Path| may_be_environment(&name_of(above)) && above.join("pyvenv.cfg").exists();
    may_be_environment(name) && path.join("conda-meta").exists()
        || ENVIRONMENT_PARTS.contains(&name) && path.parent().is_some_and(is_in_environment)
        || is_dependency_folder(name) && !is_within_limits(path)
}

fn is_within_limits(folder: &Path) -> bool {
    let mut bytes = 0;
    WalkDir::new(folder).into_iter().flatten().enumerate().all(|(count, entry)| {
        bytes += entry.metadata().map_or(0, |found| found.len());
        count < MOST_FILES && bytes <= LARGEST_COPY
    })
}

pub fn is_dependency(path: &Path, root: &Path) -> bool {
    let inner = path.strip_prefix(root).unwrap_or(path);
    inner.iter().any(|part| is_dependency_folder(&part.to_string_lossy()))
}

/// The readable files and folders below `root` that the student wrote.
pub fn own_files(root: &Path) -> impl Iterator<Item = DirEntry> {
    source_files(root, &[]).flatten().filter(move |entry| !is_dependency(entry.path(), root))
}

/// The real path of an ordinary file, unless a link leads out of `root` to it.
pub fn file_within(root: &Path, path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.starts_with(root) && real.is_file())
}

/// Up to a dozen names, for a message.
pub fn listing(names: &[String]) -> String {
    if names.is_empty() { "nothing".into() } else { some_of(names.iter().cloned(), 12) }
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(1000);
    let mut names: Vec<String> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

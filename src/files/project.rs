//! Finds the project among a submission's folders.

use std::fs;
use std::path::{Path, PathBuf};

use super::listing::own_files;
use super::litter::is_litter;
use crate::sys::files;

/// Whether a path reads like a backup or an extra, rather than the work itself.
pub fn is_named_as_a_spare(path: &str) -> bool {
    let lower = path.to_lowercase();
    let mut words = lower.split(|letter: char| !letter.is_alphabetic());
    words.any(|word| ["old", "backup", "bak", "copy", "bonus"].contains(&word))
}

/// The file that stands for `required` in a folder. Make takes its makefile under three names.
pub fn required_file(folder: &Path, required: &str) -> Option<PathBuf> {
    let names: &[&str] =
        if required == "Makefile" { &["GNUmakefile", "makefile", "Makefile"] } else { &[required] };
    names.iter().map(|name| folder.join(name)).find(|path| path.exists())
}

/// The folder that is the project, and any others that could as well have been.
///
/// It is the shallowest with every `required` file. Of several, it is one whose files speak of
/// `binary`, that is not named like a backup, and that sorts last, as `v2` does. Failing any, it
/// is the one inside the wrapping folders.
pub fn find_project(root: &Path, required: &[String], binary: &str) -> (PathBuf, Vec<PathBuf>) {
    let inner = own_files(root).filter(|entry| entry.file_type().is_dir());
    let folders = [(0, root.to_owned())]
        .into_iter()
        .chain(inner.map(|entry| (entry.depth(), entry.into_path())));
    let speaks = |file: &PathBuf| {
        let holds_name = |head: Vec<u8>| memchr::memmem::find(&head, binary.as_bytes()).is_some();
        file.is_file() && files::head(file, 1 << 20).is_ok_and(holds_name)
    };
    let complete = folders.filter_map(|(depth, folder)| {
        let found: Vec<PathBuf> =
            required.iter().map(|name| required_file(&folder, name)).collect::<Option<_>>()?;
        if found.is_empty() { None } else { Some(((depth, !found.iter().any(speaks)), folder)) }
    });
    let complete: Vec<_> = complete.collect();
    let best = complete.iter().map(|(rank, _)| *rank).min();
    let mut equals: Vec<PathBuf> = complete
        .into_iter()
        .filter(|(rank, _)| Some(*rank) == best)
        .map(|(_, folder)| folder)
        .collect();
    equals.sort_by_key(|folder| {
        let name = folder.strip_prefix(root).unwrap_or(folder).to_string_lossy();
        !is_named_as_a_spare(&name)
    });
    (equals.pop().unwrap_or_else(|| unwrapped(root)), equals)
}

fn unwrapped(folder: &Path) -> PathBuf {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let entries: Vec<_> =
        entries.filter(|entry| !is_litter(&entry.file_name().to_string_lossy())).collect();
    match &entries[..] {
        // A lone `src` is part of a project, not a wrapping around one.
        [only] if only.file_type().is_ok_and(|kind| kind.is_dir()) && only.file_name() != "src" => {
            unwrapped(&only.path())
        }
        _ => folder.into(),
    }
}

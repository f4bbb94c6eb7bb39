//! The student's work among a submission's files, and the folders in it that could be a project.

use std::path::{Path, PathBuf};

use super::listing::{MOST_FILES, source_files};
use super::litter::is_a_tools_folder;

/// The file that stands for `required` in a folder. Make takes its makefile under three names.
pub fn required_file(folder: &Path, required: &str) -> Option<PathBuf> {
    let names: &[&str] =
        if required == "Makefile" { &["GNUmakefile", "makefile", "Makefile"] } else { &[required] };
    names.iter().map(|name| folder.join(name)).find(|path| path.exists())
}

/// What lies below one folder, without what tools put there. Every path starts with that folder's.
pub struct Inventory {
    /// The top one first.
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// What lies in the tools' folders, and the files whose names start with a dot.
    pub tools_files: Vec<PathBuf>,
}

pub fn is_below(path: &Path, folder: &Path) -> bool {
    path != folder && path.starts_with(folder)
}

impl Inventory {
    pub fn of(top: &Path, hidden: &[PathBuf]) -> Self {
        let mut found = Self { folders: vec![top.into()], files: vec![], tools_files: vec![] };
        let mut tools_folder: Option<PathBuf> = None;
        // A submission with more is refused when it is copied.
        for entry in source_files(top, hidden).flatten().take(3 * MOST_FILES) {
            let is_folder = entry.file_type().is_dir();
            let is_tools = tools_folder.as_ref().is_some_and(|it| entry.path().starts_with(it));
            let is_dotted = entry.file_name().as_encoded_bytes().starts_with(b".");
            if !is_folder {
                let list =
                    if is_tools || is_dotted { &mut found.tools_files } else { &mut found.files };
                list.push(entry.into_path());
            } else if !is_tools && is_a_tools_folder(entry.path()) {
                tools_folder = Some(entry.into_path());
            } else if !is_tools {
                found.folders.push(entry.into_path());
            }
        }
        found
    }

    /// The folders whose paths end in `named`, whatever their case. If there is none, the top.
    pub fn scopes(&self, named: Option<&str>) -> Vec<&Path> {
        let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let is_named = |folder: &&PathBuf| {
            let inner = folder.strip_prefix(&self.folders[0]).unwrap_or(folder);
            named.is_some_and(|named| lower(inner).ends_with(named.to_lowercase()))
        };
        let found: Vec<&Path> = self.folders.iter().filter(is_named).map(AsRef::as_ref).collect();
        if found.is_empty() { vec![&self.folders[0]] } else { found }
    }

    /// Those at or below `scope` that have every one of the `required` files, of which there are some.
    pub fn projects(&self, scope: &Path, required: &[String]) -> Vec<&Path> {
        let is_whole = |folder: &&PathBuf| {
            folder.starts_with(scope)
                && !required.is_empty()
                && required.iter().all(|name| required_file(folder, name).is_some())
        };
        self.folders.iter().filter(is_whole).map(AsRef::as_ref).collect()
    }

    /// The folder inside those that hold nothing but one another.
    pub fn unwrapped<'a>(&'a self, folder: &'a Path) -> &'a Path {
        let is_inside = |path: &&PathBuf| path.parent() == Some(folder);
        let inner: Vec<&PathBuf> = self.folders.iter().filter(is_inside).take(2).collect();
        match inner[..] {
            // A lone `src` is part of a project, not a wrapping around one.
            [only] if !only.ends_with("src") && !self.files.iter().any(|file| is_inside(&file)) => {
                self.unwrapped(only)
            }
            _ => folder,
        }
    }
}

//! Digests of everything that can change a verdict, to know what needs grading again.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use super::Entry;
use crate::exec::source_files;
use crate::model::{Case, Helper, Suite};
use crate::sys::files;

#[derive(Default)]
struct Digest(blake3::Hasher);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.finalize().as_bytes().first_chunk().map_or(0, |&first| u64::from_le_bytes(first))
    }
}

impl Digest {
    fn text(&self) -> String {
        self.0.finalize().to_hex()[..24].into()
    }

    fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let file = File::open(path)?;
        let found = file.metadata()?;
        (found.len(), files::has_run_bit(&found)).hash(self);
        self.0.update_reader(file).map(drop)
    }

    /// The suite's files that a command names, and those of the same kind that it may import.
    fn add_command(&mut self, suite: &Suite, words: &[String]) {
        let Some(folder) = &suite.folder else { return };
        let named: Vec<_> = words
            .iter()
            .map(|word| folder.join(word))
            .filter(|path| path.starts_with(folder) && path.is_file())
            .collect();
        let is_akin = |path: &PathBuf| {
            named.iter().any(|script| {
                script.extension() == path.extension() && script.parent() == path.parent()
            })
        };
        for path in named
            .iter()
            .cloned()
            .chain(suite.unused_files.iter().map(|name| folder.join(name)).filter(is_akin))
        {
            self.add_file(&path).is_ok().hash(self);
        }
    }

    fn add_tree(&mut self, root: &Path) -> io::Result<()> {
        if !root.is_dir() {
            return self.add_file(root);
        }
        for entry in source_files(root, &[]) {
            let entry = entry?;
            entry.path().strip_prefix(root).ok().hash(self);
            if entry.file_type().is_symlink() {
                fs::read_link(entry.path())?.hash(self);
            } else if entry.file_type().is_file() {
                self.add_file(entry.path())?;
            }
        }
        Ok(())
    }
}

pub fn of(value: impl Hash) -> String {
    let mut digest = Digest::default();
    value.hash(&mut digest);
    digest.text()
}

/// The settings that bear on every case.
pub fn of_settings(suite: &Suite, guards: &[String]) -> String {
    // Paths inside the suite count from its folder, so that a moved suite is the same suite.
    let portable = |paths: &[PathBuf]| -> Vec<PathBuf> {
        paths
            .iter()
            .map(|path| {
                suite
                    .folder
                    .as_ref()
                    .and_then(|folder| path.strip_prefix(folder).ok())
                    .unwrap_or(path)
                    .into()
            })
            .collect()
    };
    let access = &suite.access;
    let access = (portable(&access.read), portable(&access.write), &access.pass_env, access.chmod);
    let mut digest = Digest::default();
    (env!("CARGO_PKG_VERSION"), &suite.binary, &suite.interpreter, &suite.build, access, guards)
        .hash(&mut digest);
    digest.add_command(suite, &suite.interpreter);
    digest.text()
}

pub fn of_submission(entry: &Entry, settings: &str) -> io::Result<String> {
    let mut digest = Digest::default();
    (settings, &entry.damage, entry.may_be_prebuilt).hash(&mut digest);
    for (source, name) in &entry.sources {
        name.hash(&mut digest);
        digest.add_tree(source)?;
    }
    Ok(digest.text())
}

/// Points, hints and descriptions are left out: a change to them needs no new run.
pub fn of_case(suite: &Suite, case: &Case) -> String {
    let mut digest = Digest::default();
    (
        &case.id,
        &case.task,
        case.trial().is_some_and(|trial| trial.memory_check && suite.memory_check),
    )
        .hash(&mut digest);
    if let Some(Helper::Command(words)) = case.trial().and_then(|trial| trial.referee.as_ref()) {
        digest.add_command(suite, words);
    }
    digest.text()
}

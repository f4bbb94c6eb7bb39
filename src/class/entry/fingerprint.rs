//! Digests of everything that can change a verdict, to know what needs grading again.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use super::handed_in::{Entry, Files};
use crate::files::source_files;
use crate::model::{Case, Helper, Judge, Suite, Validator};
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

    fn add_command(&mut self, suite: &Suite, words: &[String]) {
        for path in files_of_command(suite, words) {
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

/// The suite's files that a command names, and those of the same kind that it may import.
fn files_of_command(suite: &Suite, words: &[String]) -> Vec<PathBuf> {
    let Some(folder) = &suite.folder else { return Vec::new() };
    let paths = words.iter().map(|word| folder.join(word));
    let named: Vec<PathBuf> =
        paths.filter(|path| path.starts_with(folder) && path.is_file()).collect();
    let is_akin = |path: &PathBuf| {
        named.iter().any(|script| {
            script.extension() == path.extension() && script.parent() == path.parent()
        })
    };
    let akin = suite.unused_files.iter().map(|name| folder.join(name)).filter(is_akin);
    // A validator may be a folder of sources.
    let sources = words
        .first()
        .filter(|word| word.starts_with("./"))
        .map(|word| folder.join(word))
        .filter(|path| path.is_dir());
    let sources = sources
        .iter()
        .flat_map(|top| source_files(top, &[]).flatten())
        .filter(|entry| !entry.file_type().is_dir());
    named.iter().cloned().chain(akin).chain(sources.map(|entry| entry.into_path())).collect()
}

fn referee_words(case: &Case) -> &[String] {
    match case.trial().and_then(|trial| trial.referee()) {
        Some(
            Judge::Helper(Helper::Command(words))
            | Judge::Validator(Validator { command: words, .. }),
        ) => words,
        _ => &[],
    }
}

/// The suite's programs that a case runs. Unlike the rest of a suite they are read anew each time,
/// so they can change after their fingerprint was taken.
pub struct Watched(Vec<(PathBuf, Option<files::Stamp>)>);

impl Watched {
    pub fn for_case(suite: &Suite, case: &Case) -> Self {
        let paths = [&suite.interpreter, referee_words(case)]
            .into_iter()
            .flat_map(|words| files_of_command(suite, words));
        Self(paths.map(|path| (path.clone(), files::stamp(&path))).collect())
    }

    pub fn changed(&self) -> Option<&Path> {
        self.0.iter().find(|(path, stamp)| files::stamp(path) != *stamp).map(|(path, _)| &**path)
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
    let access = (
        portable(&access.read),
        portable(&access.write),
        &access.pass_env,
        access.chmod,
        access.has_loopback,
    );
    let mut digest = Digest::default();
    (env!("CARGO_PKG_VERSION"), &suite.binary, &suite.interpreter, &suite.build, access, guards)
        .hash(&mut digest);
    digest.add_command(suite, &suite.interpreter);
    digest.text()
}

/// Empty for a submission that cannot be read, which fails with the reason when it is graded.
pub fn of_submission(files: &Files, settings: &str) -> String {
    let mut digest = Digest::default();
    (settings, &files.obstacle, files.may_be_prebuilt, &files.remarks).hash(&mut digest);
    if let Some(revision) = &files.revision {
        revision.commit_id().hash(&mut digest);
    }
    let fixes = files.fixes.iter().map(|folder| (folder, Some("/fixes")));
    for (source, name) in
        files.sources.iter().map(|(source, name)| (source, name.as_deref())).chain(fixes)
    {
        name.hash(&mut digest);
        if digest.add_tree(source).is_err() {
            return String::new();
        }
    }
    digest.text()
}

/// Of every submission, but for bare repositories: two clones of one are packed differently.
pub fn of_download(entries: &[Entry]) -> String {
    let is_bare = |path: &PathBuf| path.join("HEAD").is_file() && path.join("objects").is_dir();
    let all = entries.iter().filter_map(Entry::files);
    let plain = all.filter(|files| !files.sources.iter().any(|(path, _)| is_bare(path)));
    of(plain.map(|files| of_submission(files, "")).collect::<Vec<_>>())
}

/// Points, hints and descriptions are left out: a change to them needs no new run.
pub fn of_case(suite: &Suite, case: &Case) -> String {
    let mut digest = Digest::default();
    (
        &case.id,
        &case.task,
        case.trial().is_some_and(|trial| trial.invocation.memory_check && suite.memory_check),
    )
        .hash(&mut digest);
    digest.add_command(suite, referee_words(case));
    digest.text()
}

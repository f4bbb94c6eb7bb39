//! Digests of everything that can change a verdict, to know what needs grading again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::digest::Digest;
use super::handed_in::Handover;
use crate::files::{is_litter, source_files};
use crate::model::{
    ASSIGNMENT_FILE, BATCH_FILE, Case, HashedFile, Helper, Judge, Suite, Validator,
};
use crate::submission::Files;
use crate::sys::files;

fn add_command(digest: &mut Digest, suite: &Suite, words: &[String]) {
    for path in files_of_command(suite, words) {
        let is_readable = digest.add_file(&path).is_ok();
        digest.add_value(is_readable);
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
pub struct StaffPrograms(Vec<(PathBuf, Option<files::Stamp>)>);

impl StaffPrograms {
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

pub fn of(value: impl Serialize) -> String {
    let mut digest = Digest::default();
    digest.add_value(value);
    digest.finish()
}

pub fn of_sheet(bytes: &[u8]) -> String {
    let mut digest = Digest::default();
    digest.add_number(bytes.len() as u64);
    digest.add_bytes(bytes);
    digest.finish()
}

/// The work that a manual mark is given for.
pub fn of_record(files: &[HashedFile]) -> String {
    let mut digest = Digest::default();
    digest.add_number(files.len() as u64);
    for HashedFile { path, bytes, sha256 } in files {
        digest.add_text(path);
        digest.add_number(*bytes);
        digest.add_text(sha256);
    }
    digest.finish()
}

/// With run bits and links, and without any fix. `None` if it cannot be read.
pub fn of_work(Files { sources, revision, .. }: &Files) -> Option<String> {
    let mut digest = Digest::default();
    // The stored layout starts with fields that are always empty.
    digest.add_text("");
    digest.add_bytes(&[0; 17]);
    if let Some(revision) = revision {
        digest.add_text(&revision.commit);
    }
    for (source, name) in sources {
        digest.add_number(name.iter().len() as u64);
        if let Some(name) = name {
            digest.add_text(name);
        }
        digest.add_tree(source).ok()?;
    }
    Some(digest.finish())
}

/// The settings that bear on every case.
pub fn of_settings(suite: &Suite, guards: &[String]) -> String {
    // Paths inside the suite count from its folder, so that a moved suite is the same suite.
    let portable = |paths: &[PathBuf]| -> Vec<Vec<u8>> {
        let from_folder = |path: &PathBuf| {
            let inner = suite.folder.as_ref().and_then(|folder| path.strip_prefix(folder).ok());
            inner.unwrap_or(path).as_os_str().as_encoded_bytes().into()
        };
        paths.iter().map(from_folder).collect()
    };
    let access = &suite.access;
    let access =
        (portable(&access.read), portable(&access.write), &access.pass_env, access.has_loopback);
    let mut digest = Digest::default();
    digest.add_value((
        env!("CARGO_PKG_VERSION"),
        &suite.binary,
        &suite.interpreter,
        &suite.build,
        &suite.project_folder,
        access,
        guards,
    ));
    add_command(&mut digest, suite, &suite.interpreter);
    digest.finish()
}

/// Empty for a submission that cannot be read, which fails with the reason when it is graded.
pub fn of_submission(files: &Files, settings: &str) -> String {
    let Some(work) = of_work(files) else { return String::new() };
    let mut digest = Digest::default();
    let is_fixed = files.fixes.is_some();
    digest.add_value((
        work,
        settings,
        &files.obstacle,
        files.may_be_prebuilt,
        &files.remarks,
        is_fixed,
    ));
    if let Some(fixes) = &files.fixes
        && digest.add_tree(fixes).is_err()
    {
        return String::new();
    }
    digest.finish()
}

pub fn of_download<'a>(submissions: impl Iterator<Item = &'a Handover>) -> String {
    of(Vec::from_iter(submissions.map(|it| (&it.file, &it.digest, &it.branches))))
}

/// Of the suite's own files, which no new version of the grader changes. Empty for a built-in one.
pub fn of_suite_files(suite: &Suite, referee_data: &str) -> String {
    let Some(folder) = &suite.folder else { return String::new() };
    let mut digest = Digest::default();
    digest.add_text(referee_data);
    for name in &suite.used_files {
        digest.add_value((name, std::fs::read(folder.join(name)).ok()));
    }
    digest.finish()
}

/// Of all that a referee may read: the suite's folder, apart from the cases and from what lies
/// `apart`, and any other file that a referee's command or its script names. Empty if no case has such a referee.
pub fn of_referee_data(suite: &Suite, apart: &[PathBuf]) -> String {
    let commands: BTreeSet<&[String]> = suite.cases.iter().map(referee_words).collect();
    let Some(folder) = suite.folder.as_ref().filter(|_| commands.iter().any(|it| !it.is_empty()))
    else {
        return String::new();
    };
    let is_data = |entry: &DirEntry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let inner = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
        let is_output = || [BATCH_FILE, ASSIGNMENT_FILE].iter().any(|it| path.join(it).exists());
        !(is_litter(&name)
            || apart.iter().any(|other| other == path)
            || inner == "suite.toml"
            || suite.defaults.contains_key(&*inner)
            || entry.file_type().is_dir() && is_output())
    };
    let mut words: Vec<String> =
        commands.iter().flat_map(|it| it.iter().skip(1)).cloned().collect();
    let scripts = commands.iter().flat_map(|words| files_of_command(suite, words));
    words.extend(
        scripts
            .flat_map(|it| files::head(&it, 1 << 20))
            .map(|it| String::from_utf8_lossy(&it).into()),
    );
    let values = words.iter().flat_map(|it| {
        it.split(|letter: char| letter.is_whitespace() || "='\"<()".contains(letter))
    });
    let outside = values
        .filter(|word| word.starts_with("../") || word.starts_with('/'))
        .map(|word| folder.join(word));
    // The system's programs differ from one machine to the next, and are no data.
    let outside: BTreeSet<PathBuf> =
        outside.filter(|it| it.is_file() && !files::is_runnable(it)).collect();
    let mut digest = Digest::default();
    for top in outside.into_iter().chain([folder.clone()]) {
        let walk = WalkDir::new(&top).follow_links(true).sort_by_file_name().into_iter();
        let found = walk.filter_entry(|entry| entry.depth() == 0 || is_data(entry)).flatten();
        for entry in found.filter(|entry| entry.file_type().is_file()) {
            digest.add_text(&entry.path().strip_prefix(&top).unwrap_or(&top).to_string_lossy());
            let is_readable = digest.add_file(entry.path()).is_ok();
            digest.add_value(is_readable);
        }
    }
    digest.finish()
}

/// Points, hints and descriptions are left out: a change to them needs no new run.
pub fn of_case(suite: &Suite, case: &Case, referee_data: &str) -> String {
    let mut digest = Digest::default();
    let checks_memory =
        suite.memory_check && case.trial().is_some_and(|trial| trial.invocation.memory_check);
    digest.add_value((&case.id, &case.task, checks_memory));
    if !referee_words(case).is_empty() {
        digest.add_text(referee_data);
        add_command(&mut digest, suite, referee_words(case));
    }
    digest.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_keeps_the_digest_that_output_folders_hold_for_it() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("prog.sh", "a\n"), ("src/deep/x.txt", "b\n")] {
            files::write_atomically(&folder.path().join(name), text.as_bytes()).unwrap();
        }
        files::symlink("src/deep/x.txt", folder.path().join("link")).unwrap();
        let work = Files { sources: vec![(folder.path().into(), None)], ..Files::default() };
        assert_eq!(of_work(&work).unwrap(), "6343b66a5771835a3c146da4");
    }
}

//! Tries a make rule on a project that has been built.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::WORK;
use super::command::{CommandRun, run_build_command};
use super::outcome::BuildFailure;
use crate::exec::{Program, Sandbox};
use crate::files::{Products, copy, file_within, source_files};
use crate::model::visible::shell_word;
use crate::model::{Content, Fault, Fixture, Language, MakeEffect, Recipe, Suite, is_header};
use crate::sys::files;

/// Stands first on a fallback's `PATH`, and writes down how the fallback calls make.
const RECORDER: &str = include_str!("make.sh");
const RECORD: &str = "make-call";

/// A fallback's recipe, changed so that make rules can later be tried as it calls make. The
/// student has paid for the fallback, and must not pay again for each rule.
pub fn recording(mut recipe: Recipe) -> Recipe {
    let script = Content::Bytes { bytes: RECORDER.as_bytes().into(), runnable: true };
    recipe.files.insert(format!("{WORK}/bin/make"), Fixture::file(script));
    let product = shell_word(&recipe.product);
    let start = format!("export PATH=\"$PWD/{WORK}/bin:$PATH\" GRADER_PRODUCT=\"$PWD\"/{product}");
    Recipe { command: format!("{start}\n{}", recipe.command), ..recipe }
}

/// Shell commands that set what make was given by the fallback that built the program.
fn record(program: &Program) -> Option<String> {
    let (top, origin) = (program.sources()?.0, program.provenance.as_ref()?);
    let path = file_within(top, &top.join(&origin.site.project).join(WORK).join(RECORD))?;
    std::fs::read_to_string(path).ok()
}

/// For a program that a fallback built.
pub fn has_built_with_make(program: &Program) -> bool {
    record(program).is_some()
}

/// Runs `command`, which starts with `make`, in a fresh copy of a built project.
pub fn try_make(
    sandbox: &Sandbox,
    suite: &Suite,
    program: &Program,
    command: &str,
    binary: &str,
) -> Result<(CommandRun, MakeEffect), BuildFailure> {
    let (Some(build), Some((built, _)), Some(origin)) =
        (&suite.build, &program.copy, &program.provenance)
    else {
        return Err(
            Fault("A make rule can be checked only in a project that was built.".into()).into()
        );
    };
    let fresh = sandbox.folder()?;
    copy(built.path(), fresh.path(), &[], Products::Keep)?;
    let project = fresh.path().join(&origin.site.project);
    let as_built = match record(program) {
        Some(record) => {
            let [then, now] = [built.path(), fresh.path()].map(|top| sandbox.engine().seen_as(top));
            let record = record.replace(&*then.to_string_lossy(), &now.to_string_lossy());
            format!("{record}\n{command} \"$@\"")
        }
        None => command.into(),
    };
    let contents = || -> BTreeSet<PathBuf> {
        let from_project = |entry: walkdir::DirEntry| match entry.path().strip_prefix(&project) {
            Ok(inner) => inner.to_owned(),
            // A library beside the project may be built with it.
            Err(_) => entry.into_path(),
        };
        let all = source_files(fresh.path(), &[]).flatten().map(from_project);
        all.filter(|path| !path.starts_with(WORK)).collect()
    };
    let (before, stamp_before) = (contents(), files::stamp(&project.join(binary)));
    let folders = [&origin.site.sources, fresh.path(), &project];
    let run = |command| run_build_command(sandbox, build, command, folders, None);
    let run = CommandRun { command: command.into(), ..run(&as_built)? };
    let (after, stamp) = (contents(), files::stamp(&project.join(binary)));
    let (binary_exists, binary_changed) = (stamp.is_some(), stamp != stamp_before);
    let handed_in = origin.site.sources.join(&origin.site.project);
    let is_own_source = |path: &&PathBuf| {
        (Language::of_file(path).is_some() || is_header(path)) && handed_in.join(path).exists()
    };
    let lost = before.difference(&after).filter(is_own_source);
    let lost_sources = lost.map(|path| path.display().to_string()).collect();
    Ok((run, MakeEffect { binary_exists, binary_changed, before, after, lost_sources }))
}

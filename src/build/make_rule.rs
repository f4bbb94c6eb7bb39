//! Tries a make rule on a project that has been built.

use std::path::Path;

use super::command::{CommandRun, run_build_command};
use super::outcome::BuildFailure;
use crate::exec::{Program, Sandbox};
use crate::files::{Products, copy, source_files};
use crate::model::{Fault, MakeEffect, Suite};
use crate::sys::files;

/// Runs `command` in a fresh copy of a built project.
pub fn try_make(
    sandbox: &Sandbox,
    suite: &Suite,
    program: &Program,
    command: &str,
    binary: &str,
) -> Result<(CommandRun, MakeEffect), BuildFailure> {
    let (Some(build), Some((built, project))) = (&suite.build, &program.copy) else {
        return Err(
            Fault("A make rule can be checked only in a project that was built.".into()).into()
        );
    };
    let fresh = sandbox.folder()?;
    copy(built.path(), fresh.path(), &[], Products::Keep)?;
    let project = fresh.path().join(project.strip_prefix(built.path()).unwrap_or(Path::new("")));
    let objects = || {
        let all = source_files(fresh.path(), &[]).flatten();
        all.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "o")).count()
    };
    let (objects_before, stamp_before) = (objects(), files::stamp(&project.join(binary)));
    let run = run_build_command(sandbox, build, command, fresh.path(), &project, None)?;
    let stamp = files::stamp(&project.join(binary));
    let (binary_exists, binary_changed) = (stamp.is_some(), stamp != stamp_before);
    Ok((
        run,
        MakeEffect { binary_exists, binary_changed, objects_before, objects_after: objects() },
    ))
}

//! Makes a program of a target.

use std::ffi::OsString;
use std::path::Path;

use super::from_sources::prepare_sources;
use super::outcome::{BuildFailure, BuildNotes};
use super::program::program;
use crate::exec::{Program, REFERENCE_ARGUMENT, Sandbox, Target};
use crate::model::{Fault, Suite};
use crate::sys::own;

/// Builds the target if it needs that. `notes` gains what the student should know of it, and
/// `keep` a copy of the sources as the build left them.
pub fn prepare(
    sandbox: &Sandbox,
    suite: &Suite,
    target: &Target,
    notes: &mut BuildNotes,
    keep: Option<&Path>,
) -> Result<Program, BuildFailure> {
    match target {
        Target::Path(path) if path.is_dir() => prepare_sources(sandbox, suite, path, notes, keep),
        Target::Path(path) => where_it_lies(sandbox, suite, path),
        Target::BuiltInReference(name) => Ok(built_in_reference(sandbox, suite, name)?),
    }
}

fn where_it_lies(sandbox: &Sandbox, suite: &Suite, path: &Path) -> Result<Program, BuildFailure> {
    let file =
        path.canonicalize().map_err(Fault::while_trying(format!("open {}", path.display())))?;
    let mut program = program(sandbox, suite, &suite.interpreter, file, None)?;
    // One executable may serve under several names, and tell them apart by its own.
    program.names.insert(0, path.file_name().unwrap_or_default().to_string_lossy().into());
    if sandbox.engine().folder_around(&program.file).is_none()
        && let [only] = &mut program.argv[..]
        && let Ok(as_named) = std::path::absolute(path)
    {
        program.policy.followed.push(as_named.clone());
        *only = as_named.into();
    }
    Ok(program)
}

fn built_in_reference(sandbox: &Sandbox, suite: &Suite, name: &str) -> Result<Program, Fault> {
    let found = own::argv().and_then(|argv| Ok((argv, own::executable()?)));
    let (mut argv, file) = found.map_err(Fault::while_trying("find its own executable"))?;
    argv.extend([REFERENCE_ARGUMENT, name].map(OsString::from));
    let readable = [vec![file.clone(), argv[0].clone().into()], own::libraries()].concat();
    Ok(Program {
        argv,
        policy: sandbox.policy(readable, &[]),
        names: vec![name.into()],
        name_in_project: suite.binary.as_deref().unwrap_or(name).into(),
        is_built_in: true,
        file,
        ..Program::default()
    })
}

//! Makes a program of a target.

use std::ffi::OsString;
use std::path::Path;

use super::misnamed::Renaming;
use super::outcome::{BuildFailure, Candidate};
use super::program::program;
use super::projects::candidates;
use crate::exec::{Program, REFERENCE_ARGUMENT, Sandbox, Target};
use crate::files::name_of;
use crate::model::{Fault, Language, Suite};
use crate::sys::own;

/// Builds the target if it needs that. There is always a candidate that leads.
pub fn prepare(sandbox: &Sandbox, suite: &Suite, target: &Target) -> Vec<Candidate> {
    let only = match target {
        Target::Path(path) if path.is_dir() => return candidates(sandbox, suite, path),
        Target::Uploads(path, latest) => {
            return with_latest_first(candidates(sandbox, suite, path), latest);
        }
        Target::Path(path) => where_it_lies(sandbox, suite, path),
        Target::BuiltInReference(name) => {
            built_in_reference(sandbox, suite, name).map_err(Into::into)
        }
    };
    let mut only = Candidate::only(only);
    if let (Ok(program), Some(asked)) = (&only.program, &suite.binary)
        && program.home.is_some()
        && Language::of_file(asked.as_ref()).is_some()
        && program.names[0] != name_of(asked.as_ref())
    {
        only.said
            .notes
            .push(Renaming { own: program.names[0].clone(), asked: asked.clone() }.note());
    }
    vec![only]
}

fn with_latest_first(mut candidates: Vec<Candidate>, latest: &str) -> Vec<Candidate> {
    let is_latest = |one: &Candidate| one.parts.iter().any(|part| part.starts_with(latest));
    let has_a_leader = candidates.iter().any(|one| one.leads && is_latest(one));
    if candidates.iter().any(is_latest) {
        for one in &mut candidates {
            one.leads = is_latest(one) && (one.leads || !has_a_leader);
        }
    }
    candidates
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

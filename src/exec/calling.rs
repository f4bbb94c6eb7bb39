//! Starts Python on a case's `call`, and reads what came of it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::program::Program;
use super::start::Venue;
use super::variables::python_file;
use super::workspace::Workspace;
use crate::files::file_within;
use crate::model::{Breach, CallReport, Fault, Invocation, Language, PythonCall};
use crate::sys::{Engine, Lease};

const REPORT: &str = ".grader-call";

/// The copy of the sources, if the report goes there and not in the home folder. It never goes in
/// the working folder, which a function may list.
fn copy_for_report<'a>(place: &'a Venue, home: &Path) -> Option<&'a Path> {
    if place.folder == home { place.workspace.as_ref().map(Workspace::path) } else { None }
}

pub fn command_line(
    engine: &Engine,
    program: &Program,
    call: &PythonCall,
    (lease, place): (&Lease, &Venue),
) -> Result<Vec<OsString>, Fault> {
    let is_python = |script: &&PathBuf| {
        let tool = program.interpreter().and_then(Path::file_name).unwrap_or_default();
        Language::of_file(script) == Some(Language::Python)
            || tool.as_encoded_bytes().starts_with(b"py")
    };
    let Some(script) = place.script.as_ref().filter(is_python) else {
        return Err(Fault(
            "This case calls a Python function, but the program is not Python.".into(),
        ));
    };
    // A package has a starter of its own after `-c`.
    let python = program.argv[..program.argv.len() - 1].iter().take_while(|word| *word != "-c");
    let module = Path::new(&program.name_in_project).file_stem().or(script.file_stem());
    let folder = copy_for_report(place, lease.folder())
        .map_or(lease.folder_inside().into(), |copy| engine.seen_as(copy));
    let words: [OsString; 6] = [
        python_file(engine, "call.py", include_bytes!("call.py"))?.into(),
        engine.seen_as(script).into(),
        module.unwrap_or_default().into(),
        folder.join(REPORT).into(),
        if call.is_lean { "lean" } else { "whole" }.into(),
        call.text.clone().into(),
    ];
    Ok(python.cloned().chain(words).collect())
}

/// `None` if the top level never came to its end. A value counts against the output limit.
pub fn report(
    given: &Invocation,
    place: &Venue,
    home: &Path,
) -> Result<Option<CallReport>, Breach> {
    /// For all but the value.
    const ROOM: u64 = 64 << 10;
    let folder = copy_for_report(place, home).unwrap_or(home);
    let Some(path) = file_within(folder, &folder.join(REPORT)) else { return Ok(None) };
    let (used, limit) = (path.metadata().map_or(0, |found| found.len()), given.limits.output);
    if used > limit.saturating_add(ROOM) {
        return Err(Breach::Output { used, limit });
    }
    Ok(fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

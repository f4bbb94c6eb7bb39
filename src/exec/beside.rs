//! Puts a case's data beside a script too.
//!
//! On its student's computer a script lies in the folder that it runs in, and may look for a file
//! by either. Here the two are apart, so the script runs from a copy in which each of the case's
//! files is a link into the working folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::program::{Program, ScriptHome};
use crate::model::{Language, Slot, Suite, Trial};
use crate::sys::files;

/// Where a script that was named by itself lies, in a case that starts in the project.
pub const APART: &str = ".grader-script";

/// The student's own copies, beside `script`, of files that visible cases supply or check.
pub fn old_data(suite: &Suite, script: &Path) -> Vec<String> {
    let visible = suite.cases.iter().filter(|case| !case.hidden).filter_map(|case| case.trial());
    let apart = visible.filter(|trial| !trial.invocation.starts_in_project());
    let names: HashSet<&String> = apart.flat_map(data_names).collect();
    let is_old = |name: &&String| {
        Language::of_file(name.as_ref()).is_none() && script.with_file_name(name).is_file()
    };
    names.into_iter().filter(is_old).cloned().collect()
}

/// A case that does not supply a file may be about its being missing, so no old copy stays.
fn names<'a>(home: &'a ScriptHome, trial: &'a Trial) -> impl Iterator<Item = &'a String> {
    let old = if trial.invocation.starts_in_project() { &[] } else { &home.old_data[..] };
    data_names(trial).chain(old)
}

/// A source that a program is given as input must not be taken for one of its modules.
fn data_names(trial: &Trial) -> impl Iterator<Item = &String> {
    let checked = trial.texts().filter_map(|(slot, _)| match slot {
        Slot::File(name) => Some(name),
        _ => None,
    });
    let is_data = |name: &&String| {
        trial.invocation.call.is_some() || Language::of_file(name.as_ref()).is_none()
    };
    trial.invocation.files.keys().chain(checked).filter(is_data)
}

pub fn needs_a_copy(program: &Program, trial: &Trial) -> bool {
    let has_data = |home: &ScriptHome| names(home, trial).next().is_some();
    program.home.as_ref().is_some_and(|home| trial.invocation.call.is_some() || has_data(home))
}

/// Gets the copy at `top` ready, and returns the script in it. The working folder is given as it
/// lies, and as the program sees it.
pub fn furnish(
    program: &Program,
    trial: &Trial,
    top: &Path,
    [working, inside]: [&Path; 2],
) -> io::Result<PathBuf> {
    let script = own_script(program, trial, top)?;
    let (Some(home), Some(folder)) = (&program.home, script.parent()) else { return Ok(script) };
    if trial.invocation.run.is_none() {
        for neighbour in &home.neighbours {
            let link = folder.join(neighbour.file_name().unwrap_or_default());
            if link.symlink_metadata().is_err() {
                files::symlink(neighbour, link)?;
            }
        }
    }
    let mut linked = HashSet::new();
    if folder == working {
        return Ok(script);
    }
    for name in names(home, trial) {
        // The first part that is no real folder, so that no link is followed and no source hidden.
        let mut starts = name.match_indices('/').map(|(at, _)| &name[..at]).chain([&**name]);
        let is_folder =
            |start: &str| folder.join(start).symlink_metadata().is_ok_and(|it| it.is_dir());
        if let Some(start) = starts.find(|start| !is_folder(start))
            && let link = folder.join(start)
            && link != script
            && linked.insert(start)
        {
            let _ = fs::remove_file(&link);
            files::symlink(inside.join(start), link)?;
        }
    }
    Ok(script)
}

fn own_script(program: &Program, trial: &Trial, top: &Path) -> io::Result<PathBuf> {
    let Some((copy, project)) = program.sources() else {
        let named = top.join(&program.name_in_project);
        // Its neighbours are the student's real files, and stay out of the working folder.
        let folder = top.join(if trial.invocation.in_project { APART } else { "" });
        // An interpreter may go by its ending, so it keeps its own name.
        let own = folder.join(program.file.file_name().unwrap_or_default());
        if trial.invocation.run.is_some() {
            return Ok(named);
        } else if !own.exists() {
            fs::create_dir_all(folder)?;
            fs::copy(&named, &own)?;
        }
        return Ok(own);
    };
    // A program may start in another file than the one that has the functions.
    let module = project.join(&program.name_in_project);
    let is_called = trial.invocation.call.is_some()
        && module.is_file()
        && Language::of_file(&module) == Some(Language::Python);
    let file = if is_called { &module } else { &program.file };
    Ok(top.join(file.strip_prefix(copy).map_err(io::Error::other)?))
}

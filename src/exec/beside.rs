//! Puts a case's data beside a script too.
//!
//! On its student's computer a script lies in the folder that it runs in, and may look for a file
//! by either. Here the two are apart, so the script runs from a copy in which each of the case's
//! files is a link into the working folder, and what it writes there counts too.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::program::{Program, ScriptHome};
use crate::files::file_within;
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
    let is_among_them = trial.invocation.starts_in_project() && home.neighbours.is_empty();
    let old =
        if is_among_them || trial.invocation.run.is_some() { &[] } else { &home.old_data[..] };
    data_names(trial).chain(old)
}

fn data_names(trial: &Trial) -> impl Iterator<Item = &String> {
    let checked = trial.texts().filter_map(|(slot, _)| match slot {
        Slot::File(name) => Some(name),
        _ => None,
    });
    trial.invocation.files.keys().chain(checked).filter(|name| trial.invocation.is_data(name))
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
                bring(neighbour, &link)?;
            }
        }
    }
    if folder == working {
        return Ok(script);
    }
    let mut linked = HashSet::new();
    for name in names(home, trial) {
        // The first part that is no real folder, so that no link is followed and no source hidden.
        for start in name.match_indices('/').map(|(at, _)| &name[..at]).chain([&**name]) {
            let path = folder.join(start);
            if linked.contains(start) || path == script {
                break;
            } else if path.is_symlink() && path.is_dir() && program.copy.is_none() {
                unfold(&path)?;
            } else if path.is_symlink() || !path.is_dir() {
                let _ = fs::remove_file(&path);
                // The program may make the folder of a file that is only checked.
                let is_checked =
                    start == name && trial.matcher(&Slot::File(name.clone())).is_some();
                if is_checked || trial.invocation.files.contains_key(name) {
                    files::symlink(inside.join(start), path)?;
                    linked.insert(start);
                }
                break;
            }
        }
    }
    Ok(script)
}

/// The program may write to its data, so that is copied unless it is large.
fn bring(real: &Path, place: &Path) -> io::Result<()> {
    const LARGEST_COPIED: u64 = 1 << 20;
    let is_small =
        real.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_COPIED);
    if is_small && Language::of_file(real).is_none() && fs::copy(real, place).is_ok() {
        return Ok(());
    }
    files::symlink(real, place)
}

/// Turns a link to a folder into a real one, in which an entry can be changed.
fn unfold(link: &Path) -> io::Result<()> {
    let real = fs::read_link(link)?;
    fs::remove_file(link)?;
    fs::create_dir(link)?;
    let mut entries = fs::read_dir(real).into_iter().flatten().flatten();
    entries.try_for_each(|entry| bring(&entry.path(), &link.join(entry.file_name())))
}

/// The script's folder, if the program has written or removed the file there.
pub fn written_beside<'a>(script: &'a Path, trial: &Trial, name: &String) -> Option<&'a Path> {
    let folder = script.parent()?;
    let path = folder.join(name);
    let was_removed = trial.invocation.files.contains_key(name)
        && !name.contains('/')
        && path.symlink_metadata().is_err();
    let is_there = was_removed || file_within(folder, &path).is_some();
    if is_there && trial.invocation.is_data(name) && path != script { Some(folder) } else { None }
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

//! Makes a program of a file: finds its interpreter, and what it may read.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::documents;
use super::outcome::BuildFailure;
use crate::exec::{Habits, Program, SHELL, Sandbox, ScriptHome, old_data, toolchain};
use crate::model::Suite;
use crate::sys::{FileKind, Folder, executable, files};

/// `copy` is the copy of the sources that the file lies in, and the project's folder within that.
pub fn program(
    sandbox: &Sandbox,
    suite: &Suite,
    interpreter: &[String],
    file: PathBuf,
    copy: Option<(Arc<Folder>, PathBuf)>,
) -> Result<Program, BuildFailure> {
    let kind = executable::kind(&file);
    let suite_names_it = !interpreter.is_empty() && kind != FileKind::Native && !file.is_dir();
    let is_only_for_commands =
        !suite_names_it && kind.flaw().is_some() && suite.runs_only_commands();
    let mut argv = if suite_names_it {
        documents::check(suite, interpreter, &file)?;
        let base = suite.folder.as_deref().unwrap_or(Path::new("/"));
        let tool = toolchain::find(&interpreter[0], base)?;
        [tool.into()].into_iter().chain(interpreter[1..].iter().map(OsString::from)).collect()
    } else if let FileKind::Script(line) = &kind {
        toolchain::interpreter(line)?
    } else if !is_only_for_commands && let Some(flaw) = kind.flaw() {
        let name = file.file_name().unwrap_or_default().display();
        return Err(BuildFailure::Unusable(format!("{name} cannot be run: it is {flaw}.")));
    } else {
        Vec::new()
    };
    let tools: Vec<PathBuf> = argv.iter().take(1).map(PathBuf::from).collect();
    let mut read: Vec<PathBuf> =
        tools.iter().flat_map(|tool| toolchain::folders_of(tool)).collect();
    if suite_names_it {
        read.extend_from_slice(&tools);
    } else {
        // The student wrote the #! line, and must not open the suite or the class with it.
        read.retain(|folder| !folder.canonicalize().is_ok_and(|path| sandbox.is_secret(&path)));
    }
    read.extend(copy.iter().map(|(folder, _)| folder.path().into()).chain([file.clone()]));
    let mut policy = sandbox.policy(read, &tools);
    let mut neighbours = Vec::new();
    if copy.is_none()
        && !tools.is_empty()
        && let Some(folder) = file.parent()
    {
        let is_open = |path: &PathBuf| path == folder || !sandbox.is_secret(path);
        policy.read.extend(surroundings(&file, folder).into_iter().filter(is_open));
        if !sandbox.is_a_solution(&file) {
            let beside = sandbox.suite_files_in(folder).into_iter();
            policy.hidden.extend(beside.filter(|path| *path != file));
        }
        // Interpreters list the script's folder to find its modules.
        policy.listed.push(folder.into());
        let is_readable = |path: &PathBuf| {
            (policy.read.contains(path) || policy.read.iter().any(|it| it == folder))
                && !policy.hidden.contains(path)
        };
        if sandbox.engine().folder_around(folder).is_none() {
            neighbours = entries_of(folder).filter(is_readable).collect();
        }
    }
    let started_by = if is_only_for_commands {
        // Commands may start any of the project's files, as a script may.
        Some(Path::new(SHELL))
    } else {
        argv.push(sandbox.engine().seen_as(&file).into());
        tools.first().map(AsRef::as_ref)
    };
    let habits = Habits::of(&file, started_by, copy.as_ref().map(|(folder, _)| folder.path()));
    // Java runs classes, which know nothing of their folder.
    let is_script = tools.first().is_some_and(|tool| !tool.ends_with("java"));
    let home = if is_script {
        Some(ScriptHome { neighbours, old_data: old_data(suite, &file) })
    } else {
        None
    };
    let names = [Some(&*file), suite.binary.as_ref().map(Path::new)]
        .into_iter()
        .filter_map(|path| Some(path?.file_name()?.to_string_lossy().into()))
        .collect();
    let name_in_project = match (&suite.binary, &copy) {
        (Some(binary), _) => binary.clone(),
        (None, Some(_)) => String::new(),
        (None, None) => file.file_name().unwrap_or_default().to_string_lossy().into(),
    };
    Ok(Program {
        argv,
        name_in_project,
        names,
        policy,
        tools,
        habits,
        file,
        copy,
        home,
        ..Program::default()
    })
}

/// What a script needs beside it: its folder. A home or temporary folder is nobody's project, so
/// there it gets only the files of its own kind.
fn surroundings(script: &Path, folder: &Path) -> Vec<PathBuf> {
    let holds_home =
        std::env::home_dir().is_some_and(|home| files::resolve(&home).starts_with(folder));
    let temporary = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    if !holds_home && temporary.iter().all(|shared| files::resolve(shared) != folder) {
        return vec![folder.into()];
    }
    entries_of(folder)
        .filter(|path| {
            path.extension().is_some()
                && path.extension() == script.extension()
                && !path.is_symlink()
        })
        .collect()
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

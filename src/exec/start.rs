//! Where a run starts, and with which command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::beside;
use super::command::SHELL;
use super::probe::Probe;
use super::program::Program;
use super::short_name::{self, Spelling};
use super::snapshot::put_back;
use super::workspace::Workspace;
use crate::model::{Fault, Reply, Signal, Trial};
use crate::sys::{Engine, Lease, Project, files};

/// The folder that a run starts in.
pub struct Venue<'a> {
    pub folder: PathBuf,
    /// As the program sees it.
    pub inside: PathBuf,
    pub workspace: Option<Workspace<'a>>,
    /// The copy of a script that has the case's data beside it.
    pub script: Option<PathBuf>,
    spelling: Option<Spelling>,
}

pub fn place<'p>(
    engine: &Engine,
    program: &'p Program,
    trial: &Trial,
    lease: &Lease,
) -> Result<Venue<'p>, Fault> {
    let mut venue = Venue {
        folder: lease.folder().into(),
        inside: lease.folder_inside().into(),
        workspace: None,
        script: None,
        spelling: None,
    };
    let needs_a_copy = beside::needs_a_copy(program, trial);
    if !trial.invocation.starts_in_project() && !needs_a_copy {
        return Ok(venue);
    }
    let failing = || Fault::while_trying("copy the project");
    let (source, project) = match &program.copy {
        Some((copy, project)) => {
            (Some((copy.path(), Path::new(""))), project.strip_prefix(copy.path()).ok())
        }
        None if program.is_built_in => (None, None),
        None => (Some((&*program.file, Path::new(&program.name_in_project))), None),
    };
    let left = program.leftovers.before(&trial.invocation)?;
    if let Some(left) = &left {
        put_back(left.home.originals(), lease.folder()).map_err(failing())?;
    }
    let (turn, left) = (trial.invocation.turn.as_ref(), left.as_ref().map(|left| &left.project));
    let workspace = program.workspaces.take(engine, source, turn, left).map_err(failing())?;
    if trial.invocation.starts_in_project() {
        venue.folder =
            workspace.path().join(project.unwrap_or(Path::new(""))).components().collect();
        venue.inside = engine.seen_as(&venue.folder);
        venue.spelling = short_name::provide(program, &venue.folder).map_err(failing())?;
    }
    if needs_a_copy {
        let script =
            beside::furnish(program, trial, workspace.path(), [&venue.folder, &venue.inside]);
        venue.script = Some(script.map_err(failing())?);
    }
    Ok(Venue { workspace: Some(workspace), ..venue })
}

/// The scratch folder that the run is shown.
pub fn project<'p>(engine: &Engine, program: &'p Program, place: &'p Venue) -> Option<Project<'p>> {
    match &place.workspace {
        Some(workspace) => Some(Project { folder: workspace.path(), is_writable: true }),
        None => {
            engine.folder_around(&program.file).map(|folder| Project { folder, is_writable: false })
        }
    }
}

/// The program's own file in the copy that it runs in, unless it is better left where it lies.
fn own_copy(engine: &Engine, program: &Program, place: &Venue) -> Option<PathBuf> {
    let top = place.workspace.as_ref()?.path();
    // A script that was named by itself may need the files beside it.
    let is_in_place = !program.tools.is_empty() && engine.folder_around(&program.file).is_none();
    match &program.copy {
        Some((copy, _)) => Some(top.join(program.file.strip_prefix(copy.path()).ok()?)),
        None if program.is_built_in || is_in_place => None,
        None => Some(top.join(&program.name_in_project)),
    }
}

/// A program is started as `./NAME`, as its student starts it, even where it does not lie in the
/// working folder. One that may follow that name to its own file then gets its real path,
/// unless the case expects to see the short one, which is made to work by a link.
pub fn start(
    engine: &Engine,
    program: &Program,
    trial: &Trial,
    place: &Venue,
    (is_started_by_another, probe): (bool, Option<Probe>),
) -> Result<Opening, Fault> {
    if let Some(command) = &trial.invocation.run {
        let is_signalled = trial.invocation.steps.iter().flatten().any(Reply::may_interrupt)
            || parting_signal(trial).is_some()
            || probe == Some(Probe::Whereabouts);
        let mut argv = match &place.spelling {
            Some(spelling) => spelling.apply(command).argv(is_signalled),
            None => command.argv(is_signalled),
        };
        if is_started_by_another {
            argv[0] = SHELL.into();
        }
        return Ok(Opening { executable: SHELL.into(), argv, has_link: false });
    } else if program.argv.is_empty() {
        return Err(Fault(
            "The suite does not say which file to run. Set `binary` in suite.toml.".into(),
        ));
    }
    let mut argv = program.argv.clone();
    let own = if program.tools.is_empty() { 0 } else { argv.len() - 1 };
    let copy = place.script.clone().or_else(|| own_copy(engine, program, place));
    if let Some(copy) = &copy {
        argv[own] = engine.seen_as(copy).into();
    }
    let executable = argv[0].clone().into();
    let short_names: Vec<String> = program.names.iter().map(|name| format!("./{name}")).collect();
    let expected =
        short_names.iter().find(|name| trial.texts().any(|(_, matcher)| matcher.mentions(name)));
    let needs_real_path = program.habits.symbols.may_find_itself || is_started_by_another;
    let has_link = needs_real_path
        && (copy.is_none() || !trial.invocation.starts_in_project())
        && expected.is_some_and(|name| files::symlink(&argv[own], place.folder.join(name)).is_ok());
    if let Some(inner) = copy.as_ref().and_then(|copy| copy.strip_prefix(&place.folder).ok())
        && !inner.starts_with(beside::APART)
    {
        argv[own] = Path::new(".").join(inner).into();
    } else if (has_link || !needs_real_path)
        && let Some(name) = expected.or(short_names.first())
    {
        argv[own] = name.into();
    }
    if program.interpreter().is_some_and(|tool| tool.ends_with("java"))
        && let Some(stack) = trial.invocation.limits.stack
    {
        // Java gives its threads stacks of its own size, up to this, whatever the process may have.
        let stack = stack.clamp(1 << 20, 1 << 30);
        argv.insert(1, format!("-Xss{}k", stack >> 10).into());
    }
    argv.extend(trial.invocation.args.iter().map(Into::into));
    Ok(Opening { executable, argv, has_link })
}

/// What a run is sent before it is killed at a limit. Valgrind then gives its count, and a runner
/// such as pytest writes the results that it has.
pub fn parting_signal(trial: &Trial) -> Option<Signal> {
    let has_a_report =
        trial.results().is_some_and(|it| !it.is_alone() && it.source.files().is_some());
    if trial.invocation.limits.instructions.is_some() {
        Some(Signal::Terminate)
    } else if has_a_report && !trial.is_dialogue() {
        Some(Signal::Interrupt)
    } else {
        None
    }
}

pub struct Opening {
    pub executable: PathBuf,
    pub argv: Vec<OsString>,
    /// Whether the working folder has been given a link to the program.
    pub has_link: bool,
}

//! Where a run starts, and with which command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::program::Program;
use super::sandbox::Sandbox;
use super::workspace::Workspace;
use crate::files::sources;
use crate::model::Fault;
use crate::model::{CommandLine, Content, Reply, Trial};
use crate::sys::{Lease, Project, files};

/// The folder that a run starts in.
pub struct Place<'a> {
    pub folder: PathBuf,
    /// As the program sees it.
    pub inside: PathBuf,
    pub workspace: Option<Workspace<'a>>,
}

impl Sandbox<'_> {
    pub(super) fn place<'p>(
        &self,
        program: &'p Program,
        trial: &Trial,
        lease: &Lease,
    ) -> Result<Place<'p>, Fault> {
        if !trial.invocation.starts_in_project() {
            return Ok(Place {
                folder: lease.folder().into(),
                inside: lease.folder_inside().into(),
                workspace: None,
            });
        }
        let failing = || Fault::while_trying("copy the project");
        let (source, project) = match &program.copy {
            Some((copy, project)) => {
                (Some((copy.path(), Path::new(""))), project.strip_prefix(copy.path()).ok())
            }
            None => (
                (!program.is_built_in)
                    .then_some((&*program.file, Path::new(&program.name_in_project))),
                None,
            ),
        };
        let workspace = program.workspaces.take(self.engine, source).map_err(failing())?;
        let folder: PathBuf =
            workspace.path().join(project.unwrap_or(Path::new(""))).components().collect();
        // A command can then say ./NAME, whatever language the program is in.
        let is_named =
            program.name_in_project.is_empty() || folder.join(&program.name_in_project).exists();
        if !is_named && !program.argv.is_empty() {
            let start = CommandLine::Words(program.words()).text();
            let script = format!("#!/bin/sh\nexec {start} \"$@\"\n");
            let launcher = Content::Bytes { bytes: script.as_bytes().into(), runnable: true };
            sources::overlay(&folder, &program.name_in_project, &launcher).map_err(failing())?;
        } else if program.copy.is_none() {
            files::make_runnable(&folder.join(&program.name_in_project)).map_err(failing())?;
        }
        Ok(Place { inside: self.engine.seen_as(&folder), folder, workspace: Some(workspace) })
    }

    /// The scratch folder that the run is shown.
    pub(super) fn project<'p>(
        &self,
        program: &'p Program,
        place: &'p Place,
    ) -> Option<Project<'p>> {
        match &place.workspace {
            Some(workspace) => Some(Project { folder: workspace.path(), is_writable: true }),
            None => self
                .engine
                .folder_around(&program.file)
                .map(|folder| Project { folder, is_writable: false }),
        }
    }

    /// The program's own file in the copy that it runs in, unless it is better left where it lies.
    fn own_copy(&self, program: &Program, place: &Place) -> Option<PathBuf> {
        let top = place.workspace.as_ref()?.path();
        // A script that was named by itself may need the files beside it.
        let is_in_place =
            !program.tools.is_empty() && self.engine.folder_around(&program.file).is_none();
        match &program.copy {
            Some((copy, _)) => Some(top.join(program.file.strip_prefix(copy.path()).ok()?)),
            None => {
                (!program.is_built_in && !is_in_place).then(|| top.join(&program.name_in_project))
            }
        }
    }

    /// A program is started as `./NAME`, as its student starts it, even where it does not lie in the
    /// working folder. One that may follow that name to its own file then gets its real path,
    /// unless the case expects to see the short one, which is made to work by a link.
    pub(super) fn start(
        &self,
        program: &Program,
        trial: &Trial,
        place: &Place,
        is_started_by_another: bool,
    ) -> Result<Start, Fault> {
        if let Some(command) = &trial.invocation.run {
            let is_signalled = trial.invocation.steps.iter().flatten().any(Reply::may_interrupt);
            let mut argv = as_meant(command, program, place).argv(is_signalled);
            if is_started_by_another {
                argv[0] = SHELL.into();
            }
            return Ok(Start { executable: SHELL.into(), argv, has_link: false });
        } else if program.argv.is_empty() {
            return Err(Fault(
                "The suite does not say which file to run. Set `binary` in suite.toml.".into(),
            ));
        }
        let mut argv = program.argv.clone();
        let own = if program.tools.is_empty() { 0 } else { argv.len() - 1 };
        let copy = self.own_copy(program, place);
        if let Some(copy) = &copy {
            argv[own] = self.engine.seen_as(copy).into();
        }
        let executable = argv[0].clone().into();
        let short_names: Vec<String> =
            program.names.iter().map(|name| format!("./{name}")).collect();
        let expected = short_names
            .iter()
            .find(|name| trial.texts().any(|(_, matcher)| matcher.mentions(name)));
        let needs_real_path = program.habits.may_find_itself || is_started_by_another;
        let has_link = needs_real_path
            && copy.is_none()
            && expected
                .is_some_and(|name| files::symlink(&argv[own], place.folder.join(name)).is_ok());
        if let Some(inner) = copy.as_ref().and_then(|copy| copy.strip_prefix(&place.folder).ok()) {
            argv[own] = Path::new(".").join(inner).into();
        } else if let Some(name) =
            expected.or(short_names.first()).filter(|_| has_link || !needs_real_path)
        {
            argv[own] = name.into();
        }
        argv.extend(trial.invocation.args.iter().map(Into::into));
        Ok(Start { executable, argv, has_link })
    }
}

/// `./NAME` means the program, also where that is a script with no `#!` line, or a folder has the name.
fn as_meant(command: &CommandLine, program: &Program, place: &Place) -> CommandLine {
    let name = &program.name_in_project;
    let is_itself = program.copy.as_ref().is_none_or(|(_, project)| {
        project.join(name).canonicalize().is_ok_and(|path| path == program.file)
    });
    let is_taken = program.copy.as_ref().is_some_and(|(_, project)| project.join(name).exists());
    let mut start = program.words();
    match start.last_mut() {
        Some(own)
            if is_itself && !program.tools.is_empty() && place.folder.join(name).is_file() =>
        {
            *own = format!("./{name}")
        }
        Some(_) if !is_itself && is_taken && !name.is_empty() => {}
        _ => return command.clone(),
    }
    command.starting(name, &start)
}

pub const SHELL: &str = "/bin/sh";

pub struct Start {
    pub executable: PathBuf,
    pub argv: Vec<OsString>,
    /// Whether the working folder has been given a link to the program.
    pub has_link: bool,
}

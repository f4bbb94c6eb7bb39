//! Builds a folder of sources in a confined copy, and tries its make rules.

use std::fs;
use std::path::{Path, PathBuf};

use super::sources::{self, Copied, CopyError, Products, listing, names_in};
use super::{Fault, Job, Program, Sandbox};
use crate::model::{Build, End, MakeEffect, Suite};
use crate::sys::{Folder, files};

/// How the note starts that staff should see too: the grader had to choose.
pub const SEVERAL_PROJECTS: &str = "There are several projects";

/// Why there is no program to run.
#[derive(Debug)]
pub enum BuildFailure {
    /// The submission lacks something. A whole sentence.
    Unusable(String),
    /// The command failed or, if it exited with 0, did not make the binary.
    Command(Job),
    Fault(Fault),
}

impl From<Fault> for BuildFailure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<CopyError> for BuildFailure {
    fn from(error: CopyError) -> Self {
        match error {
            CopyError::TooLarge => Self::Unusable(error.to_string()),
            CopyError::Io(error) => Self::Fault(Fault::while_trying("copy the sources")(error)),
        }
    }
}

struct Attempt {
    copy: Folder,
    project: PathBuf,
    rivals: Vec<PathBuf>,
    copied: Copied,
    outcome: Result<PathBuf, BuildFailure>,
}

impl Sandbox<'_> {
    pub(super) fn prepare_sources(
        &self,
        suite: &Suite,
        original: &Path,
        notes: &mut Vec<String>,
        keep: Option<&Path>,
    ) -> Result<Program, BuildFailure> {
        let mut attempt = self.attempt(
            suite,
            original,
            if suite.build.is_some() { Products::Omit } else { Products::Keep },
        )?;
        let ran_and_failed =
            matches!(attempt.outcome, Err(BuildFailure::Command(Job { end: End::Exited(_), .. })));
        // Make cannot tell that a library with no prerequisites is stale, so committed objects are
        // used only by a project that does not build without them.
        if !attempt.copied.objects.is_empty() {
            let objects = listing(&attempt.copied.objects);
            let retry = ran_and_failed
                .then(|| self.attempt(suite, original, Products::Outdate))
                .transpose()?;
            notes.push(match retry.filter(|retry| retry.outcome.is_ok()) {
                Some(retry) => {
                    attempt = retry;
                    format!(
                        "The build failed without the committed object files, so it was tried \
                         again with them: {objects}."
                    )
                }
                None => format!("The build was run without the committed object files: {objects}."),
            });
        }
        let Attempt { copy, project, rivals, copied, outcome } = attempt;
        let name = |folder: &PathBuf| {
            folder.strip_prefix(copy.path()).unwrap_or(folder).display().to_string()
        };
        if !rivals.is_empty() {
            let others = listing(&rivals.iter().map(name).collect::<Vec<_>>());
            notes.push(format!(
                "{SEVERAL_PROJECTS}: {} was graded, and not {others}.",
                name(&project)
            ));
        } else if project != copy.path() {
            notes.push(format!("The project was found in the folder {}.", name(&project)));
        }
        if !copied.executables.is_empty() {
            notes.push(format!(
                "Committed programs are not graded, and were left out: {}.",
                listing(&copied.executables)
            ));
        }
        if !copied.escaping_links.is_empty() {
            notes.push(format!(
                "Links that lead outside the submission were left out: {}.",
                listing(&copied.escaping_links)
            ));
        }
        if let Some(place) = keep {
            fs::create_dir_all(place)
                .map_err(CopyError::Io)
                .and_then(|()| sources::copy(copy.path(), place, &[], Products::Keep))?;
        }
        self.program(suite, outcome?, Some((copy, project)))
    }

    fn attempt(
        &self,
        suite: &Suite,
        original: &Path,
        products: Products,
    ) -> Result<Attempt, BuildFailure> {
        let copy = self.folder()?;
        let mut copied = sources::copy(original, copy.path(), &self.hidden, products)?;
        let binary = suite.binary.clone().unwrap_or_default();
        let (project, rivals) = sources::find_project(copy.path(), suite.project_marks(), &binary);
        let outcome = match &suite.build {
            Some(build) => {
                let is_script = || {
                    let file = file_within(copy.path(), &project.join(&binary));
                    !suite.interpreter.is_empty()
                        && file.is_some_and(|file| fs::read_to_string(file).is_ok())
                };
                let is_source = build.require.contains(&binary) || is_script();
                if !is_source && fs::remove_file(project.join(&binary)).is_ok() {
                    copied.executables.push(binary.clone());
                }
                self.build(build, &binary, copy.path(), &project)
            }
            None => submitted_program(copy.path(), &project, suite.binary.as_deref()),
        };
        Ok(Attempt { copy, project, rivals, copied, outcome })
    }

    fn build(
        &self,
        build: &Build,
        binary: &str,
        root: &Path,
        project: &Path,
    ) -> Result<PathBuf, BuildFailure> {
        for (name, content) in &build.files {
            sources::overlay(project, name, content)
                .map_err(Fault::while_trying(format!("write {name}")))?;
        }
        if let Some(missing) =
            build.require.iter().find(|name| sources::required_file(project, name).is_none())
        {
            return Err(absent(missing, project));
        }
        let job = self.job(build, &build.command, root, project)?;
        match file_within(root, &project.join(binary)) {
            Some(file) if job.end == End::Exited(0) => runnable(file),
            _ => Err(BuildFailure::Command(job)),
        }
    }

    /// Runs `command` in a fresh copy of a built project.
    pub fn try_make(
        &self,
        suite: &Suite,
        program: &Program,
        command: &str,
    ) -> Result<(Job, MakeEffect), BuildFailure> {
        let (Some(build), Some(binary), Some((built, project))) =
            (&suite.build, &suite.binary, &program.copy)
        else {
            return Err(Fault(
                "A make rule can be checked only in a project that was built.".into(),
            )
            .into());
        };
        let copy = self.folder()?;
        sources::copy(built.path(), copy.path(), &[], Products::Keep)?;
        let project = copy.path().join(project.strip_prefix(built.path()).unwrap_or(Path::new("")));
        let objects = || {
            let all = sources::source_files(copy.path(), &[]).flatten();
            all.filter(|entry| entry.path().extension().is_some_and(|ending| ending == "o")).count()
        };
        let (objects_before, stamp_before) = (objects(), files::stamp(&project.join(binary)));
        let job = self.job(build, command, copy.path(), &project)?;
        let stamp = files::stamp(&project.join(binary));
        let (binary_exists, binary_changed) = (stamp.is_some(), stamp != stamp_before);
        Ok((
            job,
            MakeEffect { binary_exists, binary_changed, objects_before, objects_after: objects() },
        ))
    }
}

/// Without a build, the program is the file that the suite names, or else the only one there is.
fn submitted_program(
    root: &Path,
    project: &Path,
    binary: Option<&str>,
) -> Result<PathBuf, BuildFailure> {
    let only_file = || match &names_in(project)[..] {
        [only] => file_within(root, &project.join(only)),
        _ => None,
    };
    match (
        binary.and_then(|name| file_within(root, &project.join(name))).or_else(only_file),
        binary,
    ) {
        (Some(file), _) => runnable(file),
        (None, Some(name)) => Err(absent(name, project)),
        (None, None) => Err(Fault(
            "The suite does not say which file to run. Set `binary` in suite.toml.".into(),
        )
        .into()),
    }
}

fn absent(name: &str, project: &Path) -> BuildFailure {
    BuildFailure::Unusable(format!(
        "The submission has no {name}. It holds: {}.",
        listing(&names_in(project))
    ))
}

/// The real path of an ordinary file, unless a link leads out of `root` to it.
pub(super) fn file_within(root: &Path, path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.starts_with(root) && real.is_file())
}

fn runnable(file: PathBuf) -> Result<PathBuf, BuildFailure> {
    files::make_runnable(&file).map_err(Fault::while_trying("make the program runnable"))?;
    Ok(file)
}

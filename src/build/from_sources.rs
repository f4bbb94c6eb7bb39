//! Builds a folder of sources in a confined copy: the usual way, and then by each fallback.

use std::fs;
use std::path::{Path, PathBuf};

use super::blame;
use super::command::{CommandRun, run_build_command};
use super::language::{self, Recipe};
use super::outcome::{BuildFailure, BuildNotes};
use super::program::program;
use crate::exec::{Flavour, Program, Provenance, Sandbox};
use crate::files::{
    Copied, CopyError, Products, file_within, find_project, listing, names_in, place_fixtures,
    required_file,
};
use crate::model::{Build, End, Fault, Language, Method, Suite};
use crate::sys::{Folder, files};

/// The file to run, and the words to put before it if the language decides those.
struct Product {
    file: PathBuf,
    interpreter: Option<Vec<String>>,
    /// Of the build.
    log: Vec<u8>,
}

impl Product {
    fn as_submitted(file: PathBuf) -> Self {
        Self { file, interpreter: None, log: Vec::new() }
    }
}

/// One way to build.
#[derive(Clone, Copy)]
struct BuildWay<'a> {
    method: &'a Method,
    required: &'a [String],
    flavour: Option<Flavour>,
}

impl<'a> BuildWay<'a> {
    /// The suite's usual one, or a fallback.
    fn of(build: &'a Build, fallback: Option<usize>) -> Self {
        match fallback {
            None => Self { method: &build.method, required: &build.require, flavour: None },
            Some(index) => {
                Self { method: &build.fallbacks[index].method, required: &[], flavour: None }
            }
        }
    }
}

struct BuildAttempt {
    copy: Folder,
    project: PathBuf,
    rivals: Vec<PathBuf>,
    copied: Copied,
    products: Products,
    outcome: Result<Product, BuildFailure>,
}

impl BuildAttempt {
    /// The command, if it ran to its end and failed.
    fn failed_command(&self) -> Option<&CommandRun> {
        match &self.outcome {
            Err(BuildFailure::Command(run)) if matches!(run.end, End::Exited(_)) => Some(run),
            _ => None,
        }
    }

    /// Whether the failure is known to be the submission's own, so that a fallback may charge for it.
    fn is_own_failure(&self) -> bool {
        !matches!(self.outcome, Ok(_) | Err(BuildFailure::Doubtful(..) | BuildFailure::Fault(_)))
    }

    fn describe(&self, said: &mut BuildNotes) {
        let Self { copy, project, rivals, copied, .. } = self;
        let name = |folder: &PathBuf| {
            folder.strip_prefix(copy.path()).unwrap_or(folder).display().to_string()
        };
        let objects = match self.products {
            Products::Outdate => {
                "The build failed without the committed object files, so it was tried again with them"
            }
            _ => "The build was run without the committed object files",
        };
        let lists = [
            (objects, &copied.objects),
            ("Committed programs are not graded, and were left out", &copied.executables),
            ("Links that lead outside the submission were left out", &copied.escaping_links),
        ];
        for (what, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            said.notes.push(format!("{what}: {}.", listing(names)));
        }
        if !rivals.is_empty() {
            let others = listing(&rivals.iter().map(name).collect::<Vec<_>>());
            said.choices.push(format!(
                "There are several projects: {} was graded, and not {others}.",
                name(project)
            ));
        } else if project != copy.path() {
            said.notes.push(format!("The project was found in the folder {}.", name(project)));
        }
    }
}

pub fn prepare_sources(
    sandbox: &Sandbox,
    suite: &Suite,
    original: &Path,
    said: &mut BuildNotes,
    keep: Option<&Path>,
) -> Result<Program, BuildFailure> {
    let attempt = match &suite.build {
        Some(build) => build_somehow(sandbox, suite, build, original, said)?,
        None => attempt_in_a_copy(sandbox, suite, None, original, Products::Keep)?,
    };
    attempt.describe(said);
    let BuildAttempt { copy, project, outcome, products, copied, .. } = attempt;
    if let Some(place) = keep {
        let kept = fs::create_dir_all(place)
            .map_err(CopyError::Io)
            .and_then(|()| crate::files::copy(copy.path(), place, &[], Products::Keep));
        // The copy is for staff to look at, and must not cost the student anything.
        said.choices
            .extend(kept.err().map(|error| format!("The kept copy is incomplete: {error}")));
    }
    let Product { file, interpreter, .. } = outcome?;
    let interpreter = interpreter.as_ref().unwrap_or(&suite.interpreter);
    let mut program = program(sandbox, suite, interpreter, file, Some((copy, project)))?;
    if suite.build.is_some() {
        program.provenance = Some(Provenance {
            sources: original.into(),
            products,
            fallback: said.fallback,
            has_objects: !copied.objects.is_empty(),
        });
    }
    Ok(program)
}

/// Also returns the build's log.
pub fn build_again(
    sandbox: &Sandbox,
    suite: &Suite,
    origin: &Provenance,
    flavour: Flavour,
) -> Option<(Program, Vec<u8>)> {
    let way =
        BuildWay { flavour: Some(flavour), ..BuildWay::of(suite.build.as_ref()?, origin.fallback) };
    let BuildAttempt { copy, project, outcome, .. } =
        attempt_in_a_copy(sandbox, suite, Some(way), &origin.sources, origin.products).ok()?;
    let Product { file, interpreter, log } = outcome.ok()?;
    let interpreter = interpreter.as_ref().unwrap_or(&suite.interpreter);
    Some((program(sandbox, suite, interpreter, file, Some((copy, project))).ok()?, log))
}

/// The first attempt that works or, failing that, the one that shows the student's real error.
fn build_somehow(
    sandbox: &Sandbox,
    suite: &Suite,
    build: &Build,
    original: &Path,
    said: &mut BuildNotes,
) -> Result<BuildAttempt, BuildFailure> {
    let mut shown = build_by(sandbox, suite, BuildWay::of(build, None), original)?;
    for index in 0..build.fallbacks.len() {
        if !shown.is_own_failure() {
            break;
        }
        let attempt = build_by(sandbox, suite, BuildWay::of(build, Some(index)), original)?;
        if attempt.outcome.is_ok() {
            said.fallback = Some(index);
            return Ok(attempt);
        }
        // Once a compiler has spoken, what a makeshift build adds would only mislead.
        let says_more = !attempt.is_own_failure()
            || attempt.failed_command().is_some_and(blame::is_about_the_code);
        if says_more && let Err(BuildFailure::Lacks { name, .. }) = &shown.outcome {
            said.notes.push(format!("The submission has no {name}, so it was built another way."));
            shown = attempt;
        }
    }
    Ok(shown)
}

/// Make cannot tell that a library with no prerequisites is stale, so committed objects are
/// used only by a project that does not build without them.
fn build_by(
    sandbox: &Sandbox,
    suite: &Suite,
    way: BuildWay,
    original: &Path,
) -> Result<BuildAttempt, BuildFailure> {
    let mut attempt = attempt_in_a_copy(sandbox, suite, Some(way), original, Products::Omit)?;
    if !attempt.copied.objects.is_empty()
        && let Some(run) = attempt.failed_command()
    {
        let retry = attempt_in_a_copy(sandbox, suite, Some(way), original, Products::Outdate)?;
        if retry.outcome.is_ok() || blame::missed_file(run, &attempt.copied.objects).is_some() {
            attempt = retry;
        }
    }
    let doubt = attempt
        .failed_command()
        .and_then(|run| blame::doubt(run, attempt.copy.path(), &attempt.copied));
    attempt.outcome = match (attempt.outcome, doubt) {
        (Err(BuildFailure::Command(run)), Some(review)) => {
            Err(BuildFailure::Doubtful(review, Some(run.into())))
        }
        (outcome, _) => outcome,
    };
    Ok(attempt)
}

fn attempt_in_a_copy(
    sandbox: &Sandbox,
    suite: &Suite,
    way: Option<BuildWay>,
    original: &Path,
    products: Products,
) -> Result<BuildAttempt, BuildFailure> {
    let copy = sandbox.folder()?;
    let mut copied = crate::files::copy(original, copy.path(), sandbox.hidden(), products)?;
    let binary = suite.binary.clone().unwrap_or_default();
    let (project, rivals) = find_project(copy.path(), &suite.project_marks(), &binary);
    let outcome = match suite.build.as_ref().zip(way) {
        Some((build, way)) => {
            let file = project.join(&binary);
            let is_script = || {
                let may_be = !suite.interpreter.is_empty() || Language::of_file(&file).is_some();
                may_be
                    && file_within(copy.path(), &file)
                        .is_some_and(|file| fs::read_to_string(file).is_ok())
            };
            if !build.require.contains(&binary) && !is_script() && fs::remove_file(&file).is_ok() {
                copied.executables.push(binary.clone());
            }
            build_in(sandbox, build, way, &binary, copy.path(), &project)
        }
        None if suite.binary.is_none() && suite.runs_only_commands() => {
            Ok(Product::as_submitted(project.clone()))
        }
        None => submitted_program(copy.path(), &project, suite.binary.as_deref())
            .map(Product::as_submitted),
    };
    Ok(BuildAttempt { copy, project, rivals, copied, products, outcome })
}

fn build_in(
    sandbox: &Sandbox,
    build: &Build,
    BuildWay { method, required, flavour }: BuildWay,
    binary: &str,
    root: &Path,
    project: &Path,
) -> Result<Product, BuildFailure> {
    place_fixtures(project, &build.files, false)?;
    if let Some(missing) = required.iter().find(|name| required_file(project, name).is_none()) {
        return Err(absent(missing, project));
    }
    let recipe = match method {
        Method::Command(command) => Recipe {
            command: command.clone(),
            label: command.clone(),
            product: binary.into(),
            interpreter: None,
        },
        Method::Languages(languages) => language::recipe(languages, project, binary)?,
    };
    let run = CommandRun {
        command: recipe.label,
        ..run_build_command(sandbox, build, &recipe.command, root, project, flavour)?
    };
    match file_within(root, &project.join(&recipe.product)) {
        None if recipe.product.is_empty() && run.end == End::Exited(0) => {
            Ok(Product { file: project.into(), interpreter: None, log: run.log })
        }
        Some(file) if run.end == End::Exited(0) => {
            Ok(Product { file: runnable(file)?, interpreter: recipe.interpreter, log: run.log })
        }
        _ => Err(BuildFailure::Command(run)),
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
    BuildFailure::Lacks { name: name.into(), found: names_in(project) }
}

fn runnable(file: PathBuf) -> Result<PathBuf, BuildFailure> {
    files::make_runnable(&file).map_err(Fault::while_trying("make the program runnable"))?;
    Ok(file)
}

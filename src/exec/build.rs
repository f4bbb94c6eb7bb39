//! Builds a folder of sources in a confined copy, and tries its make rules.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::sandbox::{ceilings, end_of};
use super::sources::{self, Copied, CopyError, Products, listing, names_in};
use super::{Fault, Program, Sandbox, toolchain};
use crate::model::{Build, End, MakeEffect, Suite};
use crate::sys::{Command, Folder, Input, Process, Role, Until, files, host};

/// Tools whose absence is the machine's fault, not the student's.
const BUILD_TOOLS: &[&str] = &[
    "make", "cc", "gcc", "c++", "g++", "clang", "clang++", "as", "ld", "ar", "ranlib", "nasm",
    "cmake", "rustc", "cargo", "javac", "go", "ghc", "gfortran",
];
/// Tools that any build may call, and so is given wherever the caller has them.
const USUAL_TOOLS: &[&str] = &["make", "cc", "gcc", "g++", "clang"];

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

/// A shell command that was run in a project.
#[derive(Debug)]
pub struct Job {
    pub command: String,
    pub end: End,
    /// Stdout and stderr together.
    pub log: Vec<u8>,
}

struct Attempt {
    copy: Folder,
    project: PathBuf,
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
            if suite.build.is_some() { Products::Outdate } else { Products::Keep },
        )?;
        let ran_and_failed =
            matches!(attempt.outcome, Err(BuildFailure::Command(Job { end: End::Exited(_), .. })));
        if ran_and_failed && !attempt.copied.objects.is_empty() {
            let retry = self.attempt(suite, original, Products::Omit)?;
            let objects = listing(&retry.copied.objects);
            notes.push(format!("The build failed, so it was tried again without the committed object files: {objects}."));
            attempt = retry;
        }
        let Attempt { copy, project, copied, outcome } = attempt;
        if let Ok(inner) = project.strip_prefix(copy.path())
            && inner.file_name().is_some()
        {
            notes.push(format!("The project was found in the folder {}.", inner.display()));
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
        let (project, outcome) = match &suite.build {
            Some(build) => {
                let project = sources::find_project(copy.path(), &build.require, &binary);
                // A script is a source, unless the build is meant to make it.
                let is_source = !suite.interpreter.is_empty() && !build.command.contains("make")
                    || build.require.contains(&binary);
                if !is_source && fs::remove_file(project.join(&binary)).is_ok() {
                    copied.executables.push(binary.clone());
                }
                let outcome = self.build(build, &binary, copy.path(), &project);
                (project, outcome)
            }
            None => {
                let project = sources::find_project(copy.path(), suite.binary.as_slice(), &binary);
                let outcome = submitted_program(copy.path(), &project, suite.binary.as_deref());
                (project, outcome)
            }
        };
        Ok(Attempt { copy, project, copied, outcome })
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

    fn job(&self, build: &Build, command: &str, root: &Path, project: &Path) -> Result<Job, Fault> {
        let first_word = command.split_whitespace().next().unwrap_or_default();
        let mut tools = Vec::new();
        if BUILD_TOOLS.contains(&first_word) {
            tools.push(toolchain::find(first_word, project)?);
        }
        let words = command
            .split(|letter: char| letter.is_whitespace() || "&|;()".contains(letter))
            .filter(|word| !word.contains('/'));
        tools.extend(words.chain(USUAL_TOOLS.iter().copied()).filter_map(host::find_tool));
        let policy =
            self.policy(tools.iter().flat_map(|tool| toolchain::folders_of(tool)).collect()).into();

        let fault = || Fault::while_trying("run the build");
        let mut lease = self.engine.lease(Role::Builder).map_err(fault())?;
        let env = self.environment(lease.folder(), &tools, &build.env);
        // The whole copy is writable, as a nested project may build a library beside itself.
        let script = format!("exec 2>&1; cd \"$1\" && shift || exit; {command}");
        let argv: [OsString; 5] =
            ["/bin/sh".into(), "-c".into(), script.into(), "sh".into(), project.into()];
        let launch = Command {
            argv: &argv,
            env: &env,
            folder: Some(root),
            has_files: false,
            input: Input::Fixed(b""),
            ceilings: ceilings(&build.limits),
            policy: Some(&policy),
        };
        let mut process = Process::start(&mut lease, &launch).map_err(fault())?;
        let end = end_of(process.wait(Until::End).map_err(fault())?, &build.limits);
        let (log, errors) = process.take_output();
        let log = without_folder(&[log, errors].concat(), root);
        if end != End::Exited(0) {
            self.check_disk()?;
            check_tools(&log, command)?;
        }
        Ok(Job { command: command.into(), end, log })
    }
}

/// The scratch path means nothing to a student, and differs from run to run.
fn without_folder(log: &[u8], folder: &Path) -> Vec<u8> {
    let folder = folder.as_os_str().as_encoded_bytes();
    let (mut shown, mut done) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(log, folder) {
        shown.extend([&log[done..at], b"."].concat());
        done = at + folder.len();
    }
    [&shown, &log[done..]].concat()
}

/// Fails if the log says that a compiler, or a program that the suite's own command names, is missing.
fn check_tools(log: &[u8], command: &str) -> Result<(), Fault> {
    let log = String::from_utf8_lossy(log);
    let complaints = [
        ": not found",
        ": No such file or directory",
        ": command not found",
        ": Command not found",
    ];
    for line in log.lines() {
        let Some(subject) = complaints.iter().find_map(|ending| line.strip_suffix(ending)) else {
            continue;
        };
        let Some((speaker, tool)) = subject.rsplit_once(": ") else { continue };
        let unversioned = tool
            .rsplit('/')
            .next()
            .unwrap_or(tool)
            .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
        let is_named_by_suite = speaker.starts_with("sh: ")
            && !tool.contains('/')
            && command.split_whitespace().any(|word| word == tool);
        if (speaker.contains("sh: ") || speaker.starts_with("make"))
            && BUILD_TOOLS.contains(&unversioned)
            || is_named_by_suite
        {
            return Err(Fault(format!(
                "The build needs {tool:?}, which was not found on this machine. Install it and grade again."
            )));
        }
    }
    Ok(())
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

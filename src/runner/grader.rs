//! A suite and its sandbox: what builds submissions and starts their reports.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::host_blame::undisturbed;
use super::project::build_finding;
use crate::exec::{BuildNotes, Fault, Program, Sandbox, Target};

use crate::judge::visible::{clipped, escape};
use crate::load::SUITE_FILE;
use crate::model::{
    BuiltIn, Case, FORMAT, FallbackUsed, Finding, Points, Reference, Report, Suite, Verdict,
};
use crate::sys::{Engine, host};

pub struct Grader<'a> {
    pub suite: &'a Suite,
    pub sandbox: Sandbox<'a>,
    /// Whether it looks for the source line behind a failure.
    pub explains: bool,
    built_ins: &'a [BuiltIn],
    /// By name, each built when it is first needed; `None` for one that needs no build.
    validators: Mutex<HashMap<String, BuiltValidator>>,
}

type BuiltValidator = Result<Option<Arc<Program>>, String>;

/// A target that has been built, or has failed to be.
pub struct Submission {
    pub program: Result<Program, Finding>,
    /// What its student would type to start it.
    pub command: String,
    /// Where its sources lie, as its student would say it. `None` for an archive.
    pub folder: Option<PathBuf>,
    pub notes: Vec<String>,
    /// Those of the notes that staff should see too.
    pub choices: Vec<String>,
    pub fallback: Option<FallbackUsed>,
    /// Whether it came as sources for the suite to build.
    pub is_project: bool,
}

impl Submission {
    /// One that no build had a part in.
    pub fn unbuilt(program: Result<Program, Finding>, is_project: bool) -> Self {
        let (command, notes, choices) = Default::default();
        Self { program, command, folder: None, notes, choices, fallback: None, is_project }
    }
}

impl<'a> Grader<'a> {
    /// Programs may read none of the `secrets`, nor the suite or its reference.
    pub fn new(
        engine: &'a Engine,
        suite: &'a Suite,
        built_ins: &'a [BuiltIn],
        secrets: &[PathBuf],
    ) -> Self {
        let installed = host::own_executable().unwrap_or_default();
        let references = built_ins.iter().map(|built_in| installed.with_file_name(built_in.name));
        // A system command that serves as the reference must stay usable.
        let own_reference = reference_path(suite).filter(|path| !path.starts_with("/usr/bin"));
        let hidden = secrets
            .iter()
            .cloned()
            .chain(suite.folder.clone())
            .chain(own_reference)
            .chain(references);
        Self {
            suite,
            sandbox: Sandbox::new(engine, &suite.access, hidden),
            explains: true,
            built_ins,
            validators: Mutex::default(),
        }
    }

    pub fn explaining(self, explains: bool) -> Self {
        Self { explains, ..self }
    }

    /// What `--suite` must be for this suite, from any folder.
    pub fn suite_argument(&self) -> String {
        self.suite
            .folder
            .as_ref()
            .map_or_else(|| self.suite.name.clone(), |folder| folder.display().to_string())
    }

    pub fn built_in(&self, name: &str) -> Option<&'a BuiltIn> {
        self.built_ins.iter().find(|built_in| built_in.name == name)
    }

    pub(super) fn validator(&self, name: &str) -> Result<Option<Arc<Program>>, Fault> {
        let build = || {
            let built = self.sandbox.build_validator(self.suite, name).transpose();
            built
                .map(|program| program.map(Arc::new))
                .map_err(|failure| build_finding(self, failure).message)
        };
        let mut known = self.validators.lock().unwrap_or_else(PoisonError::into_inner);
        let built = known.entry(name.into()).or_insert_with(build).clone();
        built.map_err(|reason| Fault(format!("The validator {name} does not build. {reason}")))
    }

    /// `keep` gets a copy of the sources as the build left them.
    pub fn prepare(&self, target: &Target, keep: Option<&Path>) -> Submission {
        let build = || {
            let mut said = BuildNotes::default();
            (
                self.sandbox
                    .prepare(self.suite, target, &mut said, keep)
                    .map_err(|failure| build_finding(self, failure)),
                said,
            )
        };
        let verdict = |(program, _): &(Result<Program, Finding>, _)| {
            program.as_ref().map_or_else(|failure| failure.verdict, |_| Verdict::Pass)
        };
        let (program, said) = undisturbed(build, verdict)
            .unwrap_or_else(|fault| (Err(grader_error(fault)), BuildNotes::default()));
        let is_folder = matches!(target, Target::Path(path) if path.is_dir());
        let name = match target {
            Target::Path(path) if !is_folder => {
                path.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
            _ => self.suite.binary.clone().unwrap_or_else(|| "program".into()),
        };
        let command = self.command_for(&format!("./{name}"));
        Submission {
            program,
            command,
            folder: is_folder.then(|| ".".into()),
            notes: said.choices.iter().chain(&said.notes).map(escape).collect(),
            choices: said.choices.iter().map(escape).collect(),
            fallback: said.fallback.and_then(|index| self.fallback(index)),
            is_project: is_folder && self.suite.build.is_some(),
        }
    }

    /// With the suite's present penalty and reason.
    pub fn fallback(&self, index: usize) -> Option<FallbackUsed> {
        let penalty = self.suite.build.as_ref()?.fallbacks.get(index)?.penalty.clone();
        Some(FallbackUsed { index, penalty })
    }

    /// How a student starts the program at `path`.
    pub fn command_for(&self, path: &str) -> String {
        let words = self.suite.interpreter.iter().map(String::as_str).chain([path]);
        words.map(crate::judge::visible::shell_word).collect::<Vec<_>>().join(" ")
    }

    /// Warnings about staff files that this submission could read in spite of the guards.
    pub fn exposures(&self, target: &Path, submission: &Submission) -> Vec<String> {
        let target = target.canonicalize().unwrap_or_default();
        // A folder of sources is copied whole, and a reference is welcome to read itself.
        let is_readable = |path: &Path| {
            path != target
                && (path.parent() == Some(&target) && path.ends_with(SUITE_FILE)
                    || submission.program.as_ref().is_ok_and(|program| program.can_read(path)))
        };
        self.warn_of(is_readable)
    }

    /// The same, for what every submission could read.
    pub fn shared_exposures(&self) -> Vec<String> {
        self.warn_of(|path| self.sandbox.exposes(path))
    }

    fn warn_of(&self, is_readable: impl Fn(&Path) -> bool) -> Vec<String> {
        let secrets = [
            ("suite", self.suite.folder.as_ref().map(|folder| folder.join(SUITE_FILE))),
            ("reference", reference_path(self.suite)),
        ];
        let warn = |(what, path): (&str, Option<PathBuf>)| {
            let path =
                path.filter(|path| self.sandbox.engine().guards().files && is_readable(path))?;
            Some(format!(
                "The {what} lies where submissions can read it: {}.",
                escape(path.as_os_str().as_encoded_bytes())
            ))
        };
        let guards = self.sandbox.engine().guards();
        let is_unguarded = guards.system_calls && !guards.attributes && self.suite.build.is_some();
        let attributes = is_unguarded
            .then(|| "On this host a build can change the modes and times of your files.".into());
        secrets.into_iter().filter_map(warn).chain(attributes).collect()
    }

    /// A report with no results yet.
    pub fn report(&self, target: &str, chosen: &str, cases: &[&Case]) -> Report {
        let guards = Sandbox::guards(self.sandbox.engine());
        let named = |wanted| -> Vec<String> {
            guards
                .iter()
                .filter(|&&(_, in_force)| in_force == wanted)
                .map(|&(name, _)| name.into())
                .collect()
        };
        Report {
            format: FORMAT,
            suite: escape(&self.suite.name),
            score: Some(Points::ZERO),
            max_score: Points::ZERO,
            // A few cases picked out of a suite are not the whole assignment.
            total: self.suite.total.filter(|_| cases.len() == self.suite.cases.len()),
            deducts: self.suite.deducts && cases.len() == self.suite.cases.len(),
            fallback: None,
            review: None,
            fixes: Vec::new(),
            target: escape(target),
            chosen: escape(chosen),
            guards: [
                named(true),
                Vec::from_iter(
                    self.sandbox
                        .engine()
                        .guards()
                        .private_machine
                        .then(|| "private machine".into()),
                ),
            ]
            .concat(),
            shared_machine: self.sandbox.engine().why_no_private_machine().map(escape),
            missing_guards: named(false),
            command: String::new(),
            student: None,
            notes: Vec::new(),
            asides: Vec::new(),
            cases: Vec::new(),
        }
    }
}

pub fn grader_error(fault: Fault) -> Finding {
    Finding::new(Verdict::GraderError, clipped(fault.0.as_bytes(), 1000))
}

/// Canonical. `None` for a built-in reference, or one that does not exist.
pub fn reference_path(suite: &Suite) -> Option<PathBuf> {
    match suite.reference.as_ref()? {
        Reference::Path(path) => path.canonicalize().ok(),
        Reference::BuiltIn(_) => None,
    }
}

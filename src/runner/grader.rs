//! Turns one case and one submission into a result.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::host_blame::{self, undisturbed};
use super::project::build_finding;
use crate::exec::{BuildNotes, Fault, Program, Sandbox, Target};
use crate::judge::judge;
use crate::judge::visible::{clipped, escape};
use crate::load::SUITE_FILE;
use crate::model::{
    BuiltIn, Case, CaseResult, FORMAT, FallbackUsed, Finding, Observation, Points, Reference,
    Report, Suite, Task, Trial, Verdict,
};
use crate::sys::{Engine, host};

pub struct Grader<'a> {
    pub suite: &'a Suite,
    pub sandbox: Sandbox<'a>,
    built_ins: &'a [BuiltIn],
}

/// A target that has been built, or has failed to be.
pub struct Submission {
    pub program: Result<Program, Finding>,
    /// What its student would type to start it.
    pub command: String,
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
        Self { program, command, notes, choices, fallback: None, is_project }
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
        Self { suite, sandbox: Sandbox::new(engine, &suite.access, hidden), built_ins }
    }

    pub fn built_in(&self, name: &str) -> Option<&'a BuiltIn> {
        self.built_ins.iter().find(|built_in| built_in.name == name)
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
            cases: Vec::new(),
        }
    }

    /// Why the case does not apply, if it does not.
    pub fn skip(&self, case: &Case, is_project: bool) -> Option<Finding> {
        let reason = match &case.task {
            Task::Project(_) if !is_project => {
                "Project checks apply only when the grader builds the sources."
            }
            Task::Run(trial) if trial.memory_check && !self.suite.memory_check => {
                "The memory check is off; --memory-check turns it on."
            }
            _ => return None,
        };
        Some(Finding::new(Verdict::Skipped, reason))
    }

    pub fn grade_case(&self, submission: &Submission, case: &Case) -> CaseResult {
        let started = Instant::now();
        let (mut input_guessed, mut cpu) = (false, Duration::ZERO);
        let mut note = |seen: &Observation| {
            (input_guessed, cpu) = (input_guessed || seen.guessed, cpu.max(seen.cpu))
        };
        let mut attempt = |program| match &case.task {
            Task::Project(check) => self.check_project(program, check),
            Task::Run(trial) => {
                self.try_every_run(program, &submission.command, case, trial, &mut note)
            }
        };
        let finding = match (self.skip(case, submission.is_project), &submission.program) {
            (Some(skipped), _) => skipped,
            (None, Err(failure)) => failure.clone(),
            (None, Ok(program)) => undisturbed(|| attempt(program), |finding| finding.verdict)
                .unwrap_or_else(grader_error),
        };
        host::halt_if_interrupted();
        CaseResult {
            input_guessed,
            cpu,
            elapsed: started.elapsed(),
            ..CaseResult::new(case, finding)
        }
    }

    fn try_every_run(
        &self,
        program: &Program,
        command: &str,
        case: &Case,
        trial: &Trial,
        mut note: impl FnMut(&Observation),
    ) -> Finding {
        for run in 0..trial.runs {
            let judged =
                self.observe(program, trial, trial.seed_for(&case.id, run)).and_then(|seen| {
                    note(&seen);
                    let finding = self.judge(trial, &seen, command);
                    if !finding.verdict.is_failure() {
                        return Ok(finding);
                    }
                    host_blame::check_host_limits(&trial.limits, Some(&seen))?;
                    Ok(host_blame::annotate(finding, &self.sandbox, program, &trial.limits, &seen))
                });
            let finding = judged.unwrap_or_else(grader_error);
            if finding.verdict != Verdict::Pass {
                return finding.noting((trial.runs > 1).then(|| {
                    format!("This was run {} of {}; all must pass.", run + 1, trial.runs)
                }));
            }
        }
        Finding::pass()
    }

    pub fn judge(&self, trial: &Trial, seen: &Observation, command: &str) -> Finding {
        let mut finding = judge(trial, seen, command);
        if !finding.verdict.is_failure() {
            return finding;
        }
        let Finding { message, evidence, .. } = &mut finding;
        let shown = evidence.excerpts.iter_mut().flat_map(|excerpt| &mut excerpt.lines).flatten();
        for text in shown.map(|span| &mut span.text).chain([message, &mut evidence.cause]) {
            *text = String::from_utf8_lossy(&self.sandbox.shorten_paths(text.as_bytes())).into();
        }
        finding.noting(
            [&seen.stderr, &seen.stdout]
                .into_iter()
                .find_map(|output| host_blame::denial(&self.sandbox, output)),
        )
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

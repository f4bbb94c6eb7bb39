//! A suite and its sandbox: what every step of grading starts from.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::staff_lines::StaffLines;
use crate::exec::{Program, Sandbox};
use crate::model::visible::escape;
use crate::model::{
    BuiltIn, Case, FORMAT, FallbackUsed, Finding, OTHER_USER, PRIVATE_MACHINE, Points, Reference,
    Report, Suite, Verdict,
};
use crate::sys::{Engine, own};

pub struct Grader<'a> {
    pub suite: &'a Suite,
    pub sandbox: Sandbox<'a>,
    /// Whether it looks for the source line behind a failure.
    pub explains: bool,
    /// Whether staff read what it says, and not the student.
    pub is_for_staff: bool,
    /// Whether its score counts, so that no case may be left out of it.
    gives_marks: bool,
    built_ins: &'a [BuiltIn],
    staff_lines: OnceLock<StaffLines>,
    /// By name, each built when it is first needed; `None` for one that needs no build.
    pub(super) validators: Mutex<HashMap<String, Arc<OnceLock<BuiltValidator>>>>,
}

type BuiltValidator = Result<Option<Arc<Program>>, String>;

impl<'a> Grader<'a> {
    /// Programs may read none of the `secrets`, nor the suite or its reference.
    pub fn new(
        engine: &'a Engine,
        suite: &'a Suite,
        built_ins: &'a [BuiltIn],
        secrets: &[PathBuf],
    ) -> Self {
        let installed = own::executable().unwrap_or_default();
        let references = built_ins.iter().map(|built_in| installed.with_file_name(built_in.name));
        Self {
            suite,
            sandbox: Sandbox::new(engine, suite, secrets.iter().cloned().chain(references)),
            explains: true,
            is_for_staff: false,
            gives_marks: false,
            built_ins,
            staff_lines: OnceLock::new(),
            validators: Mutex::default(),
        }
    }

    pub fn explaining(self, explains: bool) -> Self {
        Self { explains, ..self }
    }

    pub fn for_staff(self) -> Self {
        Self { is_for_staff: true, ..self }
    }

    pub fn giving_marks(self, gives_marks: bool) -> Self {
        Self { gives_marks, ..self }
    }

    /// For a case that this host cannot judge, which is never the student's failure.
    pub(super) fn beyond_the_host(&self, case: &Case, reason: String) -> Finding {
        let counts = self.gives_marks && case.points > Points::ZERO;
        Finding::new(if counts { Verdict::GraderError } else { Verdict::Skipped }, reason)
    }

    pub(super) fn staff_lines(&self) -> &StaffLines {
        self.staff_lines.get_or_init(|| StaffLines::of(self.suite))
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

    /// With the suite's present penalty and reason.
    pub fn fallback(&self, index: usize) -> Option<FallbackUsed> {
        let penalty = self.suite.build.as_ref()?.fallbacks.get(index)?.penalty.clone();
        Some(FallbackUsed { index, penalty })
    }

    /// How a student starts the program at `path`.
    pub fn command_for(&self, path: &str) -> String {
        let words = self.suite.interpreter.iter().map(String::as_str).chain([path]);
        words.map(crate::model::visible::shell_word).collect::<Vec<_>>().join(" ")
    }

    /// A report with no results yet.
    pub fn report(&self, target: &str, chosen: &str, cases: &[&Case]) -> Report {
        let guards = self.sandbox.engine().guards();
        let (mut in_force, mut missing_guards) = (Vec::new(), Vec::new());
        for (name, is_in_force) in guards.named() {
            if is_in_force { &mut in_force } else { &mut missing_guards }.push(name.into());
        }
        if guards.private_machine {
            in_force.push(PRIVATE_MACHINE.into());
        } else if guards.other_user {
            in_force.push(OTHER_USER.into());
        }
        // A few cases picked out of a suite are not the whole assignment.
        let is_whole = cases.len() == self.suite.cases.len();
        Report {
            format: FORMAT,
            suite: escape(&self.suite.name),
            score: Some(Points::ZERO),
            max_score: Points::ZERO,
            total: if is_whole { self.suite.total } else { None },
            deducts: is_whole && self.suite.deducts,
            fallback: None,
            review: None,
            fixes: Vec::new(),
            target: escape(target),
            chosen: escape(chosen),
            guards: in_force,
            shared_machine: self.sandbox.engine().why_no_private_machine().map(escape),
            missing_guards,
            command: String::new(),
            student: None,
            notes: Vec::new(),
            asides: Vec::new(),
            cases: Vec::new(),
        }
    }
}

/// Canonical. `None` for a built-in reference, or one that does not exist.
pub fn reference_path(suite: &Suite) -> Option<PathBuf> {
    match suite.reference.as_ref()? {
        Reference::Path(path) => path.canonicalize().ok(),
        Reference::BuiltIn(_) => None,
    }
}

//! A suite and its sandbox: what every step of grading starts from.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::exec::{Program, Sandbox};
use crate::model::visible::escape;
use crate::model::{BuiltIn, Case, FORMAT, FallbackUsed, Points, Reference, Report, Suite};
use crate::sys::{Engine, host};

pub struct Grader<'a> {
    pub suite: &'a Suite,
    pub sandbox: Sandbox<'a>,
    /// Whether it looks for the source line behind a failure.
    pub explains: bool,
    built_ins: &'a [BuiltIn],
    /// By name, each built when it is first needed; `None` for one that needs no build.
    pub(super) validators: Mutex<HashMap<String, BuiltValidator>>,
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

/// Canonical. `None` for a built-in reference, or one that does not exist.
pub fn reference_path(suite: &Suite) -> Option<PathBuf> {
    match suite.reference.as_ref()? {
        Reference::Path(path) => path.canonicalize().ok(),
        Reference::BuiltIn(_) => None,
    }
}

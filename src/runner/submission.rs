//! A target that has been built, and a suite's validator.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::Grader;
use super::project::build_finding;
use crate::build::build_validator;
use crate::exec::Program;
use crate::model::{CaseResult, FallbackUsed, Fault, Finding};
use crate::sys::Folder;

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
    /// Whether the cases had a say in which of its programs counts.
    pub is_contested: bool,
    /// By id, the cases that it passed while that was settled, and that need no second run.
    pub(super) passed: HashMap<String, Vec<CaseResult>>,
    /// The sources as the build left them.
    pub(super) copy: Option<Arc<Folder>>,
    /// Where a lone source was put to be built, for as long as it may be built again.
    pub staged: Option<Folder>,
}

impl Submission {
    /// One that no build had a part in.
    pub fn unbuilt(program: Result<Program, Finding>, is_project: bool) -> Self {
        let (command, folder, notes, choices, fallback, passed, copy, staged) = Default::default();
        let is_contested = false;
        Self {
            program,
            command,
            folder,
            notes,
            choices,
            fallback,
            is_project,
            is_contested,
            passed,
            copy,
            staged,
        }
    }
}

pub fn built_validator(grader: &Grader, name: &str) -> Result<Option<Arc<Program>>, Fault> {
    let build = || {
        let built = build_validator(&grader.sandbox, grader.suite, name).transpose();
        built
            .map(|program| program.map(Arc::new))
            .map_err(|failure| build_finding(grader, failure).message)
    };
    // The lock is not held meanwhile: the build may wait for a run that asks for another validator.
    let slot = Arc::clone(grader.validators.lock().entry(name.into()).or_default());
    let built = slot.get_or_init(build).clone();
    built.map_err(|reason| Fault(format!("The validator {name} does not build. {reason}")))
}

//! Builds a target, or a suite's validator.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Grader;
use super::host_blame::{grader_error, undisturbed};
use super::project::build_finding;
use crate::build::{self, BuildNotes, build_validator};
use crate::exec::{Program, Target};
use crate::model::visible::escape;
use crate::model::{FallbackUsed, Fault, Finding, Verdict};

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

pub fn built_validator(grader: &Grader, name: &str) -> Result<Option<Arc<Program>>, Fault> {
    let build = || {
        let built = build_validator(&grader.sandbox, grader.suite, name).transpose();
        built
            .map(|program| program.map(Arc::new))
            .map_err(|failure| build_finding(grader, failure).message)
    };
    let mut known = grader.validators.lock();
    let built = known.entry(name.into()).or_insert_with(build).clone();
    built.map_err(|reason| Fault(format!("The validator {name} does not build. {reason}")))
}

/// `keep` gets a copy of the sources as the build left them.
pub fn prepare(grader: &Grader, target: &Target, keep: Option<&Path>) -> Submission {
    let build = || {
        let mut said = BuildNotes::default();
        (
            build::prepare(&grader.sandbox, grader.suite, target, &mut said, keep)
                .map_err(|failure| build_finding(grader, failure)),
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
        _ => grader.suite.binary.clone().unwrap_or_else(|| "program".into()),
    };
    let command = grader.command_for(&format!("./{name}"));
    Submission {
        program,
        command,
        folder: if is_folder { Some(".".into()) } else { None },
        notes: said.choices.iter().chain(&said.notes).map(escape).collect(),
        choices: said.choices.iter().map(escape).collect(),
        fallback: said.fallback.and_then(|index| grader.fallback(index)),
        is_project: is_folder && grader.suite.build.is_some(),
    }
}

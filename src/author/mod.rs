//! Writing suites: init, bless, record, check and hunt. Nothing here prints.

pub mod bless;
pub mod check;
pub mod exam;
mod expectations;
pub mod hunt;
pub mod init;
pub mod mutants;
pub mod pool;
pub mod record;
mod selecting;
mod time_limit;

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use crate::exec::{Program, Target};
use crate::files::name_of;
use crate::model::{
    Case, CaseResult, CommandError, Fault, Finding, Language, Points, Reference, Suite, Verdict,
};
use crate::runner::{self, Grader, Submission};
use crate::sys::{FileKind, Folder, executable};

#[derive(Debug, thiserror::Error)]
pub enum AuthorError {
    /// The command cannot work with this suite or these arguments.
    #[error("{0}")]
    Unusable(String),
    /// The reference did something that cannot become an expectation.
    #[error("{}", .0.message)]
    Refused(Box<Finding>),
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl From<CommandError> for AuthorError {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::Unusable(reason) => Self::Unusable(reason),
            CommandError::Fault(fault) => Self::Fault(fault),
        }
    }
}

impl From<Finding> for AuthorError {
    fn from(finding: Finding) -> Self {
        match finding.verdict {
            Verdict::GraderError => Self::Fault(Fault(finding.message)),
            _ => Self::Refused(Box::new(finding)),
        }
    }
}

/// How much a search may try.
#[derive(Clone, Copy)]
pub struct Budget {
    pub seed: u64,
    pub tries: u64,
    pub time: Duration,
}

fn failed_on_every_input(last: Finding) -> AuthorError {
    let advice = "The reference failed on every generated input. Check the generator, and `like` \
                  under [hunt].";
    last.noting([advice.into()]).into()
}

/// The case's results that are failures. It runs whatever became of the cases that it needs.
fn failures(grader: &Grader, program: &Submission, case: &Case) -> Vec<CaseResult> {
    let mut results = runner::grade_case(grader, program, case, None);
    results.retain(|result| result.verdict.is_failure());
    results
}

/// Those of the cases that run something, and whose failure costs points.
pub fn cases_that_count<'a>(suite: &Suite, cases: &[&'a Case]) -> Vec<&'a Case> {
    let costs = |case: &Case| case.points > Points::ZERO || suite.is_all_or_nothing(case);
    let is_in_a_free_group = |case: &Case| {
        suite.groups.get(case.group()).is_some_and(|group| group.points == Some(Points::ZERO))
    };
    let wanted = suite.cases.iter().map(|case| costs(case) && !is_in_a_free_group(case));
    let counting: HashSet<&String> =
        suite.with_prerequisites(wanted.collect()).into_iter().map(|case| &case.id).collect();
    let counts = |case: &&Case| counting.is_empty() || counting.contains(&case.id);
    cases.iter().copied().filter(|case| case.trial().is_some()).filter(counts).collect()
}

/// The suite's reference, built if it needs that.
pub fn prepare_reference(grader: &Grader) -> Result<Submission, AuthorError> {
    let mut staged = None;
    let target = match &grader.suite.reference {
        Some(Reference::Path(path)) if is_one_source(grader.suite, path) => {
            Target::Path(staged.insert(in_a_folder(grader, path)?).path().into())
        }
        Some(Reference::BuiltIn(name)) => Target::BuiltInReference(name.clone()),
        Some(Reference::Path(path))
            if path.is_dir()
                && grader.suite.binary.is_none()
                && !grader.suite.picks_a_language()
                && !grader.suite.runs_only_commands() =>
        {
            let advice = "set `binary` in suite.toml, and add [build] if it must be built";
            return Err(AuthorError::Unusable(format!(
                "the reference {} is a folder; {advice}",
                path.display()
            )));
        }
        Some(Reference::Path(path))
            if path.is_file()
                && grader.suite.interpreter.is_empty()
                && !grader.suite.runs_only_commands()
                && executable::kind(path) == FileKind::Text =>
        {
            let advice = "name the built program or its folder, or set `interpreter` in suite.toml";
            return Err(AuthorError::Unusable(format!(
                "the reference {} is not a program; {advice}",
                path.display()
            )));
        }
        Some(Reference::Path(path)) if path.exists() => Target::Path(path.clone()),
        Some(Reference::Path(path)) => {
            return Err(AuthorError::Unusable(format!(
                "the reference {} does not exist; build it, or name another with --reference",
                path.display()
            )));
        }
        None => {
            return Err(AuthorError::Unusable(
                "the suite has no reference; set `reference` in suite.toml, or give --reference"
                    .into(),
            ));
        }
    };
    let mut submission = runner::prepare_solution(grader, &target).map_err(|choice| {
        AuthorError::Unusable(format!("the reference could be {choice}; remove one of them"))
    })?;
    program_of(&submission)?;
    submission.staged = staged;
    Ok(submission)
}

/// One that the suite lists as right or wrong.
fn prepare_listed(grader: &Grader, path: &Path) -> Result<Submission, Fault> {
    if !is_one_source(grader.suite, path) {
        return Ok(runner::prepare(grader, &Target::Path(path.into()), None));
    }
    let folder = in_a_folder(grader, path)?;
    let mut submission = runner::prepare(grader, &Target::Path(folder.path().into()), None);
    submission.staged = Some(folder);
    Ok(submission)
}

/// Such a file is built, as a student's would be.
fn is_one_source(suite: &Suite, path: &Path) -> bool {
    suite.builds_one_file()
        && Language::of_file(path).is_some()
        && path.is_file()
        && executable::kind(path) == FileKind::Text
}

fn in_a_folder(grader: &Grader, source: &Path) -> Result<Folder, Fault> {
    let folder = grader.sandbox.folder()?;
    let copy = std::fs::copy(source, folder.path().join(name_of(source)));
    copy.map(|_| folder).map_err(Fault::while_trying(format!("copy {}", source.display())))
}

fn program_of(submission: &Submission) -> Result<&Program, AuthorError> {
    submission.program.as_ref().map_err(|failure| failure.clone().into())
}

//! How a command ends.

use crate::author::AuthorError;
use crate::load::{ChoiceError, SuiteError};
use crate::model::CommandError;
use crate::model::Fault;
use crate::model::{CaseResult, Finding, Verdict};

/// The exit codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Success = 0,
    /// A case failed, expectations have drifted, a hunt found an input, or a suite has a gap.
    Failed = 1,
    BadUsage = 2,
    GraderFailed = 3,
}

impl Outcome {
    pub fn of(cases: &[CaseResult]) -> Self {
        let one = |case: &CaseResult| match case.verdict {
            Verdict::GraderError => Self::GraderFailed,
            _ if case.costs_points() => Self::Failed,
            _ => Self::Success,
        };
        cases.iter().map(one).max().unwrap_or(Self::Success)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Suite(#[from] SuiteError),
    #[error(transparent)]
    Fault(#[from] Fault),
    /// A program did something that stops the command.
    #[error("{}", .0.message)]
    Refused(Box<Finding>),
}

impl Failure {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Refused(_) => Outcome::Failed,
            Self::Usage(_) | Self::Suite(_) => Outcome::BadUsage,
            Self::Fault(_) => Outcome::GraderFailed,
        }
    }
}

impl From<AuthorError> for Failure {
    fn from(error: AuthorError) -> Self {
        match error {
            AuthorError::Unusable(reason) => Self::Usage(reason),
            AuthorError::Refused(finding) => Self::Refused(finding),
            AuthorError::Fault(fault) => Self::Fault(fault),
        }
    }
}

impl From<ChoiceError> for Failure {
    fn from(error: ChoiceError) -> Self {
        match error {
            ChoiceError::Unusable(reason) => Self::Usage(reason),
            ChoiceError::Suite(error) => Self::Suite(error),
        }
    }
}

impl From<CommandError> for Failure {
    fn from(error: CommandError) -> Self {
        match error {
            CommandError::Unusable(reason) => Self::Usage(reason),
            CommandError::Fault(fault) => Self::Fault(fault),
        }
    }
}

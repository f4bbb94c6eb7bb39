//! How a command ends.

use crate::author::AuthorError;
use crate::load::{ChoiceError, SuiteError};
use crate::model::{CaseResult, CommandError, Fault, Finding, Verdict};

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Points;

    #[test]
    fn only_a_failure_that_costs_points_fails_the_run_and_a_fault_of_ours_comes_first() {
        use Verdict::{Crash, GraderError, Pass, Skipped};
        for (cases, outcome) in [
            (&[][..], Outcome::Success),
            (&[(Pass, 1.0), (Skipped, 1.0)], Outcome::Success),
            (&[(Pass, 1.0), (Crash, 0.0)], Outcome::Success),
            (&[(Pass, 1.0), (Crash, 1.0)], Outcome::Failed),
            (&[(Crash, 1.0), (GraderError, 0.0)], Outcome::GraderFailed),
        ] {
            let result = |&(verdict, points): &(Verdict, f64)| CaseResult {
                verdict,
                max_score: Points::nearest(points),
                ..CaseResult::default()
            };
            assert_eq!(
                Outcome::of(&Vec::from_iter(cases.iter().map(result))),
                outcome,
                "{cases:?}"
            );
        }
    }
}

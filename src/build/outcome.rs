//! What a build has to tell.

use super::command::CommandRun;
use crate::files::CopyError;
use crate::model::{Fault, Review};

/// Why there is no program to run.
#[derive(Debug)]
pub enum BuildFailure {
    /// The submission lacks this file, and holds those instead.
    Lacks {
        name: String,
        found: Vec<String>,
    },
    /// It cannot be built or run for another reason. A whole sentence.
    Unusable(String),
    /// The command failed or, if it exited with 0, did not make the binary.
    Command(CommandRun),
    /// The fault may be the machine's as well as the student's.
    Doubtful(Review, Option<Box<CommandRun>>),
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

/// What a build has to tell, whether or not it worked.
#[derive(Default)]
pub struct BuildNotes {
    /// For the student.
    pub notes: Vec<String>,
    /// What the grader had to choose, which staff should see too.
    pub choices: Vec<String>,
    /// The place among the suite's fallbacks of the one that worked.
    pub fallback: Option<usize>,
}

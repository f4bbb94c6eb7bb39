//! What a build has to tell.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::command::CommandRun;
use crate::exec::Program;
use crate::files::CopyError;
use crate::model::{End, Fault, Review};
use crate::sys::Folder;

/// How many of a submission's projects, or of a project's programs, are tried.
pub const MOST_CANDIDATES: usize = 8;

/// A program that a submission could be.
pub struct Candidate {
    /// For messages. Two with one name are the same sources, read or started in another way.
    pub name: String,
    /// Whether no evidence puts another before it.
    pub leads: bool,
    pub program: Result<Program, BuildFailure>,
    pub said: BuildNotes,
    /// The sources as its build left them.
    pub copy: Option<Arc<Folder>>,
    /// From the top of the submission: the files that it is made of, or the folder that has them.
    pub(super) parts: BTreeSet<PathBuf>,
}

impl Candidate {
    pub fn only(program: Result<Program, BuildFailure>) -> Self {
        let (name, said, parts) = Default::default();
        Self { name, leads: true, program, said, copy: None, parts }
    }

    /// The command, if it ran to its end and failed.
    pub(super) fn failed_command(&self) -> Option<&CommandRun> {
        match &self.program {
            Err(BuildFailure::Command(run)) if matches!(run.end, End::Exited(_)) => Some(run),
            _ => None,
        }
    }

    /// Whether the failure is known to be the submission's own, so that a fallback may charge for it.
    pub(super) fn is_own_failure(&self) -> bool {
        use BuildFailure::{Command, Lacks, Unusable};
        matches!(self.program, Err(Lacks { .. } | Unusable(_) | Command(_)))
    }
}

/// Why there is no program to run.
#[derive(Clone, Debug)]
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
    /// There were too many other candidates.
    Untried,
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
#[derive(Clone, Default)]
pub struct BuildNotes {
    /// For the student.
    pub notes: Vec<String>,
    /// The sources that are no part of the program, from the top of the submission.
    pub left_out: Vec<String>,
    /// The place among the suite's fallbacks of the one that worked.
    pub fallback: Option<usize>,
    /// Why that was needed.
    pub usual_failure: Option<BuildFailure>,
}

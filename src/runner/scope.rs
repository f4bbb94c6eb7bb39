//! Which cases apply to a submission, and so count.

use crate::model::{Case, Finding, Suite, Task, Verdict};
use crate::score::Scheme;

/// Why the case does not apply, if it does not.
pub fn skip(suite: &Suite, case: &Case, is_project: bool) -> Option<Finding> {
    let reason = match &case.task {
        Task::Project(_) if !is_project => {
            "Project checks apply only when the grader builds the sources."
        }
        Task::Run(trial) if trial.invocation.memory_check && !suite.memory_check => {
            "The memory check is off; --memory-check turns it on."
        }
        Task::Manual => "Staff mark this by hand.",
        _ => return None,
    };
    Some(Finding::new(Verdict::Skipped, reason))
}

/// In a batch, staff's marks will count too.
pub fn class_scheme(suite: &Suite, cases: &[&Case], is_project: bool) -> Scheme {
    let applies = |case: &Case| case.is_manual() || skip(suite, case, is_project).is_none();
    Scheme::new(suite, cases, &applies)
}

pub fn scheme(suite: &Suite, cases: &[&Case], is_project: bool) -> Scheme {
    Scheme::new(suite, cases, &|case| skip(suite, case, is_project).is_none())
}

//! Which cases apply to a submission, and so count.

use super::Grader;
use crate::model::{Case, Finding, Task, Verdict};
use crate::score::Scheme;

impl Grader<'_> {
    /// Why the case does not apply, if it does not.
    pub fn skip(&self, case: &Case, is_project: bool) -> Option<Finding> {
        let reason = match &case.task {
            Task::Project(_) if !is_project => {
                "Project checks apply only when the grader builds the sources."
            }
            Task::Run(trial) if trial.invocation.memory_check && !self.suite.memory_check => {
                "The memory check is off; --memory-check turns it on."
            }
            Task::Manual => "Staff mark this by hand.",
            _ => return None,
        };
        Some(Finding::new(Verdict::Skipped, reason))
    }

    /// In a batch, staff's marks will count too.
    pub fn class_scheme(&self, cases: &[&Case], is_project: bool) -> Scheme {
        let applies = |case: &Case| case.is_manual() || self.skip(case, is_project).is_none();
        Scheme::new(self.suite, cases, &applies)
    }

    pub fn scheme(&self, cases: &[&Case], is_project: bool) -> Scheme {
        Scheme::new(self.suite, cases, &|case| self.skip(case, is_project).is_none())
    }
}

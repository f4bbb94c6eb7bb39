//! Which cases apply to a submission, and so count.

use std::collections::HashSet;

use crate::model::{Case, Finding, Points, Suite, Task, Verdict};
use crate::score::{Scheme, offered};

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

/// The part of `total` that is not for the manual cases, as a batch would divide it.
pub fn automatic_share(
    suite: &Suite,
    cases: &[&Case],
    is_project: bool,
    total: Option<Points>,
) -> Option<Points> {
    let scheme = class_scheme(suite, cases, is_project);
    let manual: HashSet<&String> =
        cases.iter().filter(|it| it.is_manual()).map(|it| &it.id).collect();
    let (all, _) = offered(scheme.lines());
    let (by_hand, _) = offered(scheme.lines().iter().filter(|line| manual.contains(&line.id)));
    Some(match total? {
        total if by_hand == Points::ZERO => total,
        total if suite.deducts => (total - by_hand).max(Points::ZERO),
        total => (all - by_hand).rescaled(all, total),
    })
}

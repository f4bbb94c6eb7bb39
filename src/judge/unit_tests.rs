//! What a run of many tests means for each: a test is never said to have failed unless that is known.

use std::cell::LazyCell;

use super::ending::abnormal_end;
use super::results::{TestFindings, judge_tests};
use super::sanitizer::has_ended_a_process;
use crate::model::{Breach, End, Finding, Observation, Results, Trial, Verdict};

/// `overall` is the run's first fault by the case's other checks, and `shown` adds the run's output.
pub fn judge_each_test(
    (trial, results): (&Trial, &Results),
    seen: &Observation,
    overall: Option<Finding>,
    shown: &dyn Fn(Finding) -> Finding,
) -> Vec<Finding> {
    let TestFindings { mut each, why_unknown, stray, was_interrupted } = judge_tests(results, seen);
    let who = if results.is_alone() { "The test" } else { "The test run" };
    let sanitizer = overall.clone().filter(|fault| fault.verdict == Verdict::MemoryError);
    let ending = abnormal_end(who, &seen.end).or(sanitizer);
    let unknown = LazyCell::new(|| {
        let why = ending.as_ref().map(|ending| &*ending.message).or(why_unknown.as_deref());
        shown(no_result(why.unwrap_or("The run did not report on it.")).showing(stray))
    });
    if results.is_alone() {
        // A runner that reports a crash as a failure says less than the crash does.
        return vec![match (ending.clone(), each.swap_remove(0), overall) {
            (Some(ending), ..) => shown(ending),
            (None, None, _) => Finding::clone(&unknown),
            (None, Some(test), Some(fault)) if test.verdict == Verdict::Pass => shown(fault),
            (None, Some(test), _) => test,
        }];
    }
    let is_cut_short = matches!(seen.end, End::Exceeded(_) | End::Crashed(_));
    let doubt = ending.as_ref().or(overall.as_ref()).map(|fault| no_result(&fault.message));
    let has_unknown = was_interrupted || each.iter().any(Option::is_none);
    let has_failure = each.iter().flatten().any(|test| test.verdict != Verdict::Pass);
    let for_those_that_passed = overall
        .and_then(|fault| charge((trial, results), seen, (has_unknown, has_failure), fault, doubt))
        .map(shown);
    let decide = |test: Option<Finding>| match (test, &for_those_that_passed) {
        (None, _) => Finding::clone(&unknown),
        // Its own run tells a crash from a failure.
        (Some(test), _)
            if test.verdict != Verdict::Pass && is_cut_short && results.alone.is_some() =>
        {
            Finding::clone(&unknown)
        }
        (Some(test), Some(charge)) if test.verdict == Verdict::Pass => charge.clone(),
        (Some(test), _) => test,
    };
    each.into_iter().map(decide).collect()
}

/// What a fault of the whole run means for the tests that passed in it. `None` if they stand.
fn charge(
    (trial, results): (&Trial, &Results),
    seen: &Observation,
    (has_unknown, has_failure): (bool, bool),
    fault: Finding,
    doubt: Option<Finding>,
) -> Option<Finding> {
    let has_other_checks = trial.checks().len() > 1;
    let can_run_alone = results.alone.is_some();
    match seen.end {
        // Any of them may have used the instructions.
        End::Exceeded(Breach::Instructions { .. }) if can_run_alone => doubt,
        End::Exceeded(Breach::Instructions { .. }) => Some(fault),
        End::Exceeded(_) | End::Crashed(_) if trial.invocation.memory_check => {
            Some(no_result("The memory check did not come to its end."))
        }
        // It happened in a test that has no result.
        End::Exceeded(_) | End::Crashed(_) if has_unknown => None,
        // The Ctrl-C that asks for a report may have freed a test from its loop.
        End::Exceeded(_) if results.source.files().is_some() => doubt,
        End::Exceeded(_) | End::Crashed(_) if can_run_alone => doubt,
        End::Exceeded(_) | End::Crashed(_) if !has_other_checks => None,
        _ if can_run_alone && fault.verdict != Verdict::WrongOutput => doubt,
        // The same, or in one that failed, where the runner gives each test a process.
        _ if (has_unknown || has_failure && !has_other_checks)
            && has_ended_a_process(trial, seen) =>
        {
            None
        }
        _ => Some(fault),
    }
}

fn no_result(why: &str) -> Finding {
    Finding::new(Verdict::Blocked, format!("{why} So this test has no result, and earns nothing."))
}

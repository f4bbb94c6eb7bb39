//! What a run of many tests means for each: a test is never said to have failed unless that is known.

use std::cell::LazyCell;

use super::ending::abnormal_end;
use super::results::{TestFindings, judge_tests};
use crate::model::{Finding, Observation, Results, Trial, Verdict};

/// `overall` is the run's first fault by the case's other checks, and `shown` adds the run's output.
pub fn judge_each_test(
    (trial, results): (&Trial, &Results),
    seen: &Observation,
    overall: Option<Finding>,
    shown: &dyn Fn(Finding) -> Finding,
) -> Vec<Finding> {
    let TestFindings { each, why_unknown, stray } = judge_tests(results, seen);
    let unknown_count = each.iter().filter(|test| test.is_none()).count();
    let all_pass =
        each.iter().all(|test| test.as_ref().is_some_and(|it| it.verdict == Verdict::Pass));
    let (is_shared, can_be_parted) =
        (!results.is_alone, !results.is_alone && results.alone.is_some());
    let sanitizer = overall.clone().filter(|fault| fault.verdict == Verdict::MemoryError);
    let cut = abnormal_end(if is_shared { "The test run" } else { "The test" }, &seen.end);
    let is_cut_short = cut.is_some();
    let unknown = LazyCell::new(|| {
        let finding = match cut.or(sanitizer) {
            // Every other test has its result, so it happened in this one.
            Some(ending)
                if unknown_count == 1 && !can_be_parted && (is_cut_short || !is_shared) =>
            {
                ending
            }
            Some(ending) => no_result(&ending.message),
            None => no_result(why_unknown.as_deref().unwrap_or("The run did not report on it.")),
        };
        shown(finding.showing(stray))
    });
    let has_other_checks = trial.checks().len() > 1 || trial.invocation.memory_check;
    let for_those_that_passed = match overall {
        // A run that ends early is not checked to its end.
        _ if is_cut_short && trial.invocation.memory_check && is_shared => {
            Some(no_result("The memory check did not come to its end."))
        }
        Some(_) if is_cut_short && is_shared && (unknown_count > 0 || !has_other_checks) => None,
        Some(fault) if can_be_parted && fault.verdict != Verdict::WrongOutput => {
            Some(no_result(&fault.message))
        }
        // A runner may give each test a process, and then one that has failed accounts for this.
        Some(fault)
            if fault.verdict == Verdict::MemoryError
                && !all_pass
                && !trial.invocation.memory_check =>
        {
            None
        }
        other => other,
    };
    let for_those_that_passed = for_those_that_passed.map(shown);
    let decide = |test: Option<Finding>| match (test, &for_those_that_passed) {
        (None, _) => Finding::clone(&unknown),
        (Some(test), Some(overall)) if test.verdict == Verdict::Pass => overall.clone(),
        // A runner that reports a crash as a failure says less than the crash does.
        (Some(_), Some(overall)) if !is_shared && overall.verdict < Verdict::WrongOutput => {
            overall.clone()
        }
        (Some(test), _) => test,
    };
    each.into_iter().map(decide).collect()
}

fn no_result(why: &str) -> Finding {
    Finding::new(Verdict::Blocked, format!("{why} So there is no result, and no point, for this."))
}

//! Finds the run of a case that fails, and the build to debug it in.

use super::observing::catch_up;
use super::{Grader, first_failure, observe};
use crate::build::{Rebuilt, rebuild};
use crate::exec::{Flavour, Program};
use crate::model::{Case, Fault, Finding, Observation, Trial};

pub struct Repetition {
    /// From 1.
    pub number: u32,
    pub seen: Observation,
    pub finding: Finding,
}

/// For a case whose tests can run alone: that of the test named or, where there is no run of
/// them all, of the first that fails.
pub fn trial_to_repeat(
    grader: &Grader,
    program: &Program,
    (case, trial): (&Case, &Trial),
    patterns: &[String],
) -> Result<Trial, Fault> {
    let Some(results) = trial.results().filter(|results| results.alone.is_some()) else {
        return Ok(trial.clone());
    };
    let mut tests = results.tests.iter().zip(case.result_ids());
    if let Some((test, _)) = tests.find(|(_, id)| patterns.contains(id)) {
        return Ok(trial.alone(test));
    }
    let mut chosen = trial.clone();
    if results.is_only_alone() {
        for test in &results.tests {
            chosen = trial.alone(test);
            if failing_run(grader, program, case, &chosen)?.finding.verdict.is_failure() {
                break;
            }
        }
    }
    Ok(chosen)
}

/// The first run that fails, or else the last.
pub fn failing_run(
    grader: &Grader,
    program: &Program,
    case: &Case,
    trial: &Trial,
) -> Result<Repetition, Fault> {
    let mut number = 0;
    loop {
        let seen = observe(grader, program, trial, trial.seed_for(&case.id, number))?;
        let finding = first_failure(grader, trial, &seen, "");
        number += 1;
        if finding.verdict.is_failure() || number >= trial.runs {
            return Ok(Repetition { number, seen, finding });
        }
    }
}

/// Without optimisation, which hides variables, unless the failure is then another.
pub fn build_for_debugging(
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    run: &Repetition,
) -> Option<Rebuilt> {
    let plain = rebuild(&grader.sandbox, grader.suite, program, Flavour::Unoptimised);
    let fails_alike = |plain: &Rebuilt| {
        observe(grader, &plain.program, trial, run.seen.seed).is_ok_and(|seen| {
            let finding = first_failure(grader, trial, &seen, "");
            (finding.verdict, &finding.evidence.cause)
                == (run.finding.verdict, &run.finding.evidence.cause)
        })
    };
    let rebuilt = plain
        .filter(|plain| !plain.optimises() || fails_alike(plain))
        .or_else(|| rebuild(&grader.sandbox, grader.suite, program, Flavour::Faithful))?;
    catch_up(grader, &rebuilt.program, trial).ok()?;
    Some(rebuilt)
}

//! Runs a mutant on the suite's cases, and then on generated inputs, until one catches it.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::author::pool::{InputPool, ValidInput};
use crate::author::{AuthorError, cases_that_count, failures};
use crate::model::visible::escape;
use crate::model::{Case, CaseResult, Task, Verdict};
use crate::runner::{Grader, Submission, grade_case};

/// Many mutants never end. Each may take this many times what the reference does, and a little more.
const SLOWEST: u32 = 5;
const CPU_MARGIN: Duration = Duration::from_millis(250);
const WALL_MARGIN: Duration = Duration::from_secs(1);

pub enum CaseOutcome {
    Caught,
    /// It was stopped, perhaps before the case's own limit.
    TooSlow,
    Passed,
    /// No case failed it, and one could not be judged. With the reason.
    Unjudged(String),
}

pub struct Gauntlet<'a> {
    grader: &'a Grader<'a>,
    /// The reference, built as the mutants are.
    control: &'a Submission,
    /// Each with how many mutants it has caught.
    cases: Vec<(Case, AtomicUsize)>,
}

fn with_less_time(case: &Case, cpu: Duration, elapsed: Option<Duration>) -> Case {
    let mut case = case.clone();
    if let Task::Run(trial) = &mut case.task
        && !trial.invocation.memory_check
    {
        let limits = &mut trial.invocation.limits;
        limits.time = limits.time.min(cpu * SLOWEST + CPU_MARGIN);
        limits.wall = elapsed.map_or(limits.wall, |it| limits.wall.min(it * SLOWEST + WALL_MARGIN));
    }
    case
}

impl<'a> Gauntlet<'a> {
    pub fn new(
        grader: &'a Grader,
        control: &'a Submission,
        cases: &[&Case],
    ) -> Result<Self, AuthorError> {
        let time = |case: &Case| {
            let results = grade_case(grader, control, case, None);
            if let Some(failed) = results.iter().find(|result| result.verdict.is_failure()) {
                return Err(AuthorError::Unusable(format!(
                    "a copy of the reference fails {}, so its mutants would prove nothing: {} Put \
                     the reference in a folder of its own, with every file that it reads",
                    escape(&failed.id),
                    failed.message
                )));
            }
            let elapsed = results.iter().map(|result| result.elapsed).sum();
            Ok((with_less_time(case, results[0].cpu, Some(elapsed)), AtomicUsize::new(0)))
        };
        let cases = cases_that_count(grader.suite, cases).into_par_iter().map(time);
        Ok(Self { grader, control, cases: cases.collect::<Result<_, _>>()? })
    }

    fn first_failure(&self, program: &Submission, case: &Case) -> Option<CaseResult> {
        failures(self.grader, program, case).into_iter().next()
    }

    /// The order decides only how soon it is known.
    pub fn try_cases(&self, mutant: &Submission) -> CaseOutcome {
        let mut in_order = Vec::from_iter(&self.cases);
        in_order.sort_by_cached_key(|(_, catches)| Reverse(catches.load(Ordering::Relaxed)));
        let mut outcome = CaseOutcome::Passed;
        for (case, catches) in in_order {
            match self.first_failure(mutant, case) {
                Some(error) if error.verdict == Verdict::GraderError => {
                    outcome = CaseOutcome::Unjudged(error.message)
                }
                Some(failure) => {
                    catches.fetch_add(1, Ordering::Relaxed);
                    let is_slow = failure.verdict == Verdict::Timeout;
                    return if is_slow { CaseOutcome::TooSlow } else { CaseOutcome::Caught };
                }
                None => {}
            }
        }
        outcome
    }

    /// Whether this input, saved as a case, would catch the mutant and pass the reference.
    pub fn tells_apart(&self, mutant: &Submission, input: &ValidInput) -> bool {
        let fails = |case| {
            self.first_failure(mutant, case).is_some_and(|it| it.verdict != Verdict::GraderError)
        };
        let hasty =
            with_less_time(&input.case, input.reference.map_or(Duration::ZERO, |it| it.cpu), None);
        fails(&hasty)
            && fails(&input.case)
            && self.first_failure(self.control, &input.case).is_none()
    }

    /// The place of the first input that does. The error says that the time ran out.
    pub fn first_proof(
        &self,
        mutant: &Submission,
        pool: &InputPool,
        deadline: Instant,
    ) -> Result<Option<usize>, OutOfTime> {
        for (place, input) in pool.inputs.iter().enumerate() {
            if Instant::now() > deadline {
                return Err(OutOfTime);
            } else if self.tells_apart(mutant, input) {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// The places of a few inputs that catch all these mutants, each of which comes with its
    /// first proof. The latest of those was the hardest to find, so it is taken first.
    pub fn cover(&self, mut uncaught: Vec<(usize, &Submission)>, pool: &InputPool) -> Vec<usize> {
        let mut chosen = Vec::new();
        while let Some(latest) = uncaught.iter().map(|&(proof, _)| proof).max() {
            let escapes = |&(proof, mutant): &(usize, &Submission)| {
                proof != latest && !self.tells_apart(mutant, &pool.inputs[latest])
            };
            uncaught = uncaught.into_par_iter().filter(escapes).collect();
            chosen.push(latest);
        }
        chosen.sort_by_key(|&place| pool.inputs[place].bytes.len());
        chosen
    }
}

pub struct OutOfTime;

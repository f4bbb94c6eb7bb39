//! Looks for a small input on which a program goes wrong.

mod charges;
pub mod class;
mod shrink;

use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::exam::{Exam, Examiner};
use super::{AuthorError, Budget, program_of};
use crate::model::{End, Finding, Observation, Random, Verdict};
use crate::runner::{Submission, first_failure, observe};
use shrink::Shrinkable;

/// A smaller board plays a different game, so each is given several.
const GAMES_A_SHRINK: u64 = 24;

#[derive(Default)]
pub struct HuntResult {
    pub tried: u64,
    /// Inputs that the reference itself crashed on or failed.
    pub unusable: u64,
    pub largest_size: u64,
    pub shrinks_tried: u64,
    pub catch: Option<Catch>,
}

pub struct Catch {
    pub exam: Exam,
    pub finding: Finding,
    pub seen: Observation,
}

enum Try {
    Passed,
    Unusable(Box<Finding>),
    Caught(Box<Catch>),
}

pub struct Hunter<'a> {
    pub examiner: &'a Examiner<'a>,
    pub pool: &'a ThreadPool,
    pub target: &'a Submission,
}

impl Hunter<'_> {
    /// `progress` is told of each input tried.
    pub fn hunt(&self, budget: &Budget, progress: impl Fn()) -> Result<HuntResult, AuthorError> {
        let mut outcome = HuntResult::default();
        let started = Instant::now();
        let mut last_unusable = None;
        // Time may run out within one slow round. The largest inputs then still get theirs.
        let is_over = |outcome: &HuntResult| {
            started.elapsed() >= budget.time && outcome.largest_size == self.examiner.size(1.0)
        };
        while outcome.tried < budget.tries && outcome.catch.is_none() && !is_over(&outcome) {
            let numbers = outcome.tried
                ..budget.tries.min(outcome.tried + 4 * self.pool.current_num_threads() as u64);
            let elapsed = started.elapsed();
            let try_one = |number| {
                let seed = Random::seed_for(&budget.seed.to_string(), number);
                let input = self.examiner.generate(seed, self.size(number, elapsed, budget))?;
                self.attempt(input, seed, None)
            };
            // Taken in order, so that the number of jobs does not change what is found.
            let attempts: Vec<_> =
                self.pool.install(|| numbers.into_par_iter().map(try_one).collect());
            for attempt in attempts {
                outcome.largest_size = self.size(outcome.tried, elapsed, budget);
                outcome.tried += 1;
                progress();
                match attempt? {
                    Try::Passed => {}
                    Try::Unusable(finding) => {
                        (outcome.unusable, last_unusable) = (outcome.unusable + 1, Some(finding))
                    }
                    Try::Caught(catch) => {
                        outcome.catch =
                            Some(self.shrink(*catch, budget.time, &mut outcome.shrinks_tried));
                        break;
                    }
                }
            }
        }
        match last_unusable {
            Some(finding) if outcome.unusable == outcome.tried => {
                Err(super::failed_on_every_input(*finding))
            }
            _ => Ok(outcome),
        }
    }

    /// Grows slowly at first, as most faults show on tiny inputs.
    fn size(&self, number: u64, elapsed: Duration, budget: &Budget) -> u64 {
        // Slow programs run out of time before tries, and must meet large inputs too. The first
        // third is left alone, so that a seed repeats itself wherever the time is ample.
        let by_time = (elapsed.div_duration_f64(budget.time) * 1.6 - 0.55).min(1.0);
        self.examiner.size(((number + 1) as f64 / budget.tries as f64).max(by_time).powf(1.5))
    }

    /// A referee allows more than one.
    fn due_end(&self, exam: &Exam) -> Option<End> {
        if self.examiner.has_referee() { None } else { exam.reference.map(|run| run.end) }
    }

    /// With `like`, the input counts only if the reference ends on it as it did on that catch:
    /// otherwise shrinking would drift from a valid input to one that is merely refused.
    fn attempt(&self, input: Vec<u8>, seed: u64, like: Option<&Catch>) -> Result<Try, AuthorError> {
        let exam = match self.examiner.exam(input, seed)? {
            Ok(exam) => exam,
            Err(finding) => return Ok(Try::Unusable(finding)),
        };
        if like.is_some_and(|catch| self.due_end(&catch.exam) != self.due_end(&exam)) {
            return Ok(Try::Unusable(Finding::pass().into()));
        }
        let grader = self.examiner.grader;
        let seen = observe(grader, program_of(self.target)?, &exam.trial, seed)?;
        let finding = first_failure(grader, &exam.trial, &seen, &self.target.command);
        Ok(match finding.verdict {
            Verdict::Pass => Try::Passed,
            _ => Try::Caught(Catch { exam, finding, seen }.into()),
        })
    }

    fn shrink(&self, mut best: Catch, time: Duration, tried: &mut u64) -> Catch {
        let deadline = Instant::now() + time;
        let games = if self.examiner.has_referee() { GAMES_A_SHRINK } else { 1 };
        // Variants that failed before a success mostly fail after it too, so the next pass starts
        // where this one stopped. Only a whole pass with no success ends the search.
        let mut skipped = 0;
        while Instant::now() < deadline {
            let input = Shrinkable::new(&best.exam.input);
            let seed = best.exam.trial.seed.unwrap_or(0);
            // A referee may refuse a setup that shrinking made, which only means "not this one".
            let still_fails = |(place, smaller): &(usize, Shrinkable)| {
                let attempts = (seed..seed + games).map_while(|seed| {
                    match self.attempt(smaller.bytes(), seed, Some(&best)) {
                        Ok(Try::Caught(catch)) => Some(
                            Some(catch)
                                .filter(|catch| catch.finding.verdict == best.finding.verdict),
                        ),
                        Ok(Try::Passed) if Instant::now() < deadline => Some(None),
                        _ => None,
                    }
                });
                attempts.flatten().next().map(|catch| (*place, catch))
            };
            let mut variants = input.smaller().enumerate().skip(skipped);
            let mut found = None;
            while found.is_none() && Instant::now() < deadline {
                let round: Vec<_> = variants.by_ref().take(8).collect();
                if round.is_empty() {
                    break;
                }
                *tried += round.len() as u64;
                found = self.pool.install(|| round.par_iter().find_map_first(still_fails));
            }
            match found {
                Some((place, catch)) => (skipped, best) = (place, *catch),
                None if skipped > 0 => skipped = 0,
                None => break,
            }
        }
        best
    }
}

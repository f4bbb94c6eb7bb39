//! Looks for a small input on which a program goes wrong.

use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::expectations::{observe_freely, refresh};
use super::shrink::Shrinkable;
use super::{AuthorError, program_of};
use crate::exec::generate;
use crate::model::{
    Case, Check, Content, End, Exit, Fault, Finding, Fixture, Helper, Hunt, HuntInput, Judge,
    Observation, Random, Reply, Rule, Slot, Suite, Trial, Verdict,
};
use crate::runner::{Grader, Submission, first_failure, observe};

/// A smaller board plays a different game, so each is given several.
const GAMES_A_SHRINK: u64 = 24;

pub struct Budget {
    pub seed: u64,
    pub tries: u64,
    /// For the search, and as much again for shrinking.
    pub time: Duration,
}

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
    /// With the reference's expectations, ready to be saved.
    pub trial: Trial,
    pub finding: Finding,
    pub seen: Observation,
    input: Vec<u8>,
    reference_end: Option<End>,
}

enum Try {
    Passed,
    Unusable(Box<Finding>),
    Caught(Box<Catch>),
}

pub struct Hunter<'a> {
    grader: &'a Grader<'a>,
    settings: &'a Hunt,
    model: &'a Trial,
    place: HuntInput,
    /// A referee needs none.
    reference: Option<Submission>,
}

/// The case that generated ones are modelled on.
fn model<'a>(suite: &'a Suite, settings: &Hunt) -> Result<&'a Trial, AuthorError> {
    let judges_by_itself = |trial: &Trial| {
        trial.referee().is_some()
            || trial.matcher(&Slot::Stdout).is_some_and(|matcher| matcher.whole_text().is_some())
    };
    let found = match &settings.like {
        Some(id) => suite.cases.iter().find(|case| case.id == *id).and_then(Case::trial),
        None => {
            let mut trials = suite.cases.iter().filter_map(Case::trial);
            trials
                .clone()
                .find(|trial| judges_by_itself(trial))
                .or_else(|| trials.find(|trial| trial.has_session() && !trial.has_screen()))
        }
    };
    found.ok_or_else(|| {
        AuthorError::Unusable(
            "`like` under [hunt] in suite.toml must be the id of a case to model inputs on; \
             `grader list` shows them"
                .into(),
        )
    })
}

impl<'a> Hunter<'a> {
    pub fn new(grader: &'a Grader) -> Result<Self, AuthorError> {
        let missing = "the suite has no generator; add to suite.toml:\n\n[hunt]\ngenerator = { \
                       command = [\"./generate.py\"] }\n\nIt is given a seed and a size, and \
                       prints one input";
        let settings =
            grader.suite.hunt.as_ref().ok_or_else(|| AuthorError::Unusable(missing.into()))?;
        let model = model(grader.suite, settings)?;
        let place =
            settings.input.clone().unwrap_or_else(|| match model.invocation.files.keys().next() {
                Some(name)
                    if model.invocation.files.len() == 1
                        && model.invocation.stdin.is_none()
                        && !model.has_session() =>
                {
                    HuntInput::File(name.clone())
                }
                _ if model.referee().is_some() && model.invocation.stdin.is_none() => {
                    HuntInput::Args
                }
                _ => HuntInput::Stdin,
            });
        let given = &model.invocation;
        if matches!(place, HuntInput::Args) && (given.run.is_some() || given.call.is_some()) {
            return Err(AuthorError::Unusable("a case with `run` or `call` takes no generated arguments; set `input` under [hunt] to \"stdin\" or a file".into()));
        }
        if matches!(model.referee(), Some(Judge::Validator(_))) {
            return Err(AuthorError::Unusable("a `kattis` validator needs an answer for each input, so its case is no model; name another with `like` under [hunt]".into()));
        }
        let needs_reference = model.referee().is_none() || grader.suite.reference.is_some();
        let reference =
            if needs_reference { Some(super::prepare_reference(grader)?) } else { None };
        Ok(Self { grader, settings, model, place, reference })
    }

    /// `progress` is told of each input tried.
    pub fn hunt(
        &self,
        pool: &ThreadPool,
        target: &Submission,
        budget: &Budget,
        progress: impl Fn(),
    ) -> Result<HuntResult, AuthorError> {
        let mut outcome = HuntResult::default();
        let started = Instant::now();
        let deadline = started + budget.time;
        let mut last_unusable = None;
        while outcome.tried < budget.tries
            && outcome.catch.is_none()
            && (outcome.tried == 0 || Instant::now() < deadline)
        {
            let numbers = outcome.tried
                ..budget.tries.min(outcome.tried + 4 * pool.current_num_threads() as u64);
            let elapsed = started.elapsed();
            let try_one = |number| {
                let seed = Random::seed_for(&budget.seed.to_string(), number);
                self.attempt(
                    target,
                    self.generate(seed, self.size(number, elapsed, budget))?,
                    seed,
                    None,
                )
            };
            // Taken in order, so that the number of jobs does not change what is found.
            for attempt in pool.install(|| numbers.into_par_iter().map(try_one).collect::<Vec<_>>())
            {
                outcome.largest_size = self.size(outcome.tried, elapsed, budget);
                outcome.tried += 1;
                progress();
                match attempt? {
                    Try::Passed => {}
                    Try::Unusable(finding) => {
                        (outcome.unusable, last_unusable) = (outcome.unusable + 1, Some(finding))
                    }
                    Try::Caught(catch) => {
                        outcome.catch = Some(self.shrink(
                            pool,
                            target,
                            *catch,
                            budget.time,
                            &mut outcome.shrinks_tried,
                        )?);
                        break;
                    }
                }
            }
        }
        match last_unusable {
            Some(finding) if outcome.unusable == outcome.tried => Err(finding
                .noting(["The reference failed on every generated input. Check the generator, \
                          and `like` under [hunt]."
                    .into()])
                .into()),
            _ => Ok(outcome),
        }
    }

    /// Grows slowly at first, as most faults show on tiny inputs.
    fn size(&self, number: u64, elapsed: Duration, budget: &Budget) -> u64 {
        // Slow programs run out of time before tries, and must meet large inputs too. The first
        // third is left alone, so that a seed repeats itself wherever the time is ample.
        let by_time = (elapsed.div_duration_f64(budget.time) * 1.6 - 0.55).min(1.0);
        let progress = ((number + 1) as f64 / budget.tries as f64).max(by_time);
        (self.settings.max_size as f64).powf(progress.powf(1.5)).round() as u64
    }

    fn generate(&self, seed: u64, size: u64) -> Result<Vec<u8>, Fault> {
        match &self.settings.generator {
            Helper::Command(words) => {
                generate(&self.grader.sandbox, self.grader.suite, words, seed, size)
            }
            Helper::BuiltIn { name, .. } => Ok(self
                .grader
                .built_in(name)
                .map(|built_in| (built_in.generator)(seed, size))
                .unwrap_or_default()
                .into()),
        }
    }

    fn trial_for(&self, input: &[u8], seed: u64) -> Trial {
        let mut trial = self.model.clone();
        (trial.seed, trial.runs, trial.invocation.memory_check) = (Some(seed), 1, false);
        let text = String::from_utf8_lossy(input);
        match &self.place {
            HuntInput::Args => {
                trial.invocation.args = text.split_whitespace().map(Into::into).collect()
            }
            HuntInput::File(name) => drop(
                trial.invocation.files.insert(name.clone(), Fixture::file(Content::plain(input))),
            ),
            HuntInput::Stdin if !trial.has_session() => {
                trial.invocation.stdin = Some(Content::plain(input))
            }
            HuntInput::Stdin => {
                let exact = self
                    .model
                    .texts()
                    .find(|(slot, matcher)| slot.is_in_session() && matcher.whole_text().is_some());
                let expect = exact.map_or_else(
                    || self.model.leniency.matcher(Rule::Equals([].into())),
                    |(_, matcher)| matcher.clone(),
                );
                let slot = if self.model.has_screen() { Slot::Screen } else { Slot::Step };
                trial.set_steps(
                    text.lines().map(|line| Some(Reply::Line(line.into()))).chain([None]).collect(),
                );
                for index in 0..trial.invocation.steps.len() {
                    trial.set(Check::Text(slot(index), expect.clone()));
                }
                trial.set(Check::Exit(Exit::OneOf(vec![0])));
            }
        }
        trial
    }

    /// With `like`, the input counts only if the reference ends on it as it did on that catch:
    /// otherwise shrinking would drift from a valid input to one that is merely refused.
    fn attempt(
        &self,
        target: &Submission,
        input: Vec<u8>,
        seed: u64,
        like: Option<&Catch>,
    ) -> Result<Try, AuthorError> {
        let mut trial = self.trial_for(&input, seed);
        let mut reference_end = None;
        if let Some(reference) = &self.reference {
            let seen = observe_freely(self.grader, program_of(reference)?, &trial, seed)?;
            if trial.referee().is_none() {
                let last = seen.exchanges.len();
                if last < trial.invocation.steps.len() && matches!(self.place, HuntInput::Stdin) {
                    trial.invocation.steps.splice(last.., [None]);
                    trial.remove(|check| matches!(check, Check::Text(Slot::Step(index) | Slot::Screen(index), _) if *index > last));
                    if seen.end == End::Waiting {
                        trial.set(Check::Exit(Exit::Waiting));
                    }
                }
                trial = refresh(&trial, false, &seen).trial;
                reference_end = Some(seen.end);
            }
            let finding = first_failure(self.grader, &trial, &seen, &reference.command);
            if finding.verdict != Verdict::Pass
                || like.is_some_and(|catch| catch.reference_end != reference_end)
            {
                return Ok(Try::Unusable(finding.into()));
            }
        }
        let seen = observe(self.grader, program_of(target)?, &trial, seed)?;
        let finding = first_failure(self.grader, &trial, &seen, &target.command);
        Ok(match finding.verdict {
            Verdict::Pass => Try::Passed,
            _ => Try::Caught(Catch { trial, finding, seen, input, reference_end }.into()),
        })
    }

    fn shrink(
        &self,
        pool: &ThreadPool,
        target: &Submission,
        mut best: Catch,
        time: Duration,
        tried: &mut u64,
    ) -> Result<Catch, AuthorError> {
        let deadline = Instant::now() + time;
        let games = if self.model.referee().is_some() { GAMES_A_SHRINK } else { 1 };
        // Variants that failed before a success mostly fail after it too, so the next pass starts
        // where this one stopped. Only a whole pass with no success ends the search.
        let mut skipped = 0;
        while Instant::now() < deadline {
            let input = Shrinkable::new(&best.input);
            let seed = best.trial.seed.unwrap_or(0);
            // A referee may refuse a setup that shrinking made, which only means "not this one".
            let still_fails = |(place, smaller): &(usize, Shrinkable)| {
                let attempts = (seed..seed + games).map_while(|seed| {
                    match self.attempt(target, smaller.bytes(), seed, Some(&best)) {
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
                found = pool.install(|| round.par_iter().find_map_first(still_fails));
            }
            match found {
                Some((place, catch)) => (skipped, best) = (place, *catch),
                None if skipped > 0 => skipped = 0,
                None => break,
            }
        }
        Ok(best)
    }
}

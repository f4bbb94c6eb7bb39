//! An invocation and the checks on it.

use std::borrow::Cow;

use serde::Serialize;

use super::{
    CallEnding, Check, Clock, Exit, Invocation, Judge, Leniency, Limits, Matcher, Random, Reply,
    Results, RunScope, Slot, TEST_PLACE, Variation,
};

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub invocation: Invocation,
    /// In the order of their subjects.
    checks: Vec<Check>,
    pub runs: u32,
    /// The first run's seed, in place of the one made from the case's id.
    pub seed: Option<u64>,
    /// Its matchers have this already. It is for returned values, and for matchers yet to be made.
    pub leniency: Leniency,
}

impl Trial {
    pub fn new(limits: Limits, clock: Clock, leniency: Leniency) -> Self {
        let invocation = Invocation::new(limits, clock);
        Self { invocation, checks: Vec::new(), runs: 1, seed: None, leniency }
    }

    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// In place of any check on the same subject.
    pub fn set(&mut self, check: Check) {
        match self.checks.binary_search_by(|other| other.subject().cmp(&check.subject())) {
            Ok(at) => self.checks[at] = check,
            Err(at) => self.checks.insert(at, check),
        }
    }

    pub fn remove(&mut self, is_unwanted: impl Fn(&Check) -> bool) {
        self.checks.retain(|check| !is_unwanted(check));
    }

    /// Replaces the session with one that expects nothing yet.
    pub fn set_steps(&mut self, steps: Vec<Option<Reply>>) {
        self.remove(|check| matches!(check, Check::Text(slot, _) if slot.is_in_session()));
        self.invocation.steps = steps;
    }

    pub fn matcher(&self, slot: &Slot) -> Option<&Matcher> {
        let at =
            self.checks.binary_search_by(|check| check.subject().cmp(&(0, Some(slot)))).ok()?;
        match &self.checks[at] {
            Check::Text(_, matcher) => Some(matcher),
            _ => None,
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = (&Slot, &Matcher)> {
        self.checks.iter().map_while(|check| match check {
            Check::Text(slot, matcher) => Some((slot, matcher)),
            _ => None,
        })
    }

    /// The checks that are not on a text.
    fn others(&self) -> &[Check] {
        &self.checks[self.checks.partition_point(|check| matches!(check, Check::Text(..)))..]
    }

    pub fn written_exit(&self) -> Option<&Exit> {
        self.others()
            .iter()
            .find_map(|check| if let Check::Exit(exit) = check { Some(exit) } else { None })
    }

    /// A test runner exits with an error if any test fails, and that must not cost the others.
    pub fn exit(&self) -> Exit {
        let usual = || if self.results().is_some() { Exit::Any } else { Exit::OneOf(vec![0]) };
        // A call has no exit code of its own.
        let applies = |exit: &&Exit| self.invocation.call.is_none() || exit.allows_waiting();
        self.written_exit().filter(applies).cloned().unwrap_or_else(usual)
    }

    pub fn referee(&self) -> Option<&Judge> {
        self.others().iter().find_map(|check| {
            if let Check::Referee(referee) = check { Some(referee) } else { None }
        })
    }

    pub fn results(&self) -> Option<&Results> {
        self.others().iter().find_map(|check| {
            if let Check::Results(results) = check { Some(results) } else { None }
        })
    }

    pub fn call_ending(&self) -> Option<&CallEnding> {
        self.others()
            .iter()
            .find_map(|check| if let Check::Call(ending) = check { Some(ending) } else { None })
    }

    /// The same call, after only those statements of the top level that it needs.
    pub fn lean(&self) -> Self {
        let mut lean = self.clone();
        if let Some(call) = &mut lean.invocation.call {
            call.is_lean = true;
        }
        lean
    }

    /// The run of one test by `results.alone`. What the whole run must print is not asked of it.
    pub fn alone(&self, test: &str) -> Self {
        let mut alone = self.clone();
        if let Some(results) = self.results()
            && let Some(command) = &results.alone
        {
            (alone.invocation.run, alone.invocation.args) =
                (Some(command.filled(TEST_PLACE, test)), Vec::new());
            if !results.is_only_alone() {
                alone
                    .remove(|check| matches!(check, Check::Text(slot, _) if !slot.is_in_session()));
            }
            let one = Results {
                tests: vec![test.into()],
                scope: RunScope::One,
                ..Results::new(results.source.clone())
            };
            alone.set(Check::Results(one));
        }
        alone
    }

    pub fn varied(&self, variation: &Variation) -> Cow<'_, Self> {
        match variation {
            Variation::None => Cow::Borrowed(self),
            Variation::Lean => Cow::Owned(self.lean()),
            Variation::Alone(test) => Cow::Owned(self.alone(test)),
        }
    }

    pub fn has_session(&self) -> bool {
        !self.invocation.steps.is_empty()
    }

    /// Whether input is given a line at a time, as the program asks for it.
    pub fn is_dialogue(&self) -> bool {
        match self.referee() {
            None => self.has_session() || self.invocation.has_vpl_terminal,
            Some(Judge::Helper(_)) => self.invocation.stdin.is_none(),
            Some(Judge::Validator(validator)) => validator.is_interactive,
        }
    }

    /// Whether the program gets an ordinary terminal, and is judged by what that shows.
    pub fn has_screen(&self) -> bool {
        self.texts().any(|(slot, _)| matches!(slot, Slot::Screen(_)))
            || self.invocation.steps.iter().any(|reply| matches!(reply, Some(Reply::Keys(_))))
    }

    /// The steps that wait for `bless` to give them an expectation.
    pub fn gaps(&self) -> impl Iterator<Item = usize> {
        (0..self.invocation.steps.len()).filter(|&index| {
            self.matcher(&Slot::Step(index)).or(self.matcher(&Slot::Screen(index))).is_none()
        })
    }

    /// Runs are numbered from 0.
    pub fn seed_for(&self, case_id: &str, run: u32) -> u64 {
        self.seed
            .map_or_else(|| Random::seed_for(case_id, run.into()), |first| first + u64::from(run))
    }
}

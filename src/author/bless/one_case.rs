//! Runs the reference on one case, and decides whether what it did may become the expectation.

use crate::author::expectations::{Refreshed, observe_freely, refresh};
use crate::author::program_of;
use crate::author::selecting::names_to_list;
use crate::case_text::{self, label};
use crate::exec::{Program, check_commands};
use crate::judge::excerpt::tail;
use crate::judge::unlisted_tests;
use crate::model::visible::escape;
use crate::model::{
    CallEnding, CallOutcome, Case, Check, Fault, Finding, Observation, Results, Rule, Slot, Trial,
    Verdict,
};
use crate::runner::{Grader, Submission, first_failure, grader_error, observe};

/// Why a case cannot be blessed.
type Refusal = Box<Finding>;

fn refusal(message: impl Into<String>, advice: &str) -> Refusal {
    Box::new(Finding::new(Verdict::WrongOutput, message).noting([advice.into()]))
}

/// `None` for a case that is left alone, and that the reference passes.
pub fn bless(
    grader: &Grader,
    reference: &Submission,
    case: &Case,
    trial: &Trial,
) -> Result<Option<Refreshed>, Refusal> {
    let program = program_of(reference).map_err(|error| grader_error(Fault(error.to_string())))?;
    let mut trial = trial.clone();
    trial.invocation.memory_check = false;
    let blessing = Blessing { grader, program, command: &reference.command, case, trial: &trial };
    let is_only_alone = trial.results().is_some_and(|results| results.is_only_alone());
    if case.pinned || trial.referee().is_some() || is_only_alone {
        blessing.check_as_it_stands()?;
        return Ok(None);
    }
    blessing.refreshed().map(Some)
}

struct Blessing<'a> {
    grader: &'a Grader<'a>,
    program: &'a Program,
    /// What would be typed to start the reference.
    command: &'a str,
    case: &'a Case,
    trial: &'a Trial,
}

impl Blessing<'_> {
    fn must_pass(&self, trial: &Trial, seen: &Observation, advice: &str) -> Result<(), Refusal> {
        let finding = first_failure(self.grader, trial, seen, self.command);
        match finding.verdict {
            Verdict::Pass => Ok(()),
            _ => Err(Box::new(finding.noting([advice.into()]))),
        }
    }

    fn check_as_it_stands(&self) -> Result<(), Refusal> {
        let Self { grader, program, case, trial, .. } = *self;
        let lacks_tests = trial.results().is_some_and(|results| results.tests.is_empty());
        let lacks_a_value = matches!(trial.call_ending(), Some(CallEnding::Returns(None)));
        if !case.origin.has_expectation
            || trial.gaps().next().is_some()
            || lacks_tests
            || lacks_a_value
        {
            return Err(refusal(
                "The case has a gap, but bless leaves it alone.",
                "It is pinned, has a referee, or has no `run` to list its tests. Write its expectation yourself.",
            ));
        }
        let advice = "Bless leaves alone a case that is pinned, has a referee or runs each test alone. The reference must pass it.";
        let trials = match trial.results() {
            Some(results) if results.is_only_alone() => {
                results.tests.iter().map(|it| trial.alone(it)).collect()
            }
            _ => vec![trial.clone()],
        };
        for (trial, run) in trials.iter().flat_map(|it| (0..it.runs).map(move |run| (it, run))) {
            let seen = observe(grader, program, trial, trial.seed_for(&case.id, run));
            self.must_pass(trial, &seen.map_err(grader_error)?, advice)?;
        }
        Ok(())
    }

    fn refreshed(&self) -> Result<Refreshed, Refusal> {
        let Self { grader, program, case, trial, .. } = *self;
        let first = observe_freely(grader, program, trial, trial.seed_for(&case.id, 0))
            .map_err(grader_error)?;
        check_commands(&trial.invocation, &first).map_err(grader_error)?;
        let mut fresh = refresh(trial, !case.origin.has_expectation, &first);
        self.add_tests(&mut fresh, &first)?;
        self.check_it_can_be_written(&fresh, &first)?;
        let advice = "Bless rewrites exact texts and codes only. Mend the reference or the case.";
        self.must_pass(&fresh.trial, &first, advice)?;

        // Output that follows the reference's chance is no fair thing to expect, unless the case fixes the seed.
        let other_seed = trial.seed.unwrap_or(trial.seed_for(&case.id, 1));
        let second = observe_freely(grader, program, trial, other_seed).map_err(grader_error)?;
        let advice =
            "Two runs of the reference differ. Use a pattern or a referee for what varies.";
        self.must_pass(&fresh.trial, &second, advice)?;
        for (slot, text) in &fresh.texts {
            if grader.sandbox.names_own_folders(text) {
                return Err(refusal(
                    format!("The reference prints its working folder's path in {}.", label(slot)),
                    "That path differs between machines. Use a pattern for it; for a usage line, \
                     write ./NAME yourself.",
                ));
            }
        }

        // A missing file reads as empty, and must be made even if that is what it should hold.
        for (slot, matcher) in fresh.trial.texts() {
            if let (Rule::File { path, .. }, Some(folder)) = (&matcher.rule, &grader.suite.folder)
                && !folder.join(path).exists()
            {
                fresh.texts.push((slot.clone(), Vec::new()));
            }
        }
        Ok(fresh)
    }

    /// A plain list that is there is the teacher's choice of the tests that count. In a table of
    /// weights, one that is not to count has 0.
    fn add_tests(&self, fresh: &mut Refreshed, seen: &Observation) -> Result<(), Refusal> {
        let Some(results) = self.trial.results() else { return Ok(()) };
        if !results.tests.is_empty() && results.weights.is_none() {
            return Ok(());
        }
        let found = unlisted_tests(results, seen);
        let new = names_to_list(self.grader, self.program, (self.trial, seen.seed), found);
        let new = new.map_err(grader_error)?;
        if results.tests.is_empty() || !new.is_empty() {
            let tests = [&*results.tests, &new].concat();
            fresh.trial.set(Check::Results(Results { tests, ..results.clone() }));
            fresh.tests = Some(new);
        }
        Ok(())
    }

    fn check_it_can_be_written(
        &self,
        fresh: &Refreshed,
        seen: &Observation,
    ) -> Result<(), Refusal> {
        if fresh.tests.as_ref().is_some_and(Vec::is_empty) {
            let said = [tail("stdout", &seen.stdout, 10), tail("stderr", &seen.stderr, 10)];
            let refused = refusal(
                "The reference's run reported no tests.",
                "Check the command, and where `results` looks.",
            );
            return Err(Box::new(refused.showing(said.into_iter().flatten())));
        }
        let wants_a_value = !self.case.origin.has_expectation
            || matches!(self.trial.call_ending(), Some(CallEnding::Returns(_)));
        if wants_a_value
            && let Some(CallOutcome::Returned(value)) = seen.call_outcome()
            && let Some(object) = value.object()
        {
            return Err(refusal(
                format!(
                    "The reference returns {}, which no literal can stand for.",
                    escape(object.to_string())
                ),
                "End the call with a plain value, as in `list(…)`, `str(…)` or `account.balance`.",
            ));
        }
        if self.case.origin.is_shared
            && let Some(what) = unshareable(self.trial, fresh)
        {
            return Err(refusal(
                format!(
                    "The reference's {what} is not what the case says, and with `each` that is \
                     said for every file."
                ),
                "Keep texts in files such as \"{base}.out\". For codes, use a list, or another \
                 case for these files.",
            ));
        }
        Ok(())
    }
}

/// What would have to change in the case's own table.
fn unshareable(trial: &Trial, fresh: &Refreshed) -> Option<String> {
    let is_inline = |slot: &Slot| {
        !trial.matcher(slot).is_some_and(|matcher| matches!(matcher.rule, Rule::File { .. }))
    };
    let text = fresh.texts.iter().find(|(slot, _)| is_inline(slot)).map(|(slot, _)| label(slot));
    let exit = fresh.exit.as_ref().map(|exit| format!("exit, {},", case_text::exit(exit)));
    let ending = fresh.ending.as_ref().map(|_| "returned value".into());
    text.or(exit).or(ending).or(fresh.tests.as_ref().map(|_| "list of tests".into()))
}

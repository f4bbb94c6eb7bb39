//! What a case should expect, going by what the reference did.

use crate::exec::Program;
use crate::judge::{accepts_end, digest, is_same_value, matches, screens};
use crate::model::{
    CallEnding, CallOutcome, Check, End, Exit, Fault, LeftFile, Matcher, Observation, PythonValue,
    Rule, Shortfall, Slot, Trial,
};
use crate::runner::{Grader, observe};

fn text(slot: &Slot, seen: &Observation, screens: &[Vec<u8>]) -> Option<Vec<u8>> {
    match slot {
        Slot::Stdout => Some(seen.stdout.clone()),
        Slot::Stderr => Some(seen.stderr.clone()),
        Slot::Output => Some(seen.both_streams()),
        Slot::File(name) => match seen.files.get(name)? {
            LeftFile::Bytes(bytes) => Some(bytes.clone()),
            _ => None,
        },
        Slot::Step(index) => seen.segment(*index).map(Into::into),
        Slot::Screen(index) => screens.get(*index).cloned(),
    }
}

/// Runs a case without stopping at a step whose exact text is out of date.
pub fn observe_freely(
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    seed: u64,
) -> Result<Observation, Fault> {
    let mut open = trial.clone();
    open.remove(|check| matches!(check, Check::Text(slot, matcher) if slot.is_in_session() && matcher.is_exact()));
    if trial.has_screen() && !open.has_screen() {
        open.set(Check::Text(Slot::Screen(0), Matcher::new(Rule::Any)));
    }
    let seen = observe(grader, program, &open, seed)?;
    match seen.shortfall {
        Some(Shortfall::BeyondTheHost(reason) | Shortfall::Denied(reason)) => Err(Fault(reason)),
        None => Ok(seen),
    }
}

pub struct Refreshed {
    pub trial: Trial,
    /// The texts that changed. For a `sha256`, that is its digits.
    pub texts: Vec<(Slot, Vec<u8>)>,
    /// The exit, if it must be written.
    pub exit: Option<Exit>,
    /// The tests to add to its list.
    pub tests: Option<Vec<String>>,
    /// What the call returns or raises, if that must be.
    pub ending: Option<CallEnding>,
}

impl Refreshed {
    pub fn has_changes(&self) -> bool {
        !self.texts.is_empty()
            || self.exit.is_some()
            || self.tests.is_some()
            || self.ending.is_some()
    }
}

fn new_ending(trial: &Trial, is_blank: bool, seen: &Observation) -> Option<CallEnding> {
    match (seen.call_outcome()?, trial.call_ending()) {
        (CallOutcome::Returned(value), _) if value.object().is_some() => None,
        // It is there for what it prints.
        (CallOutcome::Returned(PythonValue::None), None) if !seen.stdout.is_empty() => None,
        (CallOutcome::Returned(value), Some(CallEnding::Returns(Some(old))))
            if is_same_value(old, value, &trial.leniency) =>
        {
            None
        }
        (CallOutcome::Returned(value), old)
            if is_blank || matches!(old, Some(CallEnding::Returns(_))) =>
        {
            Some(CallEnding::Returns(Some(value.clone())))
        }
        // With no frame, the mistake is in the call itself.
        (CallOutcome::Raised(raised), _) if is_blank && !raised.frames.is_empty() => {
            Some(CallEnding::Raises(raised.kind().into()))
        }
        _ => None,
    }
}

/// Fills the gaps and updates the exact expectations. Patterns stay as they are.
/// `is_blank` means that the case states nothing of its own yet.
pub fn refresh(trial: &Trial, is_blank: bool, seen: &Observation) -> Refreshed {
    let mut fresh = Refreshed {
        trial: trial.clone(),
        texts: Vec::new(),
        exit: None,
        tests: None,
        ending: None,
    };
    let screens = if trial.has_screen() { screens(seen) } else { Vec::new() };
    fresh.ending = new_ending(trial, is_blank, seen);
    if let Some(ending) = &fresh.ending {
        fresh.trial.set(Check::Call(ending.clone()));
    }
    // A function that prints nothing is not asked to: students leave their own prints in.
    let is_a_quiet_call = trial.invocation.call.is_some() && seen.stdout.is_empty();
    let states_stdout =
        is_blank && !trial.has_session() && trial.results().is_none() && !is_a_quiet_call;
    let gaps = trial.gaps().map(if trial.has_screen() { Slot::Screen } else { Slot::Step });
    let mut slots: std::collections::BTreeSet<Slot> =
        trial.texts().map(|(slot, _)| slot.clone()).chain(gaps).collect();
    if states_stdout {
        slots.insert(Slot::Stdout);
    }
    if is_blank && !seen.stderr.is_empty() && trial.results().is_none() {
        slots.insert(Slot::Stderr);
    }
    for slot in slots {
        let Some(mut text) = text(&slot, seen, &screens) else { continue };
        let matcher = match trial.matcher(&slot) {
            None => trial.leniency.matcher(Rule::Equals(text.as_slice().into())),
            Some(old)
                if !old.is_exact()
                    || matches(old, &text) && !(states_stdout && slot == Slot::Stdout) =>
            {
                continue;
            }
            Some(old) if old.whole_text().is_some() => old.expecting(&text),
            Some(old) => {
                let digits = digest(old, &text);
                text = digits.clone().into();
                Matcher { rule: Rule::Sha256(digits), ..old.clone() }
            }
        };
        fresh.trial.set(Check::Text(slot.clone(), matcher));
        fresh.texts.push((slot, text));
    }
    let exit = trial.exit();
    let is_exact = matches!(&exit, Exit::OneOf(codes) if codes.len() == 1);
    let has_gaps = is_blank || trial.gaps().next().is_some();
    fresh.exit = match seen.end {
        _ if accepts_end(&exit, &seen.end) => {
            if is_blank && !fresh.has_changes() && trial.invocation.call.is_none() {
                Some(exit)
            } else {
                None
            }
        }
        End::Exited(code) if is_exact && trial.invocation.call.is_none() => {
            Some(Exit::OneOf(vec![code]))
        }
        End::Waiting if is_exact && has_gaps => Some(Exit::Waiting),
        _ => None,
    };
    if let Some(exit) = &fresh.exit {
        fresh.trial.set(Check::Exit(exit.clone()));
    }
    fresh
}

//! What a case should expect, going by what the reference did.

use crate::exec::{Fault, Program};
use crate::judge::{accepts_end, matches};
use crate::model::{End, Exit, LeftFile, Matcher, Observation, Rule, Trial};
use crate::runner::Grader;

/// A place in a case that holds a matcher.
#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    Stdout,
    Stderr,
    Output,
    File(String),
    Step(usize),
}

impl Slot {
    pub fn all(trial: &Trial) -> Vec<Self> {
        let files = trial.output_files.keys().cloned().map(Self::File);
        (0..trial.session.len())
            .map(Self::Step)
            .chain([Self::Stdout, Self::Stderr, Self::Output])
            .chain(files)
            .collect()
    }

    /// The case's key that the slot is, or lies under.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
            Self::Output => "output",
            Self::File(_) => "output_files",
            Self::Step(_) => "session",
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::File(name) => name.clone(),
            Self::Step(index) => format!("step {}", index + 1),
            _ => self.key().into(),
        }
    }

    pub fn matcher<'a>(&self, trial: &'a Trial) -> Option<&'a Matcher> {
        match self {
            Self::Stdout => trial.stdout.as_ref(),
            Self::Stderr => trial.stderr.as_ref(),
            Self::Output => trial.output.as_ref(),
            Self::File(name) => trial.output_files.get(name),
            Self::Step(index) => trial.session[*index].expect.as_ref(),
        }
    }

    fn set(&self, trial: &mut Trial, matcher: Matcher) {
        match self {
            Self::Stdout => trial.stdout = Some(matcher),
            Self::Stderr => trial.stderr = Some(matcher),
            Self::Output => trial.output = Some(matcher),
            Self::File(name) => drop(trial.output_files.insert(name.clone(), matcher)),
            Self::Step(index) => trial.session[*index].expect = Some(matcher),
        }
    }

    fn text(&self, seen: &Observation) -> Option<Vec<u8>> {
        match self {
            Self::Stdout => Some(seen.stdout.clone()),
            Self::Stderr => Some(seen.stderr.clone()),
            Self::Output => Some(seen.both_streams()),
            Self::File(name) => match seen.files.get(name)? {
                LeftFile::Bytes(bytes) => Some(bytes.clone()),
                _ => None,
            },
            Self::Step(index) => seen.segment(*index).map(Into::into),
        }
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
    for step in &mut open.session {
        step.expect.take_if(|matcher| matcher.whole_text().is_some());
    }
    grader.observe(program, &open, seed)
}

pub struct Refreshed {
    pub trial: Trial,
    /// The texts that changed.
    pub texts: Vec<(Slot, Vec<u8>)>,
    /// The exit, if it must be written.
    pub exit: Option<Exit>,
}

/// Fills the gaps and updates the exact expectations. Patterns stay as they are.
/// `is_blank` means that the case states nothing of its own yet.
pub fn refresh(trial: &Trial, is_blank: bool, seen: &Observation) -> Refreshed {
    let mut fresh = Refreshed { trial: trial.clone(), texts: Vec::new(), exit: None };
    for slot in Slot::all(trial) {
        let Some(text) = slot.text(seen) else { continue };
        let must_state = is_blank && slot == Slot::Stdout && trial.session.is_empty();
        let matcher = match slot.matcher(trial) {
            Some(old) if old.whole_text().is_some() && (must_state || !matches(old, &text)) => {
                old.expecting(&text)
            }
            None if must_state
                || matches!(slot, Slot::Step(_))
                || is_blank && slot == Slot::Stderr && !text.is_empty() =>
            {
                Matcher::new(Rule::Equals(text.as_slice().into()))
            }
            _ => continue,
        };
        slot.set(&mut fresh.trial, matcher);
        fresh.texts.push((slot, text));
    }
    let is_exact = matches!(&trial.exit, Exit::OneOf(codes) if codes.len() == 1);
    let has_gaps = is_blank || trial.session.iter().any(|step| step.expect.is_none());
    fresh.exit = match seen.end {
        _ if accepts_end(&trial.exit, &seen.end) => {
            (is_blank && fresh.texts.is_empty()).then(|| trial.exit.clone())
        }
        End::Exited(code) if is_exact => Some(Exit::OneOf(vec![code])),
        End::Waiting if is_exact && has_gaps => Some(Exit::Waiting),
        _ => None,
    };
    fresh.trial.exit = fresh.exit.clone().unwrap_or(fresh.trial.exit);
    fresh
}

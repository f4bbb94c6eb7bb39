//! What a run must do.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{CallEnding, CommandLine, Content, Matcher, Points};

#[derive(Clone, Debug, Serialize)]
pub enum Check {
    Text(Slot, Matcher),
    Exit(Exit),
    Referee(Judge),
    Results(Results),
    Call(CallEnding),
}

/// A text that a run leaves. The order is that in which faults are told.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Slot {
    /// What was printed during a step.
    Step(usize),
    /// What the terminal shows at the end of a step.
    Screen(usize),
    Stdout,
    Stderr,
    /// Stdout and then stderr, for text that may go to either.
    Output,
    File(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Exit {
    OneOf(Vec<i32>),
    Nonzero,
    Waiting,
    /// Any code, or waiting: how the program ends is not this case's subject.
    Any,
}

/// A test runner's own report, of which each listed test is a result.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    pub source: ResultSource,
    /// Empty only in a suite loaded for `bless`.
    pub tests: Vec<String>,
    /// One for each test, if the suite gives them. A change to them needs no new run.
    #[serde(skip)]
    pub weights: Option<Vec<Points>>,
    /// Runs one test, whose name takes the place of `TEST_PLACE`.
    pub alone: Option<CommandLine>,
    pub scope: RunScope,
}

/// Which tests the command of a trial runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum RunScope {
    All,
    /// It only stands for `alone`, which runs each.
    EachAlone,
    /// It is `alone`, with one test's name.
    One,
}

pub const TEST_PLACE: &str = "{test}";

impl Results {
    pub fn new(source: ResultSource) -> Self {
        let (tests, weights, alone) = Default::default();
        Self { source, tests, weights, alone, scope: RunScope::All }
    }

    pub fn is_alone(&self) -> bool {
        self.scope == RunScope::One
    }

    pub fn is_only_alone(&self) -> bool {
        self.scope == RunScope::EachAlone
    }
}

#[derive(Clone, Debug, Serialize)]
pub enum ResultSource {
    /// A path or a glob, from the working folder.
    Junit(String),
    Tap(Slot),
    /// What a test that passes prints.
    Passes(String),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Judge {
    /// One that speaks the grader's own protocol.
    Helper(Helper),
    Validator(Validator),
}

/// A problem package's output validator. The case's `stdin` is its input file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Validator {
    /// A program or a folder of sources, and then its flags.
    pub command: Vec<String>,
    pub answer: Content,
    /// Whether it talks with the program, which then gets no other input.
    pub is_interactive: bool,
    /// The score in its `score.txt` that earns all the points. With 0, no score counts.
    pub out_of: Option<f64>,
}

/// A referee or a generator.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Helper {
    Command(Vec<String>),
    BuiltIn { name: String, settings: BTreeMap<String, Setting> },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Setting {
    Flag(bool),
    Number(i64),
    Text(String),
    List(Vec<Setting>),
}

impl Check {
    /// A case has one check for each subject, in this order.
    pub(super) fn subject(&self) -> (u8, Option<&Slot>) {
        match self {
            Self::Text(slot, _) => (0, Some(slot)),
            Self::Exit(_) => (1, None),
            Self::Referee(_) => (2, None),
            Self::Results(_) => (3, None),
            Self::Call(_) => (4, None),
        }
    }
}

impl Slot {
    pub fn is_in_session(&self) -> bool {
        matches!(self, Self::Step(_) | Self::Screen(_))
    }
}

impl Exit {
    pub fn allows_waiting(&self) -> bool {
        matches!(self, Self::Waiting | Self::Any)
    }
}

impl ResultSource {
    /// The files that hold the report, as a glob.
    pub fn files(&self) -> Option<&str> {
        match self {
            Self::Junit(files) | Self::Tap(Slot::File(files)) => Some(files),
            Self::Tap(_) | Self::Passes(_) => None,
        }
    }
}

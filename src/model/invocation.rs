//! How a program is started, and what it is given.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Content, Fixture, Keys, Limits, PythonCall, Random, Signal};

#[derive(Clone, Debug, Serialize)]
pub struct Invocation {
    /// What is started, if not the suite's program with `args`.
    pub run: Option<CommandLine>,
    pub args: Vec<String>,
    /// In place of both.
    pub call: Option<PythonCall>,
    pub in_project: bool,
    /// Set if its group shares a folder.
    pub turn: Option<FolderTurn>,
    pub setup: Option<CommandLine>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, Fixture>,
    pub stdin: Option<Content>,
    /// What each step of a session ends with. Only the last may have nothing.
    pub steps: Vec<Option<Reply>>,
    pub terminal: bool,
    /// Whether `stdin` is typed a line at a time, and the output read as Moodle's VPL reads it.
    pub has_vpl_terminal: bool,
    pub limits: Limits,
    pub memory_check: bool,
    pub clock: Clock,
    /// Whether it is a hidden case's, which changes no verdict.
    #[serde(skip)]
    pub is_hidden: bool,
}

/// A case's turn in the folder that its group shares. The places are among the suite's cases.
#[derive(Clone, Debug, Serialize)]
pub struct FolderTurn {
    /// That of the group's first case.
    #[serde(skip)]
    pub first: usize,
    /// That of the case whose files it finds.
    #[serde(skip)]
    pub previous: Option<usize>,
    #[serde(skip)]
    pub place: usize,
    /// A digest of the cases before it, since a change to one of them can change its verdict.
    pub history: [u8; 32],
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum CommandLine {
    Shell(String),
    Words(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Reply {
    Line(String),
    EndOfInput,
    Keys(Keys),
    Signal(Signal),
}

/// The time of day that a program sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Clock {
    #[default]
    Real,
    /// It starts at a moment made from the run's seed.
    Fixed,
    /// In seconds since 1970.
    StartingAt(i64),
}

impl Clock {
    /// In nanoseconds since 1970; none for the real clock.
    pub fn start(self, seed: u64) -> Option<i64> {
        const SECOND: i64 = 1_000_000_000;
        // From 2033 to 2037: later than any file's real time, and within 32 bits.
        const MOMENTS: [i64; 2] = [2_000_000_000 * SECOND, 2_140_000_000 * SECOND];
        match self {
            Self::Real => None,
            Self::Fixed => Some(Random::new(seed).between(MOMENTS[0], MOMENTS[1])),
            Self::StartingAt(seconds) => Some(seconds * SECOND),
        }
    }
}

impl Invocation {
    /// A source that a program is given as input must not be taken for one of its modules.
    pub fn is_data(&self, name: &str) -> bool {
        self.call.is_some() || super::Language::of_file(name.as_ref()).is_none()
    }

    pub fn new(limits: Limits, clock: Clock) -> Self {
        Self {
            run: None,
            args: Vec::new(),
            call: None,
            in_project: false,
            turn: None,
            setup: None,
            env: BTreeMap::new(),
            files: BTreeMap::new(),
            stdin: None,
            steps: Vec::new(),
            terminal: true,
            has_vpl_terminal: false,
            limits,
            memory_check: false,
            clock,
            is_hidden: false,
        }
    }

    /// `stdin` as it is typed on VPL's terminal.
    pub fn typed_lines(&self) -> Vec<Reply> {
        let bytes = self.stdin.as_ref().map(Content::bytes).unwrap_or_default();
        let typed = |line: &str| match line.strip_suffix('\n') {
            Some(whole) => Reply::Line(whole.into()),
            None => Keys::parse(&line.replace('<', "<lt>")).map_or(Reply::EndOfInput, Reply::Keys),
        };
        String::from_utf8_lossy(&bytes).split_inclusive('\n').map(typed).collect()
    }

    pub fn starts_in_project(&self) -> bool {
        self.in_project || self.run.is_some()
    }
}

impl CommandLine {
    /// With `value`, as one word, wherever `mark` stands.
    pub fn filled(&self, mark: &str, value: &str) -> Self {
        match self {
            Self::Shell(text) => {
                let mut pieces = text.split(mark);
                let start = pieces.next().unwrap_or_default().to_owned();
                Self::Shell(pieces.fold(start, |done, piece| {
                    let word = super::shell::as_one_word(&done, value);
                    done + &word + piece
                }))
            }
            Self::Words(words) => {
                Self::Words(words.iter().map(|it| it.replace(mark, value)).collect())
            }
        }
    }

    /// As a shell would take it.
    pub fn text(&self) -> String {
        match self {
            Self::Shell(text) => text.clone(),
            Self::Words(words) => {
                shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
            }
        }
    }
}

impl Reply {
    /// A terminal silently cuts a longer line.
    pub const LONGEST_ON_A_TERMINAL: usize = 4095;

    /// Whether it may be meant for a program that is busy, and not asking for input.
    pub fn may_interrupt(&self) -> bool {
        matches!(self, Self::Keys(_) | Self::Signal(_))
    }
}

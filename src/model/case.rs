//! One case of a suite.

use std::collections::BTreeMap;

use super::{Content, Limits, Matcher, Points, Random};

#[derive(Clone, Debug)]
pub struct Case {
    /// The group, a slash and the name.
    pub id: String,
    pub description: String,
    pub hint: String,
    pub points: Points,
    pub hidden: bool,
    pub pinned: bool,
    pub probe: bool,
    pub origin: Origin,
    pub task: Task,
}

/// Where a case was written.
#[derive(Clone, Debug)]
pub struct Origin {
    /// From the suite's folder.
    pub file: String,
    /// Its place among that file's cases.
    pub index: usize,
    /// False if the case states no expectation, and waits for `bless` to give it some.
    pub has_expectation: bool,
}

/// Everything that decides a case's verdict, and nothing that only decides its worth.
#[derive(Clone, Debug, Hash)]
pub enum Task {
    Run(Box<Trial>),
    Project(ProjectCheck),
}

#[derive(Clone, Debug, Hash)]
pub struct Trial {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, Content>,
    pub stdin: Option<Content>,
    pub session: Vec<Step>,
    pub referee: Option<Helper>,
    pub terminal: bool,
    pub stdout: Option<Matcher>,
    pub stderr: Option<Matcher>,
    /// Stdout and then stderr, for text whose stream is free.
    pub output: Option<Matcher>,
    pub output_files: BTreeMap<String, Matcher>,
    pub exit: Exit,
    pub limits: Limits,
    pub runs: u32,
    /// The first run's seed, in place of the one made from the case's id.
    pub seed: Option<u64>,
    pub memory_check: bool,
    pub clock: Clock,
}

/// The time of day that a program sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

#[derive(Clone, Debug, Hash)]
pub struct Step {
    /// Missing only in a suite loaded for `bless`.
    pub expect: Option<Matcher>,
    pub reply: Option<Reply>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    Line(String),
    EndOfInput,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    OneOf(Vec<i32>),
    Nonzero,
    Waiting,
    /// Any code, or waiting: how the program ends is not this case's subject.
    Any,
}

/// A referee or a generator.
#[derive(Clone, Debug, Hash)]
pub enum Helper {
    Command(Vec<String>),
    BuiltIn { name: String, settings: BTreeMap<String, Setting> },
}

#[derive(Clone, Debug, Hash)]
pub enum Setting {
    Flag(bool),
    Number(i64),
    Text(String),
    List(Vec<Setting>),
}

#[derive(Clone, Debug, Hash)]
pub enum ProjectCheck {
    Make(MakeRule),
    AllowedFunctions(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MakeRule {
    Re,
    Clean,
    Fclean,
    NoRelink,
}

impl Reply {
    /// A terminal silently cuts a longer line.
    pub const LONGEST_ON_A_TERMINAL: usize = 4095;
}

impl Exit {
    pub fn allows_waiting(&self) -> bool {
        matches!(self, Self::Waiting | Self::Any)
    }
}

/// The two parts of a case's id. A group may hold slashes; a name may not.
pub fn group_and_name(id: &str) -> (&str, &str) {
    id.rsplit_once('/').unwrap_or(("", id))
}

impl Case {
    pub fn trial(&self) -> Option<&Trial> {
        match &self.task {
            Task::Run(trial) => Some(trial),
            Task::Project(_) => None,
        }
    }

    pub fn group(&self) -> &str {
        group_and_name(&self.id).0
    }

    pub fn name(&self) -> &str {
        group_and_name(&self.id).1
    }
}

impl Trial {
    pub fn new(limits: Limits, clock: Clock) -> Self {
        Self {
            args: Vec::new(),
            env: BTreeMap::new(),
            files: BTreeMap::new(),
            stdin: None,
            session: Vec::new(),
            referee: None,
            terminal: true,
            stdout: None,
            stderr: None,
            output: None,
            output_files: BTreeMap::new(),
            exit: Exit::OneOf(vec![0]),
            limits,
            runs: 1,
            seed: None,
            memory_check: false,
            clock,
        }
    }

    /// Whether input is given a line at a time, as the program asks for it.
    pub fn is_dialogue(&self) -> bool {
        !self.session.is_empty() || self.referee.is_some() && self.stdin.is_none()
    }

    pub fn matchers(&self) -> impl Iterator<Item = &Matcher> {
        let steps = self.session.iter().filter_map(|step| step.expect.as_ref());
        steps
            .chain([&self.stdout, &self.stderr, &self.output].into_iter().flatten())
            .chain(self.output_files.values())
    }

    /// Runs are numbered from 0.
    pub fn seed_for(&self, case_id: &str, run: u32) -> u64 {
        self.seed
            .map_or_else(|| Random::seed_for(case_id, run.into()), |first| first + u64::from(run))
    }
}

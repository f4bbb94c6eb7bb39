//! What a program did in one run. Nothing here says whether that was right.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use super::{Breach, CallOutcome, CallReport, Reply, Ruling, Signal};

#[derive(Clone, Debug)]
pub struct Observation {
    pub seed: u64,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub exchanges: Vec<Exchange>,
    pub end: End,
    /// The files that the case asks about.
    pub files: BTreeMap<String, LeftFile>,
    /// The files that a test runner wrote its results to.
    pub reports: Vec<LeftFile>,
    /// The signal that the case itself sent, if the program ended by it.
    pub ended_by: Option<Signal>,
    pub cpu: Duration,
    /// Of the largest single process.
    pub peak_memory: u64,
    /// Where they were counted, for every process.
    pub instructions: Option<u64>,
    pub ruling: Option<Ruling>,
    /// For a call, once the top level has run.
    pub call: Option<CallReport>,
    /// What a memory checker complained of.
    pub memory_report: Option<String>,
    /// True if the host hid whether the program was waiting for input.
    pub guessed: bool,
    /// What the host did not do as the case asks, so that a failure says nothing of the program.
    pub shortfall: Option<Shortfall>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    /// No setting would help. It is a whole sentence, as is the other.
    BeyondTheHost(String),
    /// The confinement refused it something that a sound program may need.
    Denied(String),
}

/// One input, and how much of stdout came before it.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub printed: usize,
    pub reply: Reply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Crashed(Signal),
    /// Stopped while it was asking for input.
    Waiting,
    Exceeded(Breach),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LeftFile {
    Bytes(Vec<u8>),
    /// With the names that are there instead.
    Missing(Vec<String>),
    /// A folder, a pipe, or a link that leads outside.
    NotAFile,
    TooLarge(u64),
}

/// What running one make rule did to a project that had just been built.
pub struct MakeEffect {
    pub binary_exists: bool,
    pub binary_changed: bool,
    /// The files and folders that there were, from the project's folder.
    pub before: BTreeSet<PathBuf>,
    pub after: BTreeSet<PathBuf>,
    /// The sources that were handed in, and that it has removed.
    pub lost_sources: Vec<String>,
}

impl Observation {
    /// For tests of decisions: a run that did nothing else.
    #[cfg(test)]
    pub fn of(stdout: &str, end: End) -> Self {
        let (seed, stderr, exchanges, files, reports, ended_by) = Default::default();
        let (cpu, peak_memory, ruling, memory_report, guessed) = Default::default();
        let stdout = stdout.into();
        Self {
            seed,
            stdout,
            stderr,
            exchanges,
            end,
            files,
            reports,
            ended_by,
            cpu,
            peak_memory,
            ruling,
            call: None,
            instructions: None,
            memory_report,
            guessed,
            shortfall: None,
        }
    }

    pub fn call_outcome(&self) -> Option<&CallOutcome> {
        self.call.as_ref()?.outcome.as_ref()
    }

    pub fn both_streams(&self) -> Vec<u8> {
        [&*self.stdout, &self.stderr].concat()
    }

    /// What was printed after input `index - 1` and before input `index`, if it came to that.
    pub fn segment(&self, index: usize) -> Option<&[u8]> {
        let start = match index.checked_sub(1) {
            Some(previous) => self.exchanges.get(previous)?.printed,
            None => 0,
        };
        let end = self.exchanges.get(index).map_or(self.stdout.len(), |exchange| exchange.printed);
        Some(&self.stdout[start..end])
    }
}

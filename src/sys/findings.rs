//! What a system tells of itself, of a running program and of an executable.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What this host lets the grader enforce.
#[derive(Clone, Copy, Default)]
pub struct Guards {
    pub files: bool,
    pub truncation: bool,
    pub signals: bool,
    pub network: bool,
    pub system_calls: bool,
    pub private_machine: bool,
    /// Programs run as a user who owns nothing.
    pub other_user: bool,
}

impl Guards {
    /// Each guard as reports name it, and whether it is in force.
    pub fn named(self) -> [(&'static str, bool); 5] {
        [
            ("files", self.files),
            ("truncation", self.truncation),
            ("signals", self.signals),
            ("network", self.network),
            ("system calls", self.system_calls),
        ]
    }

    /// Whether a program is kept from the suite, the results and the user's files.
    pub fn keep_it_apart(self) -> bool {
        self.files || self.private_machine || self.other_user
    }
}

/// What an engine can do for a case, apart from confining it.
pub struct Abilities {
    /// A terminal silently cuts a longer line.
    pub longest_typed_line: usize,
    /// Whether a file's mode stops a program.
    pub enforces_modes: bool,
    /// Whether it has a loopback to give, on a host that allows that.
    pub has_loopbacks: bool,
    pub checks_memory: bool,
    /// Whether two files' names may differ only in their case.
    pub tells_case_apart: bool,
    /// Whether it can tell a program's own calls of the C library from its toolchain's.
    pub reads_calls: bool,
}

/// Something that a sound program may need, and that confinement can deny.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Amenity {
    TemporaryFolder,
    SharedMemory,
}

/// A program's processes, at one look.
pub struct Census {
    /// Parents first.
    pub members: Vec<Relative>,
    /// Of those that have ended, and that no member waited for.
    pub orphans_cpu: Duration,
}

/// One process of a program.
pub struct Relative {
    pub id: i32,
    pub is_zombie: bool,
    /// Whether one of its threads runs, or could.
    pub is_running: bool,
    pub threads: u64,
    pub own_cpu: Duration,
    /// Of the children that it has waited for.
    pub reaped_cpu: Duration,
    pub resident: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Busy,
    Waiting,
    /// It would take input, but a timer is running and may make it print first.
    WaitingOnTimerToo,
    /// It waits for input, while another thread or a signal has a timer that is most often idle.
    /// An engine that cannot see timers says this of every program that waits.
    WaitingBesideATimer,
    /// It is asleep, and this host does not show in what.
    Hidden,
}

#[derive(Debug, PartialEq, Eq)]
pub enum FileKind {
    /// An executable for this machine, or a file that may only be run, not read.
    Native,
    /// The words of its `#!` line: the interpreter, then at most one argument.
    Script(Vec<String>),
    /// A source file, or a script with no `#!` line.
    Text,
    /// Completes "it is".
    Unusable(&'static str),
}

impl FileKind {
    /// Completes "it is", for a file that cannot be started by itself.
    pub fn flaw(&self) -> Option<&'static str> {
        match self {
            Self::Native | Self::Script(_) => None,
            Self::Text => Some("neither an executable nor a script with a #! line"),
            Self::Unusable(what) => Some(what),
        }
    }
}

/// What a compiled program's symbols show of how it will behave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbols {
    pub may_use_chance: bool,
    /// It may follow `argv[0]` to its own file.
    pub may_find_itself: bool,
    /// It asks for what programs seed their chance with.
    pub seeds_itself: bool,
    /// It reads without a buffer of the C library's, so it may take one read for one line.
    pub reads_unbuffered: bool,
    pub sends_signals: bool,
}

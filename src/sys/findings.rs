//! What a system tells of itself, of a running program and of an executable.

/// What this host lets the grader enforce.
#[derive(Clone, Copy, Default)]
pub struct Guards {
    pub files: bool,
    pub truncation: bool,
    pub signals: bool,
    pub system_calls: bool,
    /// Whether builds too can change modes and times only in their own folders.
    pub attributes: bool,
    pub private_machine: bool,
}

impl Guards {
    /// Each guard as reports name it, and whether it is in force.
    pub fn named(self) -> [(&'static str, bool); 5] {
        [
            ("files", self.files),
            ("truncation", self.truncation),
            ("signals", self.signals),
            ("network", self.system_calls),
            ("system calls", self.system_calls),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Busy,
    Waiting,
    /// It would take input, but a timer is running and may make it print first.
    WaitingOnTimerToo,
    /// It waits for input, while another thread or a signal has a timer that is most often idle.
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
            Self::Text => Some("neither a Linux executable nor a script with a #! line"),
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

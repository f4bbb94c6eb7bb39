//! The signals that a program dies of, or that a case sends it.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Signal {
    Segmentation,
    Abort,
    Arithmetic,
    Bus,
    Illegal,
    Trap,
    BrokenPipe,
    ForbiddenCall,
    Kill,
    Interrupt,
    Terminate,
    HangUp,
    Quit,
    Suspend,
    Continue,
    User1,
    User2,
    Alarm,
    Resize,
    Other(i32),
}

impl Signal {
    /// Without their `SIG`.
    pub const NAMES: [(&str, Self); 19] = [
        ("INT", Self::Interrupt),
        ("TERM", Self::Terminate),
        ("HUP", Self::HangUp),
        ("QUIT", Self::Quit),
        ("TSTP", Self::Suspend),
        ("CONT", Self::Continue),
        ("USR1", Self::User1),
        ("USR2", Self::User2),
        ("ALRM", Self::Alarm),
        ("WINCH", Self::Resize),
        ("KILL", Self::Kill),
        ("PIPE", Self::BrokenPipe),
        ("SEGV", Self::Segmentation),
        ("ABRT", Self::Abort),
        ("FPE", Self::Arithmetic),
        ("BUS", Self::Bus),
        ("ILL", Self::Illegal),
        ("TRAP", Self::Trap),
        ("SYS", Self::ForbiddenCall),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, signal)| signal)
    }

    /// Whether a program gets it for what it did, and not from another.
    pub fn is_a_fault(self) -> bool {
        matches!(
            self,
            Self::Segmentation
                | Self::Abort
                | Self::Arithmetic
                | Self::Bus
                | Self::Illegal
                | Self::Trap
                | Self::ForbiddenCall
        )
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Segmentation => "segmentation fault: it used memory that is not its own",
            Self::Abort => "aborted: a failed assertion, an uncaught exception or a damaged heap",
            Self::Arithmetic => "arithmetic error: usually a division by zero",
            Self::Bus => "bus error: it used an invalid address",
            Self::Illegal | Self::Trap => "illegal instruction: often a missing return value",
            Self::BrokenPipe => "broken pipe: it wrote to a pipe that nothing reads",
            Self::ForbiddenCall => "forbidden system call: a 32-bit program needs --isolation off",
            _ => "killed by a signal",
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self, Self::NAMES.iter().find(|(_, known)| known == self)) {
            (Self::Other(number), _) => write!(out, "signal {number}"),
            (_, named) => write!(out, "SIG{}", named.map_or("", |(name, _)| name)),
        }
    }
}

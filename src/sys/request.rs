//! What a caller asks of a program.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::Limits;

/// Where a private machine shows the working folder and the project, the same on every host.
pub const WORK_FOLDER: &str = "/student";
pub const SUBMISSION: &str = "/submission";

/// How much the engine is to confine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Confinement {
    None,
    /// With the guards that the host has, as for one's own work.
    Available,
    /// As another user if nothing else keeps it apart, as for someone else's work.
    Strict,
}

/// Who is shown what a run prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Student,
    /// It is a hidden case's.
    Staff,
}

/// How far a program is trusted.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Program,
    /// A program with a loopback network of its own.
    Networked,
    Unconfined,
}

pub struct Command<'a> {
    /// Absolute. This and the other paths of a command are as the program sees them.
    pub executable: &'a Path,
    pub argv: &'a [OsString],
    pub env: &'a [(OsString, OsString)],
    pub start_in: &'a Path,
    pub project: Option<Project<'a>>,
    pub chance: Option<Chance>,
    /// Whether the case put files in the lease's folder.
    pub has_files: bool,
    /// Whether some file's mode must stop the program, even where the grader runs as root.
    pub obeys_modes: bool,
    pub input: Input<'a>,
    pub limits: Limits,
    pub policy: Option<&'a Policy>,
}

/// What a confined program may open, besides the system and its working folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Canonical paths that stay closed, even below a folder that may be read.
    pub hidden: Vec<PathBuf>,
    /// Folders whose names alone may be read.
    pub listed: Vec<PathBuf>,
    /// Paths through links that must keep working, without granting what they lead to.
    pub followed: Vec<PathBuf>,
}

/// Makes a program's chance follow the run's seed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Chance {
    pub seed: u64,
    /// Where a fixed clock starts, in nanoseconds since 1970.
    pub clock: Option<i64>,
    /// False for a program that asks for nothing that the library answers, and starts sooner without.
    pub needs_library: bool,
    /// Whether the first process is the shell of a `run`, whose children's crashes are noted.
    pub is_shell: bool,
}

/// The scratch folder with the submission in it, as the grader sees it.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub folder: &'a Path,
    pub is_writable: bool,
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// These bytes through a pipe, then the end.
    Fixed(&'a [u8]),
    Pipe,
    /// One that passes bytes unchanged, with stderr apart.
    Terminal,
    /// An ordinary terminal, with echo and Ctrl-C, for all three streams.
    Screen,
}

impl Input<'_> {
    pub fn is_terminal(self) -> bool {
        matches!(self, Self::Terminal | Self::Screen)
    }
}

/// A run to repeat under a debugger.
#[derive(Serialize, Deserialize)]
pub struct Rerun {
    pub env: Vec<(OsString, OsString)>,
    pub input: Feed,
    pub stack: u64,
    pub chance: Chance,
    pub was_on_terminal: bool,
    /// Whether it must see its real process id, and not the one that it had when it was graded.
    pub needs_real_id: bool,
    /// With its own folders among what it may write.
    pub policy: Policy,
}

#[derive(Serialize, Deserialize)]
pub enum Feed {
    Whole(Vec<u8>),
    /// A line for each read, as on a terminal. `None` is an end of input.
    Lines(Vec<Option<String>>),
    Keyboard,
}

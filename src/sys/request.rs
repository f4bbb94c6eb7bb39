//! What a caller asks of a program.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::chance::Chance;
use super::file_guard::Policy;
use crate::model::Limits;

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
    pub policy: Option<&'a Arc<Policy>>,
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

//! Starts builds and programs, offers wait and send, and records what happened.

mod blame;
mod build;
mod build_command;
mod build_outcome;
mod command;
mod debugger;
mod dialogue;

mod fixtures;
mod habits;
mod helper;

mod language;
mod leavings;
mod litter;
mod make_rule;
mod memory;
mod origin;
mod prepare;
mod probe;
mod program;
mod project;
mod rebuild;
mod run;
mod sandbox;
mod sources;
mod stage;
mod start;
mod symbols;
mod toolchain;
mod validator;
mod waiting;
mod workspace;

use std::path::Path;

use crate::sys::files;

pub use crate::sys::executable::Format;
pub use build_command::CommandRun;
pub use build_outcome::{BuildFailure, BuildNotes};
pub use command::check_commands;
pub use debugger::arguments_for_gdb;
pub use dialogue::Dialogue;
pub use fixtures::place_fixtures;
pub use helper::{ExternalReferee, generate};
pub use language::starts_a_program;
pub use litter::{is_dependency_folder, is_environment, is_litter};
pub use origin::Flavour;
pub use probe::{Inspection, Probe};
pub use program::{Program, REFERENCE_ARGUMENT, Target};
pub use project::{find_project, required_file};
pub use rebuild::Rebuilt;
pub use sandbox::Sandbox;
pub use sources::{
    CopyError, Products, copy as copy_sources, file_within, is_inward_link, overlay, own_files,
    source_files,
};
pub use waiting::OutputStatus;

/// A fault of the grader, the suite or the machine: never the student's, and never a zero.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

impl Fault {
    /// For `map_err`. `doing` completes "The grader could not".
    pub fn while_trying(doing: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self(format!("The grader could not {doing}: {error}."))
    }
}

/// Replaces a file atomically. The fault names it.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Fault> {
    files::write_atomically(path, bytes)
        .map_err(Fault::while_trying(format!("write {}", path.display())))
}

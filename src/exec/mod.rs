//! Starts builds and programs, offers wait and send, and records what happened.

mod build;
mod executable;
mod helper;
mod job;
mod memory;
mod program;
mod run;
mod sandbox;
mod sources;
mod toolchain;

use std::path::Path;

use crate::sys::files;

pub use build::{BuildFailure, SEVERAL_PROJECTS};
pub use executable::{Format, imports};
pub use helper::{ExternalReferee, generate};
pub use job::Job;
pub use program::{Program, REFERENCE_ARGUMENT, Target};
pub use run::Dialogue;
pub use sandbox::Sandbox;
pub use sources::{
    CopyError, Products, copy as copy_sources, find_project, is_inward_link, is_litter,
    required_file, source_files,
};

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

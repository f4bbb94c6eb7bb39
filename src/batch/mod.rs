//! Grading a class: from a download to a gradebook. Nothing here prints.

mod adjustments;
mod archive;
mod directory;
mod download;
mod enrolment;
mod entry;
mod fingerprint;
mod fixes;
mod gradebook;
mod grading;
mod layout;
mod manifest;
mod merge;
mod movement;
mod names;
mod numbers;
mod ownership;
mod plan;
mod roster;
mod selection;
mod shard;
mod sheet;
mod site;
mod staging;
mod store;
mod summary;
mod teams;
mod workflow;

pub use download::Download;
pub use merge::Merge;
pub use movement::{Mark, Movement};
pub use plan::{CLASS_PAGE, GRADEBOOK, GRADES, Graded, SheetPaths};
pub use shard::Shard;
pub use staging::{Prepared, is_sources, prepare_target, recognise};
pub use store::Store;
pub use workflow::{Request, Workflow};

use crate::exec::Fault;

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    /// Something that the user gave cannot be used.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Fault(#[from] Fault),
}

//! Grading a class: from a download to a gradebook. Nothing here prints.

mod adjustments;
mod archive;
mod attempt;
mod checksum;
mod conclusion;
mod continuity;
mod deadline;
mod decisions;
mod directory;
mod download;
mod draft;
mod enrolment;
mod entry;
pub mod export;
mod finder;
mod fingerprint;
mod fixes;
mod git;
mod gradebook;
mod grading;
mod history;
mod identical;
mod layout;
mod ledger;
mod lists;
mod manifest;
mod marks;
mod merge;
mod movement;
mod names;
mod nested;
mod numbers;
mod ownership;
mod plan;
mod prepared;
mod record;
mod roster;
mod selection;
mod shard;
mod sheet;
mod site;
mod source_copy;
mod staging;
mod store;
mod summary;
mod teams;
mod workflow;

pub use deadline::{LateRule, Moment, Remembered};
pub use decisions::Decisions;
pub use download::Download;
pub use lists::ListPaths;
pub use marks::writing::MARKS;
pub use merge::Merge;
pub use movement::{Mark, Movement};
pub use plan::{CLASS_PAGE, GRADEBOOK, GRADES, Graded};
pub use prepared::{Prepared, is_sources, prepare_target, recognise};
pub use shard::Shard;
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

//! Grading a class: from a download to a gradebook. Nothing here prints.

mod adjustments;
mod archive;
mod discover;
mod fingerprint;
pub mod gradebook;
mod grading;
mod merge;
mod movement;
mod names;
mod roster;
mod shard;
mod sheet;
mod site;
mod staging;
mod store;
mod summary;

pub use adjustments::read as read_adjustments;
pub use discover::{Download, Entry};
pub use grading::Batch;
pub use merge::merge;
pub use movement::Movement;
pub use roster::{add_missing, read as read_roster};
pub use shard::Shard;
pub use store::{Manifest, Store};

use crate::exec::Fault;

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    /// Something that the user gave cannot be used.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Fault(#[from] Fault),
}

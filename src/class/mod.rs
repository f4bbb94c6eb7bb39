//! Grading a class: from a download to a gradebook. Nothing here prints.

mod continuity;
mod draft;
mod entry;
pub mod export;
mod grading;
mod identical;
mod ledger;
mod merge;
mod people;
mod plan;
mod selection;
mod site;
pub mod staff;
mod store;
mod summary;
mod workflow;

pub use entry::{Files, Obstacle, Revision, Shard, StagingError};
pub use export::{Feedback, MoodleVersion};
pub use merge::Merge;
pub use plan::{CLASS_PAGE, GRADEBOOK, GRADES, Graded};
pub use site::{Download, is_document, name_of};
pub use staff::{Decisions, LateRule, ListPaths, MARKS, Remembered};
pub use store::{Mark, Movement, Store};
pub use workflow::{Request, Workflow};

use crate::model::Fault;

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    /// Something that the user gave cannot be used.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Fault(#[from] Fault),
}

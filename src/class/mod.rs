//! Grading a class: from a download to a gradebook. Nothing here prints.
//!
//! `workflow.rs` tells the whole story, and `merge.rs` that of joining shards.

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
mod request;
mod selection;
mod site;
mod staff;
mod store;
mod summary;
mod workflow;

pub use entry::Shard;
pub use merge::Merge;
pub use plan::{CLASS_PAGE, GRADEBOOK, GRADES, Graded};
pub use request::Request;
pub use selection::vote;
pub use site::{Download, Feedback, MoodleVersion};
pub use staff::{Decisions, LateRule, ListPaths, MARKS, Remembered};
pub use store::{Movement, Scored, Store};
pub use workflow::Workflow;

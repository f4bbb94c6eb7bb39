//! Grading a class: from a download to a gradebook. Nothing here prints.
//!
//! `downloads.rs` and `merge.rs` gather a run's inputs, and `workflow.rs` tells the rest.

mod class_suite;
mod conclusion;
mod desk;
mod downloads;
mod draft;
mod entry;
mod explaining;
pub mod export;
mod grading;
mod identical;
mod inputs;
mod intake;
mod ledger;
mod merge;
mod migration;
mod muster;
mod people;
mod plan;
mod publishing;
mod rescoring;
mod selection;
mod shelf;
mod site;
mod staff;
mod store;
mod summary;
mod versions;
mod visible_cases;
mod work_in;
mod workflow;

pub use class_suite::ClassSuite;
pub use desk::{ClassDesk, PageForm, SuiteChange};
pub use downloads::{Remembered, Request};
pub use entry::Shard;
pub use explaining::explain_class;
pub use merge::Shards;
pub use migration::migrate;
pub use publishing::{CLASS_PAGE, GRADEBOOK, GRADES, Graded};
pub use selection::vote;
pub use shelf::Shelf;
pub use site::{Download, Feedback, MoodleVersion};
pub use staff::{Amount, LateRule, MARKS, Options, RunOptions, Setback, Topic, grace};
pub use store::{Movement, Scored, Store, is_kept};
pub use work_in::work_in;
pub use workflow::{News, Workflow};

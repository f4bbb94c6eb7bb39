//! One file a format. Each turns results into text, and none decides a verdict.
//!
//! Callers take the hidden cases' contents out of a report before it comes here.

mod annotations;
pub mod class_table;
pub mod details;
pub mod github;
pub mod grades_csv;
pub mod gradescope;
mod group_table;
pub mod html;
pub mod json;
pub mod junit;
pub mod listing;
pub mod markdown;
mod phrases;
pub mod priority;
mod remarks;
mod style;
mod summaries;
pub mod tap;
pub mod terminal;
pub mod whole_run;

pub use phrases::confinement;
pub use style::{Appearance, Tone};

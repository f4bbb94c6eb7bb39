//! Drives cases to their results, in parallel, and tells of them in order. Never prints.

mod agenda;
mod by_hand;
mod case;
mod choice;
mod debugging;
mod drive;
mod explaining;
mod exposure;
mod grader;
mod host_blame;
mod project;
mod schedule;
mod scope;
mod submission;

pub use agenda::{Agenda, Assignment};
pub use choice::recognise;
pub use debugging::Repetition;
pub use grader::{Grader, reference_path};
pub use host_blame::grader_error;
pub use submission::Submission;

pub use schedule::pool;

//! Drives cases to their results, in parallel, and tells of them in order. Never prints.

mod agenda;
mod by_hand;
mod case;
mod choice;
mod debugging;
mod drive;
mod explaining;
mod grader;
mod host_blame;
mod project;
mod schedule;
mod scope;

pub use agenda::{Agenda, Assignment};
pub use choice::recognise;
pub use debugging::Repetition;
pub use grader::{Grader, Submission, grader_error, reference_path};

pub use schedule::pool;

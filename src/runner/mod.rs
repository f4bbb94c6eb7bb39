//! Drives cases to their results, in parallel, and tells of them in order. Never prints.

mod agenda;
mod annotating;
mod by_hand;
mod case;
mod choice;
mod contest;
mod counted;
mod debugging;
mod drive;
mod explaining;
mod exposure;
mod grader;
mod host_blame;
mod libraries;
mod losses;
mod observing;
mod preparing;
mod project;
mod schedule;
mod scope;
mod staff_lines;
mod submission;
#[cfg(test)]
mod tests;

pub use agenda::{Agenda, Assignment};
pub use case::{first_failure, grade_case};
pub use choice::recognise;
pub use debugging::{Repetition, build_for_debugging, failing_run, trial_to_repeat};
pub use explaining::{conclude_alone, explain, regain_leads, unexplained, worth_explaining};
pub use exposure::{exposures, shared_exposures, why_not_apart, why_not_hidden};
pub use grader::{Grader, reference_path};
pub use host_blame::grader_error;
pub use observing::observe;
pub use preparing::{prepare, prepare_solution};
pub use schedule::{grade, grade_quietly, grade_until, pool};
pub use scope::{automatic_share, class_scheme, scheme, skip};
pub use submission::Submission;

//! From a failed run to a place in the source. Nothing here changes a verdict.
//!
//! What needs no new run comes first: an interpreter's trace, and the string that holds a wrong
//! text. For C and C++ the `Workbench` then builds the sources again and repeats the run, and an
//! `Inquiry` decides which of the errors that it sees is the cause.

mod authorship;
mod controls;
mod crash;
mod declaration;
mod defect;
mod hang;
mod inquiry;
mod literal;
mod loops;
mod sanitizer;
mod sources;
mod tools;
mod trace;
mod traceback;
mod valgrind;
mod wording;
mod workbench;

pub use declaration::CARELESS_MAIN;
pub use inquiry::{FailedRun, Inquiry};
pub use workbench::Repeater;

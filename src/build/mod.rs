//! From files to a program.

mod blame;
mod command;
mod from_sources;
mod language;
mod make_rule;
mod outcome;
mod prepare;
mod rebuild;

pub use command::CommandRun;
pub use language::starts_a_program;
pub use outcome::{BuildFailure, BuildNotes};
pub use rebuild::Rebuilt;

//! From files to a program.

mod blame;
mod command;
mod from_sources;
mod language;
mod make_rule;
mod outcome;
mod prepare;
mod program;
mod rebuild;
mod validator;

pub use command::CommandRun;
pub use language::starts_a_program;
pub use make_rule::try_make;
pub use outcome::{BuildFailure, BuildNotes};
pub use prepare::prepare;
pub use rebuild::{Rebuilt, rebuild};
pub use validator::build_validator;

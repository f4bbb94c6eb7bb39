//! From files to a program, or to each program that the files could be.

mod altering;
mod attempts;
mod blame;
mod command;
mod documents;
mod language;
mod make_rule;
mod mending;
mod misnamed;
pub mod notebook;
mod outcome;
mod prepare;
mod program;
mod projects;
mod rebuild;
mod validator;
mod workshop;

pub use altering::{Alterable, Altered};
pub use command::CommandRun;
pub use make_rule::{has_built_with_make, try_make};
pub use outcome::{BuildFailure, BuildNotes, Candidate, MOST_CANDIDATES};
pub use prepare::prepare;
pub use rebuild::{Rebuilt, rebuild};
pub use validator::build_validator;

/// Where in a project a build puts what is not the program.
const WORK: &str = ".grader-build";

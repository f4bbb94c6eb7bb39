//! Starts builds and programs, offers wait and send, and records what happened.

mod command;
mod debugger;
mod dialogue;
mod fixtures;
mod habits;
mod helper;
mod leavings;
mod memory;
mod origin;
mod probe;
mod program;
mod run;
mod sandbox;
mod stage;
mod start;
mod symbols;
pub mod toolchain;
mod validator;
mod waiting;
mod workspace;

pub use habits::Habits;
pub use origin::Origin;
pub use waiting::{Until, Watched};
pub use workspace::Workspaces;

pub use crate::sys::executable::Format;
pub use command::check_commands;
pub use debugger::arguments_for_gdb;
pub use dialogue::Dialogue;
pub use fixtures::place_fixtures;
pub use helper::{ExternalReferee, generate};
pub use origin::Flavour;
pub use probe::{Inspection, Probe};
pub use program::{Program, REFERENCE_ARGUMENT, Target};
pub use sandbox::Sandbox;
pub use start::SHELL;
pub use waiting::OutputStatus;

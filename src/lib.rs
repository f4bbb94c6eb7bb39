//! The `grader` command, which grades programming assignments against cases written in TOML.
//!
//! The command line, the suite format and the reports are the interface; see the README. This
//! library exists to be called by the executable, and offers nothing else.

mod author;
mod build;
mod builtin;
mod case_text;
mod class;
mod cli;
mod exec;
mod explain;
mod export;
mod files;
mod import;
mod judge;
mod load;
mod model;
mod report;
mod review;
mod runner;
mod score;
mod sheet;
mod submission;
mod sys;

pub use cli::main;

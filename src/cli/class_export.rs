//! `grader export`, for what is made from a graded class.

use std::path::Path;

use clap::Subcommand;

use super::{App, Failure, Outcome};

#[derive(Subcommand)]
pub enum ClassExport {}

pub fn export(_app: &App, what: &ClassExport, _out: &Path) -> Result<Outcome, Failure> {
    match *what {}
}

//! The options that choose reports.

use clap::Args;

use crate::cli::outputs::Destination;

#[derive(Args)]
pub struct Reports {
    /// Write a report: json, junit, tap, markdown, html or gradescope. Without a path it replaces
    /// the terminal's. Repeatable
    #[arg(long = "report", value_name = "FORMAT[=PATH]")]
    pub destinations: Vec<Destination>,
    /// For staff: show hidden cases in full
    #[arg(long)]
    pub show_hidden: bool,
}

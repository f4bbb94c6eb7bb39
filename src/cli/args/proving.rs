//! The arguments of the commands that run the reference.

use std::path::PathBuf;

use clap::{Args, value_parser};

#[derive(Args)]
pub struct ReferenceArg {
    /// The solution to use, in place of the suite's
    #[arg(long = "reference", value_name = "PROGRAM")]
    pub path: Option<PathBuf>,
}

#[derive(Args)]
pub struct HuntArgs {
    /// An executable, a script, or a folder of sources
    #[arg(required_unless_present = "class")]
    pub target: Option<PathBuf>,
    /// Hunt in every submission of this folder or archive, for faults that the suite misses
    #[arg(long, value_name = "DOWNLOAD", conflicts_with = "target")]
    pub class: Option<PathBuf>,
    /// Another seed tries other inputs
    #[arg(long, value_name = "N", default_value = "1")]
    pub seed: u64,
    /// Stop after this many inputs [default: 1000, or 300 with --class]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub tries: Option<u64>,
    /// Stop searching a program after this long; shrinking gets as long again
    #[arg(long, value_name = "N", default_value = "30", value_parser = value_parser!(u64).range(1..=1_000_000))]
    pub seconds: u64,
    /// Add what is found to this case file
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    #[command(flatten)]
    pub reference: ReferenceArg,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Also make small mistakes in the reference's source, and list those that no case catches
    #[arg(long)]
    pub mutants: bool,
    /// Add cases that catch the proved ones to this case file
    #[arg(long, value_name = "FILE", requires = "mutants")]
    pub save: Option<PathBuf>,
    /// Stop trying mistakes after this long
    #[arg(long, value_name = "N", default_value = "300", requires = "mutants", value_parser = value_parser!(u64).range(1..=1_000_000))]
    pub seconds: u64,
    /// How many inputs to generate, to prove mistakes wrong
    #[arg(long, value_name = "N", default_value = "150", requires = "mutants", value_parser = value_parser!(u64).range(1..))]
    pub tries: u64,
    /// Another seed generates other inputs
    #[arg(long, value_name = "N", default_value = "1", requires = "mutants")]
    pub seed: u64,
    #[command(flatten)]
    pub reference: ReferenceArg,
}

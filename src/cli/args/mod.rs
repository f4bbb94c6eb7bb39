//! The commands and their options.

mod class;
mod proving;
mod reports;

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, value_parser};

use super::class_export::ClassExport;
use super::suite_export::SuiteExport;
pub use class::{BatchArgs, ClassOutputs, MergeArgs, ReviewArgs};
pub use proving::{CheckArgs, HuntArgs, ReferenceArg};
pub use reports::Reports;

/// Grades programming assignments against cases written in TOML.
#[derive(Parser)]
#[command(
    name = "grader",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  grader run ./matchstick

Exit codes: 0 passed, 1 a case failed, 2 bad arguments or suite, 3 the grader itself failed."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Action,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// A folder with a suite.toml, or a built-in suite's name
    #[arg(long, global = true, value_name = "NAME_OR_PATH")]
    pub suite: Option<PathBuf>,
    /// Only the cases whose id, group or name matches; repeatable
    #[arg(long = "case", global = true, value_name = "GLOB")]
    pub cases: Vec<String>,
    /// How many cases run at once [default: the CPUs available]
    #[arg(short, long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// How submissions are confined
    #[arg(long, global = true, value_name = "MODE", value_enum, default_value = "auto")]
    pub isolation: Isolation,
    /// Let submissions read this folder too; repeatable
    #[arg(long, global = true, value_name = "DIR")]
    pub allow: Vec<PathBuf>,
    /// Also run the cases that check for leaks and bad memory accesses
    #[arg(long, global = true)]
    pub memory_check: bool,
    /// Whether to look for the source line behind a failure
    #[arg(long, global = true, value_name = "MODE", value_enum, default_value = "auto")]
    pub explain: Explain,
    /// Show every failure in full, and not only the costliest
    #[arg(long, global = true)]
    pub all: bool,
    /// When to use colour; `auto` obeys NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Isolation {
    /// Use the guards that the kernel has; for a class, the same as `apart`
    Auto,
    /// Refuse to run unless the submission is kept from the suite, the results and your files
    Apart,
    /// Refuse to run without every guard
    Required,
    /// Keep only the limits
    Off,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Explain {
    /// Build the sources again if need be, and repeat the failing run
    Auto,
    /// Only grade
    Off,
}

#[derive(Subcommand)]
pub enum Action {
    /// Grade one program, or one folder of sources after building it
    #[command(
        after_help = "Examples:\n  grader run ./matchstick\n  grader run . --suite ../suite --case 'errors/*' --report junit=report.xml"
    )]
    Run(RunArgs),
    /// Repeat one failing case in gdb, with the same files, input and random numbers
    #[command(
        after_help = "Examples:\n  grader debug . --case games/four-lines\n  grader debug ./matchstick --case errors/line-zero --no-gdb"
    )]
    Debug(Debug),
    /// Grade a class from a folder, or from a course site's download
    #[command(
        after_help = "Example:\n  grader batch download.zip --suite matchstick --out graded --roster class.csv"
    )]
    Batch(BatchArgs),
    /// Join the outputs of `batch --shard`
    #[command(after_help = "Example:\n  grader merge shard-1 shard-2 --out graded")]
    Merge(MergeArgs),
    /// Mark, comment on and settle a graded class in a browser
    #[command(
        after_help = "Examples:\n  grader review graded\n  grader review graded --port 8000 --no-open"
    )]
    Review(ReviewArgs),
    /// Regenerate expected outputs from the reference
    #[command(after_help = "Example:\n  grader bless --suite my-suite --reference ./solution")]
    Bless {
        /// Only report what would change, and exit with 1 if anything would
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        reference: ReferenceArg,
    },
    /// Play the reference once, and save that as a session case
    #[command(after_help = "Example:\n  grader record games/short -- 2 3")]
    Record {
        /// NAME, which goes in recorded.toml, or GROUP/NAME
        name: String,
        /// Give the program this data file or folder, and save it with the case; repeatable
        #[arg(long = "file", value_name = "PATH")]
        files: Vec<PathBuf>,
        /// The program's arguments
        #[arg(last = true)]
        args: Vec<String>,
        #[command(flatten)]
        reference: ReferenceArg,
    },
    /// Find a small input on which a program goes wrong, or the faults in a class that the suite misses
    #[command(
        after_help = "Examples:\n  grader hunt ./card_game --save found.toml\n  grader hunt --class download.zip --suite my-suite"
    )]
    Hunt(HuntArgs),
    /// Prove a suite: valid, passed by its right solutions, failed by its wrong ones
    #[command(
        after_help = "Examples:\n  grader check --suite my-suite\n  grader check --mutants --save found.toml"
    )]
    Check(CheckArgs),
    /// Start a suite
    #[command(
        after_help = "Examples:\n  grader init my-suite\n  grader init my-suite --from matchstick\n  grader init my-suite --import tests --reference solution.py"
    )]
    Init(Init),
    /// Print a JSON Schema of a suite's files, for an editor
    #[command(after_help = "Example:\n  grader schema cases > cases.schema.json")]
    Schema {
        /// For suite.toml or for case files; by default for either
        #[arg(value_parser = ["suite", "cases"])]
        files: Option<String>,
    },
    /// Show suites, groups, cases and points
    #[command(after_help = "Example:\n  grader list --suite matchstick")]
    List,
    /// Package a suite for students or a platform, or a graded class for its course site
    #[command(
        subcommand_value_name = "WHAT",
        after_help = "Examples:\n  grader export gradescope --suite matchstick --out autograder.zip\n  grader export feedback graded --out feedback.zip"
    )]
    Export(Export),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  grader completions bash > ~/.local/share/bash-completion/completions/grader"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Export {
    #[command(subcommand)]
    pub what: Exported,
    /// The file or folder to write (required)
    #[arg(long, global = true, value_name = "PATH")]
    pub out: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Exported {
    #[command(flatten)]
    Suite(SuiteExport),
    #[command(flatten)]
    Class(ClassExport),
}

#[derive(Args)]
pub struct RunArgs {
    /// An executable, a script, a folder of sources, an archive of one, or one source file
    #[arg(default_value = ".")]
    pub target: PathBuf,
    /// Save each failed case's input files and stdin in DIR/GROUP/NAME
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
    #[command(flatten)]
    pub reports: Reports,
}

#[derive(Args)]
pub struct Debug {
    /// An executable, a script, a folder of sources, an archive of one, or one source file
    #[arg(default_value = ".")]
    pub target: PathBuf,
    /// Only run it, and show all that it prints
    #[arg(long)]
    pub no_gdb: bool,
    /// For staff: allow a hidden case
    #[arg(long)]
    pub show_hidden: bool,
}

#[derive(Args)]
pub struct Init {
    /// The new suite's folder
    pub dir: PathBuf,
    /// Start from a first-year lab, `python` or `c`, or from a built-in suite
    #[arg(long, value_name = "NAME", conflicts_with = "import")]
    pub from: Option<String>,
    /// Convert a problem package, a VPL activity, GitHub Classroom's or OSTEP's tests, or a
    /// folder of NAME.in and NAME.out (or .ans) files
    #[arg(long, value_name = "PATH")]
    pub import: Option<PathBuf>,
    /// The solution that the imported cases came from
    #[arg(long, value_name = "PROGRAM", requires = "import")]
    pub reference: Option<PathBuf>,
    /// The VPL activity's maximum grade, which its file does not give
    #[arg(long, value_name = "POINTS", requires = "import")]
    pub total: Option<f64>,
}

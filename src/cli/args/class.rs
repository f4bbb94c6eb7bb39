//! The options of the commands that grade a class.

use std::path::PathBuf;

use clap::Args;

use super::reports::Reports;
use crate::class::{LateRule, Remembered, Shard};
use crate::sheet::Moment;

#[derive(Args)]
pub struct ClassOutputs {
    /// The folder for the results. A second run there grades only what changed
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// A CSV of student, points or score, and reason. Later runs keep it until another replaces it
    #[arg(long, value_name = "FILE")]
    pub adjust: Option<PathBuf>,
    /// The batch's marks.csv, filled in for the manual cases. Later runs keep it
    #[arg(long, value_name = "FILE")]
    pub marks: Option<PathBuf>,
    /// A CSV of student, team. Every member gets the team's result. Later runs keep it
    #[arg(long, value_name = "FILE")]
    pub teams: Option<PathBuf>,
    /// A sheet downloaded from Canvas or Moodle, to be filled in as gradebook.csv
    #[arg(long, value_name = "FILE")]
    pub gradebook: Option<PathBuf>,
    /// The heading of the gradebook's column, or part of it
    #[arg(long, value_name = "TEXT", requires = "gradebook")]
    pub column: Option<String>,
    #[command(flatten)]
    pub reports: Reports,
}

#[derive(Args)]
pub struct BatchArgs {
    /// A folder or archive with a folder, archive or program for each student
    #[arg(value_name = "DIR_OR_ARCHIVE")]
    pub class: PathBuf,
    #[command(flatten)]
    pub outputs: ClassOutputs,
    /// A CSV of the class, to show who handed nothing in. Later runs keep it
    #[arg(long, value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// Lay DIR/ID/ over that student's submission. Later runs keep it
    #[arg(long, value_name = "DIR")]
    pub fixes: Option<PathBuf>,
    #[command(flatten)]
    pub deadlines: Box<Deadlines>,
    /// Grade only the students whose name or id matches, and show their reports; repeatable
    #[arg(long = "student", value_name = "GLOB")]
    pub students: Vec<String>,
    /// Keep each submission as its build left it, in students/ID/kept
    #[arg(long)]
    pub keep: bool,
    /// Grade again even where nothing has changed
    #[arg(long)]
    pub regrade: bool,
    /// Grade only part I of N, for `grader merge` to join
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

#[derive(Args)]
pub struct Deadlines {
    /// Grade each git repository's last commit by then, such as '2026-10-01 23:59'. Later runs
    /// keep it; `none` clears it
    #[arg(long, value_name = "TIME", value_parser = deadline)]
    pub deadline: Option<Remembered<Moment>>,
    /// What late work loses: 10%/day, 1/hour, or a flat 20%. Later runs keep it; `none` clears it
    #[arg(long, value_name = "RULE", value_parser = late_rule, allow_hyphen_values = true)]
    pub late: Option<Remembered<LateRule>>,
    /// A CSV of student, until: later deadlines for some. Later runs keep it
    #[arg(long, value_name = "FILE")]
    pub extensions: Option<PathBuf>,
    /// A CSV of student, commit: what was in time, whatever the dates say. Later runs keep it
    #[arg(long, value_name = "FILE")]
    pub commits: Option<PathBuf>,
}

fn deadline(text: &str) -> Result<Remembered<Moment>, String> {
    if text == "none" {
        Ok(Remembered::Cleared)
    } else {
        Moment::from_argument(text).map(Remembered::Set)
    }
}

fn late_rule(text: &str) -> Result<Remembered<LateRule>, &'static str> {
    if text == "none" { Ok(Remembered::Cleared) } else { text.parse().map(Remembered::Set) }
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parsed = text.split_once('/').and_then(|(index, count)| {
        Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? })
    });
    parsed
        .filter(|shard| (1..=shard.count).contains(&shard.index))
        .ok_or("write it as I/N with I from 1 to N, such as 2/4")
}

#[derive(Args)]
pub struct MergeArgs {
    /// The output folder of every shard
    #[arg(value_name = "DIR", required = true)]
    pub shards: Vec<PathBuf>,
    #[command(flatten)]
    pub outputs: ClassOutputs,
}

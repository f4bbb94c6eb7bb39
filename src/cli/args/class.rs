//! The options of the commands that grade a class.

use std::path::PathBuf;

use clap::Args;

use super::reports::Reports;
use crate::class::{Amount, LateRule, Options, Shard, Topic, grace};
use crate::model::CommandError;
use crate::sheet::{Moment, Sheet};

#[derive(Args)]
pub struct ClassOutputs {
    /// The folder for the results. Its staff/ keeps every sheet and term that you give
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// A sheet of student, points or score, and reason
    #[arg(long, value_name = "FILE")]
    pub adjust: Option<PathBuf>,
    /// A sheet like the batch's marks.csv, filled in for the manual cases; repeatable
    #[arg(long, value_name = "FILE")]
    pub marks: Vec<PathBuf>,
    /// A sheet of student, team. Every member gets the team's result
    #[arg(long, value_name = "FILE")]
    pub teams: Option<PathBuf>,
    /// A sheet downloaded from Canvas or Moodle, to be filled in as gradebook.csv
    #[arg(long, value_name = "FILE")]
    pub gradebook: Option<PathBuf>,
    /// The heading of the gradebook's column, or part of it
    #[arg(long, value_name = "TEXT")]
    pub column: Option<String>,
    #[command(flatten)]
    pub reports: Reports,
}

#[derive(Args)]
pub struct BatchArgs {
    /// A folder or archive with a folder, archive or program for each student. With none, --out is
    /// brought up to date with its staff folder and its suite
    #[arg(value_name = "DIR_OR_ARCHIVE")]
    pub class: Option<PathBuf>,
    #[command(flatten)]
    pub outputs: ClassOutputs,
    /// A sheet of the class, to show its names and who handed nothing in
    #[arg(long, value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// Lay DIR/ID/ over that student's submission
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
    /// When the work was due, such as '2026-10-01 23:59'. `none` clears it, as it does the next four
    #[arg(long, value_name = "TIME", value_parser = |text: &str| term(text, time))]
    pub deadline: Option<String>,
    /// What late work loses: 10%/day, 1/hour, or a flat 20%
    #[arg(long, value_name = "RULE", value_parser = |text: &str| term(text, str::parse::<LateRule>), allow_hyphen_values = true)]
    pub late: Option<String>,
    /// Work this late is in time, such as 15min
    #[arg(long, value_name = "LENGTH", value_parser = |text: &str| term(text, grace))]
    pub grace: Option<String>,
    /// The most that lateness costs: 50%, or points
    #[arg(long, value_name = "AMOUNT", value_parser = |text: &str| term(text, str::parse::<Amount>))]
    pub late_cap: Option<String>,
    /// Work after this does not count
    #[arg(long, value_name = "TIME", value_parser = |text: &str| term(text, time))]
    pub cutoff: Option<String>,
    /// A sheet of student, until: later deadlines for some
    #[arg(long, value_name = "FILE")]
    pub extensions: Option<PathBuf>,
    /// A sheet of student, commit: the commit that was in time, or the branch or tag to grade
    #[arg(long, value_name = "FILE")]
    pub commits: Option<PathBuf>,
}

const CLEARED: &str = "none";

fn time(text: &str) -> Result<Moment, String> {
    Moment::alone(text, &jiff::tz::TimeZone::system()).map_err(|why| format!("it {why}"))
}

/// The text, once it is known to be sound.
fn term<T, E: ToString>(text: &str, read: impl Fn(&str) -> Result<T, E>) -> Result<String, String> {
    match read(text) {
        Err(why) if text != CLEARED => Err(why.to_string()),
        _ => Ok(text.into()),
    }
}

fn read<'a>(
    paths: impl Iterator<Item = (Topic, &'a PathBuf)>,
) -> Result<Vec<(Topic, Sheet)>, CommandError> {
    paths.map(|(topic, path)| Ok((topic, Sheet::read(path)?))).collect()
}

impl ClassOutputs {
    pub fn options(&self) -> Result<Options, CommandError> {
        let single = [
            (Topic::Adjustments, &self.adjust),
            (Topic::Teams, &self.teams),
            (Topic::Gradebook, &self.gradebook),
        ];
        let single = single.into_iter().filter_map(|(topic, path)| Some((topic, path.as_ref()?)));
        let sheets = read(single.chain(self.marks.iter().map(|path| (Topic::Marks, path))))?;
        let settings = self.column.iter().map(|column| ("column", Some(column.into()))).collect();
        Ok(Options { sheets, settings, ..Options::default() })
    }
}

impl BatchArgs {
    pub fn options(&self) -> Result<Options, CommandError> {
        let Deadlines { deadline, late, grace, late_cap, cutoff, extensions, commits } =
            &*self.deadlines;
        let mut options = Options { fixes: self.fixes.clone(), ..self.outputs.options()? };
        let sheets = [
            (Topic::Roster, &self.roster),
            (Topic::Extensions, extensions),
            (Topic::Commits, commits),
        ];
        options.sheets.extend(read(
            sheets.into_iter().filter_map(|(topic, path)| Some((topic, path.as_ref()?))),
        )?);
        for (key, text) in [
            ("deadline", deadline),
            ("late", late),
            ("grace", grace),
            ("late_cap", late_cap),
            ("cutoff", cutoff),
        ] {
            options.settings.extend(
                text.as_ref().map(|it| (key, if it == CLEARED { None } else { Some(it.into()) })),
            );
        }
        Ok(options)
    }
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

#[derive(Args)]
pub struct ReviewArgs {
    /// The --out folder of a batch
    pub graded: PathBuf,
    /// The port to listen on, at 127.0.0.1 [default: one that stays the same for this folder]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Only print the address, and start no browser
    #[arg(long)]
    pub no_open: bool,
}

//! `grader batch` and `grader merge`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::HumanDuration;

use super::args::{self, ClassOutputs};
use super::class_reports::ClassReports;
use super::{App, Failure, Outcome};
use crate::class::{Decisions, Download, ListPaths, Merge, Request, Workflow, vote};
use crate::model::visible::counted;
use crate::runner::Grader;
use crate::sys::files;

/// Without a terminal to draw a bar on, a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

impl ClassOutputs {
    fn decisions(&self) -> Decisions<'_> {
        let (adjust, marks) = (self.adjust.as_deref(), self.marks.as_deref());
        Decisions { adjust, marks, ..Decisions::default() }
    }

    fn lists(&self) -> ListPaths<'_> {
        ListPaths {
            roster: None,
            teams: self.teams.as_deref(),
            gradebook: self.gradebook.as_deref(),
            column: self.column.as_deref(),
        }
    }
}

pub fn batch(app: &App, args: &args::BatchArgs) -> Result<Outcome, Failure> {
    let (engine, pool) = app.start_engine()?;
    let download = Download::open(&engine, &args.class)?;
    let report_paths = args.outputs.reports.destinations.iter().filter_map(|to| to.path.as_ref());
    let mut own_files: Vec<PathBuf> = report_paths
        .chain([&args.outputs.out])
        .chain(&args.fixes)
        .map(|path| files::resolve(path))
        .collect();
    let untrusted = if args.class.is_dir() { Some(&*args.class) } else { None };
    let chosen = app.choose_suite(untrusted, |suites| {
        vote(&download, &engine, suites, &app.built_ins, &own_files)
    })?;
    own_files.extend(chosen.suite.folder.clone());
    let secrets = [own_files.clone(), vec![args.class.clone()]].concat();
    let request = Request {
        grader: &Grader::new(&engine, &chosen.suite, &app.built_ins, &secrets)
            .explaining(app.explains())
            .for_staff(),
        cases: &app.select(&chosen.suite)?,
        chosen: &chosen.reason,
        download: &download,
        own_files: &own_files,
        out: &args.outputs.out,
        lists: ListPaths { roster: args.roster.as_deref(), ..args.outputs.lists() },
        decisions: Decisions {
            deadline: args.deadlines.deadline.as_ref(),
            late: args.deadlines.late.as_ref(),
            extensions: args.deadlines.extensions.as_deref(),
            commits: args.deadlines.commits.as_deref(),
            ..args.outputs.decisions()
        },
        fixes: args.fixes.as_deref(),
        students: &args.students,
        shard: args.shard,
        regrade: args.regrade,
        keep: args.keep,
    };
    let workflow = Workflow::new(&request)?;
    let sheets =
        [&args.roster, &args.deadlines.extensions, &args.deadlines.commits].into_iter().flatten();
    let reports = ClassReports::check(app, &args.outputs, sheets.collect())?;
    workflow.warnings().iter().for_each(|warning| app.console.warn(warning));

    let (total, named) = (workflow.student_count(), workflow.named_students());
    let bar = app.console.progress(total, "students");
    let (mut ran, mut last_logged) = (0, Instant::now());
    let graded = workflow.grade(&pool, |has_run| {
        if has_run {
            ran += 1;
        }
        bar.inc(1);
        if bar.is_hidden() && last_logged.elapsed() >= LOG_INTERVAL {
            app.console.remark(&format!(
                "{}/{total} students, {} left\n",
                bar.position(),
                HumanDuration(bar.eta())
            ));
            last_logged = Instant::now();
        }
    });
    bar.finish_and_clear();
    let graded = graded?;
    reports.show_students(&graded.store, &named, &request.grader.suite_argument())?;
    let reused = graded.class.rows.iter().filter(|row| !row.verdicts.is_empty()).count() - ran;
    let lines = vec![
        format!("Suite: {} ({}).", chosen.suite.name, chosen.reason),
        format!("Graded {}; {reused} needed no new run.", counted(ran, "student")),
    ];
    reports.publish(&graded, lines)
}

pub fn merge(
    app: &App,
    args::MergeArgs { shards, outputs }: &args::MergeArgs,
) -> Result<Outcome, Failure> {
    let merge = Merge::new(shards, &outputs.out, outputs.lists(), outputs.decisions())?;
    let reports = ClassReports::check(app, outputs, Vec::new())?;
    merge.warnings().iter().for_each(|warning| app.console.warn(warning));
    reports.publish(&merge.write()?, Vec::new())
}

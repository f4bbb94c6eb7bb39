//! `grader batch` and `grader merge`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rayon::ThreadPool;

use super::args::{self, BatchArgs, Common, Isolation};
use super::class_reports::ClassReports;
use super::outputs::Destination;
use super::progress::ProgressLog;
use super::{App, Failure, Outcome};
use crate::class::{
    ClassSuite, Download, Graded, News, Options, Remembered, Request, RunOptions, Shards, Shelf,
    Store, Workflow, explain_class, migrate, vote,
};
use crate::load::{Chosen, SUITE_FILE};
use crate::model::Suite;
use crate::model::visible::counted;
use crate::runner::{self, Grader, shared_exposures};
use crate::sys::{Engine, files, host};

/// What a run did.
struct Done {
    graded: Graded,
    /// How many students anything had to run for.
    ran: usize,
    /// The ids of those whom `--student` named.
    named: Vec<String>,
}

fn run(app: &App, workflow: Workflow, pool: &ThreadPool) -> Result<Done, Failure> {
    let (mut progress, mut ran, mut named) = (None::<ProgressLog>, HashSet::new(), Vec::new());
    let graded = workflow.run(pool, &mut |news| match (news, &progress) {
        (News::Warning(warning), Some(log)) => log.bar.suspend(|| app.console.warn(warning)),
        (News::Warning(warning), None) => app.console.warn(warning),
        (News::Starting(total, ids), _) => {
            progress = None;
            (progress, named) = (Some(ProgressLog::new(&app.console, total, "students")), ids);
        }
        (News::Entered(id), log) => {
            ran.extend(id.map(String::from));
            log.iter().for_each(ProgressLog::step);
        }
    });
    Ok(Done { graded: graded?, ran: ran.len(), named })
}

/// With the suite that the folder remembers and, if no download is named, its other options.
fn as_remembered(app: &App, args: &BatchArgs, earlier: &Remembered) -> Result<Common, Failure> {
    let (mut common, assignment) = (app.common.clone(), &earlier.assignment);
    let is_there = |suite: &&PathBuf| {
        suite.join(SUITE_FILE).is_file()
            || suite.to_str().is_some_and(|it| app.built_in(it).is_some())
    };
    if common.suite.is_none() && (args.class.is_none() || !Path::new(SUITE_FILE).is_file()) {
        common.suite = assignment.suite.as_ref().filter(is_there).cloned();
    }
    if args.class.is_none() {
        let RunOptions { cases, allow, memory_check, isolation } = assignment.run.clone();
        if common.cases.is_empty() {
            common.cases = cases;
        }
        if common.allow.is_empty() {
            common.allow = allow.into_iter().map(PathBuf::from).filter(|it| it.exists()).collect();
        }
        common.memory_check |= memory_check;
        if common.isolation == Isolation::Auto
            && let Some(mode) = isolation
        {
            let unknown = |_| {
                Failure::Usage(format!(
                    "staff/assignment.toml: isolation = {mode:?}: write auto, apart, required or off"
                ))
            };
            common.isolation = Isolation::from_str(&mode, true).map_err(unknown)?;
        }
    }
    Ok(common)
}

fn remember(common: &Common, chosen: &Chosen, download: Option<&Path>, options: &mut Options) {
    let text = |path: &Path| files::resolve(path).display().to_string();
    let mode = common.isolation.to_possible_value().map(|mode| mode.get_name().to_owned());
    let run = RunOptions {
        cases: common.cases.clone(),
        allow: common.allow.iter().map(|it| text(it)).collect(),
        memory_check: common.memory_check,
        isolation: if common.isolation == Isolation::Auto { None } else { mode },
    };
    let suite = chosen.suite.folder.as_deref().map_or(chosen.argument.clone(), text);
    options.settings.extend(download.map(|path| ("download", Some(text(path).into()))));
    options.settings.push(("suite", Some(suite.into())));
    options.settings.extend(run.settings());
}

pub fn batch(app: &App, args: &BatchArgs) -> Result<Outcome, Failure> {
    let (out, mut options) = (&args.outputs.out, args.options()?);
    let store = Store::claim(out)?;
    migrate(&store)?;
    // The migration has moved those into the staff folder.
    options
        .fixes
        .take_if(|path| !path.exists() && files::resolve(path) == store.folder.join("fixes"));
    let earlier = Remembered::read(&store, out)?;
    let app = &App { common: as_remembered(app, args, &earlier)?, ..app.clone() };
    let reports = ClassReports::check(app, &args.outputs, &options)?;
    let Some(path) = &args.class else {
        earlier.check_rescorable(app.common.suite.is_some())?;
        if app.common.suite.is_none() {
            return rescore(app, (args, options), &earlier, &reports, "The suite is not at hand");
        }
        let (engine, pool) = app.start_engine_for(true)?;
        if app.insist_on_isolation(|| runner::why_not_apart(&engine)).is_err() && !args.regrade {
            let why = "Submissions cannot be confined here (--isolation off accepts that)";
            return rescore(app, (args, options), &earlier, &reports, why);
        }
        let downloads =
            earlier.downloads().iter().filter_map(|it| Download::open(&engine, it).ok()).collect();
        return grade(app, (args, options), (&engine, &pool), downloads, &earlier, &reports);
    };
    let (engine, pool) = app.start_engine_for(true)?;
    let download = Download::open(&engine, path)?;
    download.warnings.iter().for_each(|warning| app.console.warn(warning));
    grade(app, (args, options), (&engine, &pool), vec![download], &earlier, &reports)
}

/// `why` starts the line that says so.
fn rescore(
    app: &App,
    (args, options): (&BatchArgs, Options),
    earlier: &Remembered,
    reports: &ClassReports,
    why: &str,
) -> Result<Outcome, Failure> {
    let inputs = earlier.inputs(vec![options]);
    let store = inputs.store;
    let workflow = Workflow { students: &args.students, ..Workflow::rescoring(inputs) };
    let Done { graded, named, .. } = run(app, workflow, &runner::pool(app.jobs())?)?;
    reports.show_students(store, &named, None)?;
    reports.publish(store, &graded, vec![format!("{why}, so the stored results were rescored.")])
}

fn grade(
    app: &App,
    (args, mut options): (&BatchArgs, Options),
    (engine, pool): (&Engine, &ThreadPool),
    downloads: Vec<Download>,
    earlier: &Remembered,
    reports: &ClassReports,
) -> Result<Outcome, Failure> {
    app.insist_on_isolation(|| runner::why_not_apart(engine))?;
    let report_paths = args.outputs.reports.destinations.iter().filter_map(|to| to.path.as_ref());
    let own_files = report_paths.chain([&args.outputs.out]).chain(&args.fixes);
    let mut own_files: Vec<PathBuf> = own_files.map(|path| files::resolve(path)).collect();
    let untrusted = args.class.as_deref().filter(|path| path.is_dir());
    let chosen = app.choose_suite(untrusted, |suites| {
        vote(downloads.first()?, engine, suites, &app.built_ins, &own_files)
    })?;
    remember(&app.common, &chosen, args.class.as_deref(), &mut options);
    let sheets = options.sheets.iter().map(|(_, sheet)| &sheet.path).chain(&args.class);
    let staffs = sheets
        .map(|path| files::resolve(path))
        .chain(earlier.downloads())
        .chain(earlier.given.clone());
    let apart: Vec<PathBuf> = staffs.chain(own_files.clone()).collect();
    own_files.extend(chosen.suite.folder.clone());
    own_files.extend(earlier.given.iter().filter(|path| path.is_dir()).cloned());
    let classes = downloads.iter().map(|download| download.path.clone()).chain(earlier.downloads());
    let linked = downloads.iter().flat_map(|download| linked_work(&download.path, &chosen.suite));
    let secrets: Vec<PathBuf> =
        own_files.iter().chain(&apart).cloned().chain(classes).chain(linked).collect();
    let grader = Grader::new(engine, &chosen.suite, &app.built_ins, &secrets)
        .explaining(app.explains())
        .for_staff()
        .giving_marks(true);
    app.insist_on_isolation(|| runner::why_not_hidden(&grader))?;
    let cases = app.select(&chosen.suite)?;
    let setting = ClassSuite::new(&grader, &cases, &chosen.reason, &apart);
    let is_download_named = args.class.is_some();
    let request = Request {
        setting: &setting,
        downloads: &downloads,
        is_download_named,
        own_files: &own_files,
        shard: args.shard,
        regrade: args.regrade,
    };
    let (inputs, is_same_assignment) = request.inputs(earlier, vec![options], pool)?;
    if is_same_assignment.is_err()
        && !is_download_named
        && earlier.assignment.suite == app.common.suite
        && earlier.assignment.run.cases == app.common.cases
        && !args.regrade
    {
        return rescore(
            app,
            (args, args.options()?),
            earlier,
            reports,
            "The suite's folder has other cases now (--regrade takes them)",
        );
    }
    is_same_assignment?;
    shared_exposures(&grader).into_iter().for_each(|warning| app.console.warn(&warning));
    let (store, absent) = (inputs.store, inputs.absent());
    let shelf = Shelf::new(engine);
    let workflow = Workflow {
        inputs,
        setting: Some(&setting),
        students: &args.students,
        regrade: args.regrade,
        keep: args.keep,
        shelf: if grader.explains { Some(&shelf) } else { None },
        renews_marks_sheet: true,
    };
    let Done { mut graded, ran, named } = run(app, workflow, pool)?;
    let reused =
        graded.class.rows.iter().filter(|row| !row.verdicts.is_empty()).count().saturating_sub(ran);
    let is_as_before = app.common.suite.is_some() && app.common.suite == earlier.assignment.suite;
    let reason = if is_as_before { "as in the last run" } else { &chosen.reason };
    let mut lines = vec![
        format!("Suite: {} ({reason}).", chosen.suite.name),
        format!("Graded {}; {reused} needed no new run.", counted(ran, "student")),
    ];
    lines.extend(absent);
    let show_students = || reports.show_students(store, &named, Some(&grader.suite_argument()));
    if graded.unexplained.is_empty() {
        show_students()?;
        return reports.publish(store, &graded, lines);
    }
    reports.write(store, &graded.class, Destination::is_a_file)?;
    reports.announce(store, &graded, lines)?;
    let count = graded.unexplained.len();
    let notice = format!(
        "Every mark and sheet is written. The lines of source behind the failures are now being \
         added to the pages of {}. Ctrl-C loses nothing: the next run adds the rest.",
        counted(count, "submission")
    );
    app.console.notify(&notice);
    let progress = ProgressLog::new(&app.console, count, "explained");
    explain_class(&mut graded, (&setting, &shelf), store, pool, &|| progress.step())?;
    drop(progress);
    show_students()?;
    reports.write(store, &graded.class, |_| true)?;
    // A marking page that is open takes this for its sign to read the results again.
    graded.settle(store)?;
    reports.conclude(&graded.class)
}

/// Where the links in a class's folder lead, unless programs need something there.
pub fn linked_work(class: &Path, suite: &Suite) -> Vec<PathBuf> {
    let system = ["/usr", "/etc", "/lib", "/lib64", "/dev", "/proc", "/sys"].map(PathBuf::from);
    let allowed = suite.access.read.iter().chain(&suite.access.write).cloned();
    let needed = system.into_iter().chain(allowed).chain(host::search_path());
    let needed = Vec::from_iter(needed.filter(|it| it.is_absolute()).map(|it| files::resolve(&it)));
    let entries = std::fs::read_dir(class).into_iter().flatten().flatten().map(|it| it.path());
    let targets = entries.filter(|path| path.is_symlink()).flat_map(|link| link.canonicalize());
    let is_needed =
        |target: &PathBuf| needed.iter().any(|it| it.starts_with(target) || target.starts_with(it));
    targets.filter(|target| !is_needed(target)).collect()
}

pub fn merge(
    app: &App,
    args::MergeArgs { shards, outputs }: &args::MergeArgs,
) -> Result<Outcome, Failure> {
    let (shards, options) = (Shards::open(shards, &outputs.out)?, outputs.options()?);
    let store = Store::claim(&outputs.out)?;
    migrate(&store)?;
    let earlier = Remembered::read(&store, &outputs.out)?;
    let reports = ClassReports::check(app, outputs, &options)?;
    let inputs = shards.inputs(&earlier, options)?;
    let Done { graded, .. } = run(app, Workflow::rescoring(inputs), &runner::pool(app.jobs())?)?;
    reports.publish(&store, &graded, Vec::new())
}

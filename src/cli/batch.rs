//! `grader batch` and `grader merge`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::HumanDuration;

use super::args::{self, ClassOutputs, Merge};
use super::class_reports::{ClassReports, movements};
use super::suites::glob;
use super::{App, Failure, Outcome};
use crate::batch::{self, Batch, Download, Entry, Manifest, Store};
use crate::judge::visible::counted;
use crate::model::{Case, Suite};
use crate::report::terminal;
use crate::runner::{self, Grader};
use crate::sys::Engine;

/// How many submissions have a say in which built-in suite the class was set.
const VOTERS: usize = 9;
/// Without a terminal to draw a bar on, a line this often.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub fn batch(app: &App, args: &args::Batch) -> Result<Outcome, Failure> {
    let ClassOutputs { out, adjust, .. } = &args.outputs;
    let new_roster = args.roster.as_deref().map(batch::read_roster).transpose()?;
    let (engine, pool) = app.start_engine()?;
    let download = Download::open(&engine, &args.class)?;
    let report_paths = args.outputs.reports.destinations.iter().filter_map(|to| to.path.as_ref());
    let mut own_files: Vec<PathBuf> =
        report_paths.chain([out]).map(|path| crate::sys::files::resolve(path)).collect();
    let chosen = app.choose_suite(args.class.is_dir().then_some(&args.class), |suites| {
        vote(app, &engine, &download, suites, &own_files)
    })?;
    let suite = &chosen.suite;
    let cases = app.select(suite)?;
    own_files.extend(suite.folder.clone());
    let (mut entries, ignored) = download.entries(&[suite], &own_files)?;
    if entries.is_empty() {
        let found = ignored.iter().take(10).fold(String::new(), |list, line| list + "\n  " + line);
        return Err(Failure::Usage(format!(
            "{} holds no submissions: each must be a folder, an archive or a program{found}",
            args.class.display()
        )));
    } else if args.class.canonicalize().is_ok_and(|class| own_files.contains(&class)) {
        return Err(Failure::Usage(
            "the class's folder cannot be the suite's or --out as well; keep them apart".into(),
        ));
    }

    let store = Store::claim(out)?;
    let earlier = store.manifest()?.unwrap_or_default();
    check_same_work(&earlier, suite, &cases, out)?;
    let roster = new_roster.unwrap_or(earlier.roster);
    for name in batch::add_missing(&mut entries, &roster) {
        app.console.warn(&format!("{name} handed something in, but is not on the roster"));
    }
    let present: HashSet<&String> = entries.iter().map(|entry| &entry.student.id).collect();
    for gone in earlier
        .students
        .iter()
        .filter(|student| !present.contains(&student.id) && !earlier.missing.contains(&student.id))
    {
        app.console.warn(&format!(
            "{} is no longer in the class, and leaves grades.csv; students/{} stays",
            gone.name, gone.id
        ));
    }
    let is_selected = selection(&args.students, &entries)?;
    own_files.push(args.class.clone());
    let grader = Grader::new(&engine, suite, &app.built_ins, &own_files);
    let batch = Batch {
        grader: &grader,
        store: &store,
        cases: &cases,
        chosen: &chosen.reason,
        selected: &is_selected,
        regrade: args.regrade,
        keep: args.keep,
    };
    let carried = Manifest {
        shard: args.shard,
        ignored,
        roster,
        adjustments: earlier.adjustments,
        ..Manifest::default()
    };
    let mut manifest = batch.describe(&entries, carried);
    set_adjustments(app, &mut manifest, adjust.as_deref())?;
    let reports = ClassReports::check(app, &args.outputs, &suite.name, args.roster.as_deref())?;
    grader.shared_exposures().iter().for_each(|warning| app.console.warn(warning));

    let members: Vec<&Entry> = entries
        .iter()
        .filter(|entry| args.shard.is_none_or(|shard| shard.holds(&entry.student.id)))
        .collect();
    let bar = app.console.progress(members.len(), "students");
    let (mut ran, mut moved, mut last_logged) = (0, Vec::new(), Instant::now());
    let class = batch.grade(&pool, &manifest, &members, |progress| {
        ran += usize::from(progress.ran);
        moved.extend(progress.movement);
        bar.inc(1);
        if bar.is_hidden() && last_logged.elapsed() >= LOG_INTERVAL {
            app.console.remark(&format!(
                "{}/{} students, {} left\n",
                bar.position(),
                members.len(),
                HumanDuration(bar.eta())
            ));
            last_logged = Instant::now();
        }
    });
    bar.finish_and_clear();
    let class = class?;

    for entry in members.iter().filter(|entry| {
        !args.students.is_empty() && reports.shows_terminal_report() && is_selected(entry)
    }) {
        if let Some(report) = store.result(&entry.student.id)? {
            let report =
                if args.outputs.reports.show_hidden { report } else { report.for_student() };
            app.console.print_untrusted(&(terminal::render(&report, app.console.look) + "\n"))?;
        }
    }
    let reused = class.rows.iter().filter(|row| !row.verdicts.is_empty()).count() - ran;
    let mut lines = vec![
        format!("Suite: {} ({}).", suite.name, chosen.reason),
        format!("Graded {}; {reused} needed no new run.", counted(ran, "student")),
    ];
    lines.extend(movements(moved));
    reports.publish(&store, manifest, &class, lines)
}

pub fn merge(app: &App, Merge { shards, outputs }: &Merge) -> Result<Outcome, Failure> {
    let mut shards = batch::merge(shards)?;
    let store = Store::claim(&outputs.out)?;
    if shards.manifest.adjustments.is_empty() {
        shards.manifest.adjustments = store.manifest()?.unwrap_or_default().adjustments;
    }
    set_adjustments(app, &mut shards.manifest, outputs.adjust.as_deref())?;
    let reports = ClassReports::check(app, outputs, &shards.manifest.suite, None)?;
    let class = shards.write(&store)?;
    reports.publish(&store, shards.manifest, &class, Vec::new())
}

/// Refuses a run that would replace the stored results with those of other work.
fn check_same_work(
    earlier: &Manifest,
    suite: &Suite,
    cases: &[&Case],
    out: &Path,
) -> Result<(), Failure> {
    let selected: HashSet<&String> = cases.iter().map(|case| &case.id).collect();
    let left_out: HashSet<&String> =
        suite.cases.iter().map(|case| &case.id).filter(|id| !selected.contains(id)).collect();
    let held = match earlier.case_ids.iter().find(|id| left_out.contains(id)) {
        _ if !earlier.suite.is_empty() && earlier.suite != suite.name => {
            format!("the suite {}", earlier.suite)
        }
        Some(id) => format!("cases that --case leaves out, such as {id}"),
        None => return Ok(()),
    };
    Err(Failure::Usage(format!(
        "{} holds results for {held}, which this run would lose; choose another --out",
        out.display()
    )))
}

fn set_adjustments(app: &App, manifest: &mut Manifest, file: Option<&Path>) -> Result<(), Failure> {
    if let Some(file) = file {
        manifest.adjustments =
            batch::read_adjustments(file, manifest, |doubt| app.console.warn(doubt))?;
    }
    for id in manifest
        .adjustments
        .keys()
        .filter(|id| manifest.students.iter().all(|student| student.id != **id))
    {
        app.console.warn(&format!(
            "the stored adjustment for {id} fits nobody in this class; give --adjust again"
        ));
    }
    Ok(())
}

/// The built-in suite that most of a few submissions were written for.
fn vote(
    app: &App,
    engine: &Engine,
    download: &Download,
    suites: &[Suite],
    skip: &[PathBuf],
) -> Option<(usize, String)> {
    let (entries, _) = download.entries(&suites.iter().collect::<Vec<_>>(), skip).ok()?;
    let ballots = entries.iter().filter_map(|entry| {
        runner::recognise(engine, suites, &app.built_ins, &entry.sample(engine)?.path)
    });
    let mut votes: BTreeMap<usize, usize> = BTreeMap::new();
    ballots.take(VOTERS).for_each(|(index, _)| *votes.entry(index).or_default() += 1);
    let total: usize = votes.values().sum();
    let (index, _) = votes.into_iter().find(|&(_, count)| count * 2 > total)?;
    Some((index, "most submissions fit it".into()))
}

/// Whom `--student` picks. Each pattern must pick someone.
fn selection(
    patterns: &[String],
    entries: &[Entry],
) -> Result<impl Fn(&Entry) -> bool + Sync + use<>, Failure> {
    let fits = |matcher: &globset::GlobMatcher, Entry { student, .. }: &Entry| {
        [&student.name, &student.id]
            .into_iter()
            .chain(&student.number)
            .any(|label| matcher.is_match(label.to_lowercase()))
    };
    let mut matchers = Vec::new();
    for pattern in patterns {
        let matcher = glob("--student", &pattern.to_lowercase())?;
        if !entries.iter().any(|entry| fits(&matcher, entry)) {
            return Err(Failure::Usage(format!(
                "--student {pattern} matches nobody; use a name or an id, with * for the rest, as \
                 in '{pattern}*'"
            )));
        }
        matchers.push(matcher);
    }
    Ok(move |entry: &Entry| {
        matchers.is_empty() || matchers.iter().any(|matcher| fits(matcher, entry))
    })
}

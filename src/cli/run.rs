//! `grader run`.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use super::app::runnable_path;
use super::args::{Isolation, RunArgs};
use super::outputs::{Destination, Format, Outputs};
use super::{App, Failure, Outcome};
use crate::files::{place_fixtures, save};
use crate::model::visible::{counted, escape};
use crate::model::{Case, Event, Fault, Points, Report, Suite};
use crate::report::{github, gradescope, html, json, junit, markdown, tap, terminal};
use crate::runner::{self, Grader};
use crate::score;
use crate::submission::{Prepared, is_sources, prepare_target};
use crate::sys::{FileKind, executable, files};

pub fn run(app: &App, RunArgs { target, keep, reports }: &RunArgs) -> Result<Outcome, Failure> {
    check_exists(target)?;
    let outputs = Outputs::check(&reports.destinations, &app.console, &[target])?;
    let (engine, pool, chosen) = app.start_for(target)?;
    let is_others_work = app.common.isolation == Isolation::Apart;
    let cases = app.select(&chosen.suite)?;
    check_runnable(target, &chosen.suite)?;
    let grader = Grader::new(&engine, &chosen.suite, &app.built_ins, &outputs.paths())
        .explaining(app.explains())
        .giving_marks(is_others_work || outputs.has(Format::Gradescope));
    if is_others_work {
        app.insist_on_isolation(|| runner::why_not_hidden(&grader))?;
    }
    let shown =
        |report: &Report| if reports.show_hidden { report.clone() } else { report.for_student() };

    let mut report = grader.report(&target.display().to_string(), &chosen.reason, &cases);
    report.command = app.run_command(target, &chosen);
    let is_project = chosen.suite.build.is_some() && is_sources(target, &chosen.suite);
    let mut partial = PartialResults { app, outputs: &outputs, next_due: Instant::now() };
    let scheme = runner::scheme(grader.suite, &cases, is_project);
    let automatic_share = runner::automatic_share(grader.suite, &cases, is_project, report.total);
    let so_far = |report: &Report| {
        let mut report = Report { total: automatic_share, ..shown(report) };
        scheme.award(&mut report.cases);
        gradescope::render(&report, &scheme.lines()[report.cases.len()..])
    };
    partial.save(|| so_far(&report));

    let bar = app.console.progress(cases.len(), "cases");
    bar.set_message(if is_project { "(building)" } else { "" });
    let prepared = prepare(&grader, target);
    let submission = &prepared.submission;
    bar.set_message("");
    bar.reset_eta();
    report.notes =
        [submission.notes.clone(), runner::exposures(&grader, target, submission)].concat();
    runner::grade(&grader, &pool, submission, &cases, &mut report, |event| match event {
        Event::Progress => bar.inc(1),
        Event::Graded(report) => partial.save(|| so_far(report)),
    });
    bar.set_message("(looking for the lines at fault)");
    runner::explain(&grader, submission, &cases, &mut report);
    bar.finish_and_clear();

    publish(app, &outputs, &shown(&report), automatic_share)?;
    if let Some(folder) = keep {
        let failed = report.cases.iter().filter(|result| result.verdict.is_failure());
        let failed: HashSet<&String> = failed.map(|result| &result.id).collect();
        let is_shown = |case: &&&Case| reports.show_hidden || !case.hidden;
        let mut kept = 0;
        for case in cases
            .iter()
            .filter(is_shown)
            .filter(|case| case.result_ids().iter().any(|id| failed.contains(id)))
        {
            kept += usize::from(keep_inputs(&folder.join(&case.id), case)?);
        }
        app.console.notify(&if kept == 0 {
            "Nothing was kept: no failed case that you can see has stdin or an input file.".into()
        } else {
            let folder = escape(folder.display().to_string());
            format!("The input of {} is kept in {folder}.", counted(kept, "failed case"))
        });
    }
    Ok(Outcome::of(&report.cases))
}

/// False if it has none.
fn keep_inputs(folder: &Path, case: &Case) -> Result<bool, Fault> {
    let Some(trial) = case.trial() else { return Ok(false) };
    let given = &trial.invocation;
    if let Some(content) = &given.stdin {
        save(&folder.join("stdin"), &content.bytes())?;
    }
    place_fixtures(folder, &given.files, false)?;
    Ok(given.stdin.is_some() || !given.files.is_empty())
}

pub fn prepare(grader: &Grader, target: &Path) -> Prepared {
    let mut prepared = prepare_target(grader, target);
    if prepared.is_program {
        prepared.submission.command = grader.command_for(&runnable_path(target));
    }
    prepared.submission.folder =
        if target.is_dir() { Some(Path::new(".").join(target)) } else { None };
    prepared
}

pub fn check_exists(target: &Path) -> Result<(), Failure> {
    let problem = match std::fs::metadata(target) {
        Ok(found) if found.is_file() || found.is_dir() => return Ok(()),
        Ok(_) => "it is not a file or a folder".into(),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => "it does not exist".into(),
        Err(error) => error.to_string(),
    };
    Err(Failure::Usage(format!(
        "cannot grade {}: {problem}; name a program or a folder of sources",
        target.display()
    )))
}

pub fn check_runnable(target: &Path, suite: &Suite) -> Result<(), Failure> {
    if is_sources(target, suite) {
        return Ok(());
    }
    let (shown, kind) = (target.display(), executable::kind(target));
    if kind == FileKind::Native && !files::is_runnable(target) {
        return Err(Failure::Usage(format!("{shown} is not executable; run: chmod +x {shown}")));
    }
    match kind.flaw() {
        Some(what) if suite.interpreter.is_empty() && !suite.runs_only_commands() => {
            Err(Failure::Usage(format!(
                "cannot run {shown}: it is {what}; name the program built on this machine, or its \
                 folder of sources"
            )))
        }
        _ => Ok(()),
    }
}

/// Keeps Gradescope's file up to date, as that platform may stop the run at any moment.
struct PartialResults<'a> {
    app: &'a App,
    outputs: &'a Outputs<'a>,
    next_due: Instant,
}

impl PartialResults<'_> {
    fn save(&mut self, render: impl FnOnce() -> String) {
        /// A write that takes longer belongs to a suite so large that writing after every case
        /// would cost more than the cases do.
        const NEGLIGIBLE: Duration = Duration::from_millis(25);
        let is_wanted = |to: &&Destination| to.format == Format::Gradescope && to.is_a_file();
        let wanted = self.outputs.destinations.iter().find(is_wanted);
        let started = Instant::now();
        if started >= self.next_due
            && let Some(destination) = wanted
        {
            // The final write reports any failure.
            let _ = destination.write(&self.app.console, &render());
            self.next_due = Instant::now() + started.elapsed().saturating_sub(NEGLIGIBLE) * 10;
        }
    }
}

/// Every report is attempted, even after one has failed. Staff give the manual marks on Gradescope
/// itself, so its report is out of `automatic_share`.
fn publish(
    app: &App,
    outputs: &Outputs,
    report: &Report,
    automatic_share: Option<Points>,
) -> Result<(), Failure> {
    let render = |format| match format {
        Format::Json => json::render(report),
        Format::Junit => junit::render(report),
        Format::Tap => tap::render(report),
        Format::Markdown => markdown::render(report),
        Format::Html => html::feedback::render(report),
        Format::Gradescope => {
            let mut report = Report { total: automatic_share, ..report.clone() };
            score::conclude(&mut report);
            gradescope::render(&report, &[])
        }
    };
    let written: Vec<_> =
        outputs.destinations.iter().map(|to| to.write(&app.console, &render(to.format))).collect();
    if outputs.shows_terminal_report() {
        app.console.print_untrusted(&terminal::render(report, app.console.look))?;
    }
    outputs.tell_github(|| (github::annotations(report), markdown::render(report)))?;
    written.into_iter().collect()
}

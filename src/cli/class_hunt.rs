//! `grader hunt --class`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::args::HuntArgs;
use super::batch::linked_work;
use super::progress::ProgressLog;
use super::{App, Failure, Outcome, found_cases};
use crate::author::Budget;
use crate::author::exam::Examiner;
use crate::author::hunt::class::{ClassFindings, ClassHunt};
use crate::author::pool::InputPool;
use crate::class::{Download, vote, work_in};
use crate::model::visible::{counted, escape};
use crate::model::{Suite, some_of};
use crate::report::Tone;
use crate::report::details::details;
use crate::runner::{self, Grader, shared_exposures};
use crate::sys::files;

const USUAL_TRIES: u64 = 300;

pub fn hunt(app: &App, path: &Path, args: &HuntArgs) -> Result<Outcome, Failure> {
    if let Some(path) = &args.save {
        found_cases::check_destination(app, path)?;
    }
    let (engine, threads) = app.start_engine_for(true)?;
    let download = Download::open(&engine, path)?;
    download.warnings.iter().for_each(|warning| app.console.warn(warning));
    app.insist_on_isolation(|| runner::why_not_apart(&engine))?;
    let untrusted = if path.is_dir() { Some(path) } else { None };
    let recognise = |suites: &[Suite]| vote(&download, &engine, suites, &app.built_ins, &[]);
    let mut suite = app.choose_suite(untrusted, recognise)?.suite;
    args.reference.apply(&mut suite)?;
    let saved = args.save.iter().map(|path| files::resolve(path));
    let own_files: Vec<PathBuf> = saved.chain(suite.folder.clone()).collect();
    let class = [files::resolve(path)].into_iter().chain(linked_work(path, &suite));
    let secrets: Vec<PathBuf> = own_files.iter().cloned().chain(class).collect();
    let grader = Grader::new(&engine, &suite, &app.built_ins, &secrets).for_staff();
    app.insist_on_isolation(|| runner::why_not_hidden(&grader))?;
    shared_exposures(&grader).into_iter().for_each(|warning| app.console.warn(&warning));
    let cases = app.select(&suite)?;
    let examiner = Examiner::new(&grader)?;
    if let Some(path) = &args.save {
        found_cases::check_effect(&examiner, path)?;
    }
    let work = threads.install(|| work_in(&download, &grader, &own_files))?;
    let reference = examiner.prepare_reference()?;
    let examiner = examiner.with_reference(reference.as_ref());

    let (started, time) = (Instant::now(), Duration::from_secs(args.seconds));
    let budget = Budget { seed: args.seed, tries: args.tries.unwrap_or(USUAL_TRIES), time };
    let progress = ProgressLog::new(&app.console, budget.tries as usize, "inputs");
    let pool = threads.install(|| InputPool::fill(&examiner, &budget, &|| progress.step()))?;
    drop(progress);
    let progress = ProgressLog::new(&app.console, work.len(), "submissions");
    let hunt = ClassHunt { examiner: &examiner, pool: &pool, cases: &cases, time };
    let findings = threads.install(|| hunt.run(&work, &|| progress.step()));
    drop(progress);

    warn_of_the_untried(app, &findings);
    let tried = work.len() - findings.unbuilt.len();
    if tried == 0 {
        return Err(Failure::Usage(format!(
            "no submission in {} gives a program to try; `grader batch` shows why",
            path.display()
        )));
    }
    show(app, &findings)?;
    let effort = format!(
        "Tried {} on {} in {:.1} s, with seed {}.",
        counted(pool.inputs.len(), "input"),
        counted(tried, "submission"),
        started.elapsed().as_secs_f64(),
        args.seed,
    );
    let charged = match findings.only_charged {
        0 => String::new(),
        count => {
            format!(" Of those submissions, {count} failed only in ways that already cost points.")
        }
    };
    app.console.say(Tone::Plain, &(effort + &charged))?;
    found_cases::tell_of_the_inputs(app, &pool)?;
    if findings.faults.is_empty() {
        return Ok(if findings.unjudged.is_empty() {
            Outcome::Success
        } else {
            Outcome::GraderFailed
        });
    }
    let Some(path) = &args.save else {
        app.console.say(Tone::Faint, "--save FILE keeps these inputs as cases.")?;
        return Ok(Outcome::Failed);
    };
    // A description is for students to read, so it names none of them.
    let by_input = findings.faults.chunk_by(|one, next| one.input == next.input);
    let found = by_input.map(|faults| &faults[0]).filter_map(|fault| {
        let description = format!("Found by `grader hunt`, as {}.", fault.example.verdict);
        Some((pool.inputs[fault.input].case.trial()?, description))
    });
    found_cases::save(app, &suite, path, &Vec::from_iter(found))?;
    app.console.say(
        Tone::Plain,
        "No mark has changed. The next `grader batch` says whose marks change.",
    )?;
    Ok(Outcome::Failed)
}

fn warn_of_the_untried(app: &App, findings: &ClassFindings) {
    let names = |ids: &[String]| some_of(ids.iter().map(escape), 10);
    if !findings.unbuilt.is_empty() {
        app.console.warn(&format!("these have no program to try: {}", names(&findings.unbuilt)));
    }
    if !findings.cut_short.is_empty() {
        let slow = names(&findings.cut_short);
        app.console.warn(&format!("these took too long to be given every input: {slow}"));
    }
    if let Some((_, reason)) = findings.unjudged.first() {
        let ids = Vec::from_iter(findings.unjudged.iter().map(|(id, _)| id.clone()));
        app.console.warn(&format!("some inputs could not be judged for {}. {reason}", names(&ids)));
    }
}

fn show(app: &App, findings: &ClassFindings) -> Result<(), Failure> {
    let (console, look) = (&app.console, app.console.look);
    for fault in &findings.faults {
        let students: Vec<String> = fault.students.iter().map(escape).collect();
        let heading = format!(
            "The suite misses this fault ({}) in: {}",
            fault.example.verdict,
            students.join(", ")
        );
        console.conclude(false, &heading)?;
        console.print_untrusted(&(details(&fault.example, "", look) + "\n"))?;
    }
    match findings.faults.len() {
        0 => console.conclude(true, "Found no fault that the suite misses."),
        count => console
            .say(Tone::Bad, &format!("Found {} that the suite misses.", counted(count, "fault"))),
    }
}

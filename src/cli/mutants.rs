//! `grader check --mutants`.

use std::sync::OnceLock;
use std::time::Duration;

use rayon::ThreadPool;

use super::args::CheckArgs;
use super::progress::ProgressLog;
use super::survivors::listing;
use super::{App, Failure, found_cases};
use crate::author::Budget;
use crate::author::mutants::{MutantReport, MutantRun, Survivor};
use crate::model::Case;
use crate::model::visible::counted;
use crate::report::Tone;
use crate::runner::{Grader, Submission};

/// Whether it has proved a gap.
pub fn try_all(
    app: &App,
    args: &CheckArgs,
    (grader, threads): (&Grader, &ThreadPool),
    reference: &Submission,
    cases: &[&Case],
) -> Result<bool, Failure> {
    let console = &app.console;
    let budget =
        &Budget { seed: args.seed, tries: args.tries, time: Duration::from_secs(args.seconds) };
    let run = MutantRun { grader, reference, cases, budget, wants_cover: args.save.is_some() };
    console.remark("Making small mistakes in the reference, one at a time…\n");
    let progress = OnceLock::new();
    let step = |total| progress.get_or_init(|| ProgressLog::new(console, total, "mistakes")).step();
    let report = threads.install(|| run.run(&step));
    drop(progress);
    let report = report?;

    let (proved, others): (Vec<&Survivor>, Vec<_>) =
        report.survivors.iter().partition(|survivor| survivor.proof.is_some());
    let tried = report.caught + report.survivors.len();
    let caught = format!(
        "The suite catches {} of {} in the reference.",
        report.caught,
        counted(tried, "small mistake")
    );
    if !proved.is_empty() {
        console.conclude(
            false,
            &format!("{caught} An input proves {} of the others wrong:", proved.len()),
        )?;
        console.print_untrusted(&listing(&report, &proved, console.look))?;
    } else if tried == 0 {
        console.say(Tone::Warning, "No mistake could be tried, so this proves nothing.")?;
    } else if report.untried + report.unjudged.len() == 0 {
        console.conclude(true, &caught)?;
    } else {
        console.say(Tone::Warning, &format!("Not all were tried. {caught}"))?;
    }
    if !others.is_empty() {
        let doubt = match &report.pool {
            Some(pool) => format!("None of {} shows a difference. Each may be harmless, or need an input that the generator does not make:", counted(pool.inputs.len(), "generated input")),
            None => "Some may be harmless; a generator under [hunt] in suite.toml would prove which are not:".into(),
        };
        let more = if proved.is_empty() { "" } else { " more" };
        console.say(Tone::Plain, &format!("It misses {}{more}. {doubt}", others.len()))?;
        console.print_untrusted(&listing(&report, &others, console.look))?;
    }
    tell_of_the_rest(app, &report, args.seconds)?;
    match (&args.save, &report.pool) {
        _ if proved.is_empty() => {}
        (Some(path), Some(pool)) => {
            let trials = report.cover.iter().filter_map(|&place| pool.inputs[place].case.trial());
            let found = trials.map(|trial| (trial, "Found by `grader check --mutants`.".into()));
            found_cases::save(app, grader.suite, path, &Vec::from_iter(found))?;
        }
        _ => console
            .say(Tone::Faint, "--save FILE writes a few cases that catch the proved ones.")?,
    }
    match report.unjudged.first() {
        Some(reason) if tried == 0 => Err(crate::model::Fault(reason.clone()).into()),
        _ => Ok(!proved.is_empty()),
    }
}

fn tell_of_the_rest(app: &App, report: &MutantReport, seconds: u64) -> Result<(), Failure> {
    let mut left_out = Vec::new();
    if report.unbuilt > 0 {
        left_out.push(format!("{} that did not build", report.unbuilt));
    }
    if report.same_code > 0 {
        left_out.push(format!("{} that built to the same code", report.same_code));
    }
    if !left_out.is_empty() {
        app.console.say(Tone::Faint, &format!("Left out: {}.", left_out.join(", and ")))?;
    }
    if report.too_slow > 0 {
        let slow = format!(
            "Counted as caught: {} that ran over five times as long as the reference, whatever the cases allow.",
            report.too_slow
        );
        app.console.say(Tone::Faint, &slow)?;
    }
    if let Some(pool) = &report.pool {
        found_cases::tell_of_the_inputs(app, pool)?;
    }
    if let Some(reason) = report.unjudged.first() {
        let count = counted(report.unjudged.len(), "mistake");
        app.console.warn(&format!("{count} could not be judged. {reason}"));
    }
    if report.untried > 0 {
        let count = counted(report.untried, "mistake");
        let advice = format!("The {seconds} s ran out with {count} still to try; raise --seconds.");
        app.console.say(Tone::Warning, &advice)?;
    }
    Ok(())
}

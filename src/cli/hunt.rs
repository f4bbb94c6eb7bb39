//! `grader hunt`.

use std::path::Path;
use std::time::{Duration, Instant};

use super::args::HuntArgs;
use super::run::{check_exists, check_runnable, prepare};
use super::{App, Failure, Outcome, found_cases};
use crate::author::Budget;
use crate::author::exam::Examiner;
use crate::author::hunt::Hunter;
use crate::model::visible::counted;
use crate::report::Tone;
use crate::report::details::details;
use crate::runner::{self, Grader};
use crate::sys::files;

const USUAL_TRIES: u64 = 1000;

pub fn hunt(app: &App, target: &Path, args: &HuntArgs) -> Result<Outcome, Failure> {
    check_exists(target)?;
    if let Some(path) = &args.save {
        found_cases::check_destination(app, path)?;
    }
    let (engine, pool) = app.start_engine()?;
    let mut suite = app.suite_for(&engine, target)?.suite;
    args.reference.apply(&mut suite)?;
    check_runnable(target, &suite)?;
    let grader = Grader::new(&engine, &suite, &app.built_ins, &[]).explaining(app.explains());
    let examiner = Examiner::new(&grader)?;
    if let Some(path) = &args.save {
        examiner.check_destination(&files::resolve(path))?;
    }
    let reference = examiner.prepare_reference()?;
    let examiner = examiner.with_reference(reference.as_ref());
    let target = prepare(&grader, target);

    let tries = args.tries.unwrap_or(USUAL_TRIES);
    let (started, bar) = (Instant::now(), app.console.progress(tries as usize, "inputs"));
    let budget = Budget { seed: args.seed, tries, time: Duration::from_secs(args.seconds) };
    let hunter = Hunter { examiner: &examiner, pool: &pool, target: &target.submission };
    let outcome = hunter.hunt(&budget, || bar.inc(1));
    bar.finish_and_clear();
    let outcome = outcome?;

    let effort = format!(
        "Tried {} of sizes up to {} in {:.1} s, with seed {}. The budget was {} or {} s.",
        counted(outcome.tried as usize, "input"),
        outcome.largest_size,
        started.elapsed().as_secs_f64(),
        args.seed,
        counted(tries as usize, "input"),
        args.seconds,
    );
    if outcome.unusable > 0 {
        app.console.warn(&format!(
            "the reference itself failed on {} of the inputs, so those prove nothing",
            outcome.unusable
        ));
    }
    let Some(catch) = outcome.catch else {
        app.console.say(Tone::Good, &format!("No failing input found for {}.", suite.name))?;
        return app.console.say(Tone::Plain, &effort).map(|()| Outcome::Success);
    };
    let (look, verdict) = (app.console.look, catch.finding.verdict);
    let heading = format!(
        "{} Found a failing input: {}\n",
        look.paint(Tone::Bad, "✗"),
        look.paint(Tone::Bad, &verdict.to_string())
    );
    let result = runner::conclude_alone(
        &grader,
        &target.submission,
        &catch.exam.trial,
        catch.finding,
        &catch.seen,
    );
    app.console.print_untrusted(&(heading + &details(&result, "", look) + "\n"))?;
    app.console
        .say(Tone::Plain, &format!("{effort} Shrinking tried {} more.", outcome.shrinks_tried))?;
    match &args.save {
        Some(path) => {
            let description = format!("Found by `grader hunt`, as {verdict}.");
            found_cases::save(app, &suite, path, &[(&catch.exam.trial, description)])?;
        }
        None => app.console.say(Tone::Faint, "--save FILE keeps it as a case.")?,
    }
    Ok(Outcome::Failed)
}

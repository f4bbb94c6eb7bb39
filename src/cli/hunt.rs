//! `grader hunt`.

use std::time::{Duration, Instant};

use super::args::HuntArgs;
use super::run::{check_exists, check_runnable, prepare};
use super::{App, Failure, Outcome};
use crate::author::hunt::{Budget, Hunter};
use crate::case_text::append_case;
use crate::load::is_case_file;
use crate::model::visible::counted;
use crate::report::Tone;
use crate::report::details::details;
use crate::runner::{self, Grader};
use crate::sys::files;

pub fn hunt(app: &App, args: &HuntArgs) -> Result<Outcome, Failure> {
    check_exists(&args.target)?;
    if let Some(path) = &args.save {
        if !is_case_file(&path.to_string_lossy()) {
            app.console.warn(&format!(
                "no suite will load {}: a case file is a .toml file other than suite.toml",
                path.display()
            ));
        }
        files::check_writable(path).map_err(|error| {
            Failure::Usage(format!("cannot save to {}: {error}", path.display()))
        })?;
    }
    let (engine, pool) = app.start_engine()?;
    let mut suite = app.suite_for(&engine, &args.target)?.suite;
    args.reference.apply(&mut suite)?;
    check_runnable(&args.target, &suite)?;
    let grader = Grader::new(&engine, &suite, &app.built_ins, &[]).explaining(app.explains());
    let hunter = Hunter::new(&grader)?;
    let target = prepare(&grader, &args.target);

    let (started, bar) = (Instant::now(), app.console.progress(args.tries as usize, "inputs"));
    let budget =
        Budget { seed: args.seed, tries: args.tries, time: Duration::from_secs(args.seconds) };
    let outcome = hunter.hunt(&pool, &target.submission, &budget, || bar.inc(1));
    bar.finish_and_clear();
    let outcome = outcome?;

    let effort = format!(
        "Tried {} of sizes up to {} in {:.1} s, with seed {}. The budget was {} or {} s.",
        counted(outcome.tried as usize, "input"),
        outcome.largest_size,
        started.elapsed().as_secs_f64(),
        args.seed,
        counted(args.tries as usize, "input"),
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
        &catch.trial,
        catch.finding,
        &catch.seen,
    );
    app.console.print_untrusted(&(heading + &details(&result, "", look) + "\n"))?;
    app.console
        .say(Tone::Plain, &format!("{effort} Shrinking tried {} more.", outcome.shrinks_tried))?;
    match &args.save {
        Some(path) => {
            append_case(
                path,
                "found",
                &format!("Found by `grader hunt`, as {verdict}."),
                &catch.trial,
                &suite.defaults_for(&files::resolve(path)),
            )?
            .write()?;
            app.console.say(Tone::Plain, &format!("Saved as a case in {}.", path.display()))?;
        }
        None => app.console.say(Tone::Faint, "--save FILE keeps it as a case.")?,
    }
    Ok(Outcome::Failed)
}

//! `grader debug`.

use super::args::Debug;
use super::run::{check_exists, check_runnable, prepare};
use super::{App, Failure, Outcome};
use crate::exec::{self, Program, arguments_for_gdb};
use crate::load::named_cases;
use crate::model::visible::{counted, escape};
use crate::model::{Case, End, Reply, Trial, Verdict, some_of};
use crate::report::{Tone, whole_run};
use crate::runner::{self, Grader, Repetition};
use crate::sys::host;

pub fn debug(app: &App, args: &Debug) -> Result<Outcome, Failure> {
    check_exists(&args.target)?;
    let (engine, _) = app.start_engine()?;
    let suite = app.suite_for(&engine, &args.target)?.suite;
    let (case, trial) = the_case(app, &named_cases(&suite, &app.common.cases)?, args)?;
    check_runnable(&args.target, &suite)?;
    let grader = Grader::new(&engine, &suite, &app.built_ins, &[]);
    let prepared = prepare(&grader, &args.target);
    let program =
        prepared.submission.program.as_ref().map_err(|failure| match failure.verdict {
            Verdict::GraderError => crate::model::Fault(failure.message.clone()).into(),
            _ => Failure::Refused(failure.clone().into()),
        })?;
    let trial = &runner::trial_to_repeat(&grader, program, (case, trial), &app.common.cases)?;
    let run = runner::failing_run(&grader, program, case, trial)?;

    let which = if trial.runs > 1 {
        format!(" in run {} of {}", run.number, trial.runs)
    } else {
        String::new()
    };
    let (tone, verdict, outcome) = match run.finding.verdict {
        Verdict::Pass => (Tone::Good, format!("{} passes.", case.id), Outcome::Success),
        verdict => (
            Tone::Bad,
            format!("{} fails{which}, as {verdict}. {}", case.id, run.finding.message),
            Outcome::Failed,
        ),
    };
    let obstacle = match arguments_for_gdb(program, trial) {
        Some(_) => engine.why_no_debugger(),
        None => Some("gdb can follow only one compiled program, started directly"),
    };
    match obstacle {
        _ if args.no_gdb || trial.invocation.call.is_some() => {}
        Some(why) => app.console.warn(&format!("{why}, so this case is run without it")),
        None => {
            app.console.say(tone, &verdict)?;
            in_gdb(app, &grader, program, trial, &run)?;
            return Ok(outcome);
        }
    }
    app.console.print_untrusted(&whole_run::render(trial, &run.seen, app.console.look))?;
    app.console.say(tone, &verdict).map(|()| outcome)
}

fn the_case<'a>(
    app: &App,
    named: &[&'a Case],
    args: &Debug,
) -> Result<(&'a Case, &'a Trial), Failure> {
    let usage = |message: String| Err(Failure::Usage(message));
    let [case] = named else {
        let ids = some_of(named.iter().map(|case| escape(&case.id)), 4);
        if app.common.cases.is_empty() {
            return usage(format!("name the case to repeat with --case ID, such as one of: {ids}"));
        }
        let count = counted(named.len(), "case");
        return usage(format!("--case matches {count}; name one of them: {ids}"));
    };
    match case.trial() {
        _ if case.hidden && !args.show_hidden => {
            usage(format!("{} is hidden; staff can add --show-hidden", case.id))
        }
        None => {
            usage(format!("{} does not run the program; `grader run` shows why it fails", case.id))
        }
        Some(trial) => Ok((case, trial)),
    }
}

fn in_gdb(
    app: &App,
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    run: &Repetition,
) -> Result<(), Failure> {
    let gdb = host::find_tool("gdb").ok_or_else(|| {
        Failure::Usage("gdb is not installed; install it, or add --no-gdb".into())
    })?;
    let rebuilt = runner::build_for_debugging(grader, program, trial, run);
    let own_part = run.seen.exchanges.iter().filter_map(|exchange| match &exchange.reply {
        Reply::Keys(keys) => Some(keys.source.clone()),
        Reply::Signal(signal) => Some(format!("`signal {signal}` in gdb")),
        Reply::Line(line) if trial.has_screen() => Some(format!("{line}<Enter>")),
        Reply::Line(_) | Reply::EndOfInput => None,
    });
    let own_part: Vec<String> = own_part.collect();
    let mut advice = "In gdb, `run` starts the program again with the same input, `backtrace` shows where it is, and `quit` leaves.".to_owned();
    if grader.sandbox.engine().guards().private_machine {
        advice +=
            " It is confined, but has no /tmp or network here unless you add --isolation off.";
    }
    if !own_part.is_empty() {
        advice += &format!(" These you must give it yourself: {}.", own_part.join(", "));
    }
    if matches!(run.seen.end, End::Exceeded(_) | End::Waiting) {
        advice += " It will not end by itself: press Ctrl-C to stop it.";
    }
    app.console.say(Tone::Faint, &advice)?;
    let program = rebuilt.as_ref().map_or(program, |rebuilt| &rebuilt.program);
    Ok(exec::debug(&grader.sandbox, &gdb, program, trial, &run.seen)?)
}

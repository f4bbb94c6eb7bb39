//! One run of a program in a fresh folder.

use super::dialogue::{Dialogue, watching};
use super::probe::{self, Inspection, Probe};
use super::program::Program;
use super::sandbox::Sandbox;
use super::stage::{Stage, is_launched, stage};
use super::start::parting_signal;
use super::waiting::{InputHabit, Watched};
use super::{calling, command, counting, leavings, memory, shortfall, symbols};
use crate::model::{
    Breach, End, Exchange, Fault, Observation, Reply, Ruling, Shortfall, Signal, Slot, Trial,
};
use crate::sys::{Chance, Command, executable, host};

/// Starts the program, lets `drive` talk to it, and stops it if it is still running then. If it
/// turns out to poll for its input, all that is done a second time, and likewise if the library
/// of chance does not load.
pub fn run(
    sandbox: &Sandbox,
    program: &Program,
    trial: &Trial,
    seed: u64,
    mut drive: impl FnMut(&mut Dialogue) -> Result<Option<Ruling>, Fault>,
) -> Result<Observation, Fault> {
    let mut attempt = |habit, has_library| {
        stage(sandbox, program, trial, seed, None, |stage| {
            let without = |chance| Chance { needs_library: false, ..chance };
            let chance = stage.command.chance.map(|it| if has_library { it } else { without(it) });
            let mut stage = Stage { command: &Command { chance, ..*stage.command }, ..stage };
            play(sandbox, &mut stage, program, trial, (parting_signal(trial), habit), &mut drive)
        })
    };
    let mut once = |habit| match attempt(habit, true)? {
        Some(played) => Ok(played),
        None => attempt(habit, false)?.ok_or_else(unloadable),
    };
    let (first, habit) = once(InputHabit::Blocks)?;
    if habit != InputHabit::FoundToPoll {
        return Ok(first);
    }
    // Unless it polls to the end, it was only late, or hangs.
    let (second, habit) = once(InputHabit::Polls)?;
    Ok(if habit == InputHabit::Polls { second } else { first })
}

fn unloadable() -> Fault {
    Fault("The loader refuses a library that the grader preloads.".into())
}

/// The same, to learn where it goes wrong.
pub fn inspect(
    sandbox: &Sandbox,
    program: &Program,
    trial: &Trial,
    seed: u64,
    probe: Probe,
    drive: impl FnOnce(&mut Dialogue) -> Result<Option<Ruling>, Fault>,
) -> Result<Inspection, Fault> {
    stage(sandbox, program, trial, seed, Some(probe), |mut stage| {
        let manner = (probe.last_signal(program, &trial.invocation), InputHabit::Blocks);
        let (seen, _) =
            play(sandbox, &mut stage, program, trial, manner, drive)?.ok_or_else(unloadable)?;
        let log = probe::read_logs(stage.lease.folder(), &seen);
        Ok(Inspection { seen, log: symbols::resolve(sandbox, &log, stage.lease, stage.command) })
    })
}

/// `None` if the loader refused the library of chance, and so has spoilt the output.
fn play(
    sandbox: &Sandbox,
    Stage { lease, place, command, uses_valgrind, is_counted }: &mut Stage,
    program: &Program,
    trial: &Trial,
    (last_signal, habit): (Option<Signal>, InputHabit),
    drive: impl FnOnce(&mut Dialogue) -> Result<Option<Ruling>, Fault>,
) -> Result<Option<(Observation, InputHabit)>, Fault> {
    let (given, home) = (&trial.invocation, lease.folder().to_owned());
    let mut process = Watched::start(lease, command).map_err(watching())?;
    (process.last_signal, process.habit) = (last_signal, habit);
    let adopts_prompts = program.habits.prompts_on_stderr && !expects_stderr(trial);
    let mut dialogue = Dialogue::new(process, &place.folder, adopts_prompts, trial.has_screen());
    let ruling = drive(&mut dialogue)?;
    let (mut process, exchanges) = dialogue.into_parts();
    let end = process.stop().map_err(watching())?;
    let (stdout, stderr) = process.take_output();
    sandbox.check_disk()?;
    let is_seeded = process.is_seeded();
    let is_refused = |output: &Vec<u8>| executable::refuses_chance(output, is_seeded);
    if command.chance.is_some_and(|it| it.needs_library)
        && [&stdout, &stderr].into_iter().any(is_refused)
    {
        return Ok(None);
    }
    check_loading(&end, &stdout, &stderr)?;
    check_polling(&end, &process)?;

    let inner_crash = || process.crash_in_shell().or_else(|| command::told_crash(end, &stderr));
    let (end, ended_by) = match end {
        End::Crashed(signal) if was_sent(signal, &exchanges) => {
            (End::Exited(128 + host::signal_number(signal).unwrap_or(0)), Some(signal))
        }
        End::Exited(_) | End::Waiting if given.run.is_some() => {
            (inner_crash().map_or(end, End::Crashed), None)
        }
        _ => (end, None),
    };
    if end == End::Crashed(Signal::ForbiddenCall) && sandbox.engine().guards().network {
        return Err(Fault(
            "The program made a 32-bit system call that the confinement cannot check, such as one \
             for sockets or for a file's mode. Grade it with --isolation off."
                .into(),
        ));
    }
    let memory_report = match (&end, *uses_valgrind) {
        (End::Crashed(_) | End::Exceeded(_), _) => None,
        (_, true) if is_launched(program, trial) => {
            memory::valgrind_report(&home, Some((program, *place)))?
        }
        (_, true) => memory::valgrind_report(&home, None)?,
        (_, false) if given.memory_check => memory::sanitizer_report(&stderr),
        (_, false) => None,
    };
    let call = if given.call.is_some() { calling::report(given, place, &home) } else { Ok(None) };
    let (end, call) = call.map_or_else(|breach| (End::Exceeded(breach), None), |it| (end, it));
    let (end, instructions) = match given.limits.instructions {
        Some(limit) if *is_counted => counting::judged(&home, limit, end),
        _ => (end, None),
    };
    let can = sandbox.engine().abilities();
    let is_cut = |exchange: &Exchange| shortfall::is_too_long(&can, &exchange.reply);
    let shortfall = if let Some(need) = process.denied {
        Some(Shortfall::Denied(shortfall::denial("The program", need)))
    } else if command.input.is_terminal() && exchanges.iter().any(is_cut) {
        Some(Shortfall::BeyondTheHost(shortfall::TOO_LONG.into()))
    } else if process.was_misjudged {
        Some(shortfall::misjudged_input())
    } else if is_seeded {
        None
    } else {
        shortfall::without_chance(program, trial)
    };
    let seen = Observation {
        seed: command.chance.map_or(0, |chance| chance.seed),
        stdout,
        stderr,
        exchanges,
        end,
        ended_by,
        files: leavings::checked_files(&place.folder, place.script.as_deref(), trial)?,
        reports: leavings::reports(&place.folder, trial)?,
        cpu: process.cpu,
        peak_memory: process.peak_memory,
        ruling,
        call,
        instructions,
        memory_report,
        guessed: process.guessed,
        shortfall,
    };
    let is_only_late =
        process.has_run_out && seen.exchanges.is_empty() && habit == InputHabit::Polls;
    Ok(Some((seen, if is_only_late { InputHabit::Blocks } else { process.habit })))
}

/// A program that polls uses CPU time while the grader waits to be sure that it wants input.
fn check_polling(end: &End, process: &Watched) -> Result<(), Fault> {
    match end {
        End::Exceeded(Breach::Time { limit, .. })
            if process.habit == InputHabit::Polls && process.kept_waiting > *limit / 4 =>
        {
            Err(Fault(
                "The program polls for input, and used up its CPU time while the grader waited to \
                 send some. Give each step a text to expect, or raise `limits.time`."
                    .into(),
            ))
        }
        _ => Ok(()),
    }
}

/// To die of a signal that the case sent is no crash: a shell would show it as an exit code.
fn was_sent(signal: Signal, exchanges: &[Exchange]) -> bool {
    exchanges.iter().any(|exchange| match &exchange.reply {
        Reply::Signal(sent) => *sent == signal,
        Reply::Keys(keys) => keys.raises(signal),
        Reply::Line(_) | Reply::EndOfInput => false,
    })
}

fn expects_stderr(trial: &Trial) -> bool {
    trial
        .matcher(&Slot::Stderr)
        .and_then(|matcher| matcher.whole_text())
        .is_some_and(|text| !text.is_empty())
}

/// A program that this machine cannot load has not been tested at all.
fn check_loading(end: &End, stdout: &[u8], stderr: &[u8]) -> Result<(), Fault> {
    // The loader of macOS aborts, and its stand-ins for missing tools have codes of their own.
    let may_be_macos =
        cfg!(portable) && matches!(end, End::Exited(1..) | End::Crashed(Signal::Abort));
    if !(may_be_macos || matches!(end, End::Exited(1 | 127))) || !stdout.is_empty() {
        return Ok(());
    } else if let Some(complaint) = host::stand_in_s_complaint(stderr) {
        return Err(Fault(complaint));
    }
    executable::loader_complaint(stderr).map_or(Ok(()), |reason| {
        Err(Fault(format!(
            "This machine cannot load the program ({reason}). Build it here, install the library, \
             or allow its folder with --allow."
        )))
    })
}

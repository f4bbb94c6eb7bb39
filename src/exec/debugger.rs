//! Starts gdb on a run that has failed.

use std::ffi::OsString;
use std::path::Path;

use super::command::SHELL;
use super::program::Program;
use super::sandbox::Sandbox;
use super::stage::{Stage, stage};
use crate::model::{CommandLine, End, Fault, Observation, Reply, Trial};
use crate::sys::{Feed, Input, Rerun, lend_terminal};

/// The program's arguments, with any redirections, as a shell takes them. `None` unless the case
/// starts one compiled program, which is all that gdb can follow.
pub fn arguments_for_gdb(program: &Program, trial: &Trial) -> Option<String> {
    if program.interpreter().is_some() || program.argv.is_empty() {
        return None;
    }
    let Some(command) = &trial.invocation.run else {
        return Some(CommandLine::Words(trial.invocation.args.clone()).text());
    };
    let text = command.text();
    let rest = text.trim().strip_prefix(&format!("./{}", program.name_in_project))?;
    let is_one_command = !rest.replace(">&", "").contains(['|', ';', '&', '\n']);
    if is_one_command && (rest.is_empty() || rest.starts_with(' ')) {
        Some(rest.into())
    } else {
        None
    }
}

/// `seen` is the run to repeat. Returns when the user has left gdb.
pub fn debug(
    sandbox: &Sandbox,
    gdb: &Path,
    program: &Program,
    trial: &Trial,
    seen: &Observation,
) -> Result<(), Fault> {
    let failing = || Fault::while_trying("start gdb");
    let folder = sandbox.folder()?;
    let engine = sandbox.engine();
    let mut uncounted = trial.clone();
    uncounted.invocation.limits.instructions = None;
    let trial = &uncounted;
    stage(sandbox, program, trial, seen.seed, None, |stage| {
        stage.lease.end_turn();
        let starter = rerun(&stage, program, seen)
            .and_then(|run| engine.rerun_starter(run, &folder.path().join("rerun")))
            .map_err(failing())?;
        let starter =
            CommandLine::Words(starter.iter().map(|word| word.to_string_lossy().into()).collect());
        let mut commands = vec![
            "set debuginfod enabled off".into(),
            format!("set exec-wrapper {}", starter.text()),
        ];
        if let Some((copy, _)) = program.sources().filter(|&(copy, _)| engine.seen_as(copy) != copy)
        {
            commands.push(format!(
                "set substitute-path {} \"{}\"",
                engine.seen_as(copy).display(),
                copy.display()
            ));
        }
        commands
            .push(format!("set args {}", arguments_for_gdb(program, trial).unwrap_or_default()));
        commands.extend(match seen.end {
            End::Crashed(_) | End::Exceeded(_) => {
                ["run", "backtrace 12"].map(String::from).to_vec()
            }
            End::Exited(_) | End::Waiting => vec!["start".into()],
        });
        let mut debugger = std::process::Command::new(gdb);
        debugger.arg("--quiet").current_dir(&stage.place.folder).env("SHELL", SHELL);
        debugger.args(commands.iter().flat_map(|command| ["-ex", command])).arg(&program.file);
        lend_terminal(&mut debugger).map_err(failing())
    })
}

fn rerun(
    Stage { lease, place, command, .. }: &Stage,
    program: &Program,
    seen: &Observation,
) -> std::io::Result<Rerun> {
    let outside = |(name, value): &(OsString, OsString)| match name.to_str() {
        Some("HOME" | "TMPDIR") => (name.clone(), lease.folder().into()),
        Some("PWD") => (name.clone(), place.folder.clone().into()),
        _ => (name.clone(), value.clone()),
    };
    let typed = seen.exchanges.iter().filter_map(|exchange| match &exchange.reply {
        Reply::Line(line) => Some(Some(line.clone())),
        Reply::EndOfInput => Some(None),
        Reply::Keys(_) | Reply::Signal(_) => None,
    });
    let mut policy = command.policy.cloned().unwrap_or_default();
    policy.write.extend([lease.folder().into(), place.folder.clone()]);
    Ok(Rerun {
        policy,
        env: command.env.iter().map(outside).collect(),
        input: match command.input {
            Input::Fixed(bytes) => Feed::Whole(bytes.into()),
            Input::Pipe | Input::Terminal => Feed::Lines(typed.collect()),
            Input::Screen => Feed::Keyboard,
        },
        stack: command.limits.stack_size(),
        chance: command.chance.ok_or(std::io::ErrorKind::InvalidInput)?,
        was_on_terminal: command.input.is_terminal(),
        // Outside a private machine the id is another process's, which must not get its signals.
        needs_real_id: program.habits.symbols.sends_signals,
    })
}

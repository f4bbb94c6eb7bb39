//! One run of a program in a fresh folder.

use std::collections::BTreeMap;
use std::path::Path;

use super::dialogue::{Dialogue, watching};
use super::fixtures::place_fixtures;
use super::start::{SHELL, Start};
use super::{Fault, Program, Sandbox, command, leavings, memory};
use crate::model::{
    CommandLine, End, Exchange, Fixture, Limits, Observation, Reply, Ruling, Signal, Slot, Trial,
};
use crate::sys::{Chance, Command, Input, Lease, Process, Role, Until, host};

impl Sandbox<'_> {
    fn role(&self) -> Result<Role, Fault> {
        match self.engine.why_no_private_machine() {
            Some(reason) if self.access.has_loopback => Err(Fault(format!(
                "The suite needs a loopback network, which only a private machine has, and this host gives none ({reason}). Allow unprivileged user namespaces, as the manual's page on confinement shows."
            ))),
            _ if self.access.has_loopback => Ok(Role::Networked),
            _ if self.access.chmod && !self.engine.guards().attributes => Ok(Role::Builder),
            _ => Ok(Role::Program),
        }
    }

    fn variables(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
    ) -> Result<BTreeMap<String, String>, Fault> {
        let mut variables = trial.invocation.env.clone();
        if is_sanitized(program, trial) {
            memory::add_sanitizer_options(&mut variables, trial.invocation.memory_check);
        }
        if trial.has_screen() {
            variables.entry("TERM".into()).or_insert("xterm".into());
        }
        // Any script may be Python, or start it.
        if program.tools.is_empty() && trial.invocation.run.is_none() {
            return Ok(variables);
        }
        variables.entry("PYTHONHASHSEED".into()).or_insert((seed as u32).to_string());
        if trial.is_dialogue() && trial.invocation.terminal && !trial.has_screen() {
            let passed = std::env::var("PYTHONPATH")
                .ok()
                .filter(|_| self.access.pass_env.iter().any(|name| name == "PYTHONPATH"));
            let own = variables
                .remove("PYTHONPATH")
                .or(passed)
                .map(|path| path + ":")
                .unwrap_or_default();
            variables
                .insert("PYTHONPATH".into(), format!("{own}{}", self.python_path()?.display()));
        }
        Ok(variables)
    }

    /// Starts the program, lets `drive` talk to it, and stops it if it is still running then.
    pub fn run(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
        drive: impl FnOnce(&mut Dialogue) -> Result<Option<Ruling>, Fault>,
    ) -> Result<Observation, Fault> {
        let given = &trial.invocation;
        let mut lease = self
            .engine
            .lease(self.role()?)
            .map_err(Fault::while_trying("start a helper process"))?;
        let (home, home_inside) = (lease.folder().to_owned(), lease.folder_inside().to_owned());
        let place = self.place(program, trial, &lease)?;
        leavings::remove_old_reports(&place.folder, trial)?;
        place_fixtures(&place.folder, &given.files, place.workspace.is_none())?;
        let uses_valgrind = given.memory_check && !is_sanitized(program, trial);
        let is_launched = given.run.is_some() || !program.tools.is_empty();
        let Start { mut executable, mut argv, has_link } =
            self.start(program, trial, &place, uses_valgrind)?;
        if uses_valgrind {
            argv.splice(..0, memory::valgrind_command(&home_inside, program, is_launched)?);
            executable = argv[0].clone().into();
        }
        let outside_tools = command::outside_tools(given);
        let tools = [&*program.tools, &outside_tools].concat();
        let is_shell = matches!(given.run, Some(CommandLine::Shell(_)));
        let stdin = given.stdin.as_ref().map(|content| content.bytes()).unwrap_or_default();
        let command = Command {
            executable: &executable,
            argv: &argv,
            env: &self.environment(
                [&home_inside, &place.inside],
                &tools,
                &self.variables(program, trial, seed)?,
            ),
            start_in: &place.inside,
            project: self.project(program, &place),
            chance: Some(Chance {
                seed,
                clock: given.clock.start(seed),
                needs_library: program.habits.may_use_chance || given.run.is_some(),
                is_shell: is_shell && !uses_valgrind,
            }),
            has_files: has_link || !given.files.is_empty() || given.setup.is_some(),
            obeys_modes: given.files.values().any(Fixture::is_locked)
                || given.setup.as_ref().is_some_and(|setup| setup.text().contains("chmod")),
            input: match (trial.is_dialogue(), given.terminal) {
                (false, _) => Input::Fixed(&stdin),
                (true, false) => Input::Pipe,
                (true, true) if trial.has_screen() => Input::Screen,
                (true, true) => Input::Terminal,
            },
            limits: if uses_valgrind {
                memory::valgrind_limits(given.limits)
            } else {
                given.limits
            },
            policy: Some(&self.policy_with(program, outside_tools)),
        };
        if let Some(setup) = &given.setup {
            set_up(&mut lease, setup, &command)?;
        }
        let process = Process::start(&mut lease, &command).map_err(watching())?;
        let adopts_prompts = program.habits.prompts_on_stderr && !expects_stderr(trial);
        let mut dialogue =
            Dialogue::new(process, &place.folder, adopts_prompts, trial.has_screen());
        let ruling = drive(&mut dialogue)?;
        let (mut process, exchanges) = dialogue.into_parts();
        let end = process.stop().map_err(watching())?;
        let (stdout, stderr) = process.take_output();
        self.check_disk()?;
        check_loading(&end, &stdout, &stderr)?;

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
        let memory_report = match (&end, uses_valgrind) {
            (End::Crashed(_) | End::Exceeded(_), _) => None,
            (_, true) => memory::valgrind_report(&home, is_launched.then_some((program, &place)))?,
            (_, false) => given.memory_check.then(|| memory::sanitizer_report(&stderr)).flatten(),
        };
        Ok(Observation {
            stdout,
            stderr,
            exchanges,
            end,
            ended_by,
            files: leavings::checked_files(&place.folder, trial)?,
            reports: leavings::reports(&place.folder, trial)?,
            cpu: process.cpu,
            peak_memory: process.peak_memory,
            ruling,
            memory_report,
            guessed: process.guessed,
        })
    }
}

/// It is confined as the `run` that follows it, as it may call the student's programs.
fn set_up(lease: &mut Lease, setup: &CommandLine, run: &Command) -> Result<(), Fault> {
    let command = Command {
        executable: Path::new(SHELL),
        argv: &setup.argv(false),
        chance: run.chance.map(|chance| Chance { needs_library: true, is_shell: false, ..chance }),
        input: Input::Fixed(b""),
        limits: Limits::BUILD,
        ..*run
    };
    let mut process = Process::start(lease, &command).map_err(watching())?;
    let how = match process.wait(Until::End).map_err(watching())? {
        End::Exited(0) => return Ok(()),
        End::Exited(code) => format!("exited with {code}"),
        End::Crashed(signal) => format!("died of {signal}"),
        End::Waiting | End::Exceeded(_) => "exceeded a limit".into(),
    };
    let said = String::from_utf8_lossy(process.stderr());
    let said = said
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .map(|line| format!(" ({line})"))
        .unwrap_or_default();
    Err(Fault(format!(
        "The case's setup `{}` {how}{said}. Mend it, or move to `run` what depends on the student's work.",
        setup.text()
    )))
}

/// To die of a signal that the case sent is no crash: a shell would show it as an exit code.
fn was_sent(signal: Signal, exchanges: &[Exchange]) -> bool {
    exchanges.iter().any(|exchange| match &exchange.reply {
        Reply::Signal(sent) => *sent == signal,
        Reply::Keys(keys) => keys.raises(signal),
        Reply::Line(_) | Reply::EndOfInput => false,
    })
}

fn is_sanitized(program: &Program, trial: &Trial) -> bool {
    program.habits.is_sanitized || command::builds_with_a_sanitizer(&trial.invocation)
}

fn expects_stderr(trial: &Trial) -> bool {
    trial
        .matcher(&Slot::Stderr)
        .and_then(|matcher| matcher.whole_text())
        .is_some_and(|text| !text.is_empty())
}

/// A program that this machine cannot load has not been tested at all.
fn check_loading(end: &End, stdout: &[u8], stderr: &[u8]) -> Result<(), Fault> {
    if !matches!(end, End::Exited(1 | 127)) || !stdout.is_empty() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&stderr[..stderr.len().min(600)]);
    let line = text.lines().next().unwrap_or_default();
    let reason = line.split_once(": error while loading shared libraries: ").or_else(|| {
        line.split_once(": ")
            .filter(|(_, reason)| reason.contains(": version `") && reason.contains("' not found"))
    });
    reason.map_or(Ok(()), |(_, reason)| {
        Err(Fault(format!(
            "This machine cannot load the program ({reason}). Build it here, install the library, \
             or allow its folder with --allow."
        )))
    })
}

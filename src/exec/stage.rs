//! Gets a run ready: its folder, its files, its setup and its command.

use std::collections::BTreeMap;
use std::path::Path;

use super::dialogue::watching;
use super::fixtures::place_fixtures;
use super::probe::Probe;
use super::program::Program;
use super::sandbox::Sandbox;
use super::start::{Place, SHELL, Start};
use super::waiting::{Until, Watched};
use super::{command, leavings, memory};
use crate::model::Fault;
use crate::model::{CommandLine, End, Fixture, Limits, Trial};
use crate::sys::{Chance, Command, Input, Lease, Role};

/// A run that can start.
pub struct Stage<'a, 'e> {
    pub lease: &'a mut Lease<'e>,
    pub place: &'a Place<'a>,
    pub command: &'a Command<'a>,
    /// Whether the case's memory check is valgrind's.
    pub uses_valgrind: bool,
}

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

    pub(super) fn stage<T>(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
        probe: Option<Probe>,
        play: impl FnOnce(Stage) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let given = &trial.invocation;
        let mut lease = self
            .engine
            .lease(self.role()?)
            .map_err(Fault::while_trying("start a helper process"))?;
        let home = lease.folder_inside().to_owned();
        let place = self.place(program, trial, &lease)?;
        leavings::remove_old_reports(&place.folder, trial)?;
        place_fixtures(&place.folder, &given.files, place.workspace.is_none())?;

        let uses_valgrind = given.memory_check && !is_sanitized(program, trial);
        let launcher = match probe {
            Some(probe) => probe.launcher(&home)?,
            None if uses_valgrind => {
                memory::valgrind_command(&home, program, is_launched(program, trial))?
            }
            None => Vec::new(),
        };
        let has_launcher = !launcher.is_empty();
        let Start { executable, argv, has_link } =
            self.start(program, trial, &place, has_launcher)?;
        let executable = launcher.first().map_or(executable, Into::into);
        let outside_tools = command::outside_tools(given);
        let mut tools = [&*program.tools, &outside_tools].concat();
        let mut variables = self.variables(program, trial, seed)?;
        // A case's command may compile a driver against the rebuilt project.
        if let Some(flavour) = program.flavour.filter(|_| given.run.is_some()) {
            variables.extend(self.use_stand_ins(flavour, &mut tools)?);
        }
        variables.extend(probe.into_iter().flat_map(|probe| self.probe_variables(probe, &home)));
        let stdin = given.stdin.as_ref().map(|content| content.bytes()).unwrap_or_default();
        let command = Command {
            executable: &executable,
            argv: &[launcher, argv].concat(),
            env: &self.environment([&home, &place.inside], &tools, &variables),
            start_in: &place.inside,
            project: self.project(program, &place),
            chance: Some(Chance {
                seed,
                clock: given.clock.start(seed),
                needs_library: program.habits.may_use_chance || given.run.is_some(),
                is_shell: matches!(given.run, Some(CommandLine::Shell(_))) && !has_launcher,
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
            limits: if has_launcher { memory::valgrind_limits(given.limits) } else { given.limits },
            policy: Some(&self.policy_with(program, outside_tools)),
        };
        if let Some(setup) = &given.setup {
            set_up(&mut lease, setup, &command)?;
        }
        play(Stage { lease: &mut lease, place: &place, command: &command, uses_valgrind })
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
    let mut process = Watched::start(lease, &command).map_err(watching())?;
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

fn is_sanitized(program: &Program, trial: &Trial) -> bool {
    program.habits.is_sanitized || command::builds_with_a_sanitizer(&trial.invocation)
}

/// Whether a script or a command starts the program.
pub fn is_launched(program: &Program, trial: &Trial) -> bool {
    trial.invocation.run.is_some() || !program.tools.is_empty()
}

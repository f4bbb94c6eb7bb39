//! Gets a run ready: its folder, its files, its setup and its command.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::command::{self, SHELL};
use super::dialogue::watching;
use super::flavour::use_stand_ins;
use super::probe::{Probe, probe_variables};
use super::program::Program;
use super::sandbox::Sandbox;
use super::start::{self, Opening, Venue};
use super::variables::{is_sanitized, variables};
use super::waiting::{Finished, run_to_end};
use super::{calling, counting, leavings, memory, shortfall, toolchain};
use crate::files::place_fixtures;
use crate::model::{CommandLine, End, Fault, Limits, Trial, shuts_out_owner};
use crate::sys::{Audience, Chance, Command, Engine, Input, Lease, Policy, Role, files};

/// A run that can start.
pub struct Stage<'a, 'e> {
    pub lease: &'a mut Lease<'e>,
    pub place: &'a Venue<'a>,
    pub command: &'a Command<'a>,
    /// Whether the case's memory check is valgrind's.
    pub uses_valgrind: bool,
    pub is_counted: bool,
}

fn role(sandbox: &Sandbox) -> Result<Role, Fault> {
    match sandbox.engine().why_no_private_machine() {
        Some(reason) if sandbox.access.has_loopback => Err(Fault(format!(
            "The suite needs a loopback network, which only a private machine has, and this host gives none ({reason}). Allow unprivileged user namespaces, as the manual's page on confinement shows."
        ))),
        _ if sandbox.access.has_loopback => Ok(Role::Networked),
        _ => Ok(Role::Program),
    }
}

pub fn stage<T>(
    sandbox: &Sandbox,
    program: &Program,
    trial: &Trial,
    seed: u64,
    probe: Option<Probe>,
    play: impl FnOnce(Stage) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let (engine, given) = (sandbox.engine(), &trial.invocation);
    if let Some(reason) = shortfall::beyond_the_host(engine, sandbox.access.has_loopback, trial) {
        return Err(Fault(reason));
    }
    let audience = if given.is_hidden { Audience::Staff } else { Audience::Student };
    let mut lease = engine
        .lease(role(sandbox)?, audience)
        .map_err(Fault::while_trying("start a helper process"))?;
    let home = lease.folder_inside().to_owned();
    let mut place = start::place(engine, program, trial, &lease)?;
    leavings::remove_old_reports(&place.folder, trial)?;
    place_fixtures(&place.folder, &given.files, !given.starts_in_project())?;

    let uses_valgrind = given.memory_check && !is_sanitized(program, trial);
    let is_counted = given.limits.instructions.is_some() && probe.is_none();
    let launcher = match probe {
        Some(probe) => probe.launcher(&home)?,
        None if uses_valgrind => {
            memory::valgrind_command(&home, program, is_launched(program, trial))?
        }
        None if is_counted => counting::launcher(&home, &given.limits)?,
        None => Vec::new(),
    };
    let has_launcher = !launcher.is_empty();
    let Opening { executable, argv, has_link } = match &given.call {
        Some(call) => {
            let argv = calling::command_line(engine, program, call, (&lease, &place))?;
            Opening { executable: argv[0].clone().into(), argv, has_link: false }
        }
        None => start::start(engine, program, trial, &place, (has_launcher, probe))?,
    };
    let executable = launcher.first().map_or(executable, Into::into);
    let outside_tools = command::outside_tools(given);
    let policy = policy_with(sandbox, program, &outside_tools);
    check_reach(engine, &policy, program)?;
    command::check_name(program, given)?;
    command::check_reach(engine, &policy, given, &outside_tools)?;
    let mut tools = [&*program.tools, &outside_tools].concat();
    let mut variables = variables(sandbox, program, trial, seed)?;
    // A case's command may compile a driver against the rebuilt project.
    if given.run.is_some()
        && let Some(flavour) = program.flavour
    {
        variables.extend(use_stand_ins(engine, flavour, &mut tools)?);
    }
    if let Some(probe) = probe {
        variables.extend(probe_variables(engine, probe, &home));
    }
    let stdin = given.stdin.as_ref().map(|content| content.bytes()).unwrap_or_default();
    let may_find_anything = given.setup.is_some() || given.turn.is_some();
    let mut command = Command {
        executable: &executable,
        argv: &[launcher, argv].concat(),
        env: &sandbox.environment([&home, &place.inside], &tools, &variables),
        start_in: &place.inside,
        project: start::project(engine, program, &place),
        chance: Some(Chance {
            seed,
            clock: given.clock.start(seed),
            needs_library: program.habits.symbols.may_use_chance || given.run.is_some(),
            is_shell: matches!(given.run, Some(CommandLine::Shell(_))) && !has_launcher,
        }),
        has_files: has_link || !given.files.is_empty() || may_find_anything,
        obeys_modes: shortfall::locks_files(given),
        input: match (trial.is_dialogue(), given.terminal) {
            (false, _) => Input::Fixed(&stdin),
            (true, false) => Input::Pipe,
            (true, true) if trial.has_screen() => Input::Screen,
            (true, true) => Input::Terminal,
        },
        limits: if is_counted {
            counting::with_room(given.limits)
        } else if has_launcher {
            memory::valgrind_limits(given.limits)
        } else {
            given.limits
        },
        policy: Some(&policy),
    };
    if let Some(setup) = &given.setup {
        set_up(&mut lease, setup, &command)?;
    }
    if may_find_anything {
        command.obeys_modes |= [lease.folder(), &place.folder].into_iter().any(holds_a_locked_file);
    }
    let played = play(Stage {
        lease: &mut lease,
        place: &place,
        command: &command,
        uses_valgrind,
        is_counted,
    })?;
    if let (Some(turn), Some(workspace), None) = (&given.turn, &mut place.workspace, probe) {
        // A run that is stopped at its limit has gone past it, and a setup has a limit of its own.
        let room = 2 * given.limits.disk + Limits::BUILD.disk;
        program.leftovers.keep(engine, turn, (workspace, lease.folder()), room)?;
    }
    Ok(played)
}

/// The program's policy, with the tools that a case's commands name.
fn policy_with<'p>(sandbox: &Sandbox, program: &'p Program, tools: &[PathBuf]) -> Cow<'p, Policy> {
    if tools.is_empty() {
        return Cow::Borrowed(&program.policy);
    }
    let mut policy = program.policy.clone();
    for tool in tools {
        // A virtual environment is no secret, although it may lie in the suite's folder.
        let is_open = |path: &PathBuf| {
            toolchain::is_in_an_environment(tool) || !sandbox.is_secret(&files::resolve(path))
        };
        let needed = toolchain::folders_of(tool).into_iter().chain([tool.clone()]);
        policy.read.extend(needed.filter(is_open));
    }
    policy.followed.extend_from_slice(tools);
    Cow::Owned(policy)
}

/// An interpreter would report a script that it may not open as that script's failure.
fn check_reach(engine: &Engine, policy: &Policy, program: &Program) -> Result<(), Fault> {
    if !engine.guards().other_user {
        return Ok(());
    }
    let outside =
        program.tools.iter().chain([&program.file]).filter(|it| engine.folder_around(it).is_none());
    match outside.map(|path| files::resolve(path)).find(|path| !engine.lets_read(policy, path)) {
        Some(path) => Err(Fault(format!(
            "Programs run as another user here, who may not read {}. Put it where any user can.",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn holds_a_locked_file(folder: &Path) -> bool {
    let mut all = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .flat_map(|entry| entry.path().symlink_metadata());
    all.any(|found| shuts_out_owner(files::mode(&found), found.is_dir()))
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
    let Finished { end, stderr, .. } = run_to_end(lease, &command).map_err(watching())?;
    let how = match end {
        End::Exited(0) => return Ok(()),
        End::Exited(code) => format!("exited with {code}"),
        End::Crashed(signal) => format!("died of {signal}"),
        End::Waiting | End::Exceeded(_) => "exceeded a limit".into(),
    };
    let said = String::from_utf8_lossy(&stderr);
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

/// Whether a script or a command starts the program.
pub fn is_launched(program: &Program, trial: &Trial) -> bool {
    trial.invocation.run.is_some() || !program.tools.is_empty()
}

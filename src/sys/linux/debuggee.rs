//! Starts a program under a debugger as a case started it.
//!
//! The debugger starts the grader's executable in the program's place each time that it is told to
//! run. That sets up the input and the chance afresh, confines itself as on a shared machine, and
//! then becomes the program.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use serde::{Deserialize, Serialize};

use super::file_guard::{self, Fence, FileRules};
use super::{broker, chance, needs, own, syscall_guard};
use crate::sys::executable::{CHANCE_LIBRARY, TRACE_LIBRARY};
use crate::sys::streams::END_OF_INPUT_KEY;
use crate::sys::{Feed, Guards, Rerun};

/// The first argument that makes the grader's executable do that. The briefing's path follows.
pub const ARGUMENT: &str = "__debuggee";
/// What a terminal holds before anything has been read.
const TERMINAL_ROOM: usize = 4000;

#[derive(Serialize, Deserialize)]
struct Briefing {
    run: Rerun,
    support: PathBuf,
    /// The process id that a private machine gave it, if it is to see that.
    own_id: Option<u64>,
    is_confined: bool,
}

/// Writes `file`, and returns the words for the debugger to put before the program's own.
pub fn starter(
    run: Rerun,
    support: &Path,
    guards: Guards,
    file: &Path,
) -> io::Result<Vec<OsString>> {
    // A terminal's session leader takes the first id.
    let id = chance::first_id(run.chance.seed) as u64 + u64::from(run.was_on_terminal);
    let own_id = if guards.private_machine && !run.needs_real_id { Some(id) } else { None };
    let briefing = Briefing { run, support: support.into(), own_id, is_confined: guards.files };
    fs::write(file, postcard::to_stdvec(&briefing).map_err(io::Error::other)?)?;
    Ok([own::argv()?, vec![ARGUMENT.into(), file.into()]].concat())
}

/// Returns only if that failed.
pub fn become_program(file: &Path, argv: &[OsString]) -> io::Result<()> {
    let Briefing { run, support, own_id, is_confined } =
        postcard::from_bytes(&fs::read(file)?).map_err(io::Error::other)?;
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let state = file.with_extension("chance");
    File::create(&state)?;
    chance::write_state(&run.chance, &state, true)?;
    let libraries = [TRACE_LIBRARY, CHANCE_LIBRARY].map(|name| support.join(name));
    let (_, most_stack) = getrlimit(Resource::RLIMIT_STACK)?;
    setrlimit(Resource::RLIMIT_STACK, run.stack.min(most_stack), most_stack)?;

    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(run.env);
    if run.chance.needs_library {
        command.env("LD_PRELOAD", std::env::join_paths(libraries).map_err(io::Error::other)?);
        command.env(chance::STATE_VARIABLE, &state);
    }
    if let Some(id) = own_id {
        command.env("GRADER_PROCESS_ID", id.to_string());
    }
    if let Some(input) = stdin(run.input, &file.with_extension("input"))? {
        nix::unistd::dup2_stdin(input)?;
    }
    if is_confined {
        confine(&FileRules::of(&run.policy).ruleset(&[(&state, true), (&support, false)])?)?;
    }
    Err(command.exec())
}

/// With no keeper to step in, the program changes no modes or times.
fn confine(fence: &Fence) -> io::Result<()> {
    nix::sys::prctl::set_no_new_privs()?;
    let unbrokered = [broker::calls(file_guard::version()), needs::SHARING.into()].concat();
    syscall_guard::install_landlocked(&unbrokered).map_err(io::Error::other)?;
    syscall_guard::drop_capabilities(true);
    if io::stdin().is_terminal() {
        file_guard::grant_terminal(fence.ruleset.as_raw_fd(), io::stdin().as_raw_fd());
    }
    Ok(file_guard::enter(fence.ruleset.as_raw_fd())?)
}

/// `None` for the keyboard.
fn stdin(feed: Feed, spare_file: &Path) -> io::Result<Option<OwnedFd>> {
    let bytes = match feed {
        Feed::Keyboard => return Ok(None),
        Feed::Whole(bytes) => bytes,
        Feed::Lines(lines) => {
            let keys = |line: Option<String>| match line {
                Some(text) => (text + "\n").into_bytes(),
                // A program may ask again, and a terminal reports the end only once.
                None => vec![END_OF_INPUT_KEY; 5],
            };
            let mut typed: Vec<u8> = lines.into_iter().flat_map(keys).collect();
            if typed.len() <= TERMINAL_ROOM {
                return terminal_holding(&typed).map(Some);
            }
            typed.retain(|&key| key != END_OF_INPUT_KEY);
            typed
        }
    };
    fs::write(spare_file, bytes)?;
    Ok(Some(File::open(spare_file)?.into()))
}

fn terminal_holding(typed: &[u8]) -> io::Result<OwnedFd> {
    let pty = nix::pty::openpty(None, None)?;
    let mut modes = tcgetattr(&pty.slave)?;
    modes.local_flags.remove(LocalFlags::ECHO | LocalFlags::ISIG);
    tcsetattr(&pty.slave, SetArg::TCSANOW, &modes)?;
    let mut master = File::from(pty.master);
    master.write_all(typed)?;
    // The program inherits it, and so keeps its own terminal from hanging up.
    std::mem::forget(master);
    Ok(pty.slave)
}

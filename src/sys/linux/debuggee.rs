//! Starts a program under a debugger as a case started it, though unconfined.
//!
//! The debugger starts the grader's executable in the program's place each time that it is told to
//! run. That sets up the input and the chance afresh, and then becomes the program.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::SigSet;
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};
use serde::{Deserialize, Serialize};

use super::chance::{self, Chance};
use super::{interrupt, trace};

/// The first argument that makes the grader's executable do that. The plan's path follows.
pub const ARGUMENT: &str = "__debuggee";
/// What a terminal holds before anything has been read.
const TERMINAL_ROOM: usize = 4000;
const END_OF_INPUT_KEY: u8 = 4;

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub env: Vec<(OsString, OsString)>,
    pub input: Feed,
    pub stack: u64,
    pub chance: Chance,
    pub support: PathBuf,
    /// Whether it is to see the process id that a private machine gave it, and if so whether it
    /// was on a terminal there.
    pub own_id_on_terminal: Option<bool>,
}

#[derive(Serialize, Deserialize)]
pub enum Feed {
    Whole(Vec<u8>),
    /// A line for each read, as on a terminal. `None` is an end of input.
    Lines(Vec<Option<String>>),
    Keyboard,
}

impl Plan {
    pub fn save(&self, path: &Path) -> io::Result<()> {
        fs::write(path, postcard::to_stdvec(self).map_err(io::Error::other)?)
    }
}

/// Returns only if that failed.
pub fn become_program(plan_file: &Path, argv: &[OsString]) -> io::Result<()> {
    let plan: Plan = postcard::from_bytes(&fs::read(plan_file)?).map_err(io::Error::other)?;
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let state = plan_file.with_extension("chance");
    File::create(&state)?;
    plan.chance.write_state(&state, true)?;
    let libraries = [trace::LIBRARY_NAME, chance::LIBRARY_NAME].map(|name| plan.support.join(name));
    let (_, most_stack) = getrlimit(Resource::RLIMIT_STACK)?;
    setrlimit(Resource::RLIMIT_STACK, plan.stack.min(most_stack), most_stack)?;

    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(plan.env);
    if plan.chance.needs_library {
        command.env("LD_PRELOAD", std::env::join_paths(libraries).map_err(io::Error::other)?);
        command.env(chance::STATE_VARIABLE, state);
    }
    if let Some(on_terminal) = plan.own_id_on_terminal {
        // A terminal's session leader takes the first id.
        let id = chance::first_id(plan.chance.seed) + u64::from(on_terminal);
        command.env("GRADER_PROCESS_ID", id.to_string());
    }
    Err(command.stdin(stdin(plan.input, &plan_file.with_extension("input"))?).exec())
}

fn stdin(feed: Feed, spare_file: &Path) -> io::Result<Stdio> {
    let bytes = match feed {
        Feed::Keyboard => return Ok(Stdio::inherit()),
        Feed::Whole(bytes) => bytes,
        Feed::Lines(lines) => {
            let keys = |line: Option<String>| match line {
                Some(text) => (text + "\n").into_bytes(),
                // A program may ask again, and a terminal reports the end only once.
                None => vec![END_OF_INPUT_KEY; 5],
            };
            let mut typed: Vec<u8> = lines.into_iter().flat_map(keys).collect();
            if typed.len() <= TERMINAL_ROOM {
                return terminal_holding(&typed);
            }
            typed.retain(|&key| key != END_OF_INPUT_KEY);
            typed
        }
    };
    fs::write(spare_file, bytes)?;
    Ok(File::open(spare_file)?.into())
}

fn terminal_holding(typed: &[u8]) -> io::Result<Stdio> {
    let pty = nix::pty::openpty(None, None)?;
    let mut modes = tcgetattr(&pty.slave)?;
    modes.local_flags.remove(LocalFlags::ECHO | LocalFlags::ISIG);
    tcsetattr(&pty.slave, SetArg::TCSANOW, &modes)?;
    let mut master = File::from(pty.master);
    master.write_all(typed)?;
    // The program inherits it, and so keeps its own terminal from hanging up.
    std::mem::forget(master);
    Ok(pty.slave.into())
}

/// Runs a debugger on the user's terminal, Ctrl-C and all, until they leave it.
pub fn lend_terminal(debugger: &mut Command) -> io::Result<()> {
    // SAFETY: setting the mask is one system call.
    unsafe { debugger.pre_exec(|| Ok(SigSet::empty().thread_set_mask()?)) };
    interrupt::IS_TERMINAL_LENT.store(true, SeqCst);
    let status = debugger.status();
    interrupt::IS_TERMINAL_LENT.store(false, SeqCst);
    status.map(drop)
}

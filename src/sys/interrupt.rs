//! Ctrl-C and its like: stop every program, remove the scratch folders, then die of the signal.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal, raise};

use super::scratch::{self, Scratch};

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Ctrl-C is then meant for the program that has the terminal.
static IS_TERMINAL_LENT: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// The signals that end the grader. One that the caller ignores, as `nohup` does, stays ignored.
fn fatal_signals() -> SigSet {
    let ignored = |signal: Signal| {
        // SAFETY: with no new action the call only fills in a plain struct.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal as i32, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    };
    [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]
        .into_iter()
        .filter(|&signal| !ignored(signal))
        .collect()
}

/// A scratch root that goes when the grader is interrupted. The signals are held back in this thread
/// and those it starts, for the cleaner to take. Any other thread must hold them already.
pub fn guarded_scratch() -> io::Result<Scratch> {
    fatal_signals().thread_block()?;
    let scratch = Scratch::create()?;
    clean_up_on_signal(scratch.path().to_owned())?;
    Ok(scratch)
}

fn clean_up_on_signal(scratch_root: PathBuf) -> io::Result<()> {
    let cleaner = move || {
        let signal = loop {
            match fatal_signals().wait() {
                Ok(Signal::SIGINT) if IS_TERMINAL_LENT.load(SeqCst) => {}
                Ok(signal) => break signal,
                Err(_) => return,
            }
        };
        INTERRUPTED.store(true, SeqCst);
        // Bounded, because a thread may be reading the keyboard; its keeper ends its program.
        for _ in 0..200 {
            if RUNNING.load(SeqCst) == 0 {
                break;
            }
            thread::sleep(Duration::from_millis(5));
        }
        // Another thread may still be copying into the root.
        for _ in 0..50 {
            if scratch::remove(&scratch_root).is_ok() || !scratch_root.exists() {
                break;
            }
        }
        let _ = SigSet::from(signal).thread_unblock();
        let _ = raise(signal);
        // The first process of a container is immune to its own signals.
        std::process::exit(128 + signal as i32);
    };
    thread::Builder::new().spawn(cleaner).map(drop)
}

pub fn is_requested() -> bool {
    INTERRUPTED.load(SeqCst)
}

/// Never returns once the grader is dying, so that work cut short is not taken for a result.
/// Call it before keeping one.
pub fn halt_if_interrupted() {
    while is_requested() {
        thread::park();
    }
}

/// Held while a program runs.
pub struct Running(());

impl Running {
    pub fn begin() -> Self {
        halt_if_interrupted();
        RUNNING.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
        halt_if_interrupted();
    }
}

/// For a command that ends in its own time when it is told to. Call before starting any thread.
pub fn hold_signals() -> io::Result<()> {
    Ok(fatal_signals().thread_block()?)
}

/// Returns at the first of the signals that were held. The next one ends the grader.
pub fn wait_for_signal() -> io::Result<()> {
    fatal_signals().wait()?;
    Ok(fatal_signals().thread_unblock()?)
}

/// Starts a program of the user's own, such as a browser, which Ctrl-C here must not reach.
pub fn start_apart(program: &mut Command) -> io::Result<Child> {
    program.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    with_no_signals_held(program).spawn()
}

fn with_no_signals_held(program: &mut Command) -> &mut Command {
    // SAFETY: setting the mask is one system call.
    unsafe { program.pre_exec(|| Ok(SigSet::empty().thread_set_mask()?)) }
}

/// Runs a debugger on the user's terminal, Ctrl-C and all, until they leave it.
pub fn lend_terminal(debugger: &mut Command) -> io::Result<()> {
    IS_TERMINAL_LENT.store(true, SeqCst);
    let status = with_no_signals_held(debugger).status();
    IS_TERMINAL_LENT.store(false, SeqCst);
    status.map(drop)
}

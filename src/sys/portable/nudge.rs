//! Sees whether sleeping processes wait for a terminal's input, without their noticing.
//!
//! A change to a terminal's modes wakes whoever is reading or polling it. They find nothing, and go
//! back to sleep without leaving the kernel, but their count of context switches has grown.

use std::fs::File;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::termios::{SetArg, SpecialCharacterIndices::VTIME, tcgetattr, tcsetattr};

use super::system;

/// A process that keeps waking by itself must not seem to answer. So it must first sleep for longer
/// than the rounds take, and then answer each.
const STILLNESS: Duration = Duration::from_micros(300);
const ROUNDS: usize = 4;
/// For a process that was woken to be asleep again. After that it is taken to be at work.
const TIME_TO_SETTLE: Duration = Duration::from_millis(20);

/// Each process's id and count of switches.
pub type Slumber = Vec<(i32, u64)>;

#[derive(PartialEq, Eq)]
pub enum Response {
    /// With how they now sleep.
    Reads(Slumber),
    /// This holds until one of them has run.
    Deaf,
    /// One of them ran of its own accord.
    Unclear,
}

/// `None` unless all of them are asleep.
fn slumber(ids: impl IntoIterator<Item = i32>) -> Option<Slumber> {
    let asleep = |id| {
        let vitals = system::vitals(id)?;
        if vitals.relative.is_running { None } else { Some((id, vitals.switches)) }
    };
    ids.into_iter().map(asleep).collect()
}

fn again(before: &Slumber) -> Option<Slumber> {
    slumber(before.iter().map(|&(id, _)| id))
}

pub fn is_undisturbed(before: &Slumber) -> bool {
    sleep(STILLNESS);
    again(before).as_ref() == Some(before)
}

/// For processes that have just been seen undisturbed.
pub fn ask(terminal: &File, mut before: Slumber) -> Response {
    for round in 0..ROUNDS {
        if again(&before).as_ref() != Some(&before) || nudge(terminal).is_err() {
            return Response::Unclear;
        }
        let started = Instant::now();
        let after = loop {
            match again(&before) {
                Some(after) => break after,
                None if started.elapsed() > TIME_TO_SETTLE => return Response::Unclear,
                None => sleep(Duration::from_micros(10)),
            }
        };
        if after == before {
            return if round == 0 { Response::Deaf } else { Response::Unclear };
        }
        before = after;
    }
    Response::Reads(before)
}

/// macOS wakes readers only for a change to how long a read may wait, so that is made and undone.
fn nudge(terminal: &File) -> nix::Result<()> {
    let modes = tcgetattr(terminal)?;
    let mut other = modes.clone();
    let wait = &mut other.control_chars[VTIME as usize];
    *wait = wait.checked_add(1).unwrap_or(u8::MAX - 1);
    tcsetattr(terminal, SetArg::TCSANOW, &other)?;
    tcsetattr(terminal, SetArg::TCSANOW, &modes)
}

/// Whether it works on this host, as tried on `cat`. If not, silence tells nothing.
pub fn works() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| is_heard_by_cat().unwrap_or(false));
    *WORKS
}

fn is_heard_by_cat() -> std::io::Result<bool> {
    let pty = nix::pty::openpty(None, None)?;
    // Or `cat` would hold its own terminal open, and outlive a grader that is killed.
    rustix::io::fcntl_setfd(&pty.master, rustix::io::FdFlags::CLOEXEC)?;
    let terminal = File::from(pty.slave);
    let mut cat = Command::new("/bin/cat");
    let mut cat =
        cat.stdin(terminal.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let is_heard = || {
        sleep(Duration::from_millis(1));
        slumber([cat.id() as i32]).is_some_and(|asleep| {
            is_undisturbed(&asleep) && matches!(ask(&terminal, asleep), Response::Reads(_))
        })
    };
    let is_heard = std::iter::repeat_with(is_heard).take(1000).any(|is_heard| is_heard);
    cat.kill()?;
    cat.wait()?;
    Ok(is_heard)
}

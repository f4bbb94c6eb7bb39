//! A program as a keeper is told to start it, and what every keeper does for it on the way.

use std::ffi::{CString, OsStr, OsString};
use std::io;

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::SigSet;
use nix::sys::stat::{Mode, umask};
use serde::{Deserialize, Serialize};

use super::{Command, Input};

#[derive(Serialize, Deserialize)]
pub struct Spawn {
    pub executable: CString,
    pub argv: Vec<CString>,
    pub env: Vec<CString>,
    pub folder: CString,
    pub is_on_terminal: bool,
    pub is_screen: bool,
    largest_file: u64,
    cpu_seconds: u64,
    stack: u64,
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_encoded_bytes())?)
}

impl Spawn {
    /// `env` takes the place of the command's own.
    pub fn new(
        command: &Command,
        env: &[(OsString, OsString)],
        largest_file: u64,
    ) -> io::Result<Self> {
        let variable =
            |(name, value): &(OsString, OsString)| c_string(&[&**name, value].join("=".as_ref()));
        Ok(Self {
            executable: c_string(command.executable.as_os_str())?,
            argv: command.argv.iter().map(|arg| c_string(arg)).collect::<io::Result<_>>()?,
            env: env.iter().map(variable).collect::<io::Result<_>>()?,
            folder: c_string(command.start_in.as_os_str())?,
            is_on_terminal: command.input.is_terminal(),
            is_screen: matches!(command.input, Input::Screen),
            largest_file,
            // A backstop for when the grader is suspended.
            cpu_seconds: command.limits.time.as_secs() * 2 + 5,
            stack: command.limits.stack_size(),
        })
    }

    /// Makes the calling process the program's first, with `streams` as the last of its three
    /// standard ones. Makes system calls only, as it runs between fork and exec.
    pub fn take_streams(&self, streams: &[i32]) -> Result<(), Errno> {
        // SAFETY: plain system calls, on descriptors and memory that outlive them.
        unsafe {
            Errno::result(libc::setpgid(0, 0))?;
            for (&source, target) in streams.iter().rev().zip([2, 1, 0]) {
                Errno::result(libc::dup2(source, target))?;
            }
            if self.is_on_terminal {
                // A background group that takes the terminal is stopped, unless it blocks signals.
                libc::sigprocmask(libc::SIG_SETMASK, SigSet::all().as_ref(), std::ptr::null_mut());
                Errno::result(libc::tcsetpgrp(0, libc::getpid()))?;
            }
            if self.is_screen {
                Errno::result(libc::dup2(1, 2))?;
            }
            libc::sigprocmask(libc::SIG_SETMASK, SigSet::empty().as_ref(), std::ptr::null_mut());
        }
        Ok(())
    }

    /// Likewise.
    pub fn take_limits(&self) -> Result<(), Errno> {
        // These fail only where the host's own limit is lower already.
        let _ = setrlimit(Resource::RLIMIT_FSIZE, self.largest_file, self.largest_file);
        let _ = setrlimit(Resource::RLIMIT_CPU, self.cpu_seconds, self.cpu_seconds);
        let (_, most_stack) = getrlimit(Resource::RLIMIT_STACK)?;
        setrlimit(Resource::RLIMIT_STACK, self.stack.min(most_stack), most_stack)
    }

    /// Returns only if the program could not be started. The two lists are `pointers_to` its own.
    pub fn execute(&self, argv: &[*const libc::c_char], env: &[*const libc::c_char]) -> Errno {
        for _ in 0..100 {
            // SAFETY: both lists end in a null pointer and point into `self`.
            unsafe { libc::execve(self.executable.as_ptr(), argv.as_ptr(), env.as_ptr()) };
            if Errno::last() != Errno::ETXTBSY {
                break;
            }
            // A keeper that was starting while the grader wrote this file holds it for an instant.
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        Errno::last()
    }
}

pub fn pointers_to(strings: &[CString]) -> Vec<*const libc::c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

/// In a young keeper: makes what programs inherit the same whoever started the grader, and however.
pub fn reset_inherited_state() -> io::Result<()> {
    // A session of its own keeps Ctrl-C from killing the keeper before it has cleaned up.
    nix::unistd::setsid()?;
    umask(Mode::from_bits_truncate(0o022));
    for signal in 1..32 {
        // SAFETY: restoring the default action installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files.min(1024), most_files)?;
    Ok(setrlimit(Resource::RLIMIT_CORE, 0, 0)?)
}

/// The first thing that a keeper does.
pub fn close_inherited_descriptors() {
    let listing = if cfg!(target_os = "linux") { "/proc/self/fd" } else { "/dev/fd" };
    let entries = std::fs::read_dir(listing).into_iter().flatten().flatten();
    // Collected first, so that the listing's own descriptor is closed before any is used.
    let open: Vec<i32> = entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&number| number > 2) {
        // SAFETY: nothing in this young process owns a descriptor above stderr.
        unsafe { libc::close(descriptor) };
    }
}

/// Unless a pty is to be ordinary, it passes bytes unchanged both ways, apart from Ctrl-D.
pub fn configure_terminal(slave: i32, is_ordinary: bool) -> Result<(), Errno> {
    let window = libc::winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: every pointer is to a live local of the right type.
    unsafe {
        Errno::result(libc::ioctl(slave, libc::TIOCSWINSZ, &window))?;
        let mut modes: libc::termios = std::mem::zeroed();
        Errno::result(libc::tcgetattr(slave, &mut modes))?;
        if is_ordinary {
            modes.c_lflag |= libc::ECHO;
            modes.c_iflag |= libc::IUTF8;
        } else {
            modes.c_oflag &= !libc::OPOST;
            modes.c_iflag &= !(libc::ICRNL | libc::IXON);
            modes.c_lflag &= !(libc::ECHO | libc::ISIG | libc::IEXTEN);
            modes.c_cc[libc::VERASE] = libc::_POSIX_VDISABLE;
            modes.c_cc[libc::VKILL] = libc::_POSIX_VDISABLE;
        }
        Errno::result(libc::tcsetattr(slave, libc::TCSANOW, &modes)).map(drop)
    }
}

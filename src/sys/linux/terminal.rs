//! A keeper's pty. Opening one costs a fork, so a program's next run gets the same if it is as new.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;

use nix::errno::Errno;
use nix::sys::termios::{FlowArg, FlushArg, Termios, tcflow, tcflush, tcgetattr};
use nix::unistd::Pid;
use rexpect::process::PtyProcess;

use crate::sys::spawn::configure_terminal;
use crate::sys::streams::open_slave;

pub struct Terminal {
    pub master: File,
    /// The keeper's own. Each program gets another, whose flags it may change.
    pub slave: File,
    /// `None` if it is for one program only.
    when_new: Option<TerminalState>,
}

/// All that a program can set on its terminal, and that outlasts it.
#[derive(PartialEq)]
struct TerminalState {
    modes: Termios,
    window: [u16; 4],
    discipline: i32,
    is_exclusive: i32,
    owner_and_mode: [u32; 3],
}

impl TerminalState {
    fn of(slave: &File) -> io::Result<Self> {
        let (mut window, mut discipline, mut is_exclusive) = ([0_u16; 4], 0, 0);
        // SAFETY: each request fills in a live local with the layout that it takes.
        unsafe {
            Errno::result(libc::ioctl(slave.as_raw_fd(), libc::TIOCGWINSZ, &mut window))?;
            Errno::result(libc::ioctl(slave.as_raw_fd(), libc::TIOCGETD, &mut discipline))?;
            Errno::result(libc::ioctl(slave.as_raw_fd(), libc::TIOCGEXCL, &mut is_exclusive))?;
        }
        let found = slave.metadata()?;
        let owner_and_mode = [found.uid(), found.gid(), found.mode()];
        Ok(Self { modes: tcgetattr(slave)?, window, discipline, is_exclusive, owner_and_mode })
    }
}

impl Terminal {
    /// `reap` waits for the child that rexpect insists on.
    pub fn open(is_screen: bool, reap: impl FnOnce()) -> io::Result<Self> {
        let mut command = std::process::Command::new("unused");
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(|| libc::_exit(0)) };
        let keeper = Pid::this();
        let process = PtyProcess::new(command);
        if Pid::this() != keeper {
            // SAFETY: a child that could not open its terminal must not go on as a second keeper.
            unsafe { libc::_exit(127) };
        }
        let process = process.map_err(|_| Errno::last())?;
        reap();
        // Unlike rexpect's own descriptors, a clone is closed when a program starts.
        let master = process.get_file_handle().map_err(|_| Errno::last())?.try_clone()?;
        let slave = open_slave(&master, true)?;
        configure_terminal(slave.as_raw_fd(), is_screen)?;
        // An ordinary terminal also remembers its cursor's column, which cannot be asked for.
        let when_new = if is_screen { None } else { TerminalState::of(&slave).ok() };
        Ok(Self { master, slave, when_new })
    }

    /// Drops what either side has left unread. False if that does not make it as new.
    pub fn renew(&self) -> bool {
        let is_unchanged =
            |new: &TerminalState| TerminalState::of(&self.slave).is_ok_and(|now| now == *new);
        self.when_new.as_ref().is_some_and(is_unchanged)
            && tcflow(&self.slave, FlowArg::TCOON).is_ok()
            && [self.slave.as_fd(), self.master.as_fd()]
                .into_iter()
                .all(|end| tcflush(end, FlushArg::TCIFLUSH).is_ok())
    }
}

//! A keeper's life: start one program, wait for it, leave none of its processes behind.

use std::io::{self, PipeReader};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use nix::sys::signal::{SigHandler, Signal, kill, killpg, signal};
use nix::sys::termios::{FlushArg, tcflush};
use nix::unistd::{Pid, dup2_stdin, dup2_stdout, tcgetpgrp, tcsetpgrp};
use rustix::io::{FdFlags, fcntl_setfd};

use super::kin::Kin;
use crate::sys::channel::{Channel, Ending, Notice, Order};
use crate::sys::readiness;
use crate::sys::spawn::{
    Spawn, close_inherited_descriptors, configure_terminal, pointers_to, reset_inherited_state,
};

/// How often it looks for sessions that the program has begun, and for the last of its orphans to go.
const TICK: Duration = Duration::from_millis(25);

pub fn serve() -> io::Result<()> {
    let served = keep_one();
    // On macOS a session's leader cannot end while its terminal has unread output.
    let _ = tcflush(io::stdin(), FlushArg::TCIOFLUSH);
    served
}

fn keep_one() -> io::Result<()> {
    close_inherited_descriptors();
    let channel = Channel::to_grader()?;
    reset_inherited_state()?;
    // SAFETY: ignoring a signal installs no handler. A grader that has gone must not end the keeper.
    unsafe { signal(Signal::SIGPIPE, SigHandler::SigIgn) }?;
    let (Order::Start((spawn, mark)), streams) = channel.receive()? else { return Ok(()) };
    channel.send(&(), &[])?;
    let (mut brood, master) = match start(spawn, Kin::of(Pid::this().as_raw(), mark), streams) {
        Ok(started) => started,
        Err(error) => {
            channel.send(&Notice::Failed(error.to_string()), &[])?;
            return linger(&channel);
        }
    };
    let told = master.iter().try_for_each(|it| channel.send(&Notice::Terminal, &[it.as_fd()]));
    let watched = told.and_then(|()| brood.watch(&channel));
    brood.destroy();
    watched?;
    channel.send(&Notice::Ended(brood.ending), &[])?;
    linger(&channel)
}

/// Until the grader hangs up. The terminal ends with its session, and may yet have output to read.
fn linger(channel: &Channel) -> io::Result<()> {
    loop {
        channel.receive::<Order<()>>()?;
    }
}

/// Also returns the master of its terminal, if it has one.
fn start(spawn: Spawn, kin: Kin, streams: Vec<OwnedFd>) -> io::Result<(Brood, Option<OwnedFd>)> {
    let mut master = None;
    if spawn.is_on_terminal {
        let pty = nix::pty::openpty(None, None)?;
        dup2_stdin(&pty.slave)?;
        dup2_stdout(&pty.slave)?;
        // SAFETY: the request takes only a number.
        nix::errno::Errno::result(unsafe { libc::ioctl(0, libc::TIOCSCTTY as _, 0) })?;
        configure_terminal(0, spawn.is_screen)?;
        master = Some(pty.master);
    }
    for descriptor in streams.iter().chain(&master) {
        fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    }
    let mut command = std::process::Command::new("unused");
    // SAFETY: the keeper has one thread yet, so the fork may do anything.
    unsafe {
        command.pre_exec(move || {
            spawn.take_streams(&Vec::from_iter(streams.iter().map(AsRawFd::as_raw_fd)))?;
            nix::unistd::chdir(&*spawn.folder)?;
            spawn.take_limits()?;
            Err(spawn.execute(&pointers_to(&spawn.argv), &pointers_to(&spawn.env)).into())
        });
    }
    let (exit, announcer) = io::pipe()?;
    let first = Pid::from_raw(command.spawn()?.id() as i32);
    // SAFETY: ignoring a signal installs no handler. The keeper may then take the terminal.
    unsafe { signal(Signal::SIGTTOU, SigHandler::SigIgn) }?;
    let (tell_of_stop, stops) = mpsc::sync_channel(2);
    let waiter = std::thread::Builder::new().spawn(move || {
        let ended = loop {
            match wait_for(first) {
                (status, _) if libc::WIFSTOPPED(status) => {
                    _ = tell_of_stop.try_send(libc::WSTOPSIG(status))
                }
                ended => break ended,
            }
        };
        drop(announcer);
        ended
    });
    let waiter = waiter.inspect_err(|_| _ = killpg(first, Signal::SIGKILL))?;
    Ok((Brood { first, waiter: Some(waiter), exit, stops, kin, ending: Ending::default() }, master))
}

/// Until it ends or stops.
fn wait_for(child: Pid) -> (i32, libc::rusage) {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers outlive the call.
    unsafe {
        let mut usage = std::mem::zeroed();
        while libc::wait4(child.as_raw(), &mut status, libc::WUNTRACED, &mut usage) < 0
            && nix::errno::Errno::last() == nix::errno::Errno::EINTR
        {}
        (status, usage)
    }
}

/// The program's processes, as their keeper has them.
struct Brood {
    first: Pid,
    /// Until the first process has ended.
    waiter: Option<JoinHandle<(i32, libc::rusage)>>,
    /// Closed when it has.
    exit: PipeReader,
    /// The signals that have stopped it.
    stops: mpsc::Receiver<i32>,
    kin: Kin,
    ending: Ending,
}

impl Brood {
    /// Returns when all have ended, when the first has crashed, or when the grader says so.
    fn watch(&mut self, channel: &Channel) -> io::Result<()> {
        loop {
            let exit = if self.waiter.is_some() { Some(self.exit.as_fd()) } else { None };
            let [has_spoken, has_exited] =
                readiness::wait([Some(channel.as_fd()), exit], None, TICK)?;
            if has_exited {
                self.collect();
            }
            let is_empty = self.living().is_empty();
            let has_ended =
                self.waiter.is_none() && (is_empty || libc::WIFSIGNALED(self.ending.status));
            if has_ended {
                return Ok(());
            } else if has_exited {
                self.count();
                channel.send(&Notice::Orphaned, &[])?;
            }
            if has_spoken {
                let (Order::<()>::Sound, _) = channel.receive()? else { return Ok(()) };
                channel.send(&Notice::Blocked(self.is_in_a_read()?), &[])?;
            }
        }
    }

    /// A job that reads its terminal from the background is stopped, and one that polls it is not.
    /// It is left so, since on macOS its read has failed by then.
    fn is_in_a_read(&self) -> io::Result<bool> {
        /// To give up sooner only makes the grader wait longer for a timer.
        const PATIENCE: Duration = Duration::from_millis(100);
        let terminal = io::stdin();
        if self.waiter.is_none() || tcgetpgrp(&terminal) != Ok(self.first) {
            return Ok(false);
        }
        self.stops.try_iter().for_each(drop);
        let is_stopped_by = |signal| self.stops.recv_timeout(PATIENCE) == Ok(signal);
        tcsetpgrp(&terminal, Pid::this())?;
        // Linux looks at who has the terminal only when a read begins, or begins again.
        let _ = kill(self.first, Signal::SIGSTOP);
        let mut is_reading = is_stopped_by(libc::SIGTTIN);
        if !is_reading {
            let _ = kill(self.first, Signal::SIGCONT);
            is_reading = is_stopped_by(libc::SIGTTIN);
        }
        // These fail if it has ended meanwhile.
        let _ = tcsetpgrp(&terminal, self.first);
        if !is_reading {
            let _ = kill(self.first, Signal::SIGCONT);
        }
        Ok(is_reading)
    }

    fn collect(&mut self) {
        if let Some(Ok((status, usage))) = self.waiter.take().map(JoinHandle::join) {
            self.ending.status = status;
            self.ending.add(&usage);
        }
    }

    fn living(&mut self) -> Vec<Pid> {
        let members = self.kin.members().into_iter().map(|member| member.relative);
        members.filter(|it| !it.is_zombie).map(|it| Pid::from_raw(it.id)).collect()
    }

    /// The first process counts even when it has gone.
    fn count(&mut self) {
        let alive = self.living().len() as u64;
        let all = if self.waiter.is_none() { alive + 1 } else { alive };
        self.ending.processes = self.ending.processes.max(all);
    }

    fn destroy(&mut self) {
        /// One that outlasts these, some seconds' worth, is not this user's to end.
        const MOST_ROUNDS: usize = 3000;
        if self.waiter.is_none() && self.living().is_empty() {
            return;
        }
        // Stopping them at one stroke keeps them from outrunning the count by forking.
        let _ = killpg(self.first, Signal::SIGSTOP);
        self.count();
        let _ = killpg(self.first, Signal::SIGKILL);
        for _ in 0..MOST_ROUNDS {
            let living = self.living();
            if living.is_empty() {
                break;
            }
            for process in living {
                let _ = killpg(process, Signal::SIGKILL);
                let _ = kill(process, Signal::SIGKILL);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        self.collect();
    }
}

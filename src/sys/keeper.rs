//! The keeper's life: start a program, wait for it, leave none of its processes behind.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::{prctl, stat};
use nix::unistd::{Pid, setsid};

use super::channel::{Channel, Ending, Launch, Notice, Order};
use super::engine::Role;
use super::launch::Launcher;
use super::{procfs, syscall_guard};

/// The first argument that turns the grader's executable into a keeper. Its stdin is the socket.
pub const KEEPER_ARGUMENT: &str = "__keeper";

/// Serves the grader until it hangs up.
pub fn serve(role: &str) -> io::Result<()> {
    let role = Role::ALL.into_iter().find(|known| known.name() == role).unwrap_or(Role::Program);
    reset_inherited_state()?;
    let channel = Channel(io::stdin().as_fd().try_clone_to_owned()?.into());
    let child_exits = SigSet::from(Signal::SIGCHLD);
    child_exits.thread_set_mask()?;
    let exits = SignalFd::with_flags(&child_exits, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;

    let password = syscall_guard::new_password();
    let mut filtered = false;
    if role != Role::Unconfined {
        prctl::set_no_new_privs()?;
        filtered = syscall_guard::install(password, role == Role::Builder).is_ok();
        syscall_guard::drop_capabilities(filtered);
    }
    channel.send(&Notice::Ready { filtered }, &[])?;

    let mut keeper = Keeper { channel, exits, launcher: Launcher::new(password) };
    loop {
        // A `Stop` here crossed the notice that the program had ended.
        if let (Order::Start(launch), attached) = keeper.channel.receive()? {
            keeper.run(launch, attached)?;
        }
    }
}

/// Makes what programs inherit the same whoever started the grader, and however.
fn reset_inherited_state() -> io::Result<()> {
    // A session of its own keeps Ctrl-C from killing the keeper before it has cleaned up, and
    // a name of its own does the same for `pkill grader`.
    setsid()?;
    prctl::set_name(c"case-keeper")?;
    prctl::set_child_subreaper(true)?;
    stat::umask(stat::Mode::from_bits_truncate(0o022));
    for signal in 1..32 {
        // SAFETY: restoring the default action installs no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    for descriptor in procfs::descriptors(Pid::this().as_raw()).filter(|&number| number > 2) {
        // SAFETY: nothing in this young process owns a descriptor above stderr.
        unsafe { libc::close(descriptor) };
    }
    for (resource, wanted) in [(Resource::RLIMIT_STACK, 8 << 20), (Resource::RLIMIT_NOFILE, 1024)] {
        let (_, hard) = getrlimit(resource)?;
        setrlimit(resource, hard.min(wanted), hard)?;
    }
    Ok(setrlimit(Resource::RLIMIT_CORE, 0, 0)?)
}

struct Keeper {
    channel: Channel,
    exits: SignalFd,
    launcher: Launcher,
}

impl Keeper {
    fn run(&mut self, launch: Launch, attached: Vec<OwnedFd>) -> io::Result<()> {
        let (first, terminal) = match self.launcher.start(launch, attached) {
            Ok(started) => started,
            Err(error) => {
                while reap(0).is_some() {}
                let errno = error.raw_os_error().unwrap_or(libc::EIO);
                return self.channel.send(&Notice::NotStarted { errno }, &[]);
            }
        };
        let mut tree = Tree { first, first_reaped: false, ending: Ending::default() };
        let watched = terminal
            .as_ref()
            .map_or(Ok(()), |(_, master)| self.channel.send(&Notice::Terminal, &[master.as_fd()]))
            .and_then(|()| self.watch(&mut tree));
        tree.destroy();
        watched?;
        self.channel.send(&Notice::Ended(tree.ending), &[])
    }

    /// Returns when the first process has ended or the grader has spoken: a `Stop`, or a hang-up.
    fn watch(&self, tree: &mut Tree) -> io::Result<()> {
        while !tree.first_reaped {
            let mut sources = [self.channel.as_fd(), self.exits.as_fd()]
                .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            poll(&mut sources, PollTimeout::NONE)?;
            if sources[0].any().unwrap_or(true) {
                break;
            }
            self.exits.read_signal()?;
            while !tree.first_reaped && tree.collect(libc::WNOHANG) {}
        }
        Ok(())
    }
}

struct Tree {
    first: Pid,
    first_reaped: bool,
    ending: Ending,
}

impl Tree {
    /// Reaps one child into the totals. False if there was none to reap.
    fn collect(&mut self, options: i32) -> bool {
        let Some((pid, status, usage)) = reap(options) else { return false };
        let time =
            |spent: libc::timeval| Duration::new(spent.tv_sec as u64, spent.tv_usec as u32 * 1000);
        self.ending.cpu += time(usage.ru_utime) + time(usage.ru_stime);
        self.ending.memory = self.ending.memory.max(usage.ru_maxrss as u64 * 1024);
        if pid == self.first {
            (self.first_reaped, self.ending.status) = (true, status);
        }
        true
    }

    fn destroy(&mut self) {
        self.ending.processes = 1;
        if !has_children() {
            return;
        }
        // Stopping the group is atomic, so it cannot outrun the count by forking. Under the
        // seccomp filter no process can leave the group; without it, the walk finds those that did.
        let _ = killpg(self.first, Signal::SIGSTOP);
        let own = Pid::this().as_raw();
        let alive = procfs::descendants(own).iter().filter(|process| !process.is_zombie()).count();
        self.ending.processes = alive as u64 + u64::from(self.first_reaped);
        let _ = killpg(self.first, Signal::SIGKILL);
        while has_children() {
            for process in procfs::descendants(own) {
                let _ = kill(Pid::from_raw(process.pid), Signal::SIGKILL);
            }
            self.collect(0);
            while self.collect(libc::WNOHANG) {}
        }
    }
}

fn reap(options: i32) -> Option<(Pid, i32, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers outlive the call.
    let (pid, usage) = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::wait4(-1, &mut status, options | libc::__WALL, &mut usage), usage)
    };
    (pid > 0).then(|| (Pid::from_raw(pid), status, usage))
}

fn has_children() -> bool {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
    // SAFETY: `siginfo_t` is plain integers, and the pointer outlives the call.
    unsafe { libc::waitid(libc::P_ALL, 0, &mut std::mem::zeroed(), options) == 0 }
}

//! The keeper's life: start a program, wait for it, leave none of its processes behind.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{Pid, setsid};

use super::broker::{self, Desk};
use super::launch::Launcher;
use super::machine::Machine;
use super::namespaces::{self, failing};
use super::orders::{Greeting, Launch, Setup, Shelter};
use super::{chance, needs, other_user, procfs, syscall_guard};
use crate::sys::Role;
use crate::sys::channel::{Channel, Ending, Notice, Order, Room, cpu_time};
use crate::sys::spawn::{close_inherited_descriptors, reset_inherited_state};

/// How often the private `/tmp` and shared memory are measured, in milliseconds.
const MEASURING_INTERVAL: u8 = 40;

/// Serves the grader until it hangs up.
pub fn serve() -> io::Result<()> {
    close_inherited_descriptors();
    let channel = Channel::to_grader()?;
    let mut keeper = match Keeper::get_ready(&channel) {
        Ok(keeper) => keeper,
        Err(error) => return channel.send(&Greeting::Unable(error.to_string()), &[]),
    };
    loop {
        // A `Stop` here crossed the notice that the program had ended.
        if let (Order::Start(launch), attached) = channel.receive()? {
            keeper.run(launch, attached)?;
        }
    }
}

struct Keeper<'a> {
    channel: &'a Channel,
    exits: SignalFd,
    launcher: Launcher,
    machine: Option<Machine>,
    desk: Desk,
    /// Of a leader that was reaped after the last notice.
    untold_cpu: Duration,
}

impl<'a> Keeper<'a> {
    fn get_ready(channel: &'a Channel) -> io::Result<Self> {
        let (Setup { role, shelter, landlock_version }, _) = channel.receive()?;
        reset_inherited_state().map_err(failing("reset what it inherited"))?;
        // `pkill grader` must not end it before it has cleaned up.
        prctl::set_name(c"case-keeper")?;
        let machine = match &shelter {
            Shelter::Private(root) => {
                namespaces::enter(channel)?;
                setsid()?;
                Some(Machine::new(root.clone(), landlock_version, role == Role::Networked)?)
            }
            _ => {
                let lacks = "become a subreaper, which is how it finds a program's orphans (gVisor can since July 2023)";
                prctl::set_child_subreaper(true).map_err(failing(lacks))?;
                None
            }
        };
        let child_exits = SigSet::from(Signal::SIGCHLD);
        child_exits.thread_set_mask()?;
        let exits =
            SignalFd::with_flags(&child_exits, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)
                .map_err(failing("watch for its children's ends"))?;
        let user = if let Shelter::OtherUser(id) = shelter { Some(id) } else { None };
        let keeper = Self {
            channel,
            exits,
            launcher: Launcher::new(user),
            machine,
            desk: Desk::default(),
            untold_cpu: Duration::ZERO,
        };
        let is_filtered =
            role != Role::Unconfined && keeper.confine(role, &shelter, landlock_version)?;
        channel.send(&Greeting::Ready { is_filtered }, &[])?;
        Ok(keeper)
    }

    /// Returns whether the filter of system calls is in force.
    fn confine(&self, role: Role, shelter: &Shelter, landlock_version: i64) -> io::Result<bool> {
        prctl::set_no_new_privs().map_err(failing("give up privileges"))?;
        match *shelter {
            Shelter::Private(_) => Ok(syscall_guard::install_private(role).is_ok()),
            Shelter::Landlocked => {
                let broker =
                    broker::start(self.desk.clone(), || syscall_guard::drop_capabilities(true))?;
                let listener =
                    syscall_guard::hand_over(&broker::calls(landlock_version), needs::SIGNS)
                        .map_err(failing("step in for a program's system calls"))?;
                broker.send(listener).map_err(io::Error::other)?;
                syscall_guard::install_landlocked(&[]).map_err(io::Error::other)?;
                syscall_guard::drop_capabilities(true);
                Ok(true)
            }
            Shelter::OtherUser(id) => {
                other_user::check(id).map_err(failing("run programs as another user"))?;
                Ok(syscall_guard::install_least().is_ok())
            }
            Shelter::Bare => {
                let is_filtered = syscall_guard::install_least().is_ok();
                syscall_guard::drop_capabilities(true);
                Ok(is_filtered)
            }
        }
    }

    fn run(&mut self, mut launch: Launch, attached: Vec<OwnedFd>) -> io::Result<()> {
        let room = launch.room;
        let ruleset =
            attached.get(if launch.spawn.is_on_terminal { 1 } else { 3 }).map(AsRawFd::as_raw_fd);
        self.desk.begin(std::mem::take(&mut launch.writable), std::mem::take(&mut launch.shown));
        let prepared =
            self.machine.as_mut().map_or(Ok(()), |machine| machine.prepare(&mut launch, ruleset));
        if self.machine.is_some()
            && let Some(seed) = launch.seed
        {
            chance::choose_next_id(seed);
        }
        let (first, terminal) = match prepared
            .and_then(|()| self.launcher.start(launch, attached, self.machine.as_ref()))
        {
            Ok(started) => started,
            Err(error) => {
                while reap(0).is_some() {}
                return self.channel.send(&Notice::Failed(error.to_string()), &[]);
            }
        };
        let mut tree = Tree {
            first,
            session_leader: terminal.as_ref().map(|terminal| terminal.leader),
            has_ended: false,
            ending: Ending {
                keepers_cpu: std::mem::take(&mut self.untold_cpu),
                ..Ending::default()
            },
        };
        let watched = terminal
            .as_ref()
            .map_or(Ok(()), |terminal| {
                self.channel.send(&Notice::Terminal, &[terminal.master.as_fd()])
            })
            .and_then(|()| self.watch(&mut tree, room));
        // A terminal's leader is the keeper's own, so the grader need not wait for it to go.
        let is_empty = tree.has_ended && !tree.has_members();
        if !is_empty {
            tree.destroy(self.machine.is_some());
        }
        self.measure(&mut tree.ending);
        tree.ending.denied = self.desk.denied();
        let told = watched.and_then(|()| self.channel.send(&Notice::Ended(tree.ending), &[]));
        tree.ending.keepers_cpu = Duration::ZERO;
        tree.dismiss_leader();
        self.untold_cpu = tree.ending.keepers_cpu;
        told
    }

    fn measure(&self, Ending { private, .. }: &mut Ending) {
        let now = self.machine.as_ref().map(Machine::used).unwrap_or_default();
        *private =
            Room { disk: private.disk.max(now.disk), memory: private.memory.max(now.memory) };
    }

    /// Returns when the tree has ended or crashed, when it holds too much, or when the grader has
    /// spoken: a `Stop`, or a hang-up.
    fn watch(&self, tree: &mut Tree, room: Room) -> io::Result<()> {
        let pause =
            if self.machine.is_some() { MEASURING_INTERVAL.into() } else { PollTimeout::NONE };
        loop {
            let mut sources = [self.channel.as_fd(), self.exits.as_fd()]
                .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            if poll(&mut sources, pause)? == 0 {
                self.measure(&mut tree.ending);
            }
            if sources[0].any().unwrap_or(true)
                || tree.ending.private.disk > room.disk
                || tree.ending.private.memory > room.memory
            {
                return Ok(());
            }
            self.exits.read_signal()?;
            let had_ended = tree.has_ended;
            while tree.collect(libc::WNOHANG) {}
            if tree.has_ended && (libc::WIFSIGNALED(tree.ending.status) || !tree.has_members()) {
                return Ok(());
            } else if tree.has_ended && !had_ended {
                tree.count_members();
                self.channel.send(&Notice::Orphaned, &[])?;
            }
        }
    }
}

struct Tree {
    first: Pid,
    /// On a terminal, the keeper's own process that stands where a shell would.
    session_leader: Option<Pid>,
    /// Whether the first process has.
    has_ended: bool,
    ending: Ending,
}

impl Tree {
    /// Reaps one child into the totals. False if there was none to reap.
    fn collect(&mut self, options: i32) -> bool {
        let Some((pid, status, usage)) = reap(options) else { return false };
        if Some(pid) == self.session_leader {
            self.session_leader = None;
            self.ending.keepers_cpu += cpu_time(&usage);
        } else {
            self.ending.add(&usage);
        }
        if pid == self.first && !self.has_ended {
            (self.has_ended, self.ending.status) = (true, status);
        }
        true
    }

    fn members(&self) -> Vec<procfs::Stat> {
        procfs::program_tree(Pid::this().as_raw(), self.session_leader.is_some())
    }

    fn has_members(&self) -> bool {
        has_children() && (self.session_leader.is_none() || !self.members().is_empty())
    }

    /// The first process counts even when it has gone.
    fn count_members(&mut self) {
        let alive = self.members().iter().filter(|process| !process.is_zombie()).count() as u64;
        let all = if self.has_ended { alive + 1 } else { alive };
        self.ending.processes = self.ending.processes.max(all);
    }

    fn dismiss_leader(&mut self) {
        if let Some(leader) = self.session_leader {
            let _ = kill(leader, Signal::SIGKILL);
            self.collect(0);
        }
    }

    fn destroy(&mut self, is_private: bool) {
        let signal_all = |first, signal| {
            if is_private { kill(Pid::from_raw(-1), signal) } else { killpg(first, signal) }
        };
        if !self.has_ended || self.has_members() {
            // Stopping them at one stroke keeps them from outrunning the count by forking. On a
            // shared machine, the walk finds those that left the group.
            let _ = signal_all(self.first, Signal::SIGSTOP);
            self.count_members();
            let _ = signal_all(self.first, Signal::SIGKILL);
        }
        self.dismiss_leader();
        while has_children() {
            for process in procfs::descendants(Pid::this().as_raw()) {
                let _ = killpg(Pid::from_raw(process.pid), Signal::SIGKILL);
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
    if pid > 0 { Some((Pid::from_raw(pid), status, usage)) } else { None }
}

fn has_children() -> bool {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
    // SAFETY: `siginfo_t` is plain integers, and the pointer outlives the call.
    unsafe { libc::waitid(libc::P_ALL, 0, &mut std::mem::zeroed(), options) == 0 }
}

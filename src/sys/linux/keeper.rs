//! The keeper's life: start a program, wait for it, leave none of its processes behind.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::{gettid, setsid};

use super::broker::{self, Desk};
use super::launch::{Launcher, Newborn};
use super::machine::Machine;
use super::namespaces::{self, failing};
use super::orders::{Greeting, INNER_THREAD, Launch, Setup, Shelter};
use super::terminal::Terminal;
use super::tree::{Tree, reap_own};
use super::{chance, file_guard, needs, other_user, syscall_guard};
use crate::sys::Role;
use crate::sys::channel::{Channel, Ending, Notice, Order, Room};
use crate::sys::spawn::{close_inherited_descriptors, reset_inherited_state};
use crate::sys::streams::open_slave;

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
    let mut job = keeper.next_job()?;
    loop {
        job = match keeper.prepare(&mut job) {
            Ok(()) => keeper.run_all_that_fit(job)?,
            Err(error) => {
                channel.send(&Notice::Failed(error.to_string()), &[])?;
                keeper.next_job()?
            }
        };
    }
}

struct Job {
    launch: Launch,
    /// The last of the three standard ones.
    streams: Vec<OwnedFd>,
}

struct Keeper<'a> {
    channel: &'a Channel,
    exits: SignalFd,
    launcher: Launcher,
    machine: Option<Machine>,
    terminal: Option<Terminal>,
    /// Landlock's, as the grader last sent it.
    ruleset: Option<OwnedFd>,
    desk: Desk,
    /// Of its own children, since the last notice.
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
            terminal: None,
            ruleset: None,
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

    fn next_job(&self) -> io::Result<Job> {
        loop {
            // A `Stop` here crossed the notice that the program had ended.
            if let (Order::Start(launch), streams) = self.channel.receive()? {
                return Ok(Job { launch, streams });
            }
        }
    }

    fn has_a_terminal_for(&self, launch: &Launch) -> bool {
        !launch.spawn.is_on_terminal
            || !launch.spawn.is_screen && self.terminal.as_ref().is_some_and(Terminal::renew)
    }

    /// Does all that cannot be done under Landlock.
    fn prepare(&mut self, Job { launch, streams }: &mut Job) -> io::Result<()> {
        if launch.is_fenced_anew {
            self.ruleset = streams.pop();
        } else if !launch.is_fenced {
            self.ruleset = None;
        }
        if !launch.may_share_a_terminal {
            self.terminal = None;
        }
        if !self.has_a_terminal_for(launch) {
            self.terminal = None;
            let reap_its_child = || self.untold_cpu += reap_own();
            self.terminal = Some(Terminal::open(launch.spawn.is_screen, reap_its_child)?);
        }
        let ruleset = self.ruleset.as_ref().map(AsRawFd::as_raw_fd);
        if let (Some(ruleset), Some(terminal)) = (ruleset, &self.terminal) {
            file_guard::grant_terminal(ruleset, terminal.slave.as_raw_fd());
        }
        self.machine.as_mut().map_or(Ok(()), |machine| machine.prepare(launch, ruleset))
    }

    /// Runs a job that is prepared, and returns the first that is not.
    ///
    /// To enter Landlock copies every rule, which takes a tenth of a short run. So on a private
    /// machine a thread enters once, and starts them all. They cannot harm it there: it is part of
    /// the first process, and has capabilities that they lack.
    fn run_all_that_fit(&mut self, job: Job) -> io::Result<Job> {
        let (ruleset, mut first) = (self.ruleset.as_ref().map(AsRawFd::as_raw_fd), Some(job));
        if let (Some(machine), Some(ruleset)) = (&self.machine, ruleset)
            && machine.choose_next_id(INNER_THREAD)
        {
            let inside = || {
                // The filter of system calls shields no other thread than this and the first.
                if gettid().as_raw() != INNER_THREAD || file_guard::enter(ruleset).is_err() {
                    return None;
                }
                drop_the_library_s_handlers();
                Some(self.run_inside(first.take()?))
            };
            let next = std::thread::scope(|scope| {
                std::thread::Builder::new().spawn_scoped(scope, inside).ok()?.join().ok()?
            });
            if let Some(next) = next {
                return next;
            }
        }
        self.run(first.ok_or_else(|| io::Error::other("a thread has failed"))?, true)?;
        self.next_job()
    }

    fn run_inside(&mut self, mut job: Job) -> io::Result<Job> {
        loop {
            self.run(job, false)?;
            job = self.next_job()?;
            let launch = &job.launch;
            if launch.is_fenced_anew
                || !launch.is_fenced
                || self.terminal.is_some() && !launch.may_share_a_terminal
                || !self.machine.as_ref().is_some_and(|machine| machine.is_ready_for(launch))
                || !self.has_a_terminal_for(launch)
            {
                return Ok(job);
            }
        }
    }

    fn run(&mut self, Job { mut launch, streams }: Job, must_enter: bool) -> io::Result<()> {
        let room = launch.room;
        self.desk.begin(std::mem::take(&mut launch.writable), std::mem::take(&mut launch.shown));
        match self.start(launch, streams, must_enter) {
            Ok(started) => self.see_out(started, room),
            Err(error) => {
                self.untold_cpu += reap_own();
                self.channel.send(&Notice::Failed(error.to_string()), &[])
            }
        }
    }

    fn start(
        &mut self,
        launch: Launch,
        streams: Vec<OwnedFd>,
        must_enter: bool,
    ) -> io::Result<Newborn> {
        let slave = match &self.terminal {
            Some(terminal) if launch.spawn.is_on_terminal => {
                Some(open_slave(&terminal.master, true)?)
            }
            _ => None,
        };
        let on_terminal = slave.iter().flat_map(|slave| [slave.as_raw_fd(); 2]);
        let numbers = Vec::from_iter(on_terminal.chain(streams.iter().map(AsRawFd::as_raw_fd)));
        if let (Some(machine), Some(seed)) = (&self.machine, launch.seed) {
            machine.choose_next_id(chance::first_id(seed));
        }
        let ruleset = if must_enter { self.ruleset.as_ref().map(AsRawFd::as_raw_fd) } else { None };
        self.launcher.start(launch, &numbers, ruleset, self.machine.as_ref())
    }

    fn see_out(&mut self, started: Newborn, room: Room) -> io::Result<()> {
        let announced = match &self.terminal {
            Some(terminal) if started.leader.is_some() => {
                self.channel.send(&Notice::Terminal, &[terminal.master.as_fd()])
            }
            _ => Ok(()),
        };
        let mut tree = Tree::of(started);
        let watched = announced.and_then(|()| self.watch(&mut tree, room));
        if !matches!(watched, Ok(Remains::Nothing)) {
            tree.destroy(self.machine.is_some());
        }
        let mut ending = tree.ending;
        if let Some(machine) = &mut self.machine {
            note_use(&mut ending, machine.look_over());
        }
        ending.denied = self.desk.denied();
        // Once told of the end, the grader would take a leader that is left for the next program.
        ending.keepers_cpu = std::mem::take(&mut self.untold_cpu) + tree.dismiss_leader();
        watched.and_then(|_| self.channel.send(&Notice::Ended(ending), &[]))
    }

    /// Returns when the tree has ended or crashed, when it holds too much, or when the grader has
    /// spoken: a `Stop`, or a hang-up.
    fn watch(&self, tree: &mut Tree, room: Room) -> io::Result<Remains> {
        let pause =
            if self.machine.is_some() { MEASURING_INTERVAL.into() } else { PollTimeout::NONE };
        loop {
            let mut sources = [self.channel.as_fd(), self.exits.as_fd()]
                .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            if poll(&mut sources, pause)? == 0
                && let Some(machine) = &self.machine
            {
                note_use(&mut tree.ending, machine.used());
            }
            if sources[0].any().unwrap_or(true)
                || tree.ending.private.disk > room.disk
                || tree.ending.private.memory > room.memory
            {
                return Ok(Remains::Processes);
            }
            self.exits.read_signal()?;
            let had_ended = tree.has_ended;
            if !tree.collect(libc::WNOHANG) {
                return Ok(Remains::Nothing);
            } else if tree.has_ended && libc::WIFSIGNALED(tree.ending.status) {
                return Ok(Remains::Processes);
            } else if tree.has_ended && !had_ended {
                tree.count_members();
                self.channel.send(&Notice::Orphaned, &[])?;
            }
        }
    }
}

/// The C library handles two signals of its own once there are threads. The first process of a private
/// machine is deaf only to those that it does not handle.
fn drop_the_library_s_handlers() {
    for signal in [32, 33] {
        // SAFETY: all zeros is the default action in the kernel's layout, which is no larger.
        unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, &[0_u64; 4], 0, 8) };
    }
}

enum Remains {
    Nothing,
    Processes,
}

fn note_use(Ending { private, .. }: &mut Ending, now: Room) {
    *private = Room { disk: private.disk.max(now.disk), memory: private.memory.max(now.memory) };
}

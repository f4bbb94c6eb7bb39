//! A running program, as the grader's thread sees it: send it input, and look at what it does.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::unistd::Pid;

use super::channel::{Ending, Notice, Order};
use super::engine::Lease;
use super::meter::Meter;
use super::station::{Station, unexpected};
use super::{activity, procfs, shortage};
use crate::model::{Breach, End, Signal};
use crate::sys::streams::{Inlet, Outlet};
use crate::sys::{Activity, Command, Input, host, interrupt};

pub struct Process<'a> {
    station: &'a mut Station,
    stdin: Inlet,
    stdout: Outlet,
    stderr: Outlet,
    meter: Meter,
    end: Option<End>,
    /// Whether the library of chance is there to tell of its timers.
    tells_of_timers: bool,
    /// How long the tree had slept when its first process exited, if others remain.
    orphaned_at: Option<Duration>,
    pub cpu: Duration,
    /// Of the largest single process.
    pub peak_memory: u64,
    _open_files: procfs::KeptOpen,
    _running: interrupt::Running,
}

impl<'a> Process<'a> {
    pub fn start(lease: &'a mut Lease, command: &Command) -> io::Result<Self> {
        let running = interrupt::Running::begin();
        let terminal = command.input.is_terminal();
        let writable =
            command.project.filter(|project| project.is_writable).map(|project| project.folder);
        let folders: Vec<_> =
            [lease.folder()].into_iter().chain(writable).map(Path::to_owned).collect();
        let (station, premises) = lease.parts();
        let is_empty = !command.has_files && writable.is_none();
        let meter = Meter::new(
            command.limits,
            station.keeper,
            station.cpu_before,
            folders,
            is_empty,
            terminal,
        );
        // One byte over, so that a program which ignores the signal is still seen to exceed it.
        let largest_file = meter.disk_allowance().saturating_add(1);
        let (stderr, their_stderr) = Outlet::pipe()?;
        let (stdin, stdout) = if terminal {
            station.order_start(premises, command, largest_file, &[their_stderr])?;
            match station.channel.receive()? {
                (Notice::Terminal, mut master) => {
                    Inlet::terminal(master.pop().ok_or(Errno::EMFILE)?)?
                }
                (notice, _) => return Err(io::Error::other(unexpected(notice))),
            }
        } else {
            let (mut stdin, their_stdin) = Inlet::pipe(matches!(command.input, Input::Pipe))?;
            let (stdout, their_stdout) = Outlet::pipe()?;
            if let Input::Fixed(bytes) = command.input {
                stdin.send(bytes);
                stdin.end();
            }
            station.order_start(
                premises,
                command,
                largest_file,
                &[their_stdin, their_stdout, their_stderr],
            )?;
            (stdin, stdout)
        };
        Ok(Self {
            station,
            stdin,
            stdout,
            stderr,
            meter,
            end: None,
            tells_of_timers: command.chance.is_some_and(|chance| chance.needs_library),
            orphaned_at: None,
            cpu: Duration::ZERO,
            peak_memory: 0,
            _open_files: procfs::KeptOpen::begin(),
            _running: running,
        })
    }

    pub fn stdout(&self) -> &[u8] {
        &self.stdout.bytes
    }

    pub fn stderr(&self) -> &[u8] {
        &self.stderr.bytes
    }

    /// Stdout and stderr, for taking out what the program did not itself say.
    pub fn output_mut(&mut self) -> (&mut Vec<u8>, &mut Vec<u8>) {
        (&mut self.stdout.bytes, &mut self.stderr.bytes)
    }

    pub fn takes_single_keys(&self) -> bool {
        self.stdin.takes_single_keys()
    }

    /// Stdout and stderr.
    pub fn take_output(&mut self) -> (Vec<u8>, Vec<u8>) {
        (std::mem::take(&mut self.stdout.bytes), std::mem::take(&mut self.stderr.bytes))
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.stdin.send(bytes);
    }

    /// Whether it has read all that was sent, and more could follow.
    pub fn has_taken_its_input(&self) -> bool {
        self.stdin.if_exhausted().is_some()
    }

    pub fn end_input(&mut self) {
        self.stdin.end();
    }

    /// To the job that has the terminal, as a key would send it, or else to the first process's group.
    pub fn signal(&mut self, signal: Signal) {
        let first = || {
            procfs::program_tree(self.station.keeper, self.stdin.is_terminal)
                .first()
                .map(|process| Pid::from_raw(process.pid))
        };
        let known = host::signal_number(signal)
            .and_then(|number| nix::sys::signal::Signal::try_from(number).ok());
        if self.end.is_none()
            && let Some(group) = self.stdin.foreground().or_else(first)
        {
            // It may have ended just now.
            let _ = nix::sys::signal::killpg(group, known);
        }
    }

    /// For a command whose `Chance` says that it is a shell.
    pub fn crash_in_shell(&self) -> Option<Signal> {
        self.station.crash_in_shell().map(host::signal).filter(|signal| signal.is_a_fault())
    }

    /// `None` while it runs.
    pub fn end(&self) -> Option<End> {
        self.end
    }

    /// The time that the tree has slept or run, as of the last sample.
    pub fn lived(&self) -> Duration {
        self.meter.lived()
    }

    /// The part of that in which it ran.
    pub fn ran(&self) -> Duration {
        self.meter.seen_cpu
    }

    /// How long the other processes have slept since the first one exited, if it has.
    pub fn orphans_slept(&self) -> Option<Duration> {
        self.orphaned_at.map(|asleep| self.meter.asleep - asleep)
    }

    pub fn has_closed_its_output(&self) -> bool {
        // The grader holds a terminal open itself, so there only stderr shows who is left.
        self.stderr.is_closed() && (self.stdout.is_closed() || self.stdin.is_terminal)
    }

    /// Call before a wait: the time since the last one was the grader's, or a referee's.
    pub fn resume(&mut self) {
        self.meter.resume();
    }

    /// Sleeps for up to `pause`, or until there is output if `listening`, and then moves the bytes.
    /// Returns how many arrived, or `None` if the tree has changed instead: it has ended, or its first process has.
    pub fn pause(&mut self, pause: Duration, listening: bool) -> io::Result<Option<usize>> {
        if interrupt::is_requested() {
            return self.stop().map(|_| None);
        }
        let [has_news, has_stdout, has_stderr] = self.sleep(pause, listening)?;
        if has_news {
            return self.hear(None).map(|_| None);
        }
        self.stdin.flush();
        if !listening {
            return self.drain().map(Some);
        }
        let room = self.room();
        let from_stdout = if has_stdout { self.stdout.take_some(room)? } else { 0 };
        let room = self.room();
        Ok(Some(from_stdout + if has_stderr { self.stderr.take_some(room)? } else { 0 }))
    }

    /// The limit that it has exceeded, if any. The tree is measured only when that is due.
    pub fn breach(&mut self) -> io::Result<Option<Breach>> {
        shortage::check()?;
        let is_due = Instant::now() >= self.meter.next_tick;
        Ok(match self.output_breach() {
            None if is_due => self.meter.sample(),
            breach => breach,
        })
    }

    /// Brings `lived` up to date.
    pub fn measure(&mut self) {
        self.meter.sample();
    }

    /// For a program that has ended.
    pub fn set_end(&mut self, end: End) -> End {
        *self.end.insert(end)
    }

    /// Sends it to every thread, and makes room for the answer.
    pub fn ask_threads(&mut self, signal: Signal) {
        let number = host::signal_number(signal).unwrap_or(0);
        for process in procfs::program_tree(self.station.keeper, self.stdin.is_terminal) {
            for (thread, _) in process.thread_states() {
                // SAFETY: a plain system call, which fails if the thread has ended.
                unsafe { libc::syscall(libc::SYS_tgkill, process.pid, thread, number) };
            }
        }
        self.meter.limits.output = self.meter.limits.output.saturating_add(1 << 20);
    }

    /// Ends a program that is still running. The result is `Waiting` unless it had passed a limit.
    pub fn stop(&mut self) -> io::Result<End> {
        self.end.map_or_else(|| self.kill(End::Waiting), Ok)
    }

    /// Returns which of the keeper, stdout and stderr have something to read.
    fn sleep(&self, pause: Duration, listening: bool) -> io::Result<[bool; 3]> {
        let keeper = Some(PollFd::new(self.station.channel.as_fd(), PollFlags::POLLIN));
        let [stdout, stderr] = if listening {
            [self.stdout.poll_entry(), self.stderr.poll_entry()]
        } else {
            [None, None]
        };
        let is_watched = [true, stdout.is_some(), stderr.is_some()];
        let mut sources: Vec<PollFd> =
            [keeper, stdout, stderr, self.stdin.poll_entry()].into_iter().flatten().collect();
        match ppoll(&mut sources, Some(pause.into()), None) {
            Ok(_) | Err(Errno::EINTR) => {
                let mut answers = sources.iter().map(|source| source.any().unwrap_or(true));
                Ok(is_watched.map(|is_watched| is_watched && answers.next() == Some(true)))
            }
            Err(errno) => Err(errno.into()),
        }
    }

    fn room(&self) -> u64 {
        self.meter.limits.output.saturating_sub(self.printed())
    }

    fn printed(&self) -> u64 {
        (self.stdout().len() + self.stderr().len()) as u64
    }

    fn drain(&mut self) -> io::Result<usize> {
        let room = self.room();
        let from_stdout = self.stdout.drain(room)?;
        Ok(from_stdout + self.stderr.drain(room.saturating_sub(from_stdout as u64))?)
    }

    pub fn output_breach(&self) -> Option<Breach> {
        let (used, limit) = (self.printed(), self.meter.limits.output);
        if used > limit { Some(Breach::Output { used, limit }) } else { None }
    }

    /// Unless the answer is `Busy`, all that the program has printed has been read.
    pub fn activity(&mut self, arrived: &mut usize) -> io::Result<Activity> {
        let Some(stdin) = self.stdin.if_exhausted() else { return Ok(Activity::Busy) };
        let (keeper, on_terminal) = (self.station.keeper, self.stdin.is_terminal);
        let first = activity::snapshot(keeper, on_terminal, stdin);
        if first.activity == Activity::Busy {
            return Ok(Activity::Busy);
        }
        let late = self.drain()?;
        *arrived += late;
        // Threads are not looked at in one instant: one may have woken another meanwhile, and
        // reading the output may have unblocked a writer.
        let steady = first.switch_counts.is_empty()
            || late == 0 && first == activity::snapshot(keeper, on_terminal, stdin);
        Ok(match first.activity {
            _ if !steady => Activity::Busy,
            Activity::Waiting if self.tells_of_timers && self.station.has_timer() => {
                Activity::WaitingBesideATimer
            }
            activity => activity,
        })
    }

    /// The result is `reason`, unless the program ends first or has exceeded a limit.
    pub fn kill(&mut self, reason: End) -> io::Result<End> {
        self.station.channel.send(&Order::Stop, &[])?;
        loop {
            if let Some(end) = self.hear(Some(reason))? {
                return Ok(end);
            }
        }
    }

    /// Takes the keeper's next notice. `None` if the tree goes on.
    fn hear(&mut self, killed_for: Option<End>) -> io::Result<Option<End>> {
        // Whatever goes wrong from here on, there is no second notice to wait for.
        self.end = Some(End::Waiting);
        match self.station.channel.receive()?.0 {
            Notice::Orphaned => {
                (self.end, self.orphaned_at) = (None, Some(self.meter.asleep));
                Ok(None)
            }
            Notice::Ended(ending) => self.conclude(ending, killed_for).map(Some),
            notice => Err(io::Error::other(unexpected(notice))),
        }
    }

    fn conclude(&mut self, ending: Ending, killed_for: Option<End>) -> io::Result<End> {
        self.station.reusable = true;
        self.station.cpu_before += ending.cpu + ending.keepers_cpu;
        (self.cpu, self.peak_memory) = (ending.cpu.max(self.meter.seen_cpu), ending.memory);
        self.drain()?;
        let in_total = self.meter.judge_totals(&ending);
        shortage::check()?;
        let was_killed =
            libc::WIFSIGNALED(ending.status) && libc::WTERMSIG(ending.status) == libc::SIGKILL;
        let end = match (killed_for, self.output_breach().or(in_total)) {
            (Some(End::Exceeded(breach)), _) | (_, Some(breach)) => End::Exceeded(breach),
            (Some(reason), None) if was_killed => reason,
            _ if libc::WIFSIGNALED(ending.status) => {
                End::Crashed(host::signal(libc::WTERMSIG(ending.status)))
            }
            _ => End::Exited(libc::WEXITSTATUS(ending.status)),
        };
        self.end = Some(end);
        Ok(end)
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

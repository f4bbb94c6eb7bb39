//! A running program, as the grader's thread sees it: send it input, wait for what it does.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::unistd::Pid;

use super::activity::{self, Activity};
use super::channel::{Ending, Notice, Order};
use super::engine::Lease;
use super::meter::Meter;
use super::request::{Command, Input, OutputStatus, Until};
use super::station::{Station, unexpected};
use super::streams::{Inlet, Outlet};
use super::{host, interrupt, procfs, shortage};
use crate::model::{Breach, End, Signal};

/// How long to pause between looks at a program. These set the latency, never the verdict.
const FIRST_PAUSE: Duration = Duration::from_micros(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// After less output than this, the next is left to pile up rather than woken for, which spares
/// a wake-up a byte with programs that write that way.
const TRICKLE: usize = 2048;

/// Once the first process has exited, the others may go on printing until they have closed their
/// output or have slept this long.
const ORPHANS_SLEEP: Duration = Duration::from_millis(500);

/// How long a program that is not asking for input is given to show the expected text, once it has
/// begun to, and to get going where nothing is expected. In its own time, so a busy host changes nothing.
const LULL_AFTER_TEXT: Duration = Duration::from_millis(100);
const LULL_WITHOUT_TEXT: Duration = Duration::from_millis(300);

pub struct Process<'a> {
    station: &'a mut Station,
    stdin: Inlet,
    stdout: Outlet,
    stderr: Outlet,
    meter: Meter,
    end: Option<End>,
    /// How long the tree had slept when its first process exited, if others remain.
    orphaned_at: Option<Duration>,
    pub cpu: Duration,
    /// Of the largest single process.
    pub peak_memory: u64,
    /// True if a wait ended by silence, or by text where the host hid what the program was doing.
    pub guessed: bool,
    /// Sent to every thread before the program is stopped, so that it can say where it is.
    pub last_signal: Option<Signal>,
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
        let (station, site) = lease.parts();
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
            station.order_start(site, command, largest_file, &[their_stderr])?;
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
                site,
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
            orphaned_at: None,
            cpu: Duration::ZERO,
            peak_memory: 0,
            guessed: false,
            last_signal: None,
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
        if let Some(group) = self.stdin.foreground().or_else(first).filter(|_| self.end.is_none()) {
            // It may have ended just now.
            let _ = nix::sys::signal::killpg(group, known);
        }
    }

    /// For a command whose `Chance` says that it is a shell.
    pub fn crash_in_shell(&self) -> Option<Signal> {
        self.station.crash_in_shell().map(host::signal).filter(|signal| signal.is_a_fault())
    }

    pub fn wait(&mut self, until: Until) -> io::Result<End> {
        self.meter.resume();
        let is_dialogue = !matches!(until, Until::End);
        let first_pause = if is_dialogue { FIRST_PAUSE } else { LONGEST_PAUSE };
        let (mut pause, mut listening) = (first_pause, is_dialogue);
        let (mut activity, mut quiet_since) = (Activity::Busy, Instant::now());
        let mut lull_began = self.meter.lived();
        loop {
            if let Until::Line(from) = until
                && self.stdout()[from..].contains(&b'\n')
            {
                return Ok(End::Waiting);
            } else if let Some(end) = self.end {
                return Ok(end);
            } else if interrupt::is_requested() {
                return self.stop();
            }
            if self.sleep(pause, listening)? {
                self.hear(None)?;
                continue;
            }
            self.stdin.flush();
            let mut arrived = self.drain()?;
            if self.orphans_are_done() {
                self.kill(End::Waiting)?;
                continue;
            }
            if let Until::Input(status_of) | Until::Lull(status_of) = until
                && self.orphaned_at.is_none()
            {
                activity = self.look(&mut arrived)?;
                if arrived > 0 || activity == Activity::Busy {
                    quiet_since = Instant::now();
                }
                if self.output_breach().is_none()
                    && self.needs_input(activity, quiet_since, status_of)
                {
                    return Ok(End::Waiting);
                }
            }
            if let Until::Lull(status_of) = until {
                let lull = self.meter.lived().saturating_sub(lull_began);
                match status_of(self.stdout()) {
                    OutputStatus::Complete if lull >= LULL_AFTER_TEXT => return Ok(End::Waiting),
                    OutputStatus::Nothing if lull >= LULL_WITHOUT_TEXT => return Ok(End::Waiting),
                    OutputStatus::Complete | OutputStatus::Nothing => {}
                    OutputStatus::Incomplete | OutputStatus::ExitDue => lull_began += lull,
                }
            }
            shortage::check()?;
            listening = arrived == 0 || arrived >= TRICKLE;
            pause = (pause * 2).min(LONGEST_PAUSE);

            let due = Instant::now() >= self.meter.next_tick;
            match (self.output_breach().or_else(|| due.then(|| self.meter.sample())?), until) {
                (Some(Breach::Wall { .. }), _) if self.orphaned_at.is_some() => {
                    self.kill(End::Waiting)?;
                }
                // The expected text never came, which says more than "timeout" would.
                (Some(Breach::Wall { .. }), Until::Input(status_of) | Until::Lull(status_of))
                    if activity == Activity::WaitingOnTimerToo
                        || activity == Activity::Hidden
                            && status_of(self.stdout()) != OutputStatus::ExitDue =>
                {
                    self.guessed |= activity == Activity::Hidden;
                    return Ok(End::Waiting);
                }
                (Some(breach), _) => {
                    self.guessed |= activity == Activity::Hidden;
                    self.kill(End::Exceeded(breach))?;
                }
                (None, _) => {}
            }
        }
    }

    /// Ends a program that is still running. The result is `Waiting` unless it had passed a limit.
    pub fn stop(&mut self) -> io::Result<End> {
        self.end.map_or_else(|| self.kill(End::Waiting), Ok)
    }

    fn orphans_are_done(&self) -> bool {
        // The grader holds a terminal open itself, so there only stderr shows who is left.
        let is_closed =
            self.stderr.is_closed() && (self.stdout.is_closed() || self.stdin.is_terminal);
        self.orphaned_at
            .is_some_and(|asleep| is_closed || self.meter.asleep - asleep >= ORPHANS_SLEEP)
    }

    /// True if the keeper has news.
    fn sleep(&self, pause: Duration, listening: bool) -> io::Result<bool> {
        let mut sources = vec![PollFd::new(self.station.channel.as_fd(), PollFlags::POLLIN)];
        sources.extend(self.stdin.poll_entry());
        if listening {
            sources.extend(self.stdout.poll_entry().into_iter().chain(self.stderr.poll_entry()));
        }
        match ppoll(&mut sources, Some(pause.into()), None) {
            Ok(_) | Err(Errno::EINTR) => Ok(sources[0].any().unwrap_or(true)),
            Err(errno) => Err(errno.into()),
        }
    }

    fn printed(&self) -> u64 {
        (self.stdout().len() + self.stderr().len()) as u64
    }

    fn drain(&mut self) -> io::Result<usize> {
        let room = self.meter.limits.output.saturating_sub(self.printed());
        let from_stdout = self.stdout.drain(room)?;
        Ok(from_stdout + self.stderr.drain(room.saturating_sub(from_stdout as u64))?)
    }

    fn output_breach(&self) -> Option<Breach> {
        let (used, limit) = (self.printed(), self.meter.limits.output);
        (used > limit).then_some(Breach::Output { used, limit })
    }

    /// Unless the answer is `Busy`, all that the program has printed has been read.
    fn look(&mut self, arrived: &mut usize) -> io::Result<Activity> {
        let Some(stdin) = self.stdin.if_exhausted() else { return Ok(Activity::Busy) };
        let (keeper, on_terminal) = (self.station.keeper, self.stdin.is_terminal);
        let first = activity::look(keeper, on_terminal, stdin);
        if first.activity == Activity::Busy {
            return Ok(Activity::Busy);
        }
        let late = self.drain()?;
        *arrived += late;
        // Threads are not looked at in one instant: one may have woken another meanwhile, and
        // reading the output may have unblocked a writer.
        let steady = first.switch_counts.is_empty()
            || late == 0 && first == activity::look(keeper, on_terminal, stdin);
        Ok(if steady { first.activity } else { Activity::Busy })
    }

    fn needs_input(
        &mut self,
        activity: Activity,
        quiet_since: Instant,
        status_of: &dyn Fn(&[u8]) -> OutputStatus,
    ) -> bool {
        if matches!(activity, Activity::Busy | Activity::Waiting) {
            return activity == Activity::Waiting;
        }
        let looks_like_a_prompt = self.stdout().last().is_some_and(|&last| last != b'\n');
        let status_of = status_of(self.stdout());
        let quiet_spell = match status_of {
            OutputStatus::Complete => 10,
            OutputStatus::Nothing if looks_like_a_prompt => 25,
            OutputStatus::Nothing if activity == Activity::WaitingOnTimerToo => 1000,
            OutputStatus::Nothing => 300,
            OutputStatus::Incomplete | OutputStatus::ExitDue => return false,
        };
        let needs_input = quiet_since.elapsed() >= Duration::from_millis(quiet_spell);
        self.guessed |=
            needs_input && (activity == Activity::Hidden || status_of == OutputStatus::Nothing);
        needs_input
    }

    /// Lets the program run a little longer, to answer.
    fn send_last_signal(&mut self, signal: Signal) -> io::Result<()> {
        const TIME_TO_ANSWER: Duration = Duration::from_millis(150);
        let number = host::signal_number(signal).unwrap_or(0);
        for process in procfs::program_tree(self.station.keeper, self.stdin.is_terminal) {
            for (thread, _) in process.thread_states() {
                // SAFETY: a plain system call, which fails if the thread has ended.
                unsafe { libc::syscall(libc::SYS_tgkill, process.pid, thread, number) };
            }
        }
        self.meter.limits.output = self.meter.limits.output.saturating_add(1 << 20);
        self.meter.resume();
        self.meter.sample();
        let until = self.meter.lived() + TIME_TO_ANSWER;
        while self.meter.lived() < until && !self.sleep(Duration::from_millis(10), false)? {
            self.drain()?;
            self.meter.sample();
        }
        Ok(())
    }

    fn kill(&mut self, reason: End) -> io::Result<End> {
        if let Some(signal) = self.last_signal.take() {
            self.send_last_signal(signal)?;
            // The signal may have ended it in another way.
            self.kill(reason)?;
            return Ok(*self.end.insert(reason));
        }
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
        self.station.cpu_before += ending.cpu;
        (self.cpu, self.peak_memory) = (ending.cpu.max(self.meter.seen_cpu), ending.memory);
        self.drain()?;
        let settled = self.meter.judge_totals(&ending);
        shortage::check()?;
        self.station.left_nothing = self.meter.left_nothing;
        let was_killed =
            libc::WIFSIGNALED(ending.status) && libc::WTERMSIG(ending.status) == libc::SIGKILL;
        let end = match (killed_for, self.output_breach().or(settled)) {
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

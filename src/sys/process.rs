//! A running program, as the grader's thread sees it: send it input, and look at what it does.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;

use super::channel::{Ending, Notice, Order};
use super::engine::{Family, Lease};
use super::meter::Meter;
use super::streams::{Inlet, Outlet};
use super::{Activity, Amenity, Command, Input, host, interrupt, readiness, shortage};
use crate::model::{Breach, End, Signal};

pub struct Process<'a> {
    family: Family<'a>,
    stdin: Inlet,
    stdout: Outlet,
    stderr: Outlet,
    meter: Meter,
    end: Option<End>,
    /// By the closer look for timers.
    is_stopped: bool,
    /// How long the tree had slept when its first process exited, if others remain.
    orphaned_at: Option<Duration>,
    pub cpu: Duration,
    /// Of the largest single process.
    pub peak_memory: u64,
    /// What it was refused, and would have had on a private machine.
    pub denied: Option<Amenity>,
    _running: interrupt::Running,
}

impl<'a> Process<'a> {
    pub fn start(lease: &'a mut Lease, command: &Command) -> io::Result<Self> {
        let running = interrupt::Running::begin();
        let writable =
            command.project.filter(|project| project.is_writable).map(|project| project.folder);
        let folders: Vec<_> =
            [lease.folder()].into_iter().chain(writable).map(Path::to_owned).collect();
        let meter = Meter::new(command.limits, folders, !command.has_files && writable.is_none());
        // One byte over, so that a program which ignores the signal is still seen to exceed it.
        let largest_file = meter.disk_allowance().saturating_add(1);
        let (stderr, their_stderr) = Outlet::pipe()?;
        let (family, (stdin, stdout)) = if command.input.is_terminal() {
            let family = Family::launch(lease, command, largest_file, &[their_stderr])?;
            let master = match family.channel().receive()? {
                (Notice::Terminal, mut master) => master.pop().ok_or(Errno::EMFILE)?,
                (notice, _) => return Err(notice.into_error()),
            };
            (family, Inlet::terminal(master)?)
        } else {
            let (mut stdin, their_stdin) = Inlet::pipe(matches!(command.input, Input::Pipe))?;
            let (stdout, their_stdout) = Outlet::pipe()?;
            if let Input::Fixed(bytes) = command.input {
                stdin.send(bytes);
                stdin.end();
            }
            let streams = [their_stdin, their_stdout, their_stderr];
            (Family::launch(lease, command, largest_file, &streams)?, (stdin, stdout))
        };
        Ok(Self {
            family,
            stdin,
            stdout,
            stderr,
            meter,
            end: None,
            is_stopped: false,
            orphaned_at: None,
            cpu: Duration::ZERO,
            peak_memory: 0,
            denied: None,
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
        self.let_go_on();
    }

    fn let_go_on(&mut self) {
        if std::mem::take(&mut self.is_stopped) {
            self.family.signal_threads(libc::SIGCONT);
        }
    }

    /// Whether it has read all that was sent, and more could follow.
    pub fn has_taken_its_input(&self) -> bool {
        self.stdin.is_exhausted()
    }

    /// Whether it sleeps on with input at hand, and so in something other than a read.
    pub fn ignores_its_input(&mut self) -> bool {
        // Input that is seen to be there has woken whoever was waiting for it.
        !self.stdin.is_exhausted()
            && self.family.census().members.iter().all(|process| !process.is_running)
            && !self.stdin.is_exhausted()
    }

    pub fn end_input(&mut self) {
        self.stdin.end();
        self.let_go_on();
    }

    /// To the job that has the terminal, as a key would send it, or else to the first process's group.
    pub fn signal(&mut self, signal: Signal) {
        let known = host::signal_number(signal)
            .and_then(|number| nix::sys::signal::Signal::try_from(number).ok());
        if self.end.is_none()
            && let Some(group) = self.stdin.foreground().or_else(|| self.first_process())
        {
            // It may have ended just now.
            let _ = nix::sys::signal::killpg(group, known);
        }
        self.let_go_on();
    }

    fn first_process(&mut self) -> Option<nix::unistd::Pid> {
        self.family.census().members.first().map(|first| nix::unistd::Pid::from_raw(first.id))
    }

    /// Whether the library of chance has been at work in it.
    pub fn is_seeded(&self) -> bool {
        self.family.is_seeded()
    }

    /// For a command whose `Chance` says that it is a shell.
    pub fn crash_in_shell(&self) -> Option<Signal> {
        self.family.crash_in_shell().map(host::signal).filter(|signal| signal.is_a_fault())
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

    pub fn has_closed_stdout(&self) -> bool {
        self.stdout.is_closed()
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
            None if is_due => self.meter.sample(&mut self.family),
            breach => breach,
        })
    }

    /// Brings `lived` up to date.
    pub fn measure(&mut self) {
        self.meter.sample(&mut self.family);
    }

    /// For a program that has ended.
    pub fn set_end(&mut self, end: End) -> End {
        *self.end.insert(end)
    }

    /// Sends it to every thread, and makes room for the answer.
    pub fn ask_threads(&mut self, signal: Signal) {
        self.family.signal_threads(host::signal_number(signal).unwrap_or(0));
        self.let_go_on();
        self.meter.limits.output = self.meter.limits.output.saturating_add(1 << 20);
    }

    /// Ends a program that is still running. The result is `Waiting` unless it had passed a limit.
    pub fn stop(&mut self) -> io::Result<End> {
        self.end.map_or_else(|| self.kill(End::Waiting), Ok)
    }

    /// Returns which of the keeper, stdout and stderr have something to read.
    fn sleep(&self, pause: Duration, listening: bool) -> io::Result<[bool; 3]> {
        let [stdout, stderr] = if listening {
            [self.stdout.descriptor(), self.stderr.descriptor()]
        } else {
            [None, None]
        };
        let keeper = Some(self.family.channel().as_fd());
        readiness::wait([keeper, stdout, stderr], self.stdin.unfinished(), pause)
    }

    fn room(&self) -> u64 {
        self.meter.limits.output.saturating_sub(self.printed())
    }

    fn printed(&self) -> u64 {
        (self.stdout().len() + self.stderr().len()) as u64
    }

    fn drain(&mut self) -> io::Result<usize> {
        let room = self.room();
        drain([&mut self.stdout, &mut self.stderr], room)
    }

    pub fn output_breach(&self) -> Option<Breach> {
        let (used, limit) = (self.printed(), self.meter.limits.output);
        if used > limit { Some(Breach::Output { used, limit }) } else { None }
    }

    /// Unless the answer is `Busy`, all that the program has printed has been read.
    pub fn activity(&mut self, arrived: &mut usize) -> io::Result<Activity> {
        if !self.stdin.is_exhausted() {
            return Ok(Activity::Busy);
        }
        let room = self.room();
        let Self { family, stdin, stdout, stderr, .. } = self;
        let Some(stdin) = stdin.far_end() else { return Ok(Activity::Busy) };
        family.activity(stdin, || {
            let ends = [stdout.descriptor(), stderr.descriptor()];
            if readiness::wait(ends, None, Duration::ZERO)? == [false; 2] {
                return Ok(0);
            }
            let late = drain([stdout, stderr], room)?;
            *arrived += late;
            Ok(late)
        })
    }

    /// For one that is waiting beside a timer: whether a closer look shows that it has none. The look
    /// stops the program until it is next given something, and on macOS makes its read fail. So it is
    /// only for a program that has failed the case unless a timer saves it.
    pub fn has_no_timer_after_all(&mut self) -> io::Result<bool> {
        if !self.stdin.far_end().is_some_and(|stdin| self.family.may_be_sounded(stdin)) {
            return Ok(false);
        }
        self.family.channel().send(&Order::<()>::Sound, &[])?;
        match self.family.channel().receive()?.0 {
            Notice::Blocked(is_blocked) => {
                self.is_stopped = is_blocked;
                Ok(is_blocked)
            }
            notice => self.heed(Ok(notice), None).map(|_| false),
        }
    }

    /// The result is `reason`, unless the program ends first or has exceeded a limit.
    pub fn kill(&mut self, reason: End) -> io::Result<End> {
        self.family.channel().send(&Order::<()>::Stop, &[])?;
        loop {
            if let Some(end) = self.hear(Some(reason))? {
                return Ok(end);
            }
        }
    }

    /// Takes the keeper's next notice. `None` if the tree goes on.
    fn hear(&mut self, killed_for: Option<End>) -> io::Result<Option<End>> {
        let notice = self.family.channel().receive().map(|(notice, _)| notice);
        self.heed(notice, killed_for)
    }

    fn heed(
        &mut self,
        notice: io::Result<Notice>,
        killed_for: Option<End>,
    ) -> io::Result<Option<End>> {
        // Whatever goes wrong from here on, there is no second notice to wait for.
        self.end = Some(End::Waiting);
        match notice? {
            // The question crossed another notice.
            Notice::Blocked(_) => {
                self.end = None;
                Ok(None)
            }
            Notice::Orphaned => {
                (self.end, self.orphaned_at) = (None, Some(self.meter.asleep));
                Ok(None)
            }
            Notice::Ended(ending) => self.conclude(ending, killed_for).map(Some),
            notice => Err(notice.into_error()),
        }
    }

    fn conclude(&mut self, ending: Ending, killed_for: Option<End>) -> io::Result<End> {
        self.family.has_ended(&ending);
        self.denied = ending.denied;
        (self.cpu, self.peak_memory) = (ending.cpu.max(self.meter.seen_cpu), ending.memory);
        self.drain()?;
        let in_total = self.meter.judge_totals(&ending, &mut self.family);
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

fn drain([stdout, stderr]: [&mut Outlet; 2], room: u64) -> io::Result<usize> {
    let from_stdout = stdout.drain(room)?;
    Ok(from_stdout + stderr.drain(room.saturating_sub(from_stdout as u64))?)
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

//! A running program, as the grader's thread sees it: send it input, wait for what it does.

use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};

use super::channel::{Ending, Launch, Notice, Order};
use super::engine::{Keeper, Lease};
use super::meter::{Excess, Meter};
use super::request::{Clue, Command, Input, State, Until};
use super::sight::{self, Sight};
use super::streams::{Inlet, Outlet};
use super::{interrupt, shortage};

/// How long to pause between looks at a program. These set the latency, never the verdict.
const FIRST_PAUSE: Duration = Duration::from_micros(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// After less output than this, the next is left to pile up rather than woken for, which spares
/// a wake-up a byte with programs that write that way.
const TRICKLE: usize = 2048;

pub struct Process<'a> {
    keeper: &'a mut Keeper,
    stdin: Inlet,
    stdout: Outlet,
    stderr: Outlet,
    meter: Meter,
    end: Option<State>,
    pub cpu: Duration,
    /// True if a wait ended by silence, or by text where the host hid what the program was doing.
    pub guessed: bool,
    _running: interrupt::Running,
}

impl<'a> Process<'a> {
    pub fn start(lease: &'a mut Lease, command: &Command) -> io::Result<Self> {
        let running = interrupt::Running::begin();
        let terminal = matches!(command.input, Input::Terminal);
        let writable = command.folder.filter(|_| command.policy.is_some());
        lease.confine(command.policy, writable, terminal)?;
        let folders: Vec<_> =
            [lease.folder()].into_iter().chain(writable).map(Path::to_owned).collect();
        let start_in = c_string(command.folder.unwrap_or(lease.folder()).as_os_str())?;
        let keeper = lease.keeper();
        let empty = !command.has_files && writable.is_none();
        let meter = Meter::new(
            command.ceilings,
            keeper.process.id() as i32,
            keeper.cpu_before,
            folders,
            empty,
        );
        let variable =
            |(name, value): &(OsString, OsString)| c_string(&[&**name, value].join("=".as_ref()));
        let order = Order::Start(Launch {
            argv: command.argv.iter().map(|arg| c_string(arg)).collect::<io::Result<_>>()?,
            env: command.env.iter().map(variable).collect::<io::Result<_>>()?,
            folder: start_in,
            terminal,
            // One byte over, so that a program which ignores the signal is still seen to pass it.
            largest_file: meter.disk_allowance().saturating_add(1),
            // A backstop for when the grader is suspended.
            cpu_seconds: command.ceilings.cpu.as_secs() * 2 + 5,
        });
        let (stderr, their_stderr) = Outlet::pipe()?;
        let (stdin, stdout) = if terminal {
            order_start(keeper, &order, &[their_stderr])?;
            match keeper.channel.receive()? {
                (Notice::Terminal, mut master) => {
                    Inlet::terminal(master.pop().ok_or(Errno::EMFILE)?)?
                }
                (notice, _) => return Err(not_started(&notice)),
            }
        } else {
            let (mut stdin, their_stdin) = Inlet::pipe(matches!(command.input, Input::Pipe))?;
            let (stdout, their_stdout) = Outlet::pipe()?;
            if let Input::Fixed(bytes) = command.input {
                stdin.send(bytes);
                stdin.end();
            }
            order_start(keeper, &order, &[their_stdin, their_stdout, their_stderr])?;
            (stdin, stdout)
        };
        let (end, cpu, guessed) = (None, Duration::ZERO, false);
        Ok(Self { keeper, stdin, stdout, stderr, meter, end, cpu, guessed, _running: running })
    }

    pub fn stdout(&self) -> &[u8] {
        &self.stdout.bytes
    }

    pub fn stderr(&self) -> &[u8] {
        &self.stderr.bytes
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

    pub fn wait(&mut self, until: Until) -> io::Result<State> {
        self.meter.resume();
        let is_dialogue = !matches!(until, Until::End);
        let first_pause = if is_dialogue { FIRST_PAUSE } else { LONGEST_PAUSE };
        let (mut pause, mut listening) = (first_pause, is_dialogue);
        let (mut sight, mut quiet_since) = (Sight::Busy, Instant::now());
        loop {
            if let Until::Line(from) = until
                && self.stdout()[from..].contains(&b'\n')
            {
                return Ok(State::Waiting);
            } else if let Some(end) = self.end {
                return Ok(end);
            } else if interrupt::is_requested() {
                return self.stop();
            }
            if self.sleep(pause, listening)? {
                self.conclude(None)?;
                continue;
            }
            self.stdin.flush();
            let mut arrived = self.drain()?;
            if let Until::Input(clue) = until {
                sight = self.look(&mut arrived)?;
                if arrived > 0 || sight == Sight::Busy {
                    quiet_since = Instant::now();
                }
                if self.output_excess().is_none() && self.needs_input(sight, quiet_since, clue) {
                    return Ok(State::Waiting);
                }
            }
            shortage::check()?;
            listening = arrived == 0 || arrived >= TRICKLE;
            pause = (pause * 2).min(LONGEST_PAUSE);

            let due = Instant::now() >= self.meter.next_tick;
            match (self.output_excess().or_else(|| due.then(|| self.meter.sample())?), until) {
                // The expected text never came, which says more than "timeout" would.
                (Some(Excess::Wall(_)), Until::Input(clue))
                    if sight == Sight::WaitingOnTimerToo
                        || sight == Sight::Hidden && clue(self.stdout()) != Clue::ExitDue =>
                {
                    self.guessed |= sight == Sight::Hidden;
                    return Ok(State::Waiting);
                }
                (Some(excess), _) => {
                    self.guessed |= sight == Sight::Hidden;
                    self.kill(State::Exceeded(excess))?;
                }
                (None, _) => {}
            }
        }
    }

    /// Ends a program that is still running. The result is `Waiting` unless it had passed a limit.
    pub fn stop(&mut self) -> io::Result<State> {
        self.end.map_or_else(|| self.kill(State::Waiting), Ok)
    }

    /// True if the keeper has news.
    fn sleep(&self, pause: Duration, listening: bool) -> io::Result<bool> {
        let mut sources = vec![PollFd::new(self.keeper.channel.as_fd(), PollFlags::POLLIN)];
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
        let room = self.meter.ceilings.output.saturating_sub(self.printed());
        let from_stdout = self.stdout.drain(room)?;
        Ok(from_stdout + self.stderr.drain(room.saturating_sub(from_stdout as u64))?)
    }

    fn output_excess(&self) -> Option<Excess> {
        (self.printed() > self.meter.ceilings.output).then(|| Excess::Output(self.printed()))
    }

    /// Unless the answer is `Busy`, all that the program has printed has been read.
    fn look(&mut self, arrived: &mut usize) -> io::Result<Sight> {
        let Some(stdin) = self.stdin.if_exhausted() else { return Ok(Sight::Busy) };
        let keeper = self.keeper.process.id() as i32;
        let first = sight::look(keeper, stdin);
        if first.sight == Sight::Busy {
            return Ok(Sight::Busy);
        }
        let late = self.drain()?;
        *arrived += late;
        // Threads are not looked at in one instant: one may have woken another meanwhile, and
        // reading the output may have unblocked a writer.
        let steady =
            first.switch_counts.is_empty() || late == 0 && first == sight::look(keeper, stdin);
        Ok(if steady { first.sight } else { Sight::Busy })
    }

    fn needs_input(
        &mut self,
        sight: Sight,
        quiet_since: Instant,
        clue: &dyn Fn(&[u8]) -> Clue,
    ) -> bool {
        if matches!(sight, Sight::Busy | Sight::Waiting) {
            return sight == Sight::Waiting;
        }
        let looks_like_a_prompt = self.stdout().last().is_some_and(|&last| last != b'\n');
        let clue = clue(self.stdout());
        let quiet_spell = match clue {
            Clue::Complete => 10,
            Clue::Nothing if looks_like_a_prompt => 25,
            Clue::Nothing if sight == Sight::WaitingOnTimerToo => 1000,
            Clue::Nothing => 300,
            Clue::Incomplete | Clue::ExitDue => return false,
        };
        let needs_input = quiet_since.elapsed() >= Duration::from_millis(quiet_spell);
        self.guessed |= needs_input && (sight == Sight::Hidden || clue == Clue::Nothing);
        needs_input
    }

    fn kill(&mut self, reason: State) -> io::Result<State> {
        self.keeper.channel.send(&Order::Stop, &[])?;
        self.conclude(Some(reason))
    }

    fn conclude(&mut self, killed_for: Option<State>) -> io::Result<State> {
        // Whatever goes wrong from here on, there is no second notice to wait for.
        self.end = Some(State::Waiting);
        let ending: Ending = match self.keeper.channel.receive()?.0 {
            Notice::Ended(ending) => ending,
            notice => return Err(not_started(&notice)),
        };
        self.keeper.reusable = true;
        self.keeper.cpu_before += ending.cpu;
        self.cpu = ending.cpu;
        self.drain()?;
        let settled = self.meter.settle(&ending);
        shortage::check()?;
        self.keeper.left_nothing = self.meter.left_nothing;
        let was_killed =
            libc::WIFSIGNALED(ending.status) && libc::WTERMSIG(ending.status) == libc::SIGKILL;
        let end = match (killed_for, self.output_excess().or(settled)) {
            (Some(State::Exceeded(excess)), _) | (_, Some(excess)) => State::Exceeded(excess),
            (Some(reason), None) if was_killed => reason,
            _ if libc::WIFSIGNALED(ending.status) => {
                State::Signalled(libc::WTERMSIG(ending.status))
            }
            _ => State::Exited(libc::WEXITSTATUS(ending.status)),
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

fn order_start(keeper: &mut Keeper, order: &Order, streams: &[OwnedFd]) -> io::Result<()> {
    (keeper.reusable, keeper.left_nothing) = (false, false);
    let attached: Vec<_> = streams.iter().map(AsFd::as_fd).chain(keeper.ruleset()).collect();
    keeper.channel.send(order, &attached)
}

fn not_started(notice: &Notice) -> io::Error {
    match notice {
        Notice::NotStarted { errno } => io::Error::from_raw_os_error(*errno),
        _ => io::Error::other("the grader's helper process answered out of turn"),
    }
}

fn c_string(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}

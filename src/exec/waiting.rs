//! Waits for a program: to end, to print, or to need input.

use std::io;
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use super::patience::{self, OutputStatus};
use super::questions::has_a_question;
use crate::model::{Breach, End, Signal};
use crate::sys::{Activity, Amenity, Command, Lease, Process};

// The pauses between looks at a program. These set the latency, never the verdict.
/// A program that has been given input mostly answers, and that ends the pause.
const PAUSE_FOR_AN_ANSWER: Duration = Duration::from_micros(400);
/// Where one is sure to come. To set a timer for sooner than the kernel's next tick is costly.
const PAUSE_FOR_A_SURE_ANSWER: Duration = Duration::from_millis(5);
/// One that has just printed is mostly about to read.
const PAUSE_AFTER_OUTPUT: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// After less output than this, the next is left to pile up rather than woken for, which spares
/// a wake-up a byte with programs that write that way.
const TRICKLE: usize = 2048;
/// Once the first process has exited, the others may go on printing until they have closed their
/// output or have slept this long.
const ORPHANS_SLEEP: Duration = Duration::from_millis(500);
/// For a program that has been asked where it is. In its own time, not the clock's.
pub(super) const TIME_TO_ANSWER: Duration = Duration::from_millis(120);

/// What to wait for, besides the end and the limits.
#[derive(Clone, Copy)]
pub enum Until<'a> {
    End,
    /// A newline in stdout, at or after this offset.
    Line(usize),
    /// The need for input. Where that cannot be seen for sure, the function judges all of stdout.
    Input(&'a dyn Fn(&[u8]) -> OutputStatus),
    /// The same, or else a while in which the function has no complaint: the program may be busy.
    Lull(&'a dyn Fn(&[u8]) -> OutputStatus),
}

/// A process that can be waited for.
pub struct Watched<'a> {
    pub(super) process: Process<'a>,
    /// True if a wait ended by silence, or by text where the host hid what the program was doing.
    pub guessed: bool,
    /// Sent before the program is stopped, so that it can say where it is.
    pub last_signal: Option<Signal>,
    /// From here on, a question to the terminal on stderr has not been answered.
    pub new_stderr: usize,
    pub habit: InputHabit,
    /// How long it was left to look for input that was held back for want of a sign.
    pub kept_waiting: Duration,
    /// Whether a wait that met a limit was taken for a need of input.
    pub has_run_out: bool,
    /// Whether it was taken to need input, and then left that unread.
    pub was_misjudged: bool,
    /// If the last wait ended on a guess that nothing has yet confirmed: how its output stood.
    pub(super) unconfirmed: Option<OutputStatus>,
    has_idle_timer: bool,
    /// How often in a row it has answered at once.
    prompt_answers: u32,
}

/// How a program takes its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputHabit {
    /// It blocks until there is some, which can be seen.
    Blocks,
    /// It ran out of time without blocking, and then took input at once. This run tells nothing.
    FoundToPoll,
    /// It looks for input without blocking, so only its text tells when it wants some.
    Polls,
}

impl<'a> Deref for Watched<'a> {
    type Target = Process<'a>;

    fn deref(&self) -> &Self::Target {
        &self.process
    }
}

impl DerefMut for Watched<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.process
    }
}

/// What one wait has seen so far.
struct Wait {
    activity: Activity,
    quiet_since: Instant,
    printed_before: usize,
    /// Whether it has had the closer look for timers since it last printed.
    was_sounded: bool,
    /// In the program's own time.
    lull_began: Duration,
}

/// A program that was given all its input at once, and has ended.
pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub denied: Option<Amenity>,
}

pub fn run_to_end(lease: &mut Lease, command: &Command) -> io::Result<Finished> {
    let mut process = Watched::start(lease, command)?;
    let end = process.wait(Until::End)?;
    let (stdout, stderr) = process.take_output();
    Ok(Finished { end, stdout, stderr, denied: process.denied })
}

impl<'a> Watched<'a> {
    pub fn start(lease: &'a mut Lease, command: &Command) -> io::Result<Self> {
        let process = Process::start(lease, command)?;
        let (habit, kept_waiting) = (InputHabit::Blocks, Duration::ZERO);
        let (guessed, last_signal, has_run_out, has_idle_timer) = Default::default();
        let (was_misjudged, unconfirmed) = (false, None);
        Ok(Self {
            process,
            guessed,
            last_signal,
            new_stderr: 0,
            habit,
            kept_waiting,
            has_run_out,
            was_misjudged,
            unconfirmed,
            has_idle_timer,
            prompt_answers: 0,
        })
    }

    pub fn wait(&mut self, until: Until) -> io::Result<End> {
        self.resume();
        self.confirm_guess()?;
        let is_dialogue = !matches!(until, Until::End);
        let mut pause = match until {
            Until::End => LONGEST_PAUSE,
            Until::Input(status_of) if status_of(self.stdout()) == OutputStatus::Incomplete => {
                PAUSE_FOR_A_SURE_ANSWER
            }
            _ => PAUSE_FOR_AN_ANSWER,
        };
        let (mut listening, mut has_answered) = (is_dialogue, !is_dialogue);
        let mut wait = Wait {
            activity: Activity::Busy,
            quiet_since: Instant::now(),
            printed_before: self.stdout().len(),
            was_sounded: false,
            lull_began: self.lived(),
        };
        loop {
            if let Until::Line(from) = until
                && self.stdout()[from..].contains(&b'\n')
            {
                return Ok(End::Waiting);
            } else if let Some(end) = self.end() {
                return Ok(end);
            }
            let Some(mut arrived) = self.pause(pause, listening)? else { continue };
            if self
                .orphans_slept()
                .is_some_and(|slept| slept >= ORPHANS_SLEEP || self.has_closed_its_output())
            {
                self.kill(End::Waiting)?;
                continue;
            }
            if self.has_come(until, &mut wait, &mut arrived)? {
                return Ok(End::Waiting);
            }
            listening = arrived == 0 || arrived >= TRICKLE;
            pause = if arrived > 0 && !has_answered {
                PAUSE_AFTER_OUTPUT
            } else {
                (pause * 2).min(LONGEST_PAUSE)
            };
            has_answered |= arrived > 0;
            if self.end().is_none()
                && let Some(breach) = self.breach()?
                && self.meet(breach, until, wait.activity)? == End::Waiting
                && self.end().is_none()
            {
                return Ok(End::Waiting);
            }
        }
    }

    /// Whether whole lines come at once, after this offset in stdout. It is not asked what the
    /// program does next, which costs far more.
    pub fn answers_at_once(&mut self, from: usize) -> io::Result<bool> {
        /// After so many in a row, the next is as good as sure.
        const STREAK: u32 = 32;
        let streak = std::mem::take(&mut self.prompt_answers);
        let pause = if streak < STREAK { PAUSE_FOR_AN_ANSWER } else { PAUSE_FOR_A_SURE_ANSWER };
        self.resume();
        while self.end().is_none() && self.pause(pause, true)? > Some(0) {
            if let Some(breach) = self.breach()? {
                self.meet(breach, Until::End, Activity::Busy)?;
            } else if self.stdout()[from..].ends_with(b"\n") {
                self.prompt_answers = streak.saturating_add(1);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Call once input has been sent: a program that was waiting for it takes it at once.
    pub(super) fn confirm_guess(&mut self) -> io::Result<()> {
        if self.unconfirmed.take().is_none() {
            return Ok(());
        }
        let until = self.lived() + TIME_TO_ANSWER;
        while self.end().is_none() && !self.has_taken_its_input() {
            if self.ignores_its_input() || self.lived() > until {
                self.was_misjudged = true;
                break;
            }
            self.pause(PAUSE_FOR_AN_ANSWER, false)?;
            self.measure();
        }
        Ok(())
    }

    /// Whether what `until` waits for has come, short of the end.
    fn has_come(&mut self, until: Until, wait: &mut Wait, arrived: &mut usize) -> io::Result<bool> {
        let (Until::Input(status_of) | Until::Lull(status_of)) = until else { return Ok(false) };
        if self.orphans_slept().is_none() {
            wait.activity = match self.activity(arrived)? {
                Activity::Busy if self.habit == InputHabit::Polls && self.has_taken_its_input() => {
                    Activity::Hidden
                }
                activity => activity,
            };
            if *arrived > 0 || wait.activity == Activity::Busy {
                wait.quiet_since = Instant::now();
            }
            wait.was_sounded &= *arrived == 0;
            if self.output_breach().is_none()
                && (self.needs_input(wait, status_of) || self.is_only_reading(wait, until)?)
            {
                return Ok(true);
            }
        }
        if !matches!(until, Until::Lull(_)) {
            return Ok(false);
        }
        let lull = self.lived().saturating_sub(wait.lull_began);
        let Some(enough) = patience::lull(status_of(self.stdout())) else {
            wait.lull_began += lull;
            return Ok(false);
        };
        Ok(lull >= enough)
    }

    /// For a program that owes text or its exit, which only a timer could still bring.
    fn is_only_reading(&mut self, wait: &mut Wait, until: Until) -> io::Result<bool> {
        let Until::Input(status_of) = until else { return Ok(false) };
        if wait.activity != Activity::WaitingBesideATimer
            || wait.was_sounded
            || !status_of(self.stdout()).is_due()
        {
            return Ok(false);
        }
        wait.was_sounded = true;
        // It may have printed just before it went on to that read.
        Ok(self.has_no_timer_after_all()? && self.pause(Duration::ZERO, false)?.is_some())
    }

    fn needs_input(&mut self, wait: &Wait, status_of: &dyn Fn(&[u8]) -> OutputStatus) -> bool {
        if matches!(wait.activity, Activity::Busy | Activity::Waiting) {
            return wait.activity == Activity::Waiting;
        }
        let is_asking = has_a_question(self.stderr().get(self.new_stderr..).unwrap_or_default())
            && self.takes_single_keys();
        let status = if is_asking { OutputStatus::Complete } else { status_of(self.stdout()) };
        if wait.activity == Activity::WaitingBesideATimer {
            let new = self.stdout().get(wait.printed_before..).unwrap_or_default();
            let is_silent =
                status == OutputStatus::Nothing && new.last().is_none_or(|&last| last == b'\n');
            // A timer that has once kept silent is not waited for again.
            self.has_idle_timer |=
                is_silent && wait.quiet_since.elapsed() >= patience::SPELL_FOR_A_TIMER;
            return !status.is_due() && (!is_silent || self.has_idle_timer);
        }
        let needs_input = patience::quiet_spell(wait.activity, status, self.stdout())
            .is_some_and(|spell| wait.quiet_since.elapsed() >= spell);
        self.guessed |= needs_input && patience::is_a_guess(wait.activity, status);
        if needs_input {
            if wait.activity == Activity::Hidden && self.habit == InputHabit::Blocks {
                self.unconfirmed = Some(status);
            }
            self.kept_waiting += wait.quiet_since.elapsed();
        }
        needs_input
    }

    /// Stops the program, unless the breach is better told as its wanting input.
    fn meet(&mut self, breach: Breach, until: Until, activity: Activity) -> io::Result<End> {
        let is_wall = matches!(breach, Breach::Wall { .. });
        if is_wall && self.orphans_slept().is_some() {
            return self.kill(End::Waiting);
        }
        self.guessed |= activity == Activity::Hidden;
        if is_wall
            && let Until::Input(status_of) | Until::Lull(status_of) = until
            && patience::may_want_input(activity, status_of(self.stdout()))
        {
            self.has_run_out = true;
            return Ok(End::Waiting);
        }
        if let Until::Input(status_of) = until
            && (is_wall || matches!(breach, Breach::Time { .. }))
            && (self.habit, activity, self.last_signal)
                == (InputHabit::Blocks, Activity::Busy, None)
            && self.has_taken_its_input()
            && status_of(self.stdout()) != OutputStatus::ExitDue
        {
            if self.takes_input()? {
                self.habit = InputHabit::FoundToPoll;
            }
            return Ok(self.set_end(End::Exceeded(breach)));
        }
        self.stop_for(End::Exceeded(breach))
    }
}

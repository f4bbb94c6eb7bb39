//! Ends a program, after any last question that its verdict or its explanation needs.

use std::io;
use std::time::Duration;

use super::patience::OutputStatus;
use super::waiting::{InputHabit, TIME_TO_ANSWER, Watched};
use crate::model::{Breach, End, Signal};

/// For one that has been asked to end.
const TIME_TO_WIND_UP: Duration = Duration::from_secs(2);
/// The most that a program which polls for input is taken to sleep, or to work, between two looks.
const SLEEP_BETWEEN_LOOKS: Duration = Duration::from_millis(1100);
const WORK_BETWEEN_LOOKS: Duration = Duration::from_millis(400);

impl Watched<'_> {
    /// Finds out whether a program that does not block is looking for input, and ends it.
    pub(super) fn takes_input(&mut self) -> io::Result<bool> {
        let lengths = (self.stdout().len(), self.stderr().len());
        let (lived, ran) = (self.lived(), self.ran());
        self.send(b"\n");
        while self.end().is_none()
            && !self.has_taken_its_input()
            && self.output_breach().is_none()
            && self.lived() < lived + SLEEP_BETWEEN_LOOKS
            && self.ran() < ran + WORK_BETWEEN_LOOKS
        {
            self.pause(TIME_TO_ANSWER / 12, false)?;
            self.measure();
        }
        let takes_input = self.has_taken_its_input();
        self.stop_and_forget(lengths)?;
        Ok(takes_input)
    }

    /// What stdout and stderr have past these lengths answers input that was no part of the case.
    fn stop_and_forget(&mut self, lengths: (usize, usize)) -> io::Result<()> {
        self.process.stop()?;
        let (stdout, stderr) = self.output_mut();
        stdout.truncate(lengths.0);
        stderr.truncate(lengths.1);
        Ok(())
    }

    /// Ends a program that is still running. The result is `Waiting` unless it has exceeded a limit.
    pub fn stop(&mut self) -> io::Result<End> {
        if self.end().is_none() && self.habit == InputHabit::Polls {
            // Its silence was taken for a need of input, and may have been a hang.
            if !self.takes_input()? {
                self.habit = InputHabit::Blocks;
            }
            return Ok(self.set_end(End::Waiting));
        }
        // One that has shown the expected text may pass, and is then given nothing that could change that.
        if self.end().is_none()
            && self.unconfirmed == Some(OutputStatus::Nothing)
            && self.last_signal.is_none()
        {
            let lengths = (self.stdout().len(), self.stderr().len());
            self.send(b"\n");
            self.confirm_guess()?;
            self.stop_and_forget(lengths)?;
            return Ok(self.set_end(End::Waiting));
        }
        self.end().map_or_else(|| self.stop_for(End::Waiting), Ok)
    }

    pub(super) fn stop_for(&mut self, reason: End) -> io::Result<End> {
        let Some(signal) = self.last_signal.take() else { return self.kill(reason) };
        let patience = match (signal, reason) {
            // It would go on taking more.
            (
                Signal::Interrupt | Signal::Terminate,
                End::Exceeded(
                    Breach::Memory { .. }
                    | Breach::Disk { .. }
                    | Breach::Processes { .. }
                    | Breach::Threads { .. },
                ),
            ) => {
                return self.kill(reason);
            }
            (Signal::Interrupt | Signal::Terminate, _) => {
                self.signal(signal);
                TIME_TO_WIND_UP
            }
            _ => {
                self.ask_threads(signal);
                TIME_TO_ANSWER
            }
        };
        self.resume();
        let until = self.lived() + patience;
        while self.end().is_none() && self.lived() < until {
            self.pause(TIME_TO_ANSWER / 12, false)?;
            self.measure();
        }
        self.process.stop()?;
        // The signal may have ended it in another way.
        Ok(self.set_end(reason))
    }
}

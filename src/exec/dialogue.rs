//! A running program, for the caller to talk to.
//!
//! What a line editor writes is kept out of the output, so that a program is judged on what it says
//! itself: the echo of typed text is dropped, and a shell's prompt is taken from stderr.

use std::path::Path;

use super::patience::OutputStatus;
use super::questions::{Questions, has_a_question};
use super::waiting::{Until, Watched};
use crate::model::{End, Exchange, Fault, Keys, Reply};

/// A terminal reports the end of input once, where a pipe goes on reporting it. A program that
/// silently reads again is told again, this many times.
const END_OF_INPUT_REPEATS: u32 = 4;

pub struct Dialogue<'a> {
    process: Watched<'a>,
    exchanges: Vec<Exchange>,
    pub folder: &'a Path,
    prompts_on_stderr: bool,
    /// An ordinary terminal's output is kept whole, echo and all.
    is_screen: bool,
    /// How much of stderr came before the last input.
    stderr_before: usize,
    /// How a line editor may answer the Enter key that was just sent.
    line_ends: &'static [&'static [u8]],
    questions: Questions,
}

pub(super) fn watching() -> impl FnOnce(std::io::Error) -> Fault {
    Fault::while_trying("run the program")
}

impl<'a> Dialogue<'a> {
    pub(super) fn new(
        process: Watched<'a>,
        folder: &'a Path,
        prompts_on_stderr: bool,
        is_screen: bool,
    ) -> Self {
        Self {
            process,
            exchanges: Vec::new(),
            folder,
            prompts_on_stderr,
            is_screen,
            stderr_before: 0,
            line_ends: &[],
            questions: Questions::default(),
        }
    }

    pub(super) fn into_parts(self) -> (Watched<'a>, Vec<Exchange>) {
        (self.process, self.exchanges)
    }

    /// All that has been printed since the last input.
    pub fn new_output(&self) -> &[u8] {
        &self.process.stdout()[self.start_of_new_output()..]
    }

    fn start_of_new_output(&self) -> usize {
        self.exchanges.last().map_or(0, |last| last.printed)
    }

    /// Waits until the program needs input or ends. Where the need cannot be seen, `status_of` is asked
    /// about the new output. With `input_is_over`, an end of input that was just sent holds.
    pub fn wait(
        &mut self,
        status_of: &dyn Fn(&[u8]) -> OutputStatus,
        input_is_over: bool,
    ) -> Result<End, Fault> {
        let (start, line_ends) = (self.start_of_new_output(), std::mem::take(&mut self.line_ends));
        let echo_length = |new: &[u8]| {
            line_ends.iter().find(|end| new.starts_with(end)).map_or(0, |end| end.len())
        };
        let judge = |stdout: &[u8]| status_of(&stdout[start + echo_length(&stdout[start..])..]);
        let after_end = input_is_over
            && self.exchanges.last().is_some_and(|last| last.reply == Reply::EndOfInput);
        let mut repeats = 0;
        let state = loop {
            let state = self.wait_and_answer(&judge, false)?;
            let is_silent = self.new_output().trim_ascii().is_empty();
            if !(state == End::Waiting && after_end && is_silent && repeats < END_OF_INPUT_REPEATS)
            {
                break state;
            }
            self.process.end_input();
            repeats += 1;
        };
        let length = echo_length(self.new_output());
        self.process.output_mut().0.drain(start..start + length);
        if self.prompts_on_stderr && state == End::Waiting {
            self.adopt_prompt(status_of);
        }
        Ok(state)
    }

    /// A program that waits for its terminal's answer does not yet need input.
    fn wait_and_answer(
        &mut self,
        status_of: &dyn Fn(&[u8]) -> OutputStatus,
        may_be_busy: bool,
    ) -> Result<End, Fault> {
        self.process.new_stderr = self.stderr_before;
        loop {
            let questions = &self.questions;
            let status_of = |stdout: &[u8]| {
                if questions.is_one_open(stdout) {
                    OutputStatus::Complete
                } else {
                    status_of(stdout)
                }
            };
            let until =
                if may_be_busy { Until::Lull(&status_of) } else { Until::Input(&status_of) };
            let end = self.process.wait(until).map_err(watching())?;
            let from = [self.start_of_new_output(), self.stderr_before];
            let answers = if self.is_screen {
                self.questions.answers(self.process.stdout())
            } else if self.has_any_question(from) && self.process.takes_single_keys() {
                let (stdout, stderr) = self.process.output_mut();
                self.questions.take_out(stdout, stderr, from)
            } else if self.questions.answers(self.process.stdout()).is_empty()
                || end != End::Waiting
            {
                return Ok(end);
            } else {
                // It reads whole lines, so that was only text.
                continue;
            };
            if end != End::Waiting || answers.is_empty() {
                return Ok(end);
            }
            self.process.send(&answers);
        }
    }

    /// After these offsets in stdout and stderr.
    fn has_any_question(&self, from: [usize; 2]) -> bool {
        let streams = [self.process.stdout(), self.process.stderr()];
        streams.iter().zip(from).any(|(stream, from)| has_a_question(&stream[from..]))
    }

    /// Moves an unfinished line from stderr to stdout, unless the expected text is there without it.
    fn adopt_prompt(&mut self, status_of: &dyn Fn(&[u8]) -> OutputStatus) {
        let (start, before) = (self.start_of_new_output(), self.stderr_before);
        let (stdout, stderr) = self.process.output_mut();
        let line_start =
            memchr::memrchr(b'\n', &stderr[before..]).map_or(before, |at| before + at + 1);
        let (length, was_expected) = (stdout.len(), !status_of(&stdout[start..]).lacks_the_text());
        stdout.extend(stderr.drain(line_start..));
        if was_expected && status_of(&stdout[start..]).lacks_the_text() {
            stdout.truncate(length);
        }
    }

    /// The same, for a program that may be busy and never ask.
    pub fn wait_for_lull(
        &mut self,
        status_of: &dyn Fn(&[u8]) -> OutputStatus,
    ) -> Result<End, Fault> {
        let start = self.start_of_new_output();
        self.wait_and_answer(&|stdout| status_of(&stdout[start..]), true)
    }

    pub fn has_guessed(&self) -> bool {
        self.process.guessed
    }

    /// Waits for more than has been printed, or for a limit.
    pub fn wait_for_more(&mut self) -> Result<End, Fault> {
        let from = self.process.stdout().len();
        self.process.wait(Until::Line(from)).map_err(watching())
    }

    /// Whether whole lines follow the last input at once. It may not yet need more.
    pub fn answers_at_once(&mut self) -> Result<bool, Fault> {
        let from = self.start_of_new_output();
        self.process.answers_at_once(from).map_err(watching())
    }

    pub fn wait_for_end(&mut self) -> Result<End, Fault> {
        self.process.wait(Until::End).map_err(watching())
    }

    pub fn send(&mut self, reply: Reply) -> Result<(), Fault> {
        let printed = self.process.stdout().len();
        self.stderr_before = self.process.stderr().len();
        match &reply {
            Reply::Line(line) if self.is_screen => {
                self.process.send(format!("{line}\r").as_bytes())
            }
            Reply::Keys(keys) => self.press(keys)?,
            Reply::Signal(signal) => self.process.signal(*signal),
            Reply::Line(line) if self.process.takes_single_keys() => {
                self.type_for_an_editor(line)?
            }
            Reply::Line(line) => self.process.send(format!("{line}\n").as_bytes()),
            Reply::EndOfInput => self.process.end_input(),
        }
        self.exchanges.push(Exchange { printed, reply });
        Ok(())
    }

    /// One at a time, as a person would: many programs take one read for one key.
    fn press(&mut self, keys: &Keys) -> Result<(), Fault> {
        for (index, press) in keys.presses().iter().enumerate() {
            if index > 0 && self.wait_for_lull(&|_| OutputStatus::Nothing)? != End::Waiting {
                break;
            }
            let last = |mode: &[u8]| memchr::memmem::rfind(self.process.stdout(), mode);
            let is_application = press.len() == 3 && last(b"\x1b[?1h") > last(b"\x1b[?1l");
            self.process.send(
                if is_application { Keys::for_application(press) } else { press.clone() }
                    .as_bytes(),
            );
        }
        Ok(())
    }

    /// Until Enter is pressed the program has no line to answer, so if the typed text comes back
    /// before that, it is an echo.
    fn type_for_an_editor(&mut self, line: &str) -> Result<(), Fault> {
        let start = self.process.stdout().len();
        let is_echo = |stdout: &[u8]| stdout[start..] == *line.as_bytes();
        self.process.send(line.as_bytes());
        let status_of = |stdout: &[u8]| {
            if is_echo(stdout) { OutputStatus::Complete } else { OutputStatus::Nothing }
        };
        let is_waiting = line.is_empty()
            || self.process.wait(Until::Input(&status_of)).map_err(watching())? == End::Waiting;
        if is_waiting && is_echo(self.process.stdout()) {
            self.process.output_mut().0.truncate(start);
            self.line_ends = if line.is_empty() { &[b"\r\n"] } else { &[b"\r\n", b"\n"] };
        }
        self.process.send(b"\n");
        Ok(())
    }
}

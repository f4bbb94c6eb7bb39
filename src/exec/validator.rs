//! A problem package's output validator: `VALIDATOR INPUT ANSWER FEEDBACK_DIR FLAGS < output`, which
//! exits with 42 to accept and 43 to reject.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::dialogue::Dialogue;
use super::helper::{complaint, lease, start};
use super::patience::OutputStatus;
use super::program::Program;
use super::sandbox::Sandbox;
use super::waiting::{Until, Watched};
use crate::model::{End, Fault, Reply, Ruling, Suite, Trial, Validator, Verdict};
use crate::sys::Input;

const ACCEPTED: End = End::Exited(42);
const REJECTED: End = End::Exited(43);
/// What the package format allows a validator.
const PATIENCE: Duration = Duration::from_secs(60);
/// How much an interactive validator still hears from a program that has passed a limit.
const LAST_WORDS: usize = 4096;
/// In these first turns each side is seen to wait before the other hears it, so that a transcript
/// shows each line in the same place every time.
const CAREFUL_TURNS: u64 = 100;

/// Runs the program to its end. `None` if a crash or a limit decided without the validator.
pub fn validate(
    sandbox: &Sandbox,
    suite: &Suite,
    trial: &Trial,
    (validator, built): (&Validator, Option<&Program>),
    dialogue: &mut Dialogue,
) -> Result<Option<Ruling>, Fault> {
    if !validator.is_interactive
        && let end @ (End::Exited(1..) | End::Crashed(_) | End::Exceeded(_)) =
            dialogue.wait_for_end()?
    {
        return Ok(run_time_error(end));
    }
    let mut lease = lease(sandbox)?;
    let [input, answer, feedback] =
        ["input", "answer", "feedback/"].map(|name| lease.folder().join(name));
    fs::write(
        &input,
        trial.invocation.stdin.as_ref().map(|content| content.bytes()).unwrap_or_default(),
    )
    .and_then(|()| fs::write(&answer, validator.answer.bytes()))
    .and_then(|()| fs::create_dir(&feedback))
    .map_err(Fault::while_trying("write the validator's files"))?;
    // A script's own words come before the three paths, and a validator's flags after them.
    let is_a_file =
        |word: &&String| suite.folder.as_ref().is_some_and(|folder| folder.join(word).exists());
    let length =
        validator.command.iter().rposition(|word| is_a_file(&word)).map_or(1, |last| last + 1);
    let (own, flags) = validator.command.split_at(length);
    let own = built.map_or(own.to_vec(), Program::words_outside);
    let words = [
        own,
        [&input, &answer, &feedback].map(|path| path.display().to_string()).into(),
        flags.into(),
    ]
    .concat();
    let given =
        if validator.is_interactive { Input::Pipe } else { Input::Fixed(dialogue.new_output()) };
    let mut process = start(&mut lease, suite, &words, &[], given, PATIENCE)?;
    let came_first = validator.is_interactive
        && match converse(&mut process, dialogue)? {
            Parting::Rejected => true,
            Parting::Ended(End::Exited(0)) => false,
            Parting::Ended(end) => return Ok(run_time_error(end)),
            Parting::Deadlock => {
                return Ok(Some(Ruling::new(Verdict::Timeout, DEADLOCK.into())));
            }
        };
    process.end_input();
    let end = process.wait(Until::End).map_err(Fault::while_trying("run the validator"))?;
    if ![ACCEPTED, REJECTED].contains(&end) {
        return Err(misbehaved(&process, end));
    }
    Ok(Some(Ruling { came_first, ..ruling(validator, end, &feedback)? }))
}

const DEADLOCK: &str =
    "The program and the judge each wait for the other. Flush the output before reading.";

fn misbehaved(validator: &Watched, end: End) -> Fault {
    Fault(format!("The validator {}, and should exit with 42 or 43.", complaint(validator, end)))
}

fn run_time_error(end: End) -> Option<Ruling> {
    let End::Exited(code) = end else { return None };
    Some(Ruling::new(
        Verdict::WrongExit,
        format!("The program exited with {code}, but should exit with 0."),
    ))
}

enum Parting {
    /// Before the program had ended, or without being told that it had.
    Rejected,
    Ended(End),
    Deadlock,
}

/// Lets each side speak until it waits for the other, so that no race decides who ended first.
fn converse(validator: &mut Watched, program: &mut Dialogue) -> Result<Parting, Fault> {
    let (mut heard, mut told, mut turns, mut is_input_over) = (0, 0, 0, false);
    loop {
        turns += 1;
        if turns > CAREFUL_TURNS && told == 0 && !program.has_guessed() && !validator.guessed {
            told = relay(validator, program, &mut heard)?;
            // The program may have been passed the validator's last words, and need not survive them.
            validator
                .pause(Duration::ZERO, false)
                .map_err(Fault::while_trying("run the validator"))?;
            if validator.end() == Some(REJECTED) {
                return Ok(Parting::Rejected);
            }
        }
        let end = program.wait(&|_| OutputStatus::Nothing, true)?;
        let untold = &program.new_output()[told..];
        // It has failed either way, and a slow validator would take minutes over a flood.
        let most = if matches!(end, End::Exceeded(_)) { LAST_WORDS } else { untold.len() };
        validator.send(&untold[..most.min(untold.len())]);
        told = program.new_output().len();
        let state = validator
            .wait(Until::Input(&|_| OutputStatus::Nothing))
            .map_err(Fault::while_trying("run the validator"))?;
        let said = String::from_utf8_lossy(&validator.stdout()[heard..]).into_owned();
        heard = validator.stdout().len();
        match (state, end) {
            (REJECTED, _) => return Ok(Parting::Rejected),
            (End::Waiting | ACCEPTED, End::Waiting) if !said.is_empty() => {
                program.send(Reply::Line(said.strip_suffix('\n').unwrap_or(&said).into()))?
            }
            (ACCEPTED, End::Waiting) => {
                return program
                    .send(Reply::EndOfInput)
                    .and_then(|()| program.wait_for_end())
                    .map(Parting::Ended);
            }
            // A validator may close its output, so that the program can read to the end.
            (End::Waiting, End::Waiting) if validator.has_closed_stdout() && !is_input_over => {
                is_input_over = true;
                program.send(Reply::EndOfInput)?
            }
            // Where a wait had to be guessed, the program may only be slow.
            (End::Waiting, End::Waiting) if program.has_guessed() || validator.guessed => {
                match program.wait_for_more()? {
                    End::Waiting => continue,
                    end => return Ok(Parting::Ended(end)),
                }
            }
            (End::Waiting, End::Waiting) => return Ok(Parting::Deadlock),
            (End::Waiting | ACCEPTED, end) => return Ok(Parting::Ended(end)),
            (_, _) => return Err(misbehaved(validator, state)),
        }
        told = 0;
    }
}

/// Passes lines on for as long as each side answers at once.
/// Returns how much of the program's new output the validator has been told.
fn relay(
    validator: &mut Watched,
    program: &mut Dialogue,
    heard: &mut usize,
) -> Result<usize, Fault> {
    while program.answers_at_once()? {
        validator.send(program.new_output());
        if !validator.answers_at_once(*heard).map_err(Fault::while_trying("run the validator"))? {
            return Ok(program.new_output().len());
        }
        let said = &validator.stdout()[*heard..];
        *heard += said.len();
        program.send(Reply::Line(String::from_utf8_lossy(&said[..said.len() - 1]).into()))?;
    }
    Ok(0)
}

fn ruling(validator: &Validator, end: End, feedback: &Path) -> Result<Ruling, Fault> {
    let read = |name: &str| {
        fs::read(feedback.join(name))
            .ok()
            .map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned())
            .filter(|text| !text.is_empty())
    };
    // The judge's own log may be long, and ends with its reason.
    let message = read("teammessage.txt")
        .or_else(|| read("judgemessage.txt")?.lines().last().map(Into::into));
    if end == REJECTED {
        return Ok(Ruling::new(
            Verdict::WrongOutput,
            message.unwrap_or("The validator rejected the output.".into()),
        ));
    }
    let (written, most) =
        match (read("score_multiplier.txt"), read("score.txt"), validator.out_of) {
            (.., Some(0.0)) => return Ok(Ruling::new(Verdict::Pass, String::new())),
            (Some(share), ..) => (share, 1.0),
            (None, Some(score), Some(most)) => (score, most),
            (None, Some(_), None) => return Err(Fault(
                "The validator gave a score. Say which is full marks, with `out_of` in `referee`."
                    .into(),
            )),
            (None, None, _) => return Ok(Ruling::new(Verdict::Pass, String::new())),
        };
    match written.parse::<f64>().map(|score| score / most) {
        Ok(1.0) => Ok(Ruling::new(Verdict::Pass, String::new())),
        Ok(credit @ 0.0..1.0) => Ok(Ruling {
            credit,
            ..Ruling::new(
                Verdict::GoalMissed,
                format!("The output scores {written} of {most}. {}", message.unwrap_or_default())
                    .trim()
                    .into(),
            )
        }),
        _ => Err(Fault(format!(
            "The validator gave the score {written:?}, which is not from 0 to {most}."
        ))),
    }
}

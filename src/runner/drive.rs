//! Takes a program through a session's steps, or through a game against a referee.

use std::cell::RefCell;

use super::Grader;
use super::submission::built_validator;
use crate::exec::{self, Dialogue, ExternalReferee, OutputStatus};
use crate::judge::{Screen, matches};
use crate::model::{
    Answer, End, Fault, Helper, Judge, Referee, RefereeSetup, Reply, Rule, Ruling, Slot, Trial,
};

pub fn drive(
    grader: &Grader,
    dialogue: &mut Dialogue,
    trial: &Trial,
    seed: u64,
) -> Result<Option<Ruling>, Fault> {
    match trial.referee() {
        None if trial.invocation.has_vpl_terminal => type_lines(dialogue, trial).map(|()| None),
        None if !trial.has_session() => dialogue.wait_for_end().map(|_| None),
        None => follow_steps(dialogue, trial).map(|()| None),
        Some(Judge::Validator(validator)) => {
            let built = built_validator(grader, &validator.command[0])?;
            exec::validate(
                &grader.sandbox,
                grader.suite,
                trial,
                (validator, built.as_deref()),
                dialogue,
            )
        }
        Some(Judge::Helper(Helper::Command(words))) => {
            let game = (seed, dialogue.folder);
            ExternalReferee::with(
                &grader.sandbox,
                grader.suite,
                words,
                game,
                trial.invocation.limits.wall,
                |referee| play(dialogue, trial, referee),
            )
        }
        Some(Judge::Helper(Helper::BuiltIn { name, settings })) => {
            let make = grader.built_in(name).and_then(|built_in| built_in.referee);
            let made = make.ok_or_else(|| "it does not exist".into()).and_then(|make| {
                make(&RefereeSetup { settings, args: &trial.invocation.args, seed })
            });
            play(
                dialogue,
                trial,
                &mut *made
                    .map_err(|reason| Fault(format!("The referee cannot play: {reason}.")))?,
            )
        }
    }
}

/// VPL then ends the input again and again, which a program may need more than once.
fn type_lines(dialogue: &mut Dialogue, trial: &Trial) -> Result<(), Fault> {
    const ENDS_OF_INPUT: usize = 20;
    let ends = std::iter::repeat_n(Reply::EndOfInput, ENDS_OF_INPUT);
    for reply in trial.invocation.typed_lines().into_iter().chain(ends) {
        if dialogue.wait(&|_| OutputStatus::Nothing, true)? != End::Waiting {
            return Ok(());
        }
        dialogue.send(reply)?;
    }
    dialogue.wait(&|_| OutputStatus::ExitDue, true).map(drop)
}

/// Stops at the first step whose text is wrong: what follows would only confuse.
fn follow_steps(dialogue: &mut Dialogue, trial: &Trial) -> Result<(), Fault> {
    let should_end = !trial.exit().allows_waiting();
    let screen = if trial.has_screen() { Some(RefCell::<Screen>::default()) } else { None };
    let mut after_interruption = false;
    for (index, reply) in trial.invocation.steps.iter().enumerate() {
        let [printed, shown] =
            [Slot::Step(index), Slot::Screen(index)].map(|slot| trial.matcher(&slot));
        let exit_is_due = reply.is_none() && should_end;
        let is_as_expected = |text: &[u8]| {
            let is_shown = |screen: &RefCell<Screen>| {
                let mut screen = screen.borrow_mut();
                let rows = screen.after(text);
                shown.is_none_or(|matcher| matches(matcher, rows))
            };
            screen.as_ref().is_none_or(is_shown)
                && printed.is_none_or(|matcher| matches(matcher, text))
        };
        let expects_text =
            printed.iter().chain(&shown).any(|matcher| !matches!(matcher.rule, Rule::Any));
        let status_of = |text: &[u8]| {
            if printed.is_some_and(|matcher| matcher.rules_out(text)) {
                OutputStatus::Wrong
            } else if !is_as_expected(text) {
                OutputStatus::Incomplete
            } else if exit_is_due && printed.or(shown).is_some() {
                OutputStatus::ExitDue
            } else if expects_text && !text.is_empty() {
                OutputStatus::Complete
            } else {
                // A matcher that accepts silence cannot tell that the program has had its say.
                OutputStatus::Nothing
            }
        };
        let may_be_busy =
            reply.as_ref().map_or(after_interruption && !should_end, Reply::may_interrupt);
        let end = if may_be_busy {
            dialogue.wait_for_lull(&status_of)
        } else {
            dialogue.wait(&status_of, exit_is_due)
        }?;
        match reply {
            Some(reply) if end == End::Waiting && is_as_expected(dialogue.new_output()) => {
                if let Some(screen) = &screen {
                    screen.borrow_mut().next_step();
                }
                after_interruption = reply.may_interrupt();
                dialogue.send(reply.clone())?;
            }
            _ => return Ok(()),
        }
    }
    let status = if should_end { OutputStatus::ExitDue } else { OutputStatus::Nothing };
    if after_interruption {
        dialogue.wait_for_lull(&|_| status)
    } else {
        dialogue.wait(&|_| status, should_end)
    }
    .map(drop)
}

/// `None` if a crash or a limit decided the run without the referee.
fn play(
    dialogue: &mut Dialogue,
    trial: &Trial,
    referee: &mut dyn Referee,
) -> Result<Option<Ruling>, Fault> {
    let fault = |what: &str| Fault(format!("The referee {what}."));
    loop {
        let end = if trial.is_dialogue() {
            dialogue.wait(&|_| OutputStatus::Nothing, true)?
        } else {
            dialogue.wait_for_end()?
        };
        let exit = match end {
            End::Waiting => None,
            End::Exited(code) => Some(code),
            End::Crashed(_) | End::Exceeded(_) => return Ok(referee.ruling_if_cut_short()),
        };
        match referee.answer(dialogue.new_output(), exit).map_err(|reason| fault(&reason))? {
            Answer::Ruling(ruling) => return Ok(Some(ruling)),
            Answer::Reply(_) if exit.is_some() => {
                return Err(fault(
                    "sent input to a program that had exited, when it should give a verdict",
                ));
            }
            Answer::Reply(Reply::Line(line))
                if trial.invocation.terminal && line.len() > Reply::LONGEST_ON_A_TERMINAL =>
            {
                return Err(fault("sent a line too long for a terminal; set `terminal = false`"));
            }
            Answer::Reply(reply) => dialogue.send(reply)?,
        }
    }
}

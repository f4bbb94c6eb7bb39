//! Takes a program through a session's steps, or through a game against a referee.

use super::Grader;
use crate::exec::{Dialogue, ExternalReferee, Fault, Program};
use crate::judge::matches;
use crate::model::{
    Answer, End, Helper, Observation, Referee, RefereeSetup, Reply, Rule, Ruling, Signal, Trial,
};
use crate::sys::OutputStatus;

impl Grader<'_> {
    pub fn observe(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
    ) -> Result<Observation, Fault> {
        match self.observe_once(program, trial, seed)? {
            // A machine short of memory kills at random. A program that kills itself does so again.
            Observation { end: End::Crashed(Signal::Kill), .. } => {
                self.observe_once(program, trial, seed)
            }
            seen => Ok(seen),
        }
    }

    fn observe_once(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
    ) -> Result<Observation, Fault> {
        self.sandbox.run(program, trial, seed, |dialogue| match &trial.referee {
            None if trial.session.is_empty() => dialogue.wait_for_end().map(|_| None),
            None => follow_steps(dialogue, trial).map(|()| None),
            Some(Helper::Command(words)) => {
                let game = (seed, dialogue.folder);
                ExternalReferee::with(
                    &self.sandbox,
                    self.suite,
                    words,
                    game,
                    trial.limits.wall,
                    |referee| play(dialogue, trial, referee),
                )
            }
            Some(Helper::BuiltIn { name, settings }) => {
                let make = self.built_in(name).and_then(|built_in| built_in.referee);
                let made = make
                    .ok_or_else(|| "it does not exist".into())
                    .and_then(|make| make(&RefereeSetup { settings, args: &trial.args, seed }));
                play(
                    dialogue,
                    trial,
                    &mut *made
                        .map_err(|reason| Fault(format!("The referee cannot play: {reason}.")))?,
                )
            }
        })
    }
}

/// Stops at the first step whose text is wrong: what follows would only confuse.
fn follow_steps(dialogue: &mut Dialogue, trial: &Trial) -> Result<(), Fault> {
    let should_end = !trial.exit.allows_waiting();
    for step in &trial.session {
        let exit_is_due = step.reply.is_none() && should_end;
        let matcher = step.expect.as_ref().filter(|matcher| !matches!(matcher.rule, Rule::Any));
        let status_of = |text: &[u8]| match matcher {
            Some(matcher) if !matches(matcher, text) => OutputStatus::Incomplete,
            _ if exit_is_due && step.expect.is_some() => OutputStatus::ExitDue,
            // A matcher that accepts silence cannot tell that the program has had its say.
            Some(_) if !text.is_empty() => OutputStatus::Complete,
            _ => OutputStatus::Nothing,
        };
        let end = dialogue.wait(&status_of, exit_is_due)?;
        match &step.reply {
            Some(reply)
                if end == End::Waiting
                    && matcher.is_none_or(|matcher| matches(matcher, dialogue.new_output())) =>
            {
                dialogue.send(reply.clone())?;
            }
            _ => return Ok(()),
        }
    }
    dialogue
        .wait(
            &|_| if should_end { OutputStatus::ExitDue } else { OutputStatus::Nothing },
            should_end,
        )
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
            End::Crashed(_) | End::Exceeded(_) => return Ok(None),
        };
        match referee.answer(dialogue.new_output(), exit).map_err(|reason| fault(&reason))? {
            Answer::Ruling(ruling) => return Ok(Some(ruling)),
            Answer::Reply(_) if exit.is_some() => {
                return Err(fault(
                    "sent input to a program that had exited, when it should give a verdict",
                ));
            }
            Answer::Reply(Reply::Line(line))
                if trial.terminal && line.len() > Reply::LONGEST_ON_A_TERMINAL =>
            {
                return Err(fault("sent a line too long for a terminal; set `terminal = false`"));
            }
            Answer::Reply(reply) => dialogue.send(reply)?,
        }
    }
}

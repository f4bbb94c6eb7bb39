//! Runs a case once, or as often as it takes to see what the program does.

use super::Grader;
use super::counted::observe_counted;
use super::drive::drive;
use super::submission::built_validator;
use crate::exec::{self, Program};
use crate::judge::judge;
use crate::model::{
    Breach, CallOutcome, CallReport, End, Fault, Judge, Observation, Signal, Trial, Verdict,
};

/// A top level may hang, spoil the data or reuse a function's name, and none of that is the
/// function's fault. So a call that fails is made again after only the statements that it needs.
pub fn observe(
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    seed: u64,
) -> Result<Observation, Fault> {
    catch_up(grader, program, trial)?;
    let whole = observe_once(grader, program, trial, seed)?;
    let is_beyond_help = |call: &CallReport| {
        call.only_defines
            || matches!(whole.end, End::Exceeded(Breach::Time { .. } | Breach::Wall { .. }))
                && !call.is_slow
    };
    if trial.invocation.call.is_none() || whole.call.as_ref().is_some_and(is_beyond_help) {
        return Ok(whole);
    }
    let before = Headway::of(trial, &whole);
    if before == Headway::Passed {
        return Ok(whole);
    }
    let lean = observe_once(grader, program, &trial.lean(), seed)?;
    Ok(if Headway::of(trial, &lean) > before { lean } else { whole })
}

/// Runs the earlier cases of a shared folder that this program has not run, for what they leave.
/// That is needed where cases were picked, or their results were stored.
pub fn catch_up(grader: &Grader, program: &Program, trial: &Trial) -> Result<(), Fault> {
    let Some(turn) = &trial.invocation.turn else { return Ok(()) };
    let _alone = program.leftovers.catching_up();
    let (mut unrun, mut previous) = (Vec::new(), turn.previous);
    while let Some(place) = previous
        && !program.leftovers.has(place)
    {
        let case = &grader.suite.cases[place];
        unrun.extend(case.trial().map(|trial| (&case.id, trial)));
        previous = case.turn().and_then(|turn| turn.previous);
    }
    for (id, trial) in unrun.into_iter().rev() {
        let seen = observe_once(grader, program, trial, trial.seed_for(id, 0))?;
        if judge(trial, &seen).iter().any(|finding| finding.verdict.is_failure()) {
            exec::check_commands(&trial.invocation, &seen)?;
        }
    }
    Ok(())
}

/// How far a call came, the least first.
#[derive(PartialEq, PartialOrd)]
enum Headway {
    NotMade,
    Made,
    Returned,
    Passed,
}

impl Headway {
    fn of(trial: &Trial, seen: &Observation) -> Self {
        if judge(trial, seen).iter().all(|finding| finding.verdict == Verdict::Pass) {
            return Self::Passed;
        }
        match (&seen.call, seen.call_outcome()) {
            (_, Some(CallOutcome::Returned(_))) => Self::Returned,
            (Some(_), _) => Self::Made,
            (None, _) => Self::NotMade,
        }
    }
}

fn observe_once(
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    seed: u64,
) -> Result<Observation, Fault> {
    let plainly = |trial: &Trial| run_and_drive(grader, program, trial, seed);
    match trial.invocation.limits.instructions {
        Some(limit) => observe_counted(trial, limit, &plainly),
        None => plainly(trial),
    }
}

fn run_and_drive(
    grader: &Grader,
    program: &Program,
    trial: &Trial,
    seed: u64,
) -> Result<Observation, Fault> {
    let once = || {
        exec::run(&grader.sandbox, program, trial, seed, |dialogue| {
            drive(grader, dialogue, trial, seed)
        })
    };
    if let Some(Judge::Validator(validator)) = trial.referee() {
        // Built now, since the program's time runs while it is driven.
        built_validator(grader, &validator.command[0])?;
    }
    match once()? {
        // A machine short of memory kills at random. A program that kills itself does so again.
        Observation { end: End::Crashed(Signal::Kill), .. } => once(),
        seen => Ok(seen),
    }
}

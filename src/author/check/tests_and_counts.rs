//! Proves what only more runs of the reference can: that `alone` selects each test, and that a
//! count of instructions is steady.

use rayon::prelude::*;

use super::Verification;
use crate::author::selecting::{Selected, try_alone};
use crate::exec::Program;
use crate::judge::shared_names;
use crate::model::visible::{counted, escape};
use crate::model::{Case, CaseResult, Fault, Points, ResultSource, some_of, thousands};
use crate::runner::{Grader, observe};

/// `None` for a case without `alone`.
pub fn prove_alone(
    grader: &Grader,
    program: &Program,
    case: &Case,
) -> Result<Option<Verification>, Fault> {
    let Some(trial) = case.trial().filter(|it| it.results().is_some_and(|it| it.alone.is_some()))
    else {
        return Ok(None);
    };
    let (id, seed) = (escape(&case.id), trial.seed_for(&case.id, 0));
    let try_one =
        |test: &String| Ok((escape(test), try_alone(grader, program, trial, (test, seed))?));
    let tried: Vec<_> = case.tests().par_iter().map(try_one).collect::<Result<_, Fault>>()?;
    let (mut missed, mut crowded) = (Vec::new(), Vec::new());
    for (test, selection) in tried {
        match selection {
            Selected::Missed(why) => missed.push((test, why)),
            Selected::WithOthers => crowded.push(test),
            Selected::Alone => {}
        }
    }
    let holds = missed.is_empty() && crowded.is_empty();
    let sentence = if let Some((_, why)) = missed.first() {
        let tests = some_of(missed.iter().map(|(test, _)| test.clone()), 4);
        format!(
            "{id}: run alone, the reference does not pass {tests}. {why} List each test as its runner \
             selects it, or give it a plainer name."
        )
    } else if !crowded.is_empty() {
        let tests = some_of(crowded.into_iter(), 4);
        format!(
            "{id}: `alone` runs other tests along with {tests}, whose hangs would cost it too. Make it select one."
        )
    } else {
        format!("{id}: `alone` selects each of its {}.", counted(case.tests().len(), "test"))
    };
    Ok(Some(Verification { holds, sentence }))
}

/// A test that passes hides a namesake that never reports, and `alone` may select only one of them.
pub fn find_namesakes(
    grader: &Grader,
    program: &Program,
    case: &Case,
) -> Result<Option<Verification>, Fault> {
    let Some((trial, results)) = case.trial().and_then(|it| Some((it, it.results()?))) else {
        return Ok(None);
    };
    let is_by_text = matches!(results.source, ResultSource::Passes(_));
    if results.is_only_alone() || is_by_text && results.alone.is_some() {
        return Ok(None);
    }
    let seen = observe(grader, program, trial, trial.seed_for(&case.id, 0))?;
    let shared = shared_names(results, &seen);
    if shared.is_empty() {
        return Ok(None);
    }
    let sentence = format!(
        "{}: more than one test passes as {}, so one's result may stand for another's. List each by a name of its own.",
        escape(&case.id),
        some_of(shared.into_iter().map(escape), 4)
    );
    // A report does show a namesake that fails.
    Ok(Some(Verification { holds: !is_by_text, sentence }))
}

/// `own` are the reference's results of the case.
pub fn what_alone_would_save(case: &Case, own: &[CaseResult]) -> Option<String> {
    if case.trial()?.results()?.alone.is_some() || own.len() < 2 {
        return None;
    }
    let worth = || own.iter().map(|result| result.max_score + result.bonus);
    let (all, one) = (worth().sum::<Points>(), worth().max()?);
    Some(format!(
        "{}: a hang or a crash in one test can cost all {}, which are worth {all}. With `results.alone` it would cost at most {one}.",
        escape(&case.id),
        counted(own.len(), "test")
    ))
}

/// For a case that the reference has passed under a limit on instructions.
pub fn prove_count(
    grader: &Grader,
    program: &Program,
    case: &Case,
    own: &CaseResult,
) -> Result<Option<Verification>, Fault> {
    /// Counts may differ by one part in this many, as by the length of a path.
    const STEADY: u64 = 1000;
    let (Some(first), Some(trial)) = (own.evidence.instructions, case.trial()) else {
        return Ok(None);
    };
    let trial = match case.tests().first() {
        Some(test) if trial.results().is_some_and(|it| it.is_only_alone()) => &trial.alone(test),
        _ => trial,
    };
    let again = |_| Ok(observe(grader, program, trial, trial.seed_for(&case.id, 0))?.instructions);
    let mut counts: Vec<Option<u64>> =
        (0..2).into_par_iter().map(again).collect::<Result<_, Fault>>()?;
    counts.push(Some(first));
    let counts = || counts.iter().map(|count| count.unwrap_or(0));
    let (least, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
    let (id, limit) = (escape(&case.id), trial.invocation.limits.instructions.unwrap_or(0));
    let holds = most - least <= most / STEADY;
    let sentence = if holds {
        let times = limit as f64 / first.max(1) as f64;
        format!(
            "{id}: the reference executes {} instructions. The limit of {} is {times:.1} times that.",
            thousands(first),
            thousands(limit)
        )
    } else {
        format!(
            "{id}: the reference's count is not steady: three runs gave from {} to {} instructions. Use `limits.time` for it.",
            thousands(least),
            thousands(most)
        )
    };
    Ok(Some(Verification { holds, sentence }))
}

//! Proves a suite: its right solutions pass, its wrong ones fail, and it has no weak spots.

mod known;
mod tests_and_counts;

use std::path::Path;

use rayon::ThreadPool;

use self::tests_and_counts::{find_namesakes, prove_alone, prove_count, what_alone_would_save};
use super::{AuthorError, program_of};
use crate::build;
use crate::exec::Target;
use crate::model::visible::escape;
use crate::model::{
    CallEnding, Case, CaseResult, Fault, Points, PythonValue, Reply, Report, Slot, Suite, Verdict,
    seconds,
};
use crate::runner::{Grader, Submission, grade_quietly, skip};
use crate::sys::files;

/// Students' programs and CI machines are easily this many times slower than the reference.
const LEAST_HEADROOM: u32 = 3;

pub struct Proof {
    pub reference: Report,
    /// How many cases this host could not try it on.
    pub beyond_the_host: usize,
    pub verifications: Vec<Verification>,
    pub warnings: Vec<String>,
}

/// Something that was tried, and how it came out.
pub struct Verification {
    pub holds: bool,
    pub sentence: String,
}

pub fn prove(
    grader: &Grader,
    pool: &ThreadPool,
    reference: &Submission,
    cases: &[&Case],
) -> Result<Proof, AuthorError> {
    let report = grade_quietly(grader, pool, reference, cases);
    let mut verifications = known::try_all(grader, pool, cases)?;
    let mut warnings = passed_by_silence(grader, pool, cases)?;
    let (mut results, mut beyond_the_host) = (&report.cases[..], 0);
    for case in cases {
        let Some(own) = results.split_off(..case.result_ids().len()) else { break };
        warnings.extend(tight_limit(case, own));
        if own.iter().all(|result| result.verdict == Verdict::Pass) {
            let program = program_of(reference)?;
            warnings.extend(what_alone_would_save(case, own));
            verifications.extend(pool.install(|| prove_alone(grader, program, case))?);
            match find_namesakes(grader, program, case)? {
                Some(Verification { holds: true, sentence }) => warnings.push(sentence),
                other => verifications.extend(other),
            }
            verifications.extend(pool.install(|| prove_count(grader, program, case, &own[0]))?);
        }
        if own[0].verdict == Verdict::Skipped
            && skip(grader.suite, case, reference.is_project).is_none()
        {
            beyond_the_host += 1;
        }
    }
    warnings.extend(cases.iter().filter_map(|case| unchecked_ending(case)));
    warnings.extend(cases.iter().filter_map(|case| fragile_fraction(case)));
    warnings.extend(unused_files(grader.suite));
    if reference.fallback.is_some() {
        warnings.push("The reference builds only by a fallback. Mend it, or the build.".into());
    }
    Ok(Proof { reference: report, beyond_the_host, verifications, warnings })
}

fn passed_by_silence(
    grader: &Grader,
    pool: &ThreadPool,
    cases: &[&Case],
) -> Result<Vec<String>, Fault> {
    let folder = grader.sandbox.folder()?;
    let script = folder.path().join(if grader.suite.has_calls() { "silent.py" } else { "silent" });
    files::write_atomically(&script, b"#!/bin/sh\n")
        .map_err(Fault::while_trying("write a silent program"))?;
    // To Python too, that file is a program with nothing in it.
    let interpreter = match &grader.suite.interpreter[..] {
        _ if !grader.suite.has_calls() => Vec::new(),
        [] => vec!["python3".into()],
        own => own.into(),
    };
    let plain = Suite { interpreter, cases: Vec::new(), ..grader.suite.clone() };
    let program = build::prepare(&grader.sandbox, &plain, &Target::Path(script)).remove(0).program;
    let program = program.map_err(|failure| {
        Fault(format!("The grader could not run a silent program: {failure:?}."))
    })?;
    let silent = Submission::unbuilt(Ok(program), false);
    // A setup may need the real project, and then its case has nothing to say here.
    let report = grade_quietly(grader, pool, &silent, cases);
    let passed = report
        .cases
        .into_iter()
        .filter(|case| case.verdict == Verdict::Pass && case.max_score + case.bonus > Points::ZERO);
    Ok(passed
        .map(|case| format!("{} is passed by a program that prints nothing.", escape(&case.id)))
        .collect())
}

fn tight_limit(case: &Case, results: &[CaseResult]) -> Option<String> {
    let result = results.first()?;
    let trial = case.trial().filter(|trial| {
        !trial.invocation.memory_check
            && trial.invocation.limits.instructions.is_none()
            && result.verdict == Verdict::Pass
    })?;
    let measures = [
        ("time", result.cpu, trial.invocation.limits.time),
        ("wall", result.elapsed * results.len() as u32 / trial.runs, trial.invocation.limits.wall),
    ];
    let (name, used, limit) =
        measures.into_iter().find(|&(_, used, limit)| used * LEAST_HEADROOM > limit)?;
    Some(format!(
        "{}: the reference takes {}, close to the `{name}` limit of {}. Raise it.",
        escape(&case.id),
        seconds(used),
        seconds(limit)
    ))
}

fn unchecked_ending(case: &Case) -> Option<String> {
    let trial = case.trial()?;
    let sees_the_end = |slot: &Slot| matches!(slot, Slot::Stdout | Slot::Output | Slot::File(_));
    if trial.results().is_some()
        || trial.call_ending().is_some()
        || trial.texts().any(|(slot, _)| sees_the_end(slot))
    {
        return None;
    }
    let ends_by_typing = matches!(trial.invocation.steps.last()?, Some(Reply::Line(_)))
        && !trial.exit().allows_waiting();
    if !ends_by_typing {
        return None;
    }
    Some(format!(
        "{} checks nothing after its last input. Add a last step of {{}} and bless.",
        escape(&case.id)
    ))
}

fn fragile_fraction(case: &Case) -> Option<String> {
    /// More digits than these are rounding's, and depend on the order of a sum.
    const LONGEST: usize = 12;
    let trial = case.trial().filter(|trial| !trial.leniency.tolerance.is_given())?;
    let CallEnding::Returns(Some(value)) = trial.call_ending()? else { return None };
    let fraction =
        value.find(&|it| matches!(it, PythonValue::Float(_)) && it.to_string().len() > LONGEST)?;
    Some(format!(
        "{} wants {fraction} to the last digit, which a right function may miss. Add compare.tolerance = 1e-9.",
        escape(&case.id)
    ))
}

fn unused_files(suite: &Suite) -> impl Iterator<Item = String> {
    let is_for_people = |path: &&String| {
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".md")
            || name.ends_with(".schema.json")
            || ["readme", "license", "makefile"].iter().any(|start| name.starts_with(start))
    };
    suite.unused_files.iter().filter(move |path| !is_for_people(path)).map(|path| {
        format!("{} is used by no case. Remove it, or list it in `exclude`.", escape(path))
    })
}

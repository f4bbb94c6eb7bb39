//! Grades the solutions that a suite lists as right or as wrong.

use std::path::Path;

use rayon::ThreadPool;

use super::Verification;
use crate::author::{AuthorError, prepare_listed};
use crate::judge::abnormal_end;
use crate::model::visible::{counted, escape};
use crate::model::{Case, CaseResult, Fault, KnownWrong, Points, Report, Verdict};
use crate::runner::{Grader, grade_until};

pub fn try_all(
    grader: &Grader,
    pool: &ThreadPool,
    cases: &[&Case],
) -> Result<Vec<Verification>, AuthorError> {
    let mut verifications = Vec::new();
    for program in &grader.suite.right {
        let (name, report) = grade_listed(grader, pool, ("right", program), &[], cases)?;
        verifications.push(gets_full_marks(&name, &report));
    }
    for known in &grader.suite.wrong {
        let (name, report) =
            grade_listed(grader, pool, ("wrong", &known.program), &known.verdicts, cases)?;
        let mut verification = fails_as_meant(&name, &report, known);
        // A few cases picked out of a suite say nothing of its score.
        if let Some(score) = known.score
            && (verification.holds
                || known.verdicts.is_empty() && !report.has(Verdict::BuildFailed))
            && cases.len() == grader.suite.cases.len()
        {
            verification = gets_its_score(&name, &report, score);
        }
        verifications.push(verification);
    }
    Ok(verifications)
}

/// The solution's name, and its report.
fn grade_listed(
    grader: &Grader,
    pool: &ThreadPool,
    (key, program): (&str, &Path),
    meant: &[Verdict],
    cases: &[&Case],
) -> Result<(String, Report), AuthorError> {
    let folder = grader.suite.folder.clone().unwrap_or_default();
    let name = escape(program.strip_prefix(folder).unwrap_or(program).display().to_string());
    if !program.exists() {
        return Err(AuthorError::Unusable(format!(
            "the known-{key} solution {name} does not exist; mend `{key}` in suite.toml"
        )));
    }
    let submission = prepare_listed(grader, program)?;
    // A slow solution may give a wrong answer before its first timeout.
    let ends_a_group = |verdict| meant.is_empty() || meant.contains(&verdict);
    let report = grade_until(grader, pool, &submission, cases, &ends_a_group);
    match report.cases.iter().find(|case| case.verdict == Verdict::GraderError) {
        Some(error) => Err(Fault(format!("{name}: {}", error.message)).into()),
        None => Ok((name, report)),
    }
}

/// Those that cost it something.
fn failures(report: &Report) -> Vec<&CaseResult> {
    let failed: Vec<_> = report.cases.iter().filter(|case| case.verdict.is_failure()).collect();
    let loses_points = failed.iter().any(|case| case.costs_points() || case.bonus > Points::ZERO);
    if loses_points { failed } else { Vec::new() }
}

fn gets_full_marks(name: &str, report: &Report) -> Verification {
    let failed = failures(report);
    let shortfall = if let Some(case) = failed.iter().min_by_key(|case| case.was_kept_back()) {
        format!(
            "fails {}, such as {}: {} If the solution is sound, the suite is too strict.",
            counted(failed.len(), "case"),
            escape(&case.id),
            case.message
        )
    } else if report.fallback.is_some() {
        "builds only by a fallback, which has a penalty.".into()
    } else if report.score.is_none() {
        "would be held for review.".into()
    } else {
        return Verification { holds: true, sentence: format!("{name} gets full marks.") };
    };
    Verification { holds: false, sentence: format!("{name} is listed as right, but {shortfall}") }
}

fn fails_as_meant(name: &str, report: &Report, known: &KnownWrong) -> Verification {
    let failed = failures(report);
    let as_meant = failed.iter().find(|case| match known.verdicts[..] {
        [] => case.verdict != Verdict::BuildFailed && !case.was_kept_back(),
        _ => known.verdicts.contains(&case.verdict) || known.verdicts.contains(&of_its_run(case)),
    });
    let sentence = match (as_meant, failed.first()) {
        (Some(case), _) => format!(
            "{name} fails {}, such as {} ({}).",
            counted(failed.len(), "case"),
            escape(&case.id),
            case.verdict
        ),
        (None, None) => format!(
            "{name} is listed as wrong, but passes every case. `grader hunt` may find one that it fails."
        ),
        (None, Some(case)) => {
            let meant: Vec<String> = known.verdicts.iter().map(Verdict::to_string).collect();
            let meant = if meant.is_empty() { "a failed run".into() } else { meant.join(" or ") };
            format!("{name} should get {meant}, but gets {}: {}", case.verdict, case.message)
        }
    };
    Verification { holds: as_meant.is_some(), sentence }
}

fn gets_its_score(name: &str, report: &Report, meant: Points) -> Verification {
    let sentence = match report.score {
        Some(score) if score == meant => {
            format!("{name} gets {score} of {}, as it should.", report.max_score)
        }
        Some(score) => format!(
            "{name} should get {meant}, but gets {score} of {}. `grader run` on it shows each case.",
            report.max_score
        ),
        None => format!("{name} should get {meant}, but would be held for review."),
    };
    Verification { holds: report.score == Some(meant), sentence }
}

/// A test that was left without a result is blocked, whatever ended the run.
fn of_its_run(result: &CaseResult) -> Verdict {
    match (&result.evidence.lead, result.verdict) {
        (Some(lead), Verdict::Blocked) => {
            abnormal_end("", &lead.end).map_or(Verdict::WrongOutput, |it| it.verdict)
        }
        (_, verdict) => verdict,
    }
}

//! Wording that every format shares, so that they agree.

use crate::judge::visible::{counted, escape, shell_word};
use crate::model::{Adjustment, CaseResult, Points, Report, Verdict, some_of};

pub fn fraction(score: Points, max_score: Points) -> String {
    format!("{score}/{max_score}")
}

pub fn group_fraction(cases: &[CaseResult]) -> String {
    fraction(
        cases.iter().map(|case| case.score).sum(),
        cases.iter().map(|case| case.max_score).sum(),
    )
}

/// "93.5/100 (93.5%)", or why there is no such thing.
pub fn score(report: &Report) -> String {
    let errors = report.cases.iter().filter(|case| case.verdict == Verdict::GraderError).count();
    match report.score {
        _ if errors > 0 => format!(
            "not final, as the grader failed on {} ({} so far)",
            counted(errors, "case"),
            fraction(report.earned(), report.max_score)
        ),
        Some(score) if report.max_score > Points::ZERO => {
            format!(
                "{} ({}%)",
                fraction(score, report.max_score),
                score.percent_of(report.max_score)
            )
        }
        score => fraction(score.unwrap_or_default(), report.max_score),
    }
}

/// "12 passed, 1 failed, 2 skipped".
pub fn tally(cases: &[CaseResult]) -> String {
    let kind = |case: &CaseResult| match case.verdict {
        Verdict::Pass => "passed",
        Verdict::Skipped => "skipped",
        Verdict::GraderError => "not judged",
        _ if case.costs_points() => "failed",
        _ => "failed but worth no points",
    };
    let kinds = ["passed", "failed", "failed but worth no points", "not judged", "skipped"];
    let counts = kinds.map(|name| (cases.iter().filter(|case| kind(case) == name).count(), name));
    counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn confinement(report: &Report) -> String {
    match (report.guards.join(", "), report.missing_guards.join(", ")) {
        (none, _) if none.is_empty() => "Confinement: none; only the limits apply.".into(),
        (guards, none) if none.is_empty() => format!("Confinement: {guards}."),
        (guards, missing) => {
            format!("Confinement: {guards}. Not in force on this machine: {missing}.")
        }
    }
}

pub fn suite_choice(report: &Report) -> String {
    format!("Suite: {} ({}).", report.suite, report.chosen)
}

/// The suite, the confinement, the adjustments and the notes, a sentence each.
pub fn circumstances(report: &Report) -> Vec<String> {
    [suite_choice(report), confinement(report)].into_iter().chain(remarks(report)).collect()
}

pub fn remarks(report: &Report) -> impl Iterator<Item = String> {
    let adjustments = report.student.iter().flat_map(|standing| &standing.adjustments);
    let describe = |adjustment: &Adjustment| {
        format!(
            "Adjusted by {:+}: {}",
            adjustment.worth(report.earned()).value(),
            escape(&adjustment.reason)
        )
    };
    report.notes.iter().cloned().chain(adjustments.map(describe))
}

/// Whether a report for students has been emptied of this case's contents.
pub fn is_withheld(case: &CaseResult) -> bool {
    case.hidden && case.message.is_empty()
}

pub fn message(case: &CaseResult) -> &str {
    if is_withheld(case) && case.verdict.is_failure() {
        "This case is hidden."
    } else {
        &case.message
    }
}

/// The command that grades this case alone.
pub fn rerun(command: &str, case: &CaseResult) -> Option<String> {
    (!command.is_empty() && !is_withheld(case))
        .then(|| format!("{command} --case {}", shell_word(&case.id)))
}

pub fn same_cause(others: &[&CaseResult]) -> Option<String> {
    let ids = some_of(others.iter().map(|case| escape(&case.id)), 6);
    (!others.is_empty())
        .then(|| format!("Same cause in {}: {ids}.", counted(others.len(), "more case")))
}

/// A failed build is about the project, so a case's description and hint would mislead.
pub fn is_about_the_case(case: &CaseResult) -> bool {
    !matches!(case.verdict, Verdict::BuildFailed | Verdict::GraderError)
}

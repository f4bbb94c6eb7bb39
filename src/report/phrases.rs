//! Wording that every format shares, so that they agree.

use super::priority::Ranked;
use crate::judge::Cause;
use crate::model::visible::{counted, escape, shell_word};
use crate::model::{CaseResult, OTHER_USER, Points, Report, Verdict, some_of};
use crate::score::{self, Tally};

/// Stands before an error that nothing ties to the failure.
pub const ON_THE_WAY: &str = "This run has another error too, which may or may not be the cause:";

pub fn fraction(score: Points, max_score: Points) -> String {
    format!("{score}/{max_score}")
}

pub fn points(points: Points) -> String {
    format!("{points} point{}", if points == Points::ONE { "" } else { "s" })
}

pub fn group_fraction(cases: &[CaseResult]) -> String {
    match (score::subtotal(cases), score::bonus(cases)) {
        ((earned, Points::ZERO), bonus) if bonus > Points::ZERO => {
            format!("+{earned} of {bonus} bonus")
        }
        ((earned, possible), _) => fraction(earned, possible),
    }
}

pub fn case_fraction(case: &CaseResult) -> String {
    group_fraction(std::slice::from_ref(case))
}

/// What the failures with one cause cost.
pub fn cost(Ranked { cause, lost, blocks, bonus, .. }: &Ranked) -> String {
    let own = match (*lost, *bonus) {
        _ if cause.example.verdict == Verdict::GraderError => why_no_cost(cause.example).into(),
        (Points::ZERO, Points::ZERO) => "worth no points".into(),
        (Points::ZERO, bonus) => format!("misses a bonus of {}", points(bonus)),
        (lost, _) => format!("costs {}", points(lost)),
    };
    if *blocks > Points::ZERO { format!("{own}, and blocks {blocks}") } else { own }
}

/// "93.5/100 (93.5%)", or why there is no such thing.
pub fn score(report: &Report) -> String {
    let Tally { score, out_of, exact, .. } = Tally::of(report);
    if report.student.is_some() && report.score.is_none() && score::is_final(report) {
        "see your own on the course site".into()
    } else if score::is_final(report) && out_of > Points::ZERO {
        format!("{} ({}%)", fraction(score, out_of), Points::percentage(exact, out_of))
    } else if score::is_final(report) {
        fraction(score, out_of)
    } else if report.review.is_some() {
        "none yet, as this needs review by the course staff".into()
    } else {
        let errors =
            report.cases.iter().filter(|case| case.verdict == Verdict::GraderError).count();
        format!(
            "not final, as the grader failed on {} ({} so far)",
            counted(errors, "case"),
            fraction(score, out_of)
        )
    }
}

/// "12 passed, 1 failed, 2 skipped".
pub fn tally(cases: &[CaseResult]) -> String {
    let kind = |case: &CaseResult| match case.verdict {
        Verdict::Pass => "passed",
        Verdict::Skipped => "skipped",
        Verdict::GraderError => "not judged",
        Verdict::Blocked => "blocked",
        _ if case.credit > 0.0 => "partly right",
        _ if case.costs_points() => "failed",
        _ if case.bonus > Points::ZERO => "bonus missed",
        _ => "failed at no cost",
    };
    let kinds = [
        "passed",
        "partly right",
        "failed",
        "blocked",
        "bonus missed",
        "failed at no cost",
        "not judged",
        "skipped",
    ];
    let counts = kinds.map(|name| (cases.iter().filter(|case| kind(case) == name).count(), name));
    counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!("{count} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn confinement(report: &Report) -> String {
    let mut text = guards(report);
    if let Some(reason) = &report.shared_machine {
        text += &format!(
            " Programs have no private machine here ({reason}), so their process ids vary."
        );
    }
    text
}

pub fn is_fully_confined(report: &Report) -> bool {
    report.missing_guards.is_empty() && report.shared_machine.is_none()
}

fn guards(report: &Report) -> String {
    if report.guards.is_empty() {
        "Confinement: none; only the limits apply.".into()
    } else if report.guards.iter().any(|guard| guard == OTHER_USER) {
        let network = if report.guards.len() > 1 { "" } else { ", with the network open" };
        format!("Confinement: programs run one at a time, as a user who owns nothing{network}.")
    } else if report.missing_guards.is_empty() {
        "Confinement: every guard is in force.".into()
    } else {
        format!(
            "Confinement: this machine lacks the guards for {}.",
            report.missing_guards.join(", ")
        )
    }
}

pub fn suite_choice(report: &Report) -> String {
    format!("Suite: {} ({}).", report.suite, report.chosen)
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

/// What grades the target again. Empty where staff marked by hand, which no command repeats.
pub fn command<'a>(report: &'a Report, cause: &Cause) -> &'a str {
    let is_manual = report.student.iter().any(|it| it.marks.cases.contains_key(&cause.example.id));
    if is_manual { "" } else { &report.command }
}

/// The command that grades this case alone.
pub fn rerun(command: &str, case: &CaseResult) -> Option<String> {
    if !command.is_empty() && !is_withheld(case) {
        Some(format!("{command} --case {}", shell_word(&case.id)))
    } else {
        None
    }
}

/// The commands to paste, each with its label. `command` grades the target again, or is empty.
pub fn commands(command: &str, case: &CaseResult) -> Vec<(&'static str, String)> {
    let repeat = if is_about_the_case(case) { rerun(command, case) } else { None };
    let debug = match &repeat {
        Some(repeat) if case.evidence.has_run => {
            Some(repeat.replacen("grader run", "grader debug", 1))
        }
        _ => None,
    };
    let mut all = Vec::new();
    if !case.evidence.replay.is_empty() {
        all.push(("By hand", case.evidence.replay.clone()));
    } else if let Some(debug) = &debug {
        all.push(("By hand", format!("{debug} --no-gdb")));
    }
    if matches!(case.verdict, Verdict::Crash | Verdict::Timeout | Verdict::OutputLimit) {
        all.extend(debug.map(|debug| ("Debug", debug)));
    }
    all.extend(repeat.map(|repeat| ("Repeat", repeat)));
    all
}

/// "Same line in 2 more cases". Failures that only read alike may each have a cause of their own.
pub fn likeness(cause: &Cause) -> String {
    let what = if cause.is_traced() { "Same line" } else { "Same failure" };
    format!("{what} in {}", counted(cause.others.len(), "more case"))
}

pub fn others_like(cause: &Cause) -> Option<String> {
    let ids = some_of(cause.others.iter().map(|case| escape(&case.id)), 3);
    if cause.others.is_empty() { None } else { Some(format!("{}: {ids}.", likeness(cause))) }
}

/// Stands where the cost would, for a case that the grader could not judge.
fn why_no_cost(case: &CaseResult) -> &'static str {
    if case.review().is_some() { "held for review" } else { "not the program's fault" }
}

/// The case's notes, and the next step if staff must decide.
pub fn advice(case: &CaseResult) -> Vec<String> {
    let mut advice = Vec::new();
    if case.verdict.is_failure() && case.score > Points::ZERO {
        advice.push(format!("This still earns {}.", case_fraction(case)));
    }
    advice.extend(case.evidence.notes.iter().filter(|note| !note.is_empty()).cloned());
    advice.extend(case.review().map(|review| review.next_step).filter(|step| !step.is_empty()));
    advice
}

/// The public one first. Empty if there is none to show.
pub fn hint(case: &CaseResult) -> String {
    if is_about_the_case(case) {
        format!("{} {}", case.public_hint, case.hint).trim().into()
    } else {
        String::new()
    }
}

/// What keeps a case from running lies elsewhere, so the case's description and hint would mislead.
pub fn is_about_the_case(case: &CaseResult) -> bool {
    !matches!(case.verdict, Verdict::BuildFailed | Verdict::GraderError) && !case.was_kept_back()
}

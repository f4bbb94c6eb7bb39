//! One student's page. It has no script.

use super::{anchor, failure, page, text};
use crate::judge::visible::counted;
use crate::judge::{Cause, causes};
use crate::model::{CaseResult, Report, Verdict};
use crate::report::phrases;

pub fn render(report: &Report) -> String {
    let who = report.student.as_ref().map_or(&report.target, |standing| &standing.student.name);
    let mut body = format!(
        "<main class=\"narrow\">\n<header><p class=\"faint\">{}</p><h1>{}</h1>\n<p \
         class=\"score\">{}</p><p class=\"faint\">{}</p></header>\n",
        text(&report.suite),
        text(who),
        text(&phrases::score(report)),
        phrases::tally(&report.cases),
    );
    body.extend(
        crate::report::remarks::remarks(report)
            .map(|note| format!("<p class=\"hint\">{}</p>\n", text(&note))),
    );
    body += "<section class=\"card groups\">\n";
    body.extend(report.groups().map(group));
    body += "</section>\n";
    if !report.fixes.is_empty() {
        body += "<h2>Changed by staff</h2>\n<section class=\"card fixes\">\n";
        body.extend(report.fixes.iter().map(|fix| {
            failure::diff(
                &format!("{} &nbsp; - handed in &nbsp; + graded", text(&fix.path)),
                &fix.diff,
            )
        }));
        body += "</section>\n";
    }
    let mut found = causes(&report.cases);
    found.sort_by_key(phrases::dearest_first);
    if !found.is_empty() {
        body += "<h2>What to fix</h2>\n";
    }
    body.extend(found.iter().map(|cause| mistake(cause, &report.command)));
    body += &format!(
        "<footer class=\"faint\">{} {}</footer>\n</main>\n",
        text(&phrases::suite_choice(report)),
        text(&phrases::confinement(report))
    );
    page(&format!("{who}: {}", report.suite), &body, None)
}

fn mark(failed: bool, skipped: bool) -> &'static str {
    match (failed, skipped) {
        (true, _) => "<span class=\"bad\">✗</span>",
        (_, true) => "<span class=\"faint\">–</span>",
        _ => "<span class=\"good\">✓</span>",
    }
}

fn group(cases: &[CaseResult]) -> String {
    let row = |case: &CaseResult| {
        let (name, failed, skipped) =
            (text(case.place().1), case.verdict.is_failure(), case.verdict == Verdict::Skipped);
        let name =
            if failed { format!("<a href=\"#{}\">{name}</a>", anchor(&case.id)) } else { name };
        let reason = if skipped { text(&case.message) } else { String::new() };
        let points = phrases::case_fraction(case);
        format!(
            "<li>{} <span>{name}</span> <span class=\"faint\">{} {reason}</span> \
             <span>{points}</span></li>\n",
            mark(failed, skipped),
            case.verdict
        )
    };
    format!(
        "<details><summary>{} <b>{}</b> <span class=\"faint\">{}</span> \
         <b>{}</b></summary><ul>\n{}</ul></details>\n",
        mark(
            cases.iter().any(CaseResult::costs_points),
            cases.iter().all(|case| case.verdict == Verdict::Skipped)
        ),
        text(cases[0].place().0),
        phrases::tally(cases),
        phrases::group_fraction(cases),
        cases.iter().map(row).collect::<String>(),
    )
}

/// The other cases keep their own evidence, folded away, as each mark must be defensible.
fn mistake(cause: &Cause, command: &str) -> String {
    let case = cause.example;
    let other = |case: &&CaseResult| {
        let id = anchor(&case.id);
        format!(
            "<details><summary>{}</summary><div id=\"{id}\">{}</div></details>\n",
            text(&case.id),
            failure::render(case, command)
        )
    };
    let count = counted(cause.others.len(), "more case");
    let (title, anchors, others) = match &cause.others[..] {
        [] => (text(&case.id), String::new(), String::new()),
        others if phrases::is_about_the_case(case) => (
            text(&case.id),
            String::new(),
            format!(
                "<p>Same cause in {count}:</p>\n{}",
                others.iter().map(other).collect::<String>()
            ),
        ),
        others => {
            let anchors = others
                .iter()
                .map(|case| format!("<span id=\"{}\"></span>", anchor(&case.id)))
                .collect();
            (counted(others.len() + 1, "case"), anchors, String::new())
        }
    };
    let cost =
        if case.verdict == Verdict::GraderError || !cause.cases().any(CaseResult::costs_points) {
            phrases::cost(cause)
        } else {
            format!("−{}", crate::score::lost(cause.cases()))
        };
    format!(
        "<section class=\"card\" id=\"{}\">{anchors}<h3>{title} <span class=\"tag\">{}</span> \
         <span class=\"cost\">{cost}</span></h3>\n{}{others}</section>\n",
        anchor(&case.id),
        case.verdict,
        failure::render(case, command),
    )
}

//! Markdown, for a CI job's summary or a comment.

use super::details::{details, explained};
use super::priority::{Ranked, ranked};
use super::{Appearance, phrases};
use crate::model::visible::{counted, escape};
use crate::model::{CaseResult, Class, Report};

/// GitHub drops a step's whole summary past 1 MiB.
pub const LARGEST: usize = 900 << 10;

/// Text that no renderer takes for markup, a link or a mention.
fn inert(text: &str) -> String {
    let mut safe = String::new();
    for letter in escape(text).chars() {
        match letter {
            '<' | '>' | '&' | '@' => safe += &format!("&#{};", u32::from(letter)),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '$' => {
                safe.extend(['\\', letter])
            }
            _ => safe.push(letter),
        }
    }
    safe.replace("://", "\\://").replace("www.", "www\\.")
}

fn fenced(text: &str) -> String {
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{text}{fence}\n")
}

/// Adds pieces for as long as they fit.
fn within_limit(mut text: String, pieces: impl Iterator<Item = String>) -> String {
    for piece in pieces {
        if text.len() + piece.len() > LARGEST {
            return text + "\n*The rest is left out, to keep this report small enough to show.*\n";
        }
        text += &piece;
    }
    text
}

fn failure(title: &str, case: &CaseResult, command: &str) -> String {
    format!(
        "\n### ✗ {}: {}\n\n{}",
        inert(title),
        case.verdict,
        fenced(&details(case, command, Appearance::PLAIN))
    )
}

pub fn render(report: &Report) -> String {
    let mut text = format!("## {}: {}\n\n", inert(&report.suite), phrases::score(report));
    text.extend(
        crate::report::remarks::circumstances(report)
            .iter()
            .map(|line| format!("- {}\n", inert(line))),
    );
    text += "\n| | Group | Points | Cases |\n|---|---|--:|---|\n";
    let rows = report.groups().map(|cases| {
        let mark = if cases.iter().any(CaseResult::costs_points) { "✗" } else { "✓" };
        format!(
            "| {mark} | {} | {} | {} |\n",
            inert(cases[0].place().0),
            phrases::group_fraction(cases),
            phrases::tally(cases)
        )
    });
    let failures = ranked(report).into_iter().map(|Ranked { cause, .. }| {
        let others = phrases::others_like(&cause).map(|others| format!("\n{}\n", inert(&others)));
        failure(&cause.example.id, cause.example, &report.command) + &others.unwrap_or_default()
    });
    let asides = report.asides.iter().map(|aside| {
        format!(
            "\n### Also worth mending, though cases that pass do this too\n\n{}",
            fenced(&explained(aside, Appearance::PLAIN))
        )
    });
    within_limit(text, rows.chain(failures).chain(asides))
}

/// `shown` decides what is told of a mistake's example.
pub fn render_class(class: &Class, shown: impl Fn(&CaseResult) -> CaseResult) -> String {
    let text = format!(
        "## {}: {}\n\n{}\n\n| Student | Score | Percent | Status |\n|---|--:|--:|---|\n",
        inert(&class.suite),
        counted(class.rows.len(), "student"),
        inert(&class.confinement),
    );
    let rows = class.by_urgency().map(|row| {
        let score =
            row.score.map(|score| phrases::fraction(score, row.max_score)).unwrap_or_default();
        let percent = row.percent().map(|percent| format!("{percent}%")).unwrap_or_default();
        format!("| {} | {score} | {percent} | {} |\n", inert(&row.student.name), row.status)
    });
    let mistakes = class.mistakes.iter().map(|mistake| {
        let title = format!(
            "{}, failed by {}",
            mistake.example.id,
            counted(mistake.made_by.len(), "student")
        );
        failure(&title, &shown(&mistake.example), "")
    });
    let more = class.lesser_mistakes.len();
    let rest = if more > 0 {
        Some(format!("\nThe class page lists {} that cost less.\n", counted(more, "more mistake")))
    } else {
        None
    };
    within_limit(text, rows.chain(mistakes).chain(rest))
}

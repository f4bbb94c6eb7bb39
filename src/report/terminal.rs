//! The report that a student reads in a terminal.

use unicode_width::UnicodeWidthStr;

use super::details::details;
use super::{Appearance, Tone, phrases};
use crate::judge::visible::escape;
use crate::judge::{Cause, causes};
use crate::model::{CaseResult, Report, Verdict};

pub fn render(report: &Report, look: Appearance) -> String {
    let mut text = look.paragraph(Tone::Strong, 0, &format!("Grading {}", report.target));
    text += &look.paragraph(Tone::Faint, 0, &phrases::suite_choice(report));
    text += &look.paragraph(Tone::Faint, 0, &phrases::confinement(report));
    text.extend(
        crate::report::remarks::remarks(report).map(|note| look.paragraph(Tone::Warning, 0, &note)),
    );
    text += &format!("\n{}", groups(report, look));
    text += &failures(report, look);
    let tone =
        if report.cases.iter().any(CaseResult::costs_points) { Tone::Bad } else { Tone::Good };
    text + "\n"
        + &look.paragraph(
            tone,
            0,
            &format!(
                "Score: {}. Cases: {}.",
                phrases::score(report),
                phrases::tally(&report.cases)
            ),
        )
}

fn groups(report: &Report, look: Appearance) -> String {
    let name = |cases: &[CaseResult]| escape(cases[0].place().0);
    let name_width = report.groups().map(|cases| name(cases).width()).max().unwrap_or(0);
    let score_width =
        report.groups().map(|cases| phrases::group_fraction(cases).len()).max().unwrap_or(0);
    let line = |cases: &[CaseResult]| {
        let all_skipped = cases.iter().all(|case| case.verdict == Verdict::Skipped);
        let mark = match cases.iter().any(CaseResult::costs_points) {
            true => look.paint(Tone::Bad, "✗"),
            false if all_skipped || cases.iter().all(|case| case.verdict.is_failure()) => {
                look.paint(Tone::Faint, "-")
            }
            false => look.paint(Tone::Good, "✓"),
        };
        let (name, score) = (name(cases), phrases::group_fraction(cases));
        let padding = " ".repeat(name_width - name.width());
        let tally = phrases::tally(cases);
        let fits = name_width + score_width + tally.len() + 8 <= look.width;
        let (tally, below) = if fits {
            (format!("  {}", look.paint(Tone::Faint, &tally)), String::new())
        } else {
            (String::new(), look.paragraph(Tone::Faint, 4, &tally))
        };
        let reason =
            look.paragraph(Tone::Faint, 4, if all_skipped { &cases[0].message } else { "" });
        format!("  {mark} {name}{padding}  {score:>score_width$}{tally}\n{below}{reason}")
    };
    report.groups().map(line).collect()
}

/// Each cause once, with a blank line before it.
pub fn failures(report: &Report, look: Appearance) -> String {
    causes(&report.cases).iter().map(|cause| failure(cause, &report.command, look)).collect()
}

fn failure(cause: &Cause, command: &str, look: Appearance) -> String {
    let case = cause.example;
    let cost = phrases::cost(cause);
    let is_own = phrases::is_about_the_case(case) || cause.others.is_empty();
    let title = if is_own { escape(&case.id) } else { format!("{} cases", cause.others.len() + 1) };
    let (mark, verdict) =
        (look.paint(Tone::Bad, "✗"), look.paint(Tone::Bad, &case.verdict.to_string()));
    let heading = format!(
        "\n{mark} {}  {verdict}  {}\n",
        look.paint(Tone::Strong, &title),
        look.paint(Tone::Faint, &cost)
    );
    let others = phrases::same_cause(&cause.others).filter(|_| is_own).unwrap_or_default();
    heading + &details(case, command, look) + &look.paragraph(Tone::Plain, 2, &others)
}

//! The line that a terminal report has for each group of cases.

use unicode_width::UnicodeWidthStr;

use super::{Appearance, Tone, phrases};
use crate::model::visible::escape;
use crate::model::{CaseResult, Report, Verdict};

/// Of a group's cases that passed under a limit on instructions.
const MOST_COUNTS: usize = 5;
/// So many groups with nothing to mend share one line, in a brief report that has failures.
const FEWEST_JOINED: usize = 3;

pub fn groups(report: &Report, look: Appearance) -> String {
    let name = |cases: &[CaseResult]| escape(cases[0].place().0);
    let is_flawless = |cases: &&[CaseResult]| {
        cases
            .iter()
            .all(|case| case.verdict == Verdict::Pass && case.evidence.instructions.is_none())
    };
    let (mut flawless, mut listed): (Vec<_>, Vec<_>) = report.groups().partition(is_flawless);
    let has_failures = report.cases.iter().any(CaseResult::costs_points);
    if !(look.is_brief && has_failures && flawless.len() >= FEWEST_JOINED) {
        (flawless, listed) = (Vec::new(), report.groups().collect());
    }
    let name_width = listed.iter().map(|cases| name(cases).width()).max().unwrap_or(0);
    let score_width =
        listed.iter().map(|cases| phrases::group_fraction(cases).len()).max().unwrap_or(0);
    let line = |cases: &[CaseResult]| {
        let all_skipped = cases.iter().all(|case| case.verdict == Verdict::Skipped);
        let mark = if cases.iter().any(CaseResult::costs_points) {
            look.paint(Tone::Bad, "✗")
        } else if all_skipped || cases.iter().all(|case| case.verdict.is_failure()) {
            look.paint(Tone::Faint, "-")
        } else {
            look.paint(Tone::Good, "✓")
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
        let counted = cases.iter().filter(|case| case.evidence.instructions.is_some());
        let count = |case: &CaseResult| {
            look.paragraph(Tone::Faint, 4, &format!("{}: {}", escape(case.place().1), case.message))
        };
        let counts: String =
            counted.take(if look.is_brief { MOST_COUNTS } else { usize::MAX }).map(count).collect();
        format!("  {mark} {name}{padding}  {score:>score_width$}{tally}\n{below}{reason}{counts}")
    };
    let mut text: String = listed.iter().copied().map(line).collect();
    if !flawless.is_empty() {
        let names = Vec::from_iter(flawless.iter().copied().map(name)).join(", ");
        let all = look.paragraph(Tone::Plain, 4, &format!("All passed in {names}"));
        text += &format!("  {} {}", look.paint(Tone::Good, "✓"), all.trim_start());
    }
    text
}

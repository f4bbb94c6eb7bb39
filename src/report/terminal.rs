//! The report that a student reads in a terminal.

use super::annotations::{Thread, threads, worth};
use super::details::{details, explained, listing};
use super::group_table::groups;
use super::priority::{Ranked, ranked};
use super::remarks::remarks;
use super::summaries::{cases_named, side_line, summaries};
use super::{Appearance, Tone, phrases};
use crate::model::visible::{escape, escape_lines};
use crate::model::{CaseResult, Explanation, Points, Report, Verdict, case_id};

/// A brief report shows its costliest failure in full, and up to this many if it stays this short.
const MOST_IN_FULL: usize = 3;
const BRIEF_LINES: usize = 70;

pub fn render(report: &Report, look: Appearance) -> String {
    let mut text = look.paragraph(Tone::Strong, 0, &format!("Grading {}", report.target));
    text += &look.paragraph(Tone::Faint, 0, &phrases::suite_choice(report));
    if !phrases::is_fully_confined(report) {
        text += &look.paragraph(Tone::Faint, 0, &phrases::confinement(report));
    }
    text.extend(remarks(report).map(|note| look.paragraph(Tone::Warning, 0, &note)));
    text += &format!("\n{}", groups(report, look));
    let ranked = ranked(report);
    let end = comments(report, look) + "\n" + &conclusion(report, &ranked, look);
    if !look.is_brief {
        return text + &failures(report, look) + &asides(report, &[], look) + &end;
    }
    let with = |count| text.clone() + &costliest(&ranked, count, report, look) + &end;
    let mut longer = (2..=MOST_IN_FULL).rev().map(with);
    longer.find(|whole| whole.lines().count() <= BRIEF_LINES).unwrap_or_else(|| with(1))
}

fn conclusion(report: &Report, ranked: &[Ranked], look: Appearance) -> String {
    let tone =
        if report.cases.iter().any(CaseResult::costs_points) { Tone::Bad } else { Tone::Good };
    let score =
        format!("Score: {}. Cases: {}.", phrases::score(report), phrases::tally(&report.cases));
    let advice = ranked
        .iter()
        .find(|one| one.stake > Points::ZERO && can_be_mended(one.cause.example))
        .map(|Ranked { cause, stake, .. }| {
            let case = cause.example;
            let place = case.traced_cause().and_then(Explanation::place);
            let what = if case.verdict == Verdict::BuildFailed {
                "the build".into()
            } else if case.verdict == Verdict::Blocked {
                format!("what stops {}", escape(case_id(&case.id)))
            } else {
                escape(&case.id)
            };
            let place = place.map(|place| format!(", at {place}")).unwrap_or_default();
            format!("Mend first: {what}{place}, for up to {}.", phrases::points(*stake))
        });
    look.paragraph(tone, 0, &score) + &look.paragraph(Tone::Strong, 0, &advice.unwrap_or_default())
}

fn can_be_mended(case: &CaseResult) -> bool {
    case.verdict != Verdict::GraderError && !case.was_kept_back() && !phrases::is_withheld(case)
}

/// The first `count` in full, and the rest in a line or two each.
fn costliest(ranked: &[Ranked], count: usize, report: &Report, look: Appearance) -> String {
    let (mut in_full, mut rest) = (Vec::new(), Vec::new());
    for one in ranked {
        let (example, is_at_stake) = (one.cause.example, one.stake + one.bonus > Points::ZERO);
        let deserves_room =
            is_at_stake && can_be_mended(example) || example.verdict == Verdict::GraderError;
        if deserves_room && in_full.len() < count {
            in_full.push(failure(one, report, look));
        } else {
            rest.push(one);
        }
    }
    let heading = if in_full.is_empty() { "Failures" } else { "Other failures" };
    in_full.concat() + &summaries(heading, &rest, look) + &asides(report, &rest, look)
}

/// The errors that are no failure's known cause: those seen in the `summarised` failures, and those
/// that passing cases have too.
fn asides(report: &Report, summarised: &[&Ranked], look: Appearance) -> String {
    let mut sightings: Vec<(&Explanation, &CaseResult, usize)> = Vec::new();
    for case in summarised.iter().flat_map(|one| one.cause.cases()) {
        let Some(error) = case.side_finding() else { continue };
        match sightings.iter_mut().find(|(known, ..)| known.place() == error.place()) {
            Some((.., others)) => *others += 1,
            None => sightings.push((error, case, 0)),
        }
    }
    let mut text = String::new();
    for (error, case, others) in sightings {
        text += &side_line(error, &format!("in {}", cases_named(case, others)), look);
    }
    for aside in &report.asides {
        text += &if look.is_brief {
            side_line(aside, "in passing cases too", look)
        } else {
            explained(aside, look)
        };
    }
    let heading = look.paint(Tone::Strong, "Also worth mending");
    if text.is_empty() {
        text
    } else if look.is_brief {
        format!("\n{heading}\n{text}")
    } else {
        format!("\n{heading} {}\n{text}", look.paint(Tone::Faint, "(cases that pass do this too)"))
    }
}

fn comments(report: &Report, look: Appearance) -> String {
    let mut text = String::new();
    for Thread { place, listing: lines, remarks } in threads(report) {
        text.push('\n');
        text += &lines.map_or(look.paragraph(Tone::Faint, 2, &place), |it| listing(it, look));
        for remark in remarks {
            if let Some(item) = &remark.rubric {
                let sentence = format!("{} ({})", escape_lines(&item.text), worth(remark));
                text += &look.paragraph(Tone::Warning, 2, &sentence);
            }
            text += &look.paragraph(Tone::Plain, 2, &escape_lines(&remark.text));
        }
    }
    if text.is_empty() {
        text
    } else {
        format!("\n{}{text}", look.paint(Tone::Strong, "From the marker"))
    }
}

/// Each cause once, with a blank line before it.
pub fn failures(report: &Report, look: Appearance) -> String {
    ranked(report).iter().map(|one| failure(one, report, look)).collect()
}

fn failure(one @ Ranked { cause, .. }: &Ranked, report: &Report, look: Appearance) -> String {
    let case = cause.example;
    let cost = phrases::cost(one);
    let is_own = phrases::is_about_the_case(case) || cause.others.is_empty();
    let title = if is_own { escape(&case.id) } else { format!("{} cases", cause.others.len() + 1) };
    let (mark, verdict) =
        (look.paint(Tone::Bad, "✗"), look.paint(Tone::Bad, &case.verdict.to_string()));
    let heading = format!(
        "\n{mark} {}  {verdict}  {}\n",
        look.paint(Tone::Strong, &title),
        look.paint(Tone::Faint, &cost)
    );
    let others =
        if is_own { phrases::others_like(cause).unwrap_or_default() } else { String::new() };
    heading
        + &details(case, phrases::command(report, cause), look)
        + &look.paragraph(Tone::Plain, 2, &others)
}

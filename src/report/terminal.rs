//! The report that a student reads in a terminal.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::annotations::{Thread, threads, worth};
use super::details::{details, explained, hint, listing};
use super::priority::{Ranked, ranked};
use super::remarks::remarks;
use super::{Appearance, Tone, phrases};
use crate::judge::Cause;
use crate::model::visible::{counted, escape, escape_lines};
use crate::model::{CaseResult, Points, Report, Verdict, case_id};
use crate::score;

/// A brief report shows this many causes in full, or fewer if they would take more lines than this.
const MOST_IN_FULL: usize = 3;
const ROOM_FOR_DETAILS: usize = 90;
/// Of a group's cases that passed under a limit on instructions.
const MOST_COUNTS: usize = 5;
const MOST_LISTED: usize = 25;

pub fn render(report: &Report, look: Appearance) -> String {
    let mut text = look.paragraph(Tone::Strong, 0, &format!("Grading {}", report.target));
    text += &look.paragraph(Tone::Faint, 0, &phrases::suite_choice(report));
    if !phrases::is_fully_confined(report) {
        text += &look.paragraph(Tone::Faint, 0, &phrases::confinement(report));
    }
    text.extend(remarks(report).map(|note| look.paragraph(Tone::Warning, 0, &note)));
    text += &format!("\n{}", groups(report, look));
    let ranked = ranked(&report.cases);
    text += &if look.is_brief { costliest(&ranked, report, look) } else { failures(report, look) };
    text + &asides(report, look)
        + &comments(report, look)
        + "\n"
        + &conclusion(report, &ranked, look)
}

fn conclusion(report: &Report, ranked: &[Ranked], look: Appearance) -> String {
    let tone =
        if report.cases.iter().any(CaseResult::costs_points) { Tone::Bad } else { Tone::Good };
    let score =
        format!("Score: {}. Cases: {}.", phrases::score(report), phrases::tally(&report.cases));
    let advice = ranked
        .iter()
        .find(|one| one.stake > Points::ZERO && can_be_mended(one.cause.example))
        .map(|Ranked { cause, stake }| {
            let case = cause.example;
            let place =
                case.evidence.explanation.as_ref().and_then(|explanation| explanation.place());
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

/// The first few in full, and the rest as a line each.
fn costliest(ranked: &[Ranked], report: &Report, look: Appearance) -> String {
    let (mut text, mut shown, mut rest) = (String::new(), 0, Vec::new());
    for Ranked { cause, stake } in ranked {
        let is_at_stake = *stake > Points::ZERO || score::bonus(cause.cases()) > Points::ZERO;
        if shown == MOST_IN_FULL
            || !(is_at_stake && can_be_mended(cause.example)
                || cause.example.verdict == Verdict::GraderError)
        {
            rest.push(cause);
            continue;
        }
        let full = failure(cause, report, look);
        if shown == 0 || text.lines().count() + full.lines().count() <= ROOM_FOR_DETAILS {
            (text, shown) = (text + &full, shown + 1);
        } else {
            shown = MOST_IN_FULL;
            rest.push(cause);
        }
    }
    if rest.is_empty() {
        return text;
    }
    let heading = if text.is_empty() { "Failures" } else { "Other failures" };
    text += &format!(
        "\n{} {}\n",
        look.paint(Tone::Strong, heading),
        look.paint(Tone::Faint, "(with the points they cost; --all shows them in full)")
    );
    text.extend(rest.iter().take(MOST_LISTED).map(|cause| one_line(cause, look)));
    if rest.len() > MOST_LISTED {
        text += &look.paragraph(
            Tone::Faint,
            2,
            &format!("… and {}.", counted(rest.len() - MOST_LISTED, "more cause")),
        );
    }
    text
}

fn one_line(cause: &Cause, look: Appearance) -> String {
    let case = cause.example;
    let more =
        if cause.others.is_empty() { String::new() } else { format!(" +{}", cause.others.len()) };
    let name = format!("{}{more}", escape(&case.id));
    let cost = match score::lost(cause.cases()) {
        lost if lost == Points::ZERO || case.verdict == Verdict::GraderError => {
            format!("({})", phrases::cost(cause))
        }
        lost => format!("({lost})"),
    };
    let room = look.width.saturating_sub(name.width() + cost.width() + 6);
    let line = format!(
        "  {} {} {} {}",
        look.paint(Tone::Bad, "✗"),
        look.paint(Tone::Strong, &name),
        look.paint(Tone::Faint, &cost),
        cut_to(&gist(case), room)
    );
    // It is all that a student can learn of a hidden case.
    let hint = if phrases::is_withheld(case) { hint(case, 4, look) } else { String::new() };
    format!("{}\n{hint}", line.trim_end())
}

/// What went wrong, with the most telling words first.
fn gist(case: &CaseResult) -> String {
    let evidence = &case.evidence;
    match &evidence.explanation {
        Some(explanation) => match explanation.place() {
            Some(place) => format!("{place}: {}", explanation.kind),
            None => explanation.kind.clone(),
        },
        _ if phrases::is_withheld(case) => format!("hidden, {}", case.verdict),
        _ if let Some(blocker) = case.blocker() => format!("blocked by {}", escape(blocker)),
        // The cause of a wrong text is its differing words, as in `"frome" for "from"`.
        _ if !evidence.diff.is_empty() && evidence.cause.starts_with('"') => {
            format!("prints {}", evidence.cause)
        }
        _ => case.message.strip_prefix("The program ").unwrap_or(&case.message).into(),
    }
}

fn cut_to(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.into();
    }
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used < room
    };
    text.chars().take_while(fits).chain(['…']).take(room).collect()
}

fn asides(report: &Report, look: Appearance) -> String {
    if report.asides.is_empty() {
        return String::new();
    }
    let heading = look.paint(Tone::Strong, "Also worth mending");
    let mut text =
        format!("\n{heading} {}\n", look.paint(Tone::Faint, "(cases that pass do this too)"));
    for aside in &report.asides {
        text += &if look.is_brief {
            look.paragraph(Tone::Plain, 2, &aside.sentence)
        } else {
            explained(aside, look)
        };
    }
    text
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

fn groups(report: &Report, look: Appearance) -> String {
    let name = |cases: &[CaseResult]| escape(cases[0].place().0);
    let name_width = report.groups().map(|cases| name(cases).width()).max().unwrap_or(0);
    let score_width =
        report.groups().map(|cases| phrases::group_fraction(cases).len()).max().unwrap_or(0);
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
    report.groups().map(line).collect()
}

/// Each cause once, with a blank line before it.
pub fn failures(report: &Report, look: Appearance) -> String {
    ranked(&report.cases).iter().map(|one| failure(&one.cause, report, look)).collect()
}

fn failure(cause: &Cause, report: &Report, look: Appearance) -> String {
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
    let others =
        if is_own { phrases::same_cause(&cause.others).unwrap_or_default() } else { String::new() };
    heading
        + &details(case, phrases::command(report, cause), look)
        + &look.paragraph(Tone::Plain, 2, &others)
}

//! A line or two for each mistake that a brief report does not show in full.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::details::hint;
use super::priority::Ranked;
use super::{Appearance, Tone, phrases};
use crate::model::visible::{counted, escape};
use crate::model::{CaseResult, Explanation, Points, Verdict};

const MOST_LISTED: usize = 40;
/// Of the line below a case's name.
const INDENT: usize = 4;

pub fn summaries(heading: &str, rest: &[&Ranked], look: Appearance) -> String {
    if rest.is_empty() {
        return String::new();
    }
    let mut text = format!(
        "\n{} {}\n",
        look.paint(Tone::Strong, heading),
        look.paint(Tone::Faint, "(with the points they cost; --all shows them in full)")
    );
    text.extend(rest.iter().take(MOST_LISTED).map(|one| summary(one, look)));
    if rest.len() > MOST_LISTED {
        let more = counted(rest.len() - MOST_LISTED, "more failure");
        text += &look.paragraph(Tone::Faint, 2, &format!("… and {more}."));
    }
    text
}

/// The id of the first case, and how many more there are.
pub fn cases_named(first: &CaseResult, others: usize) -> String {
    if others == 0 { escape(&first.id) } else { format!("{} +{others}", escape(&first.id)) }
}

fn summary(one @ Ranked { cause, lost, bonus, .. }: &Ranked, look: Appearance) -> String {
    let case = cause.example;
    let name = cases_named(case, cause.others.len());
    let is_plain = case.verdict != Verdict::GraderError && *bonus == Points::ZERO;
    let cost = format!("({})", if is_plain { lost.to_string() } else { phrases::cost(one) });
    let start = format!(
        "  {} {} {}",
        look.paint(Tone::Bad, "✗"),
        look.paint(Tone::Strong, &name),
        look.paint(Tone::Faint, &cost)
    );
    let beside = look.width.saturating_sub(name.width() + cost.width() + 6);
    let (below, is_free) = (look.width - INDENT, one.stake + *bonus == Points::ZERO);
    let (found, place) = gist(case);
    let whole = format!("{found}{place}");
    let ending = |text: &str, room: usize| {
        if text.width() + place.width() <= room {
            format!("{text}{place}")
        } else {
            cut_to(text, room.saturating_sub(place.width())) + &place
        }
    };
    let (first, second) = if whole.width() <= beside {
        (whole, String::new())
    } else if is_free && case.verdict != Verdict::GraderError {
        (cut_to(&found, beside), String::new())
    } else if whole.width() <= below {
        (String::new(), whole)
    } else {
        let spaces = found.match_indices(' ').map(|(at, _)| at);
        let split = spaces.take_while(|&at| found[..at].width() <= beside).last().unwrap_or(0);
        (found[..split].into(), ending(found[split..].trim_start(), below))
    };
    let lines = format!("{start} {first}").trim_end().to_owned()
        + "\n"
        + &look.paragraph(Tone::Plain, INDENT, &second);
    // It is all that a student can learn of a hidden case.
    if phrases::is_withheld(case) { lines + &hint(case, INDENT, look) } else { lines }
}

/// What the case found, and words to end that with, which name the line that it was traced to.
fn gist(case: &CaseResult) -> (String, String) {
    let evidence = &case.evidence;
    let found = if phrases::is_withheld(case) {
        format!("hidden, {}", case.verdict)
    } else if let Some(blocker) = case.blocker() {
        format!("blocked by {}", escape(blocker))
    } else if !evidence.diff.is_empty() && evidence.cause.starts_with('"') {
        // The cause of a wrong text is its differing words, as in `"frome" for "from"`.
        format!("prints {}", evidence.cause)
    } else {
        case.message.strip_prefix("The program ").unwrap_or(&case.message).into()
    };
    let Some(cause) = case.traced_cause() else { return (found, String::new()) };
    // The sentences of these say only that it crashed or was stopped.
    let is_cut_short =
        matches!(case.verdict, Verdict::Crash | Verdict::Timeout | Verdict::OutputLimit);
    let found = if is_cut_short { format!("{}: {}", case.verdict, cause.kind) } else { found };
    match cause.place() {
        Some(place) => (found.trim_end_matches('.').into(), format!(" ({place})")),
        None => (found, String::new()),
    }
}

/// An error that is no failure's known cause. `company` says in which cases it was seen.
pub fn side_line(error: &Explanation, company: &str, look: Appearance) -> String {
    let what = error.place().map_or(error.sentence.clone(), |it| format!("{it}: {}", error.kind));
    look.paragraph(Tone::Plain, 2, &format!("{what} ({company})"))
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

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
    let gist = gist(case, look.width - INDENT);
    let lines = if name.width() + cost.width() + gist.width() + 6 <= look.width {
        format!("{start} {gist}\n")
    } else if one.stake + *bonus == Points::ZERO && case.verdict != Verdict::GraderError {
        let room = look.width.saturating_sub(name.width() + cost.width() + 6);
        format!("{start} {}", cut_to(&gist, room)).trim_end().to_owned() + "\n"
    } else {
        format!("{start}\n{}", look.paragraph(Tone::Plain, INDENT, &gist))
    };
    // It is all that a student can learn of a hidden case.
    if phrases::is_withheld(case) { lines + &hint(case, INDENT, look) } else { lines }
}

/// What the case found, and then any line that this was traced to.
fn gist(case: &CaseResult, room: usize) -> String {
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
    let Some(cause) = case.traced_cause() else { return cut_to(&found, room) };
    let is_a_result =
        matches!(case.verdict, Verdict::WrongOutput | Verdict::WrongExit | Verdict::RuleBroken);
    match cause.place() {
        Some(place) if is_a_result => {
            let place = cut_to(&format!(" ({place})"), room / 2);
            cut_to(found.trim_end_matches('.'), room - place.width()) + &place
        }
        None if is_a_result => cut_to(&found, room),
        Some(place) => cut_to(&format!("{} at {place}: {}", case.verdict, cause.kind), room),
        None => cut_to(&format!("{}: {}", case.verdict, cause.kind), room),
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

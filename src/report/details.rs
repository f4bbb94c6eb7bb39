//! One failure as text: the sentence, the diff, the input, the hint and the commands.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::phrases::{ON_THE_WAY, commands, is_about_the_case, message};
use super::{Appearance, Tone};
use crate::judge::excerpt::{COMMAND, TRANSCRIPT};
use crate::model::visible::escape_lines;
use crate::model::{CaseResult, DiffLine, Excerpt, Explanation, LineKind, Listing, Span};

const BRIEF_TRANSCRIPT: usize = 12;
const GUTTER: &str = "  │ ";

/// `command` grades the target again, or is empty.
pub fn details(case: &CaseResult, command: &str, look: Appearance) -> String {
    let evidence = &case.evidence;
    let own =
        |text: &String| if is_about_the_case(case) { escape_lines(text) } else { String::new() };
    let mut text = look.paragraph(Tone::Faint, 2, &own(&case.description));
    text += &look.paragraph(Tone::Strong, 2, message(case));
    let explanation = case.traced_cause().map(|it| explained(it, look)).unwrap_or_default();
    if !explanation.is_empty() {
        text += &format!("\n{explanation}");
    }
    if !evidence.diff.is_empty() {
        text += &format!("\n{}", diff(&evidence.diff, ["expected", "actual"], look));
    }
    for (index, shown) in evidence.excerpts.iter().enumerate() {
        let gap = if look.is_brief && index > 0 { "" } else { "\n" };
        text += &format!("{gap}{}", excerpt(shown, look));
    }
    if let Some(error) = case.side_finding() {
        text +=
            &format!("\n{}{}", look.paragraph(Tone::Faint, 2, ON_THE_WAY), explained(error, look));
    }
    let mut advice: String = super::phrases::advice(case)
        .iter()
        .map(|note| look.paragraph(Tone::Plain, 2, note))
        .collect();
    advice += &hint(case, 2, look);
    for (label, line) in commands(command, case) {
        advice += &format!(
            "  {} {line}\n",
            look.paint(Tone::Faint, &format!("{:8}", format!("{label}:")))
        );
    }
    if advice.is_empty() { text } else { format!("{text}\n{advice}") }
}

pub fn hint(case: &CaseResult, indent: usize, look: Appearance) -> String {
    match escape_lines(&super::phrases::hint(case)) {
        none if none.is_empty() => none,
        text => look.paragraph(Tone::Warning, indent, &format!("Hint: {text}")),
    }
}

/// The sentence, the source, the calls and the compiler's warnings.
pub fn explained(explanation: &Explanation, look: Appearance) -> String {
    let mut text = look.paragraph(Tone::Warning, 2, &explanation.sentence);
    text.extend(explanation.listings.iter().map(|shown| listing(shown, look)));
    if !explanation.calls.is_empty() {
        text += &look.paragraph(
            Tone::Faint,
            2,
            &format!("In {}.", explanation.calls.join(", called by ")),
        );
    }
    for warning in &explanation.warnings {
        text += &look.paragraph(Tone::Plain, 2, &format!("The compiler warns of {warning}"));
    }
    text
}

pub fn listing(Listing { place, first, lines }: &Listing, look: Appearance) -> String {
    let digits = (first + lines.len()).to_string().len().max(3);
    let mut text = String::new();
    for (number, line) in (*first..).zip(lines) {
        let (mark, tone) =
            if number == place.line { (">", Tone::Strong) } else { (" ", Tone::Plain) };
        let gutter = look.paint(Tone::Faint, &format!("{number:digits$} │"));
        text += format!("  {} {gutter} {}", look.paint(Tone::Bad, mark), look.paint(tone, line))
            .trim_end();
        text.push('\n');
    }
    if text.is_empty() {
        text
    } else {
        format!("  {}\n{text}", look.paint(Tone::Faint, &place.file))
    }
}

/// `sides` names the `-` and the `+` lines.
pub fn diff(lines: &[DiffLine], [minus, plus]: [&str; 2], look: Appearance) -> String {
    let gutter = look.paint(Tone::Faint, GUTTER);
    let mut text = format!(
        "  {}  {}\n",
        look.paint(Tone::Good, &format!("- {minus}")),
        look.paint(Tone::Bad, &format!("+ {plus}"))
    );
    for line in lines {
        let (sign, tone, changed) = match line.kind {
            LineKind::Same => ("  ", Tone::Plain, Tone::Plain),
            LineKind::Expected => ("- ", Tone::Good, Tone::ChangedGood),
            LineKind::Actual => ("+ ", Tone::Bad, Tone::ChangedBad),
            LineKind::Gap => ("… ", Tone::Faint, Tone::Faint),
        };
        let spans: String = line
            .spans
            .iter()
            .map(|span| look.paint(if span.marked { changed } else { tone }, &span.text))
            .collect();
        text += &format!("{gutter}{}{spans}\n", look.paint(tone, sign));
        if !look.colour && line.spans.iter().any(|span| span.marked) {
            let carets: String = line
                .spans
                .iter()
                .map(|span| if span.marked { "^" } else { " " }.repeat(span.text.width()))
                .collect();
            text += &format!("{gutter}  {}\n", carets.trim_end());
        }
    }
    text
}

/// Where a brief transcript starts. A dialogue went wrong after what was typed last, and that may
/// be the answers to two prompts in a row.
fn last_step(lines: &[Vec<Span>]) -> usize {
    let is_typed = |at: &usize| lines[*at].iter().any(|span| span.marked);
    let last = (0..lines.len()).rfind(is_typed).unwrap_or(lines.len());
    let first = last.checked_sub(1).filter(is_typed).unwrap_or(last);
    first.min(lines.len().saturating_sub(BRIEF_TRANSCRIPT))
}

fn excerpt(Excerpt { title, lines }: &Excerpt, look: Appearance) -> String {
    let has_typing = lines.iter().flatten().any(|span| span.marked);
    let legend = if has_typing { ", with typed text in ‹ ›" } else { "" };
    let gutter = look.paint(Tone::Faint, GUTTER);
    let skipped = if look.is_brief && title == TRANSCRIPT { last_step(lines) } else { 0 };
    let part = if skipped > 0 { "end of the " } else { "" };
    let heading = look.paint(Tone::Faint, &format!("{part}{title}{legend}"));
    if look.is_brief
        && title == COMMAND
        && let [line] = &lines[..]
        && let [span] = &line[..]
        && title.len() + span.text.width() + 4 <= look.width
    {
        return format!("  {heading}  {}\n", span.text);
    }
    let mut text = format!("  {heading}\n");
    for line in &lines[skipped..] {
        let mut column = GUTTER.width();
        text += &gutter;
        for span in line {
            let (tone, whole) = if span.marked {
                (Tone::Typed, format!("‹{}›", span.text))
            } else {
                (Tone::Plain, span.text.clone())
            };
            let mut piece = String::new();
            for letter in whole.chars() {
                if column + letter.width().unwrap_or(0) > look.width {
                    text += &format!(
                        "{}\n{}",
                        look.paint(tone, &std::mem::take(&mut piece)),
                        look.paint(Tone::Faint, "  ┆ ")
                    );
                    column = GUTTER.width();
                }
                piece.push(letter);
                column += letter.width().unwrap_or(0);
            }
            text += &look.paint(tone, &piece);
        }
        text.push('\n');
    }
    text
}

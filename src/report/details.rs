//! One failure as text: the sentence, the diff, the input, the hint and the commands.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::phrases::{is_about_the_case, message, rerun};
use super::{Appearance, Tone};
use crate::judge::visible::escape_lines;
use crate::model::{CaseResult, DiffLine, Excerpt, LineKind};

const GUTTER: &str = "  │ ";

/// `command` grades the target again, or is empty.
pub fn details(case: &CaseResult, command: &str, look: Appearance) -> String {
    let evidence = &case.evidence;
    let own =
        |text: &String| if is_about_the_case(case) { escape_lines(text) } else { String::new() };
    let mut text = look.paragraph(Tone::Faint, 2, &own(&case.description));
    text += &look.paragraph(Tone::Strong, 2, message(case));
    if !evidence.diff.is_empty() {
        text += &format!("\n{}", diff(&evidence.diff, ["expected", "actual"], look));
    }
    for shown in &evidence.excerpts {
        text += &format!("\n{}", excerpt(shown, look));
    }
    let mut advice: String = super::phrases::advice(case)
        .iter()
        .map(|note| look.paragraph(Tone::Plain, 2, note))
        .collect();
    if !own(&case.hint).is_empty() {
        advice += &look.paragraph(Tone::Warning, 2, &format!("Hint: {}", own(&case.hint)));
    }
    let by_hand = Some(evidence.replay.clone()).filter(|replay| !replay.is_empty());
    for (label, line) in [
        ("By hand:", by_hand),
        ("Repeat: ", rerun(command, case).filter(|_| is_about_the_case(case))),
    ] {
        advice.extend(line.map(|line| format!("  {} {line}\n", look.paint(Tone::Faint, label))));
    }
    if advice.is_empty() { text } else { format!("{text}\n{advice}") }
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

fn excerpt(Excerpt { title, lines }: &Excerpt, look: Appearance) -> String {
    let has_typing = lines.iter().flatten().any(|span| span.marked);
    let legend = if has_typing { ", with typed text in ‹ ›" } else { "" };
    let gutter = look.paint(Tone::Faint, GUTTER);
    let mut text = format!("  {}\n", look.paint(Tone::Faint, &format!("{title}{legend}")));
    for line in lines {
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

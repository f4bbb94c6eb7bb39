//! Short, visible pieces of input and output.

use super::diff::{content, lines};
use crate::model::visible::{clipped, counted};
use crate::model::{Excerpt, Observation, Reply, Span};

/// Wide enough for any compiler's line; only runaway output is cut.
const WIDTH: usize = 210;
const TRANSCRIPT_LINES: usize = 30;
/// The title of a dialogue's excerpt.
pub const TRANSCRIPT: &str = "transcript";

fn line(bytes: &[u8]) -> Vec<Span> {
    vec![Span::plain(clipped(content(bytes), WIDTH))]
}

fn elided(count: usize, which: &str) -> Option<Vec<Span>> {
    if count > 0 {
        Some(vec![Span::plain(format!("… {}", counted(count, &format!("{which} line"))))])
    } else {
        None
    }
}

/// The first `most` lines. `None` for an empty text.
pub fn head(title: &str, text: &[u8], most: usize) -> Option<Excerpt> {
    let rest = elided(lines(text).count().saturating_sub(most), "more");
    let shown: Vec<_> = lines(text).take(most).map(line).chain(rest).collect();
    if shown.is_empty() { None } else { Some(Excerpt { title: title.into(), lines: shown }) }
}

/// The last `most` lines. `None` for an empty text.
pub fn tail(title: &str, text: &[u8], most: usize) -> Option<Excerpt> {
    let skipped = lines(text).count().saturating_sub(most);
    let shown: Vec<_> =
        elided(skipped, "earlier").into_iter().chain(lines(text).skip(skipped).map(line)).collect();
    if shown.is_empty() { None } else { Some(Excerpt { title: title.into(), lines: shown }) }
}

/// The end of a dialogue as a terminal would have shown it, with the typed text in place.
pub fn transcript(seen: &Observation) -> Option<Excerpt> {
    let mut shown: Vec<Vec<Span>> = Vec::new();
    for index in 0..=seen.exchanges.len() {
        let segment = seen.segment(index)?;
        let count = lines(segment).count();
        // What follows an input matters as much as what precedes the next, so a flood or a large
        // drawing loses its middle.
        let (kept, left_out) = (TRANSCRIPT_LINES / 3, count.saturating_sub(TRANSCRIPT_LINES - 2));
        shown.extend(lines(segment).take(kept).map(line));
        shown.extend(elided(left_out, "more"));
        shown.extend(lines(segment).skip(kept + left_out).map(line));
        let Some(exchange) = seen.exchanges.get(index) else { break };
        let text = match &exchange.reply {
            Reply::Line(text) => clipped(text.as_bytes(), WIDTH),
            Reply::EndOfInput => "Ctrl-D".into(),
            Reply::Keys(keys) => clipped(keys.source.as_bytes(), WIDTH),
            Reply::Signal(signal) => signal.to_string(),
        };
        let ends_in_a_prompt = segment.last().is_some_and(|&last| last != b'\n');
        match shown.last_mut() {
            Some(prompt) if ends_in_a_prompt => prompt.push(Span { text, marked: true }),
            _ => shown.push(vec![Span { text, marked: true }]),
        }
    }
    let skipped = shown.len().saturating_sub(TRANSCRIPT_LINES);
    shown.splice(..skipped, elided(skipped, "earlier"));
    if shown.is_empty() { None } else { Some(Excerpt { title: TRANSCRIPT.into(), lines: shown }) }
}

//! Short, visible pieces of input and output.

use super::diff::{content, lines};
use crate::model::visible::{clipped, counted};
use crate::model::{Excerpt, Observation, Reply, Span};

/// Wide enough for any compiler's line; only runaway output is cut.
const WIDTH: usize = 210;
const TRANSCRIPT_LINES: usize = 30;
/// The title of a dialogue's excerpt.
pub const TRANSCRIPT: &str = "transcript";
/// Likewise, of what a case starts.
pub const COMMAND: &str = "command";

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

/// What follows an input matters as much as what precedes the next, so a flood loses its middle.
/// Between large drawings, the few lines that have words stay too.
fn abridged(segment: &[u8]) -> Vec<Vec<Span>> {
    const AT_EACH_END: usize = 8;
    const MOST_WITH_WORDS: usize = 12;
    let count = lines(segment).count();
    let has_words = |text: &[u8]| text.iter().any(u8::is_ascii_alphanumeric);
    let is_drawn = lines(segment).filter(|it| has_words(it)).nth(MOST_WITH_WORDS).is_none();
    let (mut shown, mut left_out) = (Vec::new(), 0);
    for (index, text) in lines(segment).enumerate() {
        let is_at_an_end = index < AT_EACH_END || index + AT_EACH_END >= count;
        if count < TRANSCRIPT_LINES || is_at_an_end || is_drawn && has_words(text) {
            shown.extend(elided(std::mem::take(&mut left_out), "more"));
            shown.push(line(text));
        } else {
            left_out += 1;
        }
    }
    shown
}

/// The end of a dialogue as a terminal would have shown it, with the typed text in place.
pub fn transcript(seen: &Observation) -> Option<Excerpt> {
    let (mut shown, mut most) = (Vec::<Vec<Span>>::new(), 0);
    for index in 0..=seen.exchanges.len() {
        let segment = seen.segment(index)?;
        let answer = abridged(segment);
        // The last answer is kept whole, with the two inputs that it may be the answer to.
        most = TRANSCRIPT_LINES.max(answer.len() + 2);
        shown.extend(answer);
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
    let skipped = shown.len().saturating_sub(most);
    shown.splice(..skipped, elided(skipped, "earlier"));
    if shown.is_empty() { None } else { Some(Excerpt { title: TRANSCRIPT.into(), lines: shown }) }
}

//! Explains why a text did not pass its matcher.

use super::diff::{diff_by, lines};
use super::matching::matches;
use super::sentence::first_difference;
use super::visible::{clipped, escape, quoted};
use crate::model::{Finding, Matcher, Rule, Verdict};

/// How much of a text is searched for the lines that are most like the expected ones.
const LINES_SEARCHED: usize = 400;

/// `subject` names the text, in lower case: "the output", "stderr".
pub fn explain(subject: &str, matcher: &Matcher, text: &[u8]) -> Finding {
    let comparison = comparison(matcher, text);
    let (sentence, cause, diff) = match (&matcher.shown, comparison) {
        (None, Some(Comparison { literal, expected, actual })) => {
            let subject =
                if actual.len() == text.len() { subject.into() } else { part_of(subject, literal) };
            let lenient = !literal.ignore.is_empty() || literal.tolerance.is_some();
            let same = |one: &[u8], other: &[u8]| {
                one == other || lenient && matches(&literal.expecting(one), other)
            };
            let difference = first_difference(&subject, &expected, actual, &same);
            (difference.sentence, difference.cause, diff_by(&expected, actual, &same))
        }
        _ => {
            let found = if text.is_empty() {
                "it is empty".into()
            } else {
                format!("it is {}", quoted(text))
            };
            let wanted = wanted(matcher);
            (format!("{subject} should {wanted}, but {found}"), wanted, Vec::new())
        }
    };
    let mut finding = Finding::new(Verdict::WrongOutput, sentence_case(&sentence) + ".");
    (finding.evidence.cause, finding.evidence.diff) = (cause, diff);
    finding.noting(matcher.tolerance.map(|tolerance| format!("Numbers may be off by {tolerance}.")))
}

fn sentence_case(text: &str) -> String {
    if text.starts_with("stderr") {
        return text.into();
    }
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn part_of(subject: &str, literal: &Matcher) -> String {
    match literal.rule {
        Rule::StartsWith(_) => subject.into(),
        Rule::EndsWith(_) => format!("the end of {subject}"),
        _ => format!("the closest part of {subject}"),
    }
}

/// Completes "the output should".
fn wanted(matcher: &Matcher) -> String {
    if let Some(shown) = &matcher.shown {
        return format!("be {}", escape(shown));
    }
    match &matcher.rule {
        Rule::Equals(bytes) | Rule::File { bytes, .. } => format!("be {}", quoted(bytes)),
        Rule::StartsWith(text) => format!("start with {}", quoted(text)),
        Rule::EndsWith(text) => format!("end with {}", quoted(text)),
        Rule::Contains(text) => format!("contain {}", quoted(text)),
        Rule::Regex(pattern) => {
            format!("match the pattern /{}/", clipped(pattern.source.as_bytes(), 200))
        }
        Rule::Search(pattern) => {
            format!("contain the pattern /{}/", clipped(pattern.source.as_bytes(), 200))
        }
        Rule::OneOf(choices) => choices.iter().take(8).map(wanted).collect::<Vec<_>>().join(" or "),
        Rule::Any => "be anything".into(),
    }
}

/// The expected text, beside the lines of the output that should have held it.
struct Comparison<'a> {
    literal: &'a Matcher,
    expected: Vec<u8>,
    actual: &'a [u8],
}

fn comparison<'a>(matcher: &'a Matcher, text: &'a [u8]) -> Option<Comparison<'a>> {
    let length = |lines: &mut dyn Iterator<Item = &[u8]>| lines.map(<[u8]>::len).sum::<usize>();
    let (expected, actual) = match &matcher.rule {
        Rule::Equals(bytes) | Rule::File { bytes, .. } => (bytes.to_vec(), text),
        Rule::StartsWith(start) => {
            let count = lines(start.as_bytes()).count();
            let head = &text[..length(&mut lines(text).take(count))];
            (start.clone().into_bytes(), trimmed_like(start, head))
        }
        Rule::EndsWith(end) => {
            let count = lines(end.as_bytes()).count();
            let from_the_end = text.split_inclusive(|&byte| byte == b'\n').rev();
            (end.clone().into_bytes(), &text[text.len() - length(&mut from_the_end.take(count))..])
        }
        Rule::Contains(part) => {
            (part.clone().into_bytes(), trimmed_like(part, closest_lines(part.as_bytes(), text)?))
        }
        Rule::OneOf(choices) => {
            let compared = choices
                .iter()
                .map(|choice| comparison(choice, text))
                .collect::<Option<Vec<_>>>()?;
            let scored = compared.into_iter().map(|one| (likeness(&one.expected, one.actual), one));
            // Of equally close choices the first wins, as teachers list the usual form first.
            let (closeness, closest) =
                scored.rev().max_by(|(one, _), (other, _)| one.total_cmp(other))?;
            return (closeness >= 0.5).then_some(closest);
        }
        Rule::Regex(_) | Rule::Search(_) | Rule::Any => return None,
    };
    Some(Comparison { literal: matcher, expected, actual })
}

/// Where the expected text stops in mid-line, the newline after the actual text is no difference.
fn trimmed_like<'a>(expected: &str, actual: &'a [u8]) -> &'a [u8] {
    actual.strip_suffix(b"\n").filter(|_| !expected.ends_with('\n')).unwrap_or(actual)
}

/// The run of lines most like `expected`, if any is like it at all.
fn closest_lines<'a>(expected: &[u8], text: &'a [u8]) -> Option<&'a [u8]> {
    let ends = lines(text).take(LINES_SEARCHED).scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let edges: Vec<usize> = [0].into_iter().chain(ends).collect();
    let count = lines(expected).count().clamp(1, edges.len().max(2) - 1);
    let runs = edges.windows(count + 1).map(|edges| &text[edges[0]..edges[count]]);
    let scored = runs.map(|run| (likeness(expected, run), run));
    let (closeness, closest) = scored.rev().max_by(|(one, _), (other, _)| one.total_cmp(other))?;
    (closeness >= 0.5).then_some(closest)
}

/// From 0 for nothing in common to 1 for the same.
fn likeness(one: &[u8], other: &[u8]) -> f64 {
    let head = |text: &[u8]| String::from_utf8_lossy(&text[..text.len().min(200)]).into_owned();
    strsim::normalized_levenshtein(&head(one), &head(other))
}

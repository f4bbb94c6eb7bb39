//! Explains why a text did not pass its matcher.

use std::ops::Range;

use super::diff::{diff, lines};
use super::matching::matches;
use super::normalize::{NUMBER, normalize, without_control, without_lines};
use super::reconcile::reconciled;
use super::sentence::{self, ComparedText, first_difference};
use crate::model::visible::{clipped, counted, escape, quoted};
use crate::model::{Finding, Ignore, Matcher, Rule, Tolerance, Verdict};

/// How much of a text is searched for the lines that are most like the expected ones.
const LINES_SEARCHED: usize = 400;
/// A diff of texts less alike than this confuses more than it shows.
const FAIR_LIKENESS: f64 = 0.5;

/// `subject` names the text, in lower case: "the output", "stderr".
pub fn explain(subject: &str, matcher: &Matcher, text: &[u8]) -> Finding {
    if let (Rule::AllOf(parts), None) = (&matcher.rule, &matcher.shown)
        && let Some(failed) = parts.iter().find(|part| !matches(part, text))
    {
        return explain(subject, failed, text);
    }
    if let Some((plain, text)) = as_compared(matcher, text) {
        let mut finding = explain(subject, &plain, &text);
        if matcher.ignore.contains(&Ignore::LineOrder) {
            finding = finding
                .noting(["The order of the lines is free, so both texts are shown sorted.".into()]);
        }
        let dropped = matcher.drop_lines.as_ref().map(|pattern| {
            format!("Lines that match /{}/ are left out.", clipped(pattern.source.as_bytes(), 200))
        });
        return finding.noting(dropped);
    }
    let text = &*if matcher.ignore.contains(&Ignore::Control) {
        without_control(text)
    } else {
        text.into()
    };
    if let Some(finding) = miscount(subject, matcher, text) {
        return finding;
    }
    let comparison = comparison(matcher, text);
    let (mut slip, mut is_reworded) = (None, false);
    let (sentence, cause, diff) = match (&matcher.shown, comparison) {
        (Some(shown), _) if shown.starts_with("should ") => {
            (format!("the program {}", escape(shown)), escape(shown), Vec::new())
        }
        (None, Some(Comparison { literal, expected, actual })) => {
            let has_lines = lines(expected).nth(1).or(lines(text).nth(1)).is_some();
            let first_line =
                if has_lines { Some(lines(&text[..actual.start]).count() + 1) } else { None };
            let (subject, actual) = (
                ComparedText {
                    name: subject,
                    first_line,
                    is_a_guess: matches!(literal.rule, Rule::Contains(_)),
                },
                &text[actual],
            );
            let [wanted, found] = reconciled(literal, expected, actual);
            slip = sentence::slip(&wanted, &found).map(Box::new);
            is_reworded = slip.as_ref().is_some_and(|slip| {
                memchr::memmem::find(expected, slip.expected.trim_end().as_bytes()).is_none()
            });
            let difference = first_difference(subject, &wanted, &found);
            (difference.sentence, difference.cause, diff(&wanted, &found))
        }
        _ => {
            // A longer text is shown below the sentence.
            let wanted = wanted(matcher);
            let found = match lines(text).count() {
                0 => ", but it is empty".into(),
                // Cut short, or named as unwanted, the two would read the same.
                1 if !wanted.contains(&quoted(text)) => format!(", but it is {}", quoted(text)),
                _ => String::new(),
            };
            (format!("{subject} should {wanted}{found}"), wanted, Vec::new())
        }
    };
    let mut finding = Finding::new(Verdict::WrongOutput, sentence_case(&sentence) + ".");
    (finding.evidence.cause, finding.evidence.diff) = (cause, diff);
    finding.evidence.slip = slip;
    if is_reworded {
        let note = "Where the case leaves it free, the expected text is written as yours is.";
        finding.evidence.notes.push(note.into());
    }
    let wrong_part = finding.evidence.slip.as_ref().map_or(text, |slip| slip.actual.as_bytes());
    if !wrong_part.iter().any(u8::is_ascii_digit) {
        return finding;
    }
    let Tolerance { absolute, relative } =
        matcher.kattis.as_ref().map_or(matcher.tolerance, |rules| rules.tolerance);
    finding
        .noting(absolute.map(|amount| format!("Numbers may be off by {amount}.")))
        .noting(relative.map(|share| format!("Numbers may be off by {share} times their size.")))
}

/// Where only numbers count, no line can be blamed for one too many or too few.
fn miscount(subject: &str, matcher: &Matcher, text: &[u8]) -> Option<Finding> {
    if matcher.shown.is_some() || !matcher.ignore.contains(&Ignore::NonNumbers) {
        return None;
    }
    let mut dropped = matcher.ignore.clone();
    dropped.retain(|option| matches!(option, Ignore::Control | Ignore::NonNumbers));
    let [wanted, found] = [matcher.whole_text()?, text].map(|it| normalize(it, &dropped));
    let [due, own] = [&wanted, &found].map(|numbers| NUMBER.find_iter(numbers).count());
    if due == own || text.is_empty() {
        return None;
    }
    let options = matcher.expecting(b"");
    let agreeing = (NUMBER.find_iter(&wanted).zip(NUMBER.find_iter(&found)))
        .take_while(|(due, own)| matches(&options.expecting(due.as_bytes()), own.as_bytes()))
        .count();
    // Cut short from their starts, two long lists would read the same.
    let skipped = agreeing.saturating_sub(2);
    let listed = |count, numbers: &[u8]| {
        let Some(first) = NUMBER.find_iter(numbers).nth(skipped) else { return "no number".into() };
        let dots = if skipped > 0 { "… " } else { "" };
        format!("{} ({dots}{})", counted(count, "number"), clipped(&numbers[first.start()..], 60))
    };
    let sentence = format!(
        "{subject} has {}, but should have {}. Every number counts, also in a prompt.",
        listed(own, &found),
        listed(due, &wanted)
    );
    Some(Finding::new(Verdict::WrongOutput, sentence_case(&sentence)))
}

/// A diff of the texts as they came would point at lines that do not count, or only moved.
fn as_compared(matcher: &Matcher, text: &[u8]) -> Option<(Matcher, Vec<u8>)> {
    let (order, others): (Vec<Ignore>, _) =
        matcher.ignore.iter().partition(|&&option| option == Ignore::LineOrder);
    if order.is_empty() && matcher.drop_lines.is_none() {
        return None;
    }
    let expected = matcher.whole_text()?;
    let options = if order.is_empty() { &order } else { &matcher.ignore };
    let prepared =
        |text| normalize(&without_lines(text, matcher.drop_lines.as_ref()), options).into_owned();
    let ignore = if order.is_empty() { others } else { Vec::new() };
    Some((
        Matcher { ignore, drop_lines: None, ..matcher.expecting(&prepared(expected)) },
        prepared(text),
    ))
}

fn sentence_case(text: &str) -> String {
    if text.starts_with("stderr") {
        return text.into();
    }
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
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
        Rule::Search(pattern) | Rule::ClassroomRegex(pattern) => {
            format!("contain the pattern /{}/", clipped(pattern.source.as_bytes(), 200))
        }
        Rule::OneOf(choices) => choices.iter().take(8).map(wanted).collect::<Vec<_>>().join(" or "),
        Rule::AllOf(parts) => parts.iter().take(8).map(wanted).collect::<Vec<_>>().join(" and "),
        Rule::Not(inner) if matches!(inner.rule, Rule::Absent) => "exist".into(),
        Rule::Not(inner) => {
            format!("not {}", wanted(inner).replace(" or contain ", ", nor contain "))
        }
        Rule::Sha256(digest) => format!("have the SHA-256 {digest}"),
        Rule::LastWords(words) => format!("end with the words {}", quoted(words)),
        Rule::VplNumbers(numbers) => match numbers.trim().strip_prefix('*') {
            Some(last) => format!("end with the numbers {}", quoted(last.trim())),
            None => format!("hold just the numbers {}", quoted(numbers.trim())),
        },
        Rule::Absent => "not exist".into(),
        Rule::Any => "be anything".into(),
    }
}

/// The expected text, beside the part of the output that should have held it.
struct Comparison<'a> {
    literal: &'a Matcher,
    expected: &'a [u8],
    actual: Range<usize>,
}

fn comparison<'a>(matcher: &'a Matcher, text: &[u8]) -> Option<Comparison<'a>> {
    let (expected, at_start, at_end) = match &matcher.rule {
        Rule::Equals(bytes) | Rule::File { bytes, .. } => {
            return Some(Comparison { literal: matcher, expected: bytes, actual: 0..text.len() });
        }
        Rule::StartsWith(start) => (start.as_bytes(), true, false),
        Rule::EndsWith(end) => (end.as_bytes(), false, true),
        Rule::Contains(part) => (part.as_bytes(), false, false),
        Rule::OneOf(choices) => {
            let compared = choices
                .iter()
                .map(|choice| comparison(choice, text))
                .collect::<Option<Vec<_>>>()?;
            let scored = compared
                .into_iter()
                .map(|one| (likeness(one.expected, &text[one.actual.clone()]), one));
            return closest(scored, FAIR_LIKENESS);
        }
        _ => return None,
    };
    // A newline at the front only says that the text starts a line, as every candidate does.
    let expected = expected
        .strip_prefix(b"\n")
        .filter(|rest| !at_start && !rest.is_empty())
        .unwrap_or(expected);
    let edges = line_edges(text, at_end);
    let count = lines(expected).count();
    // The program may have printed a line more or fewer.
    let lengths = [count, count + 1, count.saturating_sub(1)]
        .map(|length| length.max(1).min(edges.len() - 1));
    let runs = lengths
        .into_iter()
        .flat_map(|length| edges.windows(length + 1).map(move |run| run[0]..run[length]));
    let placed =
        runs.filter(|run| (!at_start || run.start == 0) && (!at_end || run.end == text.len()));
    let scored = placed.map(|mut run| {
        // Where the expected text stops in mid-line, the newline after it is no difference.
        run.end -= usize::from(
            !at_end && !expected.ends_with(b"\n") && text[run.clone()].ends_with(b"\n"),
        );
        (likeness(expected, &text[run.clone()]), run)
    });
    let mut actual = closest(scored, if at_start || at_end { 0.0 } else { FAIR_LIKENESS })?;
    if !at_end {
        actual.end -= free_tail(expected, &text[actual.clone()]);
    }
    if text[actual.clone()] != *expected {
        Some(Comparison { literal: matcher, expected, actual })
    } else {
        None
    }
}

/// How much of the last line comes after all that is expected of it, and so may be anything.
fn free_tail(expected: &[u8], actual: &[u8]) -> usize {
    let [wanted, found] = [expected, actual].map(|text| lines(text).last().unwrap_or_default());
    found.strip_prefix(wanted).map_or(0, <[u8]>::len)
}

/// Where each line starts and the last one ends, for a bounded number of lines.
fn line_edges(text: &[u8], from_the_end: bool) -> Vec<usize> {
    let skipped = if from_the_end { lines(text).count().saturating_sub(LINES_SEARCHED) } else { 0 };
    let ends = lines(text).scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    [0].into_iter().chain(ends).skip(skipped).take(LINES_SEARCHED + 1).collect()
}

/// Of equally close candidates the first wins: teachers list the usual form first.
fn closest<T>(scored: impl Iterator<Item = (f64, T)>, least: f64) -> Option<T> {
    let (likeness, best) = scored.min_by(|(one, _), (other, _)| other.total_cmp(one))?;
    if likeness >= least { Some(best) } else { None }
}

/// From 0 for nothing in common to 1 for the same.
fn likeness(one: &[u8], other: &[u8]) -> f64 {
    let head = |text: &[u8]| String::from_utf8_lossy(&text[..text.len().min(200)]).into_owned();
    strsim::normalized_levenshtein(&head(one), &head(other))
}

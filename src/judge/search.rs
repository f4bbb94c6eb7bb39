//! Looks for a literal text in an output, under a matcher's options.
//!
//! An option may drop the newline or space that ends the expected text. The output must still have
//! a break there, or `Total: 5` would be found in `Total: 599`.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem;

use super::normalize::{NUMBER, normalize, splits_a_sign, without_control, without_punctuation};
use crate::model::{Ignore, Tolerance};

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Whole,
    Start,
    End,
    Anywhere,
}

/// What must lie just outside one end of a match, if the output goes on there.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Anything,
    /// Not more of the same word or number.
    Token,
    Space,
    Line,
}

pub struct Search<'a> {
    expected: Cow<'a, [u8]>,
    actual: Cow<'a, [u8]>,
    place: Anchor,
    edges: [Edge; 2],
    /// Where in `actual` whitespace was dropped altogether.
    gaps: Vec<usize>,
}

impl<'a> Search<'a> {
    pub fn new(expected: &'a [u8], actual: &'a [u8], place: Anchor, ignore: &[Ignore]) -> Self {
        let edges =
            if place == Anchor::Whole { [Edge::Anything; 2] } else { edges(expected, ignore) };
        let (compared, mut gaps) = (normalize(actual, ignore), Vec::new());
        if ignore.contains(&Ignore::AllSpace) && edges != [Edge::Anything; 2] {
            let others: Vec<Ignore> =
                ignore.iter().copied().filter(|&option| option != Ignore::AllSpace).collect();
            for word in normalize(actual, &others)
                .split(u8::is_ascii_whitespace)
                .filter(|word| !word.is_empty())
            {
                let start = gaps.last().copied().unwrap_or(0);
                // A space stays between two numbers.
                gaps.push(start + usize::from(compared.get(start) == Some(&b' ')) + word.len());
            }
        }
        Self { expected: normalize(expected, ignore), actual: compared, place, edges, gaps }
    }

    pub fn succeeds(&self, tolerance: Tolerance) -> bool {
        let (expected, actual) = (&*self.expected, &*self.actual);
        if tolerance.is_given() && NUMBER.is_match(expected) {
            return self.succeeds_within(tolerance);
        }
        match self.place {
            Anchor::Whole => actual == expected,
            _ if expected.is_empty() => true,
            Anchor::Start => actual.starts_with(expected) && self.has_edges(0..expected.len()),
            Anchor::End => {
                actual.ends_with(expected)
                    && self.has_edges(actual.len() - expected.len()..actual.len())
            }
            Anchor::Anywhere if self.edges == [Edge::Anything; 2] => {
                memmem::find(actual, expected).is_some()
            }
            Anchor::Anywhere => {
                let finder = AhoCorasick::builder()
                    .kind(Some(AhoCorasickKind::NoncontiguousNFA))
                    .build([expected]);
                finder.is_ok_and(|finder| {
                    finder.find_overlapping_iter(actual).any(|found| self.has_edges(found.range()))
                })
            }
        }
    }

    fn has_edges(&self, found: Range<usize>) -> bool {
        let outside = [found.start.checked_sub(1), Some(found.end)].map(|at| self.actual.get(at?));
        [found.start, found.end].into_iter().zip(outside).zip(self.edges).all(
            |((at, outside), edge)| match (outside, edge) {
                (None, _) | (_, Edge::Anything) => true,
                (Some(byte), Edge::Line) => *byte == b'\n',
                (Some(byte), Edge::Space) => byte.is_ascii_whitespace(),
                (Some(_), Edge::Token) => {
                    self.gaps.binary_search(&at).is_ok() || !splits_a_token(&self.actual, at)
                }
            },
        )
    }

    fn succeeds_within(&self, tolerance: Tolerance) -> bool {
        let (wanted, found) = (numbers(&self.expected), numbers(&self.actual));
        let (Some(spare), Some(first), Some(last)) =
            (found.len().checked_sub(wanted.len()), wanted.first(), wanted.last())
        else {
            return false;
        };
        let (head, tail) = (&self.expected[..first.place.start], &self.expected[last.place.end..]);
        let between = |text: &'_ [u8], numbers: &[Number], index: usize| {
            numbers
                .get(index + 1)
                .map_or(text.len()..text.len(), |next| numbers[index].place.end..next.place.start)
        };
        let fits = |offset: usize, index: usize| {
            let is_last = index + 1 == wanted.len();
            wanted[index].is_close_to(&found[offset + index], tolerance)
                && (is_last
                    || self.expected[between(&self.expected, &wanted, index)]
                        == self.actual[between(&self.actual, &found, offset + index)])
        };
        // What failed at one offset mostly fails at the next, and trying it first keeps this linear.
        let mut last_misfit = 0;
        (0..=spare).any(|offset| {
            let (from, to) =
                (found[offset].place.start, found[offset + wanted.len() - 1].place.end);
            if !self.actual[..from].ends_with(head) || !self.actual[to..].starts_with(tail) {
                return false;
            }
            let whole = from - head.len()..to + tail.len();
            let is_placed = (whole.start == 0
                || matches!(self.place, Anchor::End | Anchor::Anywhere))
                && (whole.end == self.actual.len()
                    || matches!(self.place, Anchor::Start | Anchor::Anywhere));
            if !is_placed || !self.has_edges(whole) || !fits(offset, last_misfit) {
                return false;
            }
            (0..wanted.len())
                .find(|&index| !fits(offset, index))
                .inspect(|&index| last_misfit = index)
                .is_none()
        })
    }
}

/// For the start and the end, from what the options drop there.
fn edges(expected: &[u8], ignore: &[Ignore]) -> [Edge; 2] {
    let has = |option| ignore.contains(&option);
    let text = if has(Ignore::Control) { without_control(expected) } else { expected.into() };
    let text = if has(Ignore::Punctuation) { without_punctuation(&text).into() } else { text };
    let (start, end) = (text.trim_ascii_start(), text.trim_ascii_end());
    let margins = [&text[..text.len() - start.len()], &text[end.len()..]];
    let lost_edge = [expected.first() != text.first(), expected.last() != text.last()];
    [0, 1].map(|side| {
        let (margin, is_end) = (margins[side], side == 1);
        if has(Ignore::AllSpace) && (has(Ignore::NonNumbers) || !margin.is_empty()) {
            Edge::Token
        } else if has(Ignore::NonNumbers)
            || (has(Ignore::SpaceAmount) || has(Ignore::OuterSpace)) && !margin.is_empty()
        {
            Edge::Space
        } else if has(Ignore::TrailingSpace) && is_end && margin.ends_with(b"\n")
            || has(Ignore::BlankLines) && !is_end && margin.contains(&b'\n')
        {
            Edge::Line
        } else if has(Ignore::TrailingSpace) && is_end && !margin.is_empty() {
            Edge::Space
        } else if lost_edge[side] && margin.is_empty() {
            Edge::Token
        } else {
            Edge::Anything
        }
    })
}

/// Whether a word or a number runs across `at`.
fn splits_a_token(text: &[u8], at: usize) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    match (&text[..at], &text[at..]) {
        ([.., before], [after, ..]) if is_letter(before) && is_letter(after) => true,
        ([.., b'0'..=b'9'], [b'.', b'0'..=b'9', ..]) | ([.., b'-' | b'.'], [b'0'..=b'9', ..]) => {
            true
        }
        _ => splits_a_sign(text, at),
    }
}

struct Number<'a> {
    place: Range<usize>,
    text: &'a [u8],
    /// Large whole numbers would round to the same float.
    whole: Option<i128>,
    value: Option<f64>,
}

fn numbers(text: &[u8]) -> Vec<Number<'_>> {
    let number = |found: regex::bytes::Match<'_>| {
        let written = str::from_utf8(found.as_bytes()).unwrap_or_default();
        let value = written.parse().ok().filter(|value: &f64| value.is_finite());
        Number {
            place: found.range(),
            text: &text[found.range()],
            whole: written.parse().ok(),
            value,
        }
    };
    NUMBER.find_iter(text).map(number).collect()
}

impl Number<'_> {
    fn is_close_to(&self, other: &Self, tolerance: Tolerance) -> bool {
        match (self.whole.zip(other.whole), self.value.zip(other.value)) {
            (Some((wanted, found)), _) => {
                wanted.abs_diff(found) as f64 <= tolerance.around(wanted as f64)
            }
            (None, Some((wanted, found))) => tolerance.allows(wanted, found),
            (None, None) => self.text == other.text,
        }
    }
}

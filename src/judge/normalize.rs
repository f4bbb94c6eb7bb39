//! Removes from a text what a matcher ignores.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::{Ignore, Pattern, fixed_pattern};

pub static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?-u)[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
});
/// What may stand between a minus and its number.
pub const AFTER_A_SIGN: &str = r"\(?(?:[A-Za-z]{0,3}\p{Sc}\s?)?";
/// A minus of any spelling, the currency symbol that may follow it, and the start of its number.
static SIGN: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(&format!(r"[-−–]({AFTER_A_SIGN})(\.?[0-9])")));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"(?-u)\x1b\[[0-?]*[ -/]*[@-~]"));

/// Without terminal escape sequences, and without control characters other than tab and newline.
pub fn without_control(text: &[u8]) -> Cow<'_, [u8]> {
    let is_control = |byte: &u8| byte.is_ascii_control() && !b"\t\n".contains(byte);
    if text.iter().any(is_control) {
        closed_up(ESCAPE.replace_all(text, &b""[..]).split(is_control)).into()
    } else {
        text.into()
    }
}

/// `-$5` becomes `$-5`, so that the sign stays when the symbol goes.
fn with_signs_at_numbers(text: &[u8]) -> Cow<'_, [u8]> {
    SIGN.replace_all(text, &b"$1-$2"[..])
}

/// Whether a minus just before `at` belongs to a number after it.
pub fn splits_a_sign(text: &[u8], at: usize) -> bool {
    /// More than a minus and a currency symbol can take.
    const REACH: usize = 16;
    let start = at.saturating_sub(REACH);
    let mut signs = SIGN.find_iter(&text[start..text.len().min(at + REACH)]);
    signs.any(|sign| start + sign.start() < at && at < start + sign.end())
}

/// Joins what is left of a text, with a space only where two numbers would become one.
fn closed_up<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut text = Vec::new();
    for piece in pieces {
        if let ([.., b'0'..=b'9'], [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..])
        | ([.., b'0'..=b'9', b'.'], [b'0'..=b'9', ..]) = (&text[..], piece)
        {
            text.push(b' ');
        }
        text.extend_from_slice(piece);
    }
    text
}

/// What belongs to a number stays, or `-7.5` would be `75`.
pub fn without_punctuation(text: &[u8]) -> Vec<u8> {
    let text = &*with_signs_at_numbers(text);
    let is_kept = |at: usize| {
        let (before, rest) = (text[..at].last(), &text[at + 1..]);
        let starts_a_word = !before.is_some_and(|byte| byte.is_ascii_alphabetic() || *byte == b'.');
        !text[at].is_ascii_punctuation()
            || match (text[at], rest) {
                (b'-', [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => true,
                (b'.', [b'0'..=b'9', ..]) if starts_a_word => true,
                (_, [b'0'..=b'9', ..]) => before.is_some_and(u8::is_ascii_digit),
                _ => false,
            }
    };
    let mut start = 0;
    closed_up(
        (0..text.len())
            .filter(|&at| !is_kept(at))
            .chain([text.len()])
            .map(|dropped| &text[std::mem::replace(&mut start, dropped + 1)..dropped]),
    )
}

pub fn without_lines<'a>(text: &'a [u8], unwanted: Option<&Pattern>) -> Cow<'a, [u8]> {
    let Some(unwanted) = unwanted else { return text.into() };
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    joined(lines.filter(|line| !unwanted.is_match(line.strip_suffix(b"\n").unwrap_or(line))), b"")
        .into()
}

/// Applies the options in a fixed order, so that the order they were written in does not matter.
pub fn normalize<'a>(text: &'a [u8], ignore: &[Ignore]) -> Cow<'a, [u8]> {
    use Ignore::{
        AllSpace, BlankLines, Case, Control, LineOrder, NonNumbers, OuterSpace, Punctuation,
        SpaceAmount, TrailingSpace,
    };
    let apply_all = |text: &'a [u8]| {
        [
            Control,
            Case,
            NonNumbers,
            Punctuation,
            BlankLines,
            TrailingSpace,
            OuterSpace,
            SpaceAmount,
            AllSpace,
        ]
        .into_iter()
        .filter(|option| ignore.contains(option))
        .fold(Cow::from(text), |text, option| apply(&text, option).into())
    };
    if !ignore.contains(&LineOrder) {
        return apply_all(text);
    }
    // A line at a time, since some options would run the lines together.
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let mut lines: Vec<_> =
        lines.map(|line| apply_all(line.strip_suffix(b"\n").unwrap_or(line))).collect();
    if [BlankLines, NonNumbers, SpaceAmount, AllSpace].iter().any(|option| ignore.contains(option))
    {
        lines.retain(|line| !line.is_empty());
    }
    lines.sort_unstable();
    lines.iter().flat_map(|line| line.iter().chain(b"\n")).copied().collect()
}

fn apply(text: &[u8], option: Ignore) -> Vec<u8> {
    let words = || text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match option {
        Ignore::Control => without_control(text).into_owned(),
        Ignore::Case => (text.utf8_chunks())
            .flat_map(|chunk| [chunk.valid().to_lowercase().as_bytes(), chunk.invalid()].concat())
            .collect(),
        Ignore::NonNumbers => {
            let text = with_signs_at_numbers(text);
            joined(NUMBER.find_iter(&text).map(|found| found.as_bytes()), b" ")
        }
        Ignore::BlankLines => {
            let lines = text.split_inclusive(|&byte| byte == b'\n');
            joined(lines.filter(|line| !line.trim_ascii().is_empty()), b"")
        }
        Ignore::TrailingSpace => {
            let mut text =
                joined(text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end), b"\n");
            text.pop_if(|last| *last == b'\n');
            text
        }
        Ignore::SpaceAmount => joined(words(), b" "),
        Ignore::AllSpace => closed_up(words()),
        Ignore::Punctuation => without_punctuation(text),
        Ignore::OuterSpace => joined(
            without_outer_space(text)
                .split(|&byte| byte == b'\n')
                .map(|line| line.strip_suffix(b"\r").unwrap_or(line)),
            b"\n",
        ),
        Ignore::LineOrder => text.into(),
    }
}

/// As JavaScript's `trim` has it: Unicode's spaces and a byte-order mark go too.
fn without_outer_space(text: &[u8]) -> &[u8] {
    let is_space =
        |letter: char| letter.is_whitespace() && letter != '\u{85}' || letter == '\u{feff}';
    let first = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text = &text[first.len() - first.trim_start_matches(is_space).len()..];
    let last = text
        .utf8_chunks()
        .last()
        .filter(|chunk| chunk.invalid().is_empty())
        .map_or("", |chunk| chunk.valid());
    &text[..text.len() - last.len() + last.trim_end_matches(is_space).len()]
}

fn joined<'a>(pieces: impl Iterator<Item = &'a [u8]>, separator: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, piece) in pieces.enumerate() {
        if index > 0 {
            text.extend_from_slice(separator);
        }
        text.extend_from_slice(piece);
    }
    text
}

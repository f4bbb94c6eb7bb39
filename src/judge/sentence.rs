//! The first difference between two texts, in words.

use unicode_normalization::char::is_combining_mark;

use super::diff::{agreeing_lines, common_prefix, content, lines};
use crate::model::Slip;
use crate::model::visible::{character_start, clipped, quoted};

pub struct Difference {
    /// Starts in lower case and has no full stop.
    pub sentence: String,
    /// The same for the same slip, wherever in the output it falls.
    pub cause: String,
}

/// What is being compared.
pub struct ComparedText<'a> {
    /// "the output", "stderr".
    pub name: &'a str,
    /// Where the compared part starts in the whole text, from 1. `None` if that has one line.
    pub first_line: Option<usize>,
    /// Whether the expected text may be anywhere, so that the compared part is only the most like it.
    pub is_a_guess: bool,
}

/// The first line that differs, unless it is too long for a string in a program.
pub fn slip(expected: &[u8], actual: &[u8]) -> Option<Slip> {
    const LONGEST: usize = 300;
    let agreed = agreeing_lines(expected, actual);
    let line_of = |text| {
        Some(
            String::from_utf8_lossy(lines(text).nth(agreed).filter(|line| line.len() <= LONGEST)?)
                .into(),
        )
    };
    Some(Slip { expected: line_of(expected)?, actual: line_of(actual)? })
}

pub fn first_difference(
    ComparedText { name: subject, first_line, is_a_guess }: ComparedText,
    expected: &[u8],
    actual: &[u8],
) -> Difference {
    let agreed = agreeing_lines(expected, actual);
    let line_of = |text| lines(text).nth(agreed).unwrap_or_default();
    let (wanted, found) = (line_of(expected), line_of(actual));
    let place =
        first_line.map_or(subject.into(), |first| format!("line {} of {subject}", first + agreed));
    // A stray CR or NUL has one source wherever it shows; a space in mid-line is its words' own.
    let invisible = |what: String, name: &str| Difference {
        sentence: format!("{place} {what}: {}", quoted(content(found))),
        cause: if name == "a space" { changed_words(wanted, found) } else { what },
    };
    let slip = |what: String| Difference { sentence: format!("{place} {what}"), cause: what };
    let whole = |what: String| Difference { sentence: format!("{subject} {what}"), cause: what };
    let is_blank = |line: &[u8]| line == b"\n";

    if actual.is_empty() {
        let sentence =
            format!("{subject} is empty, but should start with {}", quoted(content(wanted)));
        Difference { sentence, cause: "is empty".into() }
    } else if expected.is_empty() {
        whole(format!("should be empty, but starts with {}", quoted(content(found))))
    } else if wanted.strip_suffix(b"\n") == Some(found) && !found.is_empty() {
        whole("lacks its last newline".into())
    } else if found.strip_suffix(b"\n") == Some(wanted) {
        whole("has an extra newline at the end".into())
    } else if is_blank(wanted) {
        slip("should be a blank line".into())
    } else if is_blank(found) {
        slip("is an extra blank line".into())
    } else if found.is_empty() {
        whole(format!("stops early: {} should come next", quoted(content(wanted))))
    } else if wanted.is_empty() {
        whole(format!("should end there, but goes on with {}", quoted(content(found))))
    } else if let Some(name) = invisible_surplus(wanted, found) {
        invisible(format!("has {name} that should not be there"), name)
    } else if let Some(name) = invisible_surplus(found, wanted) {
        invisible(format!("lacks {name}"), name)
    } else {
        let from = character_start(found, common_prefix(wanted, found).saturating_sub(40));
        let from = if wanted.len().max(found.len()) <= 80 { 0 } else { from };
        let piece = |line: &[u8]| {
            let lead = if from > 0 { "…" } else { "" };
            format!("\"{lead}{}\"", clipped(content(&line[from..]), 80))
        };
        let mut sentence = format!("{place} is {}, but should be {}", piece(found), piece(wanted));
        if is_a_guess && first_line.is_some() {
            sentence = format!(
                "{subject} should contain {}; the closest is {}",
                piece(wanted),
                piece(found)
            );
        }
        if let Some([own, due]) =
            look_alikes(content(found), content(wanted), piece(found) == piece(wanted))
        {
            let sentence =
                format!("{place} has {own} where it should have {due}, in {}", piece(found));
            return Difference { sentence, cause: format!("{own} for {due}") };
        }
        Difference { sentence, cause: changed_words(wanted, found) }
    }
}

/// Names the first letters that differ, each with its accents, if the eye would pass over them.
pub fn look_alikes(found: &[u8], wanted: &[u8], are_shown_alike: bool) -> Option<[String; 2]> {
    let from = |line: &[u8], at: usize| {
        String::from_utf8_lossy(&line[at..line.len().min(at + 80)]).into_owned()
    };
    let mut at = character_start(found, common_prefix(found, wanted));
    while at > 0 && [found, wanted].iter().any(|line| from(line, at).starts_with(is_combining_mark))
    {
        at = character_start(found, at - 1);
    }
    let [found, wanted] = [found, wanted].map(|line| from(line, at));
    let first_letter = |text: &str| {
        let accents = text.chars().skip(1).take_while(|&letter| is_combining_mark(letter));
        Some(String::from_iter([text.chars().next()?].into_iter().chain(accents)))
    };
    let (own, due) = (first_letter(&found)?, first_letter(&wanted)?);
    let shape = |text: &str| unicode_security::skeleton(text).take(2).collect::<String>();
    let is_alike = !(own.is_ascii() && due.is_ascii()) && shape(&found) == shape(&wanted);
    let name = |letter: String| {
        let codes = Vec::from_iter(letter.chars().map(|it| format!("U+{:04X}", u32::from(it))));
        let accent = if codes.len() > 1 { ", a letter and a combining accent" } else { "" };
        format!("{} ({}{accent})", quoted(&letter), codes.join(" "))
    };
    if is_alike || are_shown_alike { Some([own, due].map(name)) } else { None }
}

/// The words that differ between two lines, which stay the same in whatever line a typo shows.
fn changed_words(wanted: &[u8], found: &[u8]) -> String {
    let [wanted, found] = [wanted, found]
        .map(|line| content(line).splitn(200, |&byte| byte == b' ').collect::<Vec<_>>());
    let mut before = wanted.iter().zip(&found).take_while(|(one, other)| one == other).count();
    let mut after = wanted[before..]
        .iter()
        .rev()
        .zip(found[before..].iter().rev())
        .take_while(|(one, other)| one == other)
        .count();
    // Words that are only missing, or only extra, are told by a neighbour.
    let has_none = |words: &[&[u8]]| words[before..words.len() - after].concat().is_empty();
    if has_none(&wanted) || has_none(&found) {
        if after > 0 { after -= 1 } else { before = before.saturating_sub(1) }
    }
    let [wanted, found] =
        [wanted, found].map(|words| quoted(words[before..words.len() - after].join(&b' ')));
    format!("{found} for {wanted}")
}

/// Names the invisible character that `longer` has where it first departs from `shorter`, if
/// leaving out a run of them mends the line.
fn invisible_surplus(shorter: &[u8], longer: &[u8]) -> Option<&'static str> {
    let (shorter, longer) = (content(shorter), content(longer));
    if longer != shorter && crate::model::without_mark(longer) == shorter {
        return Some("a byte-order mark");
    }
    let at = common_prefix(shorter, longer);
    let surplus = longer[at..].strip_suffix(&shorter[at..])?;
    if !surplus.iter().all(|&byte| byte == b' ' || byte.is_ascii_control()) {
        return None;
    }
    Some(match surplus.first()? {
        b' ' if at == shorter.len() => "a trailing space",
        b' ' => "a space",
        b'\t' => "a tab",
        b'\r' => "a carriage return (CR)",
        0 => "a NUL byte",
        _ => "a control character",
    })
}

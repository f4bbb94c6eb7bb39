//! Removes from a text what a matcher ignores.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::Ignore;

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

pub static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"));
static CONTROL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]"));

/// Without terminal escape sequences, and without control characters other than tab and newline.
pub fn without_control(text: &[u8]) -> Cow<'_, [u8]> {
    if text.iter().any(|&byte| byte.is_ascii_control() && byte != b'\n') {
        CONTROL.replace_all(text, &b""[..])
    } else {
        text.into()
    }
}

/// Applies the options in a fixed order, so that the order they were written in does not matter.
pub fn normalize<'a>(text: &'a [u8], ignore: &[Ignore]) -> Cow<'a, [u8]> {
    use Ignore::{AllSpace, BlankLines, Case, Control, NonNumbers, SpaceAmount, TrailingSpace};
    [Control, Case, NonNumbers, BlankLines, TrailingSpace, SpaceAmount, AllSpace]
        .into_iter()
        .filter(|option| ignore.contains(option))
        .fold(text.into(), |text, option| apply(&text, option).into())
}

fn apply(text: &[u8], option: Ignore) -> Vec<u8> {
    let words = || text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    match option {
        Ignore::Control => without_control(text).into_owned(),
        Ignore::Case => (text.utf8_chunks())
            .flat_map(|chunk| [chunk.valid().to_lowercase().as_bytes(), chunk.invalid()].concat())
            .collect(),
        Ignore::NonNumbers => joined(NUMBER.find_iter(text).map(|found| found.as_bytes()), b" "),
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
        Ignore::AllSpace => joined(words(), b""),
    }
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

//! Spells values, and text so that no editor can damage it.

use toml_edit::{Array, InlineTable, Key, Value};

use crate::model::visible::is_deceptive;

const MOST_BYTES: usize = 2000;
const MOST_LINES: usize = 40;

/// The text, if it is small enough and fit to stand in a case file.
pub fn inline(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() <= MOST_BYTES && text.lines().count() <= MOST_LINES)
}

pub fn one_line(text: &str) -> String {
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// On several lines if the text has them, with any space at a line's end escaped.
pub fn block(text: &str) -> Value {
    if text.lines().count() < 2 {
        return spelled(&one_line(text));
    }
    let line = |line: &str| {
        let body: String = line.chars().map(escaped).collect();
        body.strip_suffix(' ').map_or(body.clone(), |rest| format!("{rest}\\u0020"))
    };
    spelled(&format!("\"\"\"\n{}\"\"\"", text.split('\n').map(line).collect::<Vec<_>>().join("\n")))
}

fn escaped(letter: char) -> String {
    match letter {
        '"' | '\\' | '\n' | '\r' | '\t' => letter.escape_default().collect(),
        _ if is_deceptive(letter) => format!("\\u{:04X}", u32::from(letter)),
        _ => letter.into(),
    }
}

pub fn text(text: &str) -> Value {
    spelled(&one_line(text))
}

fn spelled(source: &str) -> Value {
    source.parse().expect("whatever TOML forbids has been escaped")
}

pub fn words(all: &[String]) -> Value {
    all.iter().map(|word| text(word)).collect()
}

/// Bare if it may be.
pub fn key(name: &str) -> Key {
    if name.contains(is_deceptive) {
        one_line(name).parse().expect("whatever TOML forbids has been escaped")
    } else {
        Key::new(name)
    }
}

/// On one line, in braces.
pub fn table<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    entries.into_iter().map(|(name, value)| (key(name), value)).collect::<InlineTable>().into()
}

/// A list with each item on a line of its own.
pub fn rows(items: impl IntoIterator<Item = Value>) -> Value {
    let mut list: Array = items.into_iter().collect();
    list.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
    list.set_trailing("\n");
    list.set_trailing_comma(true);
    list.into()
}

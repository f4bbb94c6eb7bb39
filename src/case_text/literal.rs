//! Writes values as TOML, and text so that no editor can damage it.

use crate::model::Exit;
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
pub fn block(text: &str) -> String {
    if text.lines().count() < 2 {
        return one_line(text);
    }
    let line = |line: &str| {
        let body: String = line.chars().map(escaped).collect();
        body.strip_suffix(' ').map_or(body.clone(), |rest| format!("{rest}\\u0020"))
    };
    format!("\"\"\"\n{}\"\"\"", text.split('\n').map(line).collect::<Vec<_>>().join("\n"))
}

fn escaped(letter: char) -> String {
    match letter {
        '"' | '\\' | '\n' | '\r' | '\t' => letter.escape_default().collect(),
        _ if is_deceptive(letter) => format!("\\u{:04X}", u32::from(letter)),
        _ => letter.into(),
    }
}

/// Bare if it may be.
pub fn key(name: &str) -> String {
    let is_bare = !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_bare { name.into() } else { one_line(name) }
}

pub fn list<T>(items: &[T], spell: impl FnMut(&T) -> String) -> String {
    format!("[{}]", items.iter().map(spell).collect::<Vec<_>>().join(", "))
}

pub fn exit_text(exit: &Exit) -> String {
    match exit {
        Exit::OneOf(codes) if codes.len() == 1 => codes[0].to_string(),
        Exit::OneOf(codes) => format!("{codes:?}"),
        Exit::Nonzero => one_line("nonzero"),
        Exit::Waiting => one_line("waiting"),
        Exit::Any => one_line("any"),
    }
}

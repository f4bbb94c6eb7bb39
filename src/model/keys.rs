//! Key presses, as a suite writes them and as an xterm sends them.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use super::Signal;
use super::fixed_pattern;

/// A name in angle brackets, a whole escape sequence such as a mouse click, or one character.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?s)<([A-Za-z][A-Za-z0-9]*(?:-[^\s>]+)?)>|\x1b\[[0-?]*[@-~]|.")
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Keys {
    pub source: String,
    presses: Vec<String>,
}

impl Keys {
    pub const NAMES: [(&str, &str); 32] = [
        ("Enter", "\r"),
        ("Tab", "\t"),
        ("S-Tab", "\x1b[Z"),
        ("Esc", "\x1b"),
        ("Escape", "\x1b"),
        ("Space", " "),
        ("Backspace", "\x7f"),
        ("BS", "\x7f"),
        ("lt", "<"),
        ("Up", "\x1b[A"),
        ("Down", "\x1b[B"),
        ("Right", "\x1b[C"),
        ("Left", "\x1b[D"),
        ("Home", "\x1b[H"),
        ("End", "\x1b[F"),
        ("Insert", "\x1b[2~"),
        ("Delete", "\x1b[3~"),
        ("Del", "\x1b[3~"),
        ("PageUp", "\x1b[5~"),
        ("PageDown", "\x1b[6~"),
        ("F1", "\x1bOP"),
        ("F2", "\x1bOQ"),
        ("F3", "\x1bOR"),
        ("F4", "\x1bOS"),
        ("F5", "\x1b[15~"),
        ("F6", "\x1b[17~"),
        ("F7", "\x1b[18~"),
        ("F8", "\x1b[19~"),
        ("F9", "\x1b[20~"),
        ("F10", "\x1b[21~"),
        ("F11", "\x1b[23~"),
        ("F12", "\x1b[24~"),
    ];

    /// The error is a name that no key has.
    pub fn parse(source: &str) -> Result<Self, &str> {
        let presses = KEY.captures_iter(source).map(|found| match found.get(1) {
            Some(name) => named(name.as_str()).ok_or(name.as_str()),
            None => Ok(found[0].into()),
        });
        Ok(Self { source: source.into(), presses: presses.collect::<Result<_, _>>()? })
    }

    pub fn presses(&self) -> &[String] {
        &self.presses
    }

    /// What a press sends once the program has asked for application keys, as curses does.
    pub fn for_application(press: &str) -> String {
        match press.strip_prefix("\x1b[") {
            Some(letter @ ("A" | "B" | "C" | "D" | "H" | "F")) => format!("\x1bO{letter}"),
            _ => press.into(),
        }
    }

    /// Whether a terminal would turn one of them into this signal.
    pub fn raises(&self, signal: Signal) -> bool {
        self.presses.iter().any(|press| {
            matches!((&**press, signal), ("\x03", Signal::Interrupt) | ("\x1c", Signal::Quit))
        })
    }
}

fn named(name: &str) -> Option<String> {
    let name = name.to_ascii_uppercase();
    match name.strip_prefix("C-").or(name.strip_prefix("CTRL-")).map(str::as_bytes) {
        Some(&[letter @ b'@'..=b'_']) => Some(char::from(letter - b'@').into()),
        _ => Keys::NAMES
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(&name))
            .map(|&(_, bytes)| bytes.into()),
    }
}

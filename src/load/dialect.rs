//! Rewrites other tools' regular expressions, or says why one has no equal here.

use std::iter::Peekable;
use std::str::Chars;

use crate::model::{in_units, unit_as_char};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// POSIX extended, as the GNU C library reads it: byte by byte.
    Posix { by_line: bool },
    /// For a text that is `in_units`.
    JavaScript,
}

/// Why a pattern has no equal here.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("it repeats a repetition")]
    RepeatedRepetition,
    #[error("it has a `{{` that starts no count")]
    StrayBrace,
    #[error("it has a `(?` that sets options or looks around")]
    GroupOptions,
    #[error("it ends with a backslash")]
    LastBackslash,
    #[error("it has a back-reference or a numbered character")]
    BackReference,
    #[error("it has a `[` that is never closed")]
    OpenClass,
    #[error("it has a collating element")]
    CollatingElement,
    /// In the last line of its message, the `regex` crate gives the reason.
    #[error("{}", .0.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))]
    Refused(#[from] regex::Error),
}

/// JavaScript's `.` stops at four line ends.
const SCRIPT_DOT: &str = r"[^\r\n\x{2028}\x{2029}]";
/// JavaScript's whitespace lacks U+0085, and has the byte-order mark, here as `unit_as_char` gives it.
const SCRIPT_SPACE: &str = r"[\s\x{106FF}--\x{85}]";

pub fn translate(source: &str, dialect: Dialect) -> Result<String, PatternError> {
    let is_script = dialect == Dialect::JavaScript;
    let mut pattern = String::from(match dialect {
        Dialect::Posix { by_line: true } => "(?m-u)",
        Dialect::Posix { by_line: false } => "(?s-u)",
        Dialect::JavaScript => "",
    });
    let source = if is_script { in_units(source) } else { source.into() };
    let (mut rest, mut after_repeat, mut depth) = (source.chars().peekable(), false, 0);
    while let Some(letter) = rest.next() {
        let is_count = letter == '{' && count_follows(rest.clone(), is_script);
        let is_repeat = "*+?".contains(letter) || is_count;
        if is_repeat && after_repeat && !(is_script && letter == '?') {
            return Err(PatternError::RepeatedRepetition);
        }
        after_repeat = is_repeat;
        match letter {
            '\\' => pattern += &escape(&mut rest, is_script, false)?,
            '[' => pattern += &class(&mut rest, dialect)?,
            '{' if is_count => {
                let count: String = rest.by_ref().take_while(|&letter| letter != '}').collect();
                pattern += &format!("{{{}{count}}}", if count.starts_with(',') { "0" } else { "" });
            }
            '{' if !is_script => return Err(PatternError::StrayBrace),
            '(' if rest.peek() == Some(&'?') && !(is_script && only_groups(rest.clone())) => {
                return Err(PatternError::GroupOptions);
            }
            '.' if is_script => pattern += SCRIPT_DOT,
            ')' if depth == 0 && !is_script => pattern += r"\)",
            '{' | '}' => pattern += &literal(letter),
            _ => {
                match letter {
                    '(' => depth += 1,
                    ')' => depth -= 1,
                    _ => {}
                }
                pattern.push(letter);
            }
        }
    }
    regex::bytes::Regex::new(&pattern)?;
    Ok(pattern)
}

fn literal(letter: char) -> String {
    regex::escape(&letter.to_string())
}

/// Whether a JavaScript group that goes on with `?` is a plain or a named one.
fn only_groups(rest: Peekable<Chars>) -> bool {
    let start: String = rest.take(3).collect();
    start.starts_with("?:") || start.starts_with("?<") && !start.ends_with(['=', '!'])
}

/// What follows JavaScript's `\x` or `\u`, which without its digits is only that letter.
fn numbered_unit(rest: &mut Peekable<Chars>, letter: char) -> char {
    let length = if letter == 'x' { 2 } else { 4 };
    let digits: String = rest.clone().take(length).take_while(char::is_ascii_hexdigit).collect();
    match u16::from_str_radix(&digits, 16) {
        Ok(unit) if digits.len() == length => {
            rest.nth(length - 1);
            unit_as_char(unit)
        }
        _ => letter,
    }
}

fn count_follows(rest: Peekable<Chars>, needs_least: bool) -> bool {
    let text: String = rest.take(12).collect();
    text.split_once('}').is_some_and(|(count, _)| {
        !count.is_empty()
            && count.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
            && !(needs_least && count.starts_with(','))
    })
}

/// What follows a backslash.
fn escape(
    rest: &mut Peekable<Chars>,
    is_script: bool,
    in_class: bool,
) -> Result<String, PatternError> {
    Ok(match (rest.next().ok_or(PatternError::LastBackslash)?, is_script) {
        ('0'..='9', _) | ('k' | 'c', true) => {
            return Err(PatternError::BackReference);
        }
        ('b', true) if in_class => r"\x08".into(),
        ('w', _) => "[[:word:]]".into(),
        ('W', _) => "[[:^word:]]".into(),
        (edge @ ('b' | 'B'), _) | (edge @ ('<' | '>'), false) => format!(r"(?-u:\{edge})"),
        ('`', false) => r"\A".into(),
        ('\'', false) => r"\z".into(),
        ('d', true) => "[0-9]".into(),
        ('D', true) => "[^0-9]".into(),
        ('s', true) => SCRIPT_SPACE.into(),
        ('S', true) => format!("[^{SCRIPT_SPACE}]"),
        (letter @ ('x' | 'u'), true) => literal(numbered_unit(rest, letter)),
        (same @ ('s' | 'S'), false) | (same @ ('n' | 'r' | 't' | 'f' | 'v'), true) => {
            format!(r"\{same}")
        }
        (other, _) => literal(other),
    })
}

/// What follows a `[`. Inside it POSIX has no escapes, and neither dialect has nesting or set operations.
fn class(rest: &mut Peekable<Chars>, dialect: Dialect) -> Result<String, PatternError> {
    let is_script = dialect == Dialect::JavaScript;
    let (is_negated, mut members) = (rest.next_if_eq(&'^').is_some(), String::new());
    loop {
        match rest.next().ok_or(PatternError::OpenClass)? {
            ']' if is_script || !members.is_empty() => break,
            '\\' if is_script => members += &escape(rest, true, true)?,
            '[' if !is_script && rest.peek().is_some_and(|next| ".=".contains(*next)) => {
                return Err(PatternError::CollatingElement);
            }
            '[' if !is_script && rest.peek() == Some(&':') => {
                members += &format!(
                    "[{}]",
                    rest.by_ref().take_while(|&letter| letter != ']').collect::<String>()
                );
            }
            '-' if !members.is_empty()
                && !members.ends_with([']', '-'])
                && rest.peek() != Some(&']') =>
            {
                members.push('-')
            }
            other => members += &literal(other),
        }
    }
    Ok(match (is_negated, dialect) {
        (true, _) if members.is_empty() => "(?s:.)".into(),
        (true, Dialect::Posix { by_line: true }) => format!(r"[^\n{members}]"),
        (true, _) => format!("[^{members}]"),
        (false, _) => format!("[{members}]"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Random;

    #[test]
    fn a_pattern_keeps_its_own_dialect_s_meaning() {
        let (whole, lines, script) = (
            Dialect::Posix { by_line: false },
            Dialect::Posix { by_line: true },
            Dialect::JavaScript,
        );
        for (dialect, source, fits, does_not) in [
            (whole, "^é..$", "éé", "ééé"),
            (whole, "^a.b$", "a\nb", "a b\n"),
            (lines, "^a[^x]b$", "1\na b\n", "a\nb"),
            (whole, r"\d[\n]", "d\\", "1\n"),
            (whole, "[]a&&b]{,2}[[:digit:]]", "&1", "&"),
            (script, r"\d{2}[\w-]{x}", "12-{x}", "٣٣a{x}"),
            (script, "a.b[^]", "a b\n", "a\rb\n"),
            (script, "a.b", "a\u{85}b", "a\u{2028}b"),
            (script, "^a.*b", "a\u{2027}b", "a \u{2029}b"),
            (script, r"a\sb", "a\u{feff}b", "a\u{85}b"),
            (script, r"a[\S-]b", "a\u{85}b", "a\u{feff}b"),
            (script, "^a..b$", "a😀b", "a😀😀b"),
            (script, "^[^a]$", "é", "😀"),
            (script, "^[😀]{2}😀+$", "😀😀", "😀😀😀"),
            (script, r"^\uD83D[\ude00-\ude4f][\u0080-\uffff]{2}\xg$", "😀🎉xg", "🎉🎉xg"),
            (script, r"\<[[]\/", "<[/", "[/"),
        ] {
            let pattern = regex::bytes::Regex::new(&translate(source, dialect).unwrap()).unwrap();
            let [fits, does_not] = [fits, does_not]
                .map(|text| if dialect == script { in_units(text) } else { text.into() });
            assert!(
                pattern.is_match(fits.as_bytes()) && !pattern.is_match(does_not.as_bytes()),
                "{source} as {pattern}"
            );
        }
        assert!(
            [r"(a)\1", "a(?=b)", "(?i)a"].iter().all(|source| translate(source, script).is_err())
        );
    }

    #[test]
    fn any_text_with_its_signs_escaped_finds_itself() {
        let mut random = Random::new(4);
        for _ in 0..1000 {
            let text: String = (0..random.below(8))
                .map(|_| char::from(*random.pick(br"a1 []{}()^$.*+?|\-&").unwrap()))
                .collect();
            let source: String = text.chars().map(literal).collect();
            for dialect in [Dialect::Posix { by_line: false }, Dialect::JavaScript] {
                assert!(
                    regex::bytes::Regex::new(&translate(&source, dialect).unwrap())
                        .unwrap()
                        .is_match(text.as_bytes()),
                    "{source}"
                );
                let _ = translate(&text, dialect);
            }
        }
    }
}

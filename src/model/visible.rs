//! Turns a program's bytes into text that shows every one of them and does nothing.

use std::fmt::Write;

/// Characters that take no room, reorder their neighbours or pass for a space.
pub fn is_deceptive(letter: char) -> bool {
    letter.is_control()
        || letter.is_whitespace() && letter != ' '
        || matches!(letter, '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}')
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(letter, '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{fffe}' | '\u{ffff}')
}

/// One line: a newline is escaped like any other control character.
pub fn escape(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for letter in chunk.valid().chars() {
            let _ = match letter {
                '\0' => text.write_str("\\0"),
                '\t' | '\r' | '\n' => write!(text, "{}", letter.escape_default()),
                _ if !is_deceptive(letter) => text.write_char(letter),
                _ if letter.is_ascii() => write!(text, "\\x{:02X}", letter as u8),
                _ => write!(text, "{}", letter.escape_unicode()),
            };
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}

/// As `escape`, but keeps the lines apart.
pub fn escape_lines(text: &str) -> String {
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}

/// The first `most` bytes or so, escaped, with an ellipsis if there are more.
pub fn clipped(bytes: &[u8], most: usize) -> String {
    if bytes.len() <= most {
        return escape(bytes);
    }
    escape(&bytes[..character_start(bytes, most)]) + "…"
}

pub fn quoted(bytes: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", clipped(bytes.as_ref(), 60))
}

/// Moves `index` back to the start of the UTF-8 character that it lies in.
pub fn character_start(bytes: &[u8], index: usize) -> usize {
    let continues = |at: usize| bytes.get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
    (index.saturating_sub(3)..=index).rev().find(|&at| !continues(at)).unwrap_or(index)
}

/// One word of a shell command. Control characters are written as bash and zsh read them.
pub fn shell_word(word: &str) -> String {
    if word.chars().any(is_deceptive) {
        return format!("$'{}'", word.as_bytes().escape_ascii());
    }
    shlex::try_quote(word).map_or_else(|_| escape(word), Into::into)
}

/// "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A line of source, or a piece of one, with spaces for its tabs.
pub fn as_source(line: &str) -> String {
    line.split('\t').map(escape).collect::<Vec<_>>().join("    ")
}

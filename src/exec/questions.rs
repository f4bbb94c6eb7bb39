//! Answers what a program asks its terminal, as an xterm would.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::fixed_pattern;

/// Where the cursor is, whether all is well, what kind of terminal it is, and its size.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\x1b\[(?:6n|5n|0?c|>0?c|18t)"));
const LONGEST_QUESTION: usize = 5;

#[derive(Default)]
pub struct Questions {
    /// Made when the cursor is first asked for, with how much of the output it has been given.
    terminal: Option<(avt::Terminal, usize)>,
    /// No question starts before this that has not been answered.
    answered: usize,
}

impl Questions {
    pub fn is_one_open(&self, output: &[u8]) -> bool {
        let new = output.get(self.answered..).unwrap_or_default();
        memchr::memchr(0x1b, new).is_some() && QUESTION.is_match(new)
    }

    /// Empty if nothing new was asked.
    pub fn answers(&mut self, output: &[u8]) -> Vec<u8> {
        let mut answers = String::new();
        while self.is_one_open(output)
            && let Some(found) = QUESTION.find_at(output, self.answered)
        {
            self.answered = found.end();
            answers += &match &found.as_bytes()[2..] {
                b"6n" => self.cursor_after(&output[..found.start()]),
                b"5n" => "\x1b[0n".into(),
                b"18t" => "\x1b[8;24;80t".into(),
                [b'>', ..] => "\x1b[>0;0;0c".into(),
                _ => "\x1b[?1;2c".into(),
            };
        }
        self.answered = self.answered.max(output.len().saturating_sub(LONGEST_QUESTION));
        answers.into()
    }

    fn cursor_after(&mut self, output: &[u8]) -> String {
        let (terminal, taken) = self
            .terminal
            .get_or_insert_with(|| (avt::Terminal::new(80, 24).expect("a fixed size"), 0));
        terminal.feed(&*String::from_utf8_lossy(output.get(*taken..).unwrap_or_default()));
        *taken = output.len();
        let cursor = terminal.cursor();
        format!("\x1b[{};{}R", cursor.row + 1, cursor.col.min(79) + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_question_is_answered_once_even_if_it_comes_in_pieces() {
        let output = b"ab\x1b[6n\x1b[999C\x1b[999B\x1b[6n\x1b[c";
        for cut in 0..output.len() {
            let mut questions = Questions::default();
            let answers = [&output[..cut], output, output].map(|part| questions.answers(part));
            assert_eq!(answers.concat(), b"\x1b[1;3R\x1b[24;80R\x1b[?1;2c", "cut at {cut}");
        }
    }
}

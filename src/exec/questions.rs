//! Answers what a program asks its terminal, as an xterm would.

use std::sync::LazyLock;

use regex::bytes::Regex;
use unicode_width::UnicodeWidthChar;

use crate::model::fixed_pattern;

/// Where the cursor is, whether all is well, what kind of terminal it is, and its size.
static QUESTION: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\x1b\[(?:6n|5n|0?c|>0?c|18t)"));
const LONGEST_QUESTION: usize = 5;

pub fn has_a_question(output: &[u8]) -> bool {
    memchr::memchr(0x1b, output).is_some() && QUESTION.is_match(output)
}

#[derive(Default)]
pub struct Questions {
    /// Made when the cursor is first asked for, with how much of the output it has been given.
    terminal: Option<(avt::Terminal, usize)>,
    /// No question starts before this that has not been answered.
    answered: usize,
}

impl Questions {
    pub fn is_one_open(&self, output: &[u8]) -> bool {
        has_a_question(output.get(self.answered..).unwrap_or_default())
    }

    /// Empty if nothing new was asked.
    pub fn answers(&mut self, output: &[u8]) -> Vec<u8> {
        let mut answers = String::new();
        while self.is_one_open(output)
            && let Some(found) = QUESTION.find_at(output, self.answered)
        {
            self.answered = found.end();
            answers += &self.answer(found.as_bytes(), &output[..found.start()]);
        }
        self.answered = self.answered.max(output.len().saturating_sub(LONGEST_QUESTION));
        answers.into()
    }

    /// For a session of lines, where a question is no part of what the program says. Takes those
    /// after `from` out of both streams.
    pub fn take_out(
        &mut self,
        stdout: &mut Vec<u8>,
        stderr: &mut Vec<u8>,
        from: [usize; 2],
    ) -> Vec<u8> {
        let mut asked = Vec::new();
        for (stream, from) in [(&mut *stdout, from[0]), (stderr, from[1])] {
            if memchr::memchr(0x1b, &stream[from..]).is_some() {
                let new = stream.split_off(from);
                asked.extend(QUESTION.find_iter(&new).map(|found| found.as_bytes().to_vec()));
                stream.extend_from_slice(&QUESTION.replace_all(&new, &b""[..]));
            }
        }
        self.answered = stdout.len().saturating_sub(LONGEST_QUESTION);
        asked.iter().flat_map(|question| self.answer(question, stdout).into_bytes()).collect()
    }

    fn answer(&mut self, question: &[u8], shown: &[u8]) -> String {
        match &question[2..] {
            b"6n" => self.cursor_after(shown),
            b"5n" => "\x1b[0n".into(),
            b"18t" => "\x1b[8;24;80t".into(),
            [b'>', ..] => "\x1b[>0;0;0c".into(),
            _ => "\x1b[?1;2c".into(),
        }
    }

    fn cursor_after(&mut self, output: &[u8]) -> String {
        let (terminal, taken) = self
            .terminal
            .get_or_insert_with(|| (avt::Terminal::new(80, 24).expect("a fixed size"), 0));
        let new = String::from_utf8_lossy(output.get(*taken..).unwrap_or_default());
        // This terminal would give an accent a column of its own.
        terminal.feed(&*new.replace(|letter: char| letter.width() == Some(0), ""));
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

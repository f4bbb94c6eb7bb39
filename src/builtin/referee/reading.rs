//! Reads boards, moves and prompts out of a program's output, through slips in wording, spacing
//! and stray bytes.

use std::sync::LazyLock;

use regex::Regex;

use super::side::Side;
use crate::model::fixed_pattern;

static STRAY: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f\u{fffd}]"));

/// One row of a drawn board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DrawnRow {
    pub matches: usize,
    /// The columns of the first and last match.
    pub span: Option<(usize, usize)>,
}

pub enum Item {
    /// An announced move. Its numbers are as printed, however impossible.
    Move {
        count: i64,
        line: i64,
    },
    Board(Vec<DrawnRow>),
}

#[derive(Default)]
pub struct Transcript {
    pub items: Vec<Item>,
    /// In lower case. Where the program waits, the last word of its prompt.
    pub last_word: String,
    /// The count and the line of each move that is said to be the AI's.
    pub ai_moves: Vec<(i64, i64)>,
    pub says_error: bool,
    pub ends_in_a_prompt: bool,
    pub says_more_than_a_prompt: bool,
    /// The words after the last board or move, in lower case.
    closing_words: Vec<String>,
    /// Two numbers that are not plainly a move. They become one if a board follows.
    possible_move: Option<Item>,
    rows: Vec<DrawnRow>,
    text_lines: usize,
}

impl Transcript {
    pub fn read(output: &[u8]) -> Self {
        let mut screen = Self::default();
        let text = String::from_utf8_lossy(output);
        let is_dirty =
            text.contains(|letter: char| letter != '\n' && !(' '..='~').contains(&letter));
        let text = if is_dirty { STRAY.replace_all(&text, "") } else { text.as_ref().into() };
        for line in text.split_inclusive('\n').filter(|line| !line.trim().is_empty()) {
            screen.read_line(line);
        }
        screen.end_board();
        screen.ends_in_a_prompt = text.trim_end().ends_with([':', '?', '>']);
        screen.says_more_than_a_prompt = screen.text_lines > 1;
        screen
    }

    fn read_line(&mut self, line: &str) {
        let is_border =
            |text: &str| text.len() >= 3 && text.bytes().all(|byte| b"*#=+-_".contains(&byte));
        if let (Some(first), Some(last)) = (line.find('*'), line.rfind('*'))
            && line[first..=last].contains('|')
            && !line[first..=last].contains(char::is_alphabetic)
        {
            // A stray letter beside a row does not make it a sentence.
            self.read_row(&line[first..]);
        } else if line.contains(char::is_alphanumeric) {
            // This ends any board, so a border run together with the text is harmless.
            self.end_board();
            self.read_text(&line.to_lowercase());
        } else if is_border(line.trim()) {
            self.end_board();
        } else if line.contains(['|', '*', '#']) {
            self.read_row(line);
        }
    }

    fn read_row(&mut self, row: &str) {
        self.rows.push(DrawnRow {
            matches: row.matches('|').count(),
            span: row.find('|').zip(row.rfind('|')),
        });
    }

    fn end_board(&mut self) {
        if !self.rows.is_empty() {
            self.items.extend(self.possible_move.take());
            self.items.push(Item::Board(std::mem::take(&mut self.rows)));
            self.closing_words.clear();
        }
    }

    fn read_text(&mut self, line: &str) {
        let words =
            || line.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        let is_error = line.contains("error");
        self.says_error |= is_error;
        self.text_lines += 1;
        self.last_word = words().next_back().unwrap_or_default().into();
        self.closing_words.extend(words().map(String::from));
        let names_the_ai = words().any(|word| word == "ai") && words().all(|word| word != "player");
        let is_announcement =
            line.ends_with('\n') && (line.contains("removed") || line.contains("took"));
        if let [(before_first, first), (_, second)] = numbers(line)[..]
            && !is_error
        {
            let line_comes_first = before_first.trim_end_matches([' ', ':', '#']).ends_with("line");
            let (count, line) = if line_comes_first { (second, first) } else { (first, second) };
            self.possible_move = Some(Item::Move { count, line });
            if is_announcement && names_the_ai {
                self.ai_moves.push((count, line));
            }
            if is_announcement {
                self.items.extend(self.possible_move.take());
            }
        }
    }

    pub fn shows_a_move(&self) -> bool {
        let has = |wanted: fn(&Item) -> bool| self.items.iter().any(wanted);
        has(|item| matches!(item, Item::Move { .. })) && has(|item| matches!(item, Item::Board(_)))
    }

    /// Who the last message says has lost, if it is clear.
    pub fn names_as_loser(&self) -> Option<Side> {
        self.closing_words.windows(2).find_map(|pair| match (&*pair[0], &*pair[1]) {
            ("i", "lost") | ("you", "won" | "win") => Some(Side::Ai),
            ("you", "lost" | "lose") | ("i", "won" | "win") => Some(Side::Player),
            _ => None,
        })
    }
}

/// Each number, with the text before it.
fn numbers(line: &str) -> Vec<(&str, i64)> {
    let mut found = Vec::new();
    let mut rest = line;
    while let Some(start) = rest.find(|letter: char| letter.is_ascii_digit()) {
        let (before, digits) = rest.split_at(start);
        let (digits, after) = digits
            .split_at(digits.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(digits.len()));
        let sign = if before.ends_with('-') { -1 } else { 1 };
        found.push((before, sign * digits.parse().unwrap_or(i64::MAX)));
        rest = after;
    }
    found
}

//! Reads a game as a stream of words, in constant memory apart from the decks.

use std::io::{self, BufRead};

use super::game::Game;
use super::stack::Stack;

const MAX_DECK: i64 = 100_000;
/// How much of a bad word an error quotes.
const QUOTED_BYTES: usize = 24;
/// Above every accepted number, so that longer ones cannot overflow.
const SATURATION: i64 = 1 << 40;

/// The error is one line for the user, without the `error: ` prefix.
pub fn read_game(mut source: impl BufRead) -> Result<Game, String> {
    skip_byte_order_mark(&mut source)?;
    let mut words = Words { source, line: 1, last_word_line: 1 };
    let table = words.number("table deck size", 0, MAX_DECK)?;
    let each = words.number("player deck size", 0, MAX_DECK)?;
    let game = Game { table: words.deck(table)?, players: [words.deck(each)?, words.deck(each)?] };
    match words.next()? {
        None => Ok(game),
        Some(word) => {
            Err(format!("line {}: unexpected '{}' after the last card", words.line, word.quoted()))
        }
    }
}

fn skip_byte_order_mark(source: &mut impl BufRead) -> Result<(), String> {
    match source.fill_buf().map_err(unreadable)? {
        [0xEF, 0xBB, 0xBF, ..] => source.consume(3),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            return Err("line 1: the input is UTF-16; save it as UTF-8".into());
        }
        _ => {}
    }
    Ok(())
}

fn unreadable(error: io::Error) -> String {
    format!("cannot read the input: {error}")
}

#[derive(Default)]
struct Word {
    start: [u8; QUOTED_BYTES],
    length: usize,
    magnitude: i64,
    has_digits: bool,
    malformed: bool,
}

impl Word {
    fn push(&mut self, byte: u8) {
        if byte.is_ascii_digit() {
            self.magnitude = (self.magnitude * 10 + i64::from(byte - b'0')).min(SATURATION);
            self.has_digits = true;
        } else if self.length > 0 || !matches!(byte, b'+' | b'-') {
            self.malformed = true;
        }
        if let Some(slot) = self.start.get_mut(self.length) {
            *slot = byte;
        }
        self.length += 1;
    }

    /// Nothing that follows can change the error, and the word may never end.
    fn is_hopeless(&self) -> bool {
        self.length > QUOTED_BYTES && (self.malformed || self.magnitude == SATURATION)
    }

    fn value(&self) -> Option<i64> {
        let sign = if self.start[0] == b'-' { -1 } else { 1 };
        if self.has_digits && !self.malformed { Some(sign * self.magnitude) } else { None }
    }

    fn quoted(&self) -> String {
        let shown = self.start[..self.length.min(QUOTED_BYTES)].escape_ascii();
        format!("{shown}{}", if self.length > QUOTED_BYTES { "..." } else { "" })
    }
}

struct Words<R> {
    source: R,
    line: u64,
    last_word_line: u64,
}

impl<R: BufRead> Words<R> {
    fn next(&mut self) -> Result<Option<Word>, String> {
        let mut word = Word::default();
        loop {
            let chunk = self.source.fill_buf().map_err(unreadable)?;
            let mut used = 0;
            for &byte in chunk {
                let is_space = matches!(byte, b' ' | b'\t'..=b'\r');
                if is_space && word.length > 0 || word.is_hopeless() {
                    break;
                } else if byte == b'\n' {
                    self.line += 1;
                } else if !is_space {
                    word.push(byte);
                }
                used += 1;
            }
            let finished = used < chunk.len() || chunk.is_empty();
            self.source.consume(used);
            if finished {
                return Ok(if word.length > 0 { Some(word) } else { None });
            }
        }
    }

    fn number(&mut self, what: &str, least: i64, most: i64) -> Result<i64, String> {
        let Some(word) = self.next()? else {
            return Err(format!("line {}: the input ends before a {what}", self.last_word_line));
        };
        self.last_word_line = self.line;
        let rule = match word.value() {
            Some(value) if (least..=most).contains(&value) => return Ok(value),
            Some(_) => format!("from {least} to {most}"),
            None => "a whole number".into(),
        };
        Err(format!("line {}: {what} must be {rule}, got '{}'", self.line, word.quoted()))
    }

    fn deck(&mut self, size: i64) -> Result<Stack, String> {
        let mut deck = Stack::default();
        for _ in 0..size {
            deck.push(self.number("card", i32::MIN.into(), i32::MAX.into())? as i32);
        }
        Ok(deck)
    }
}

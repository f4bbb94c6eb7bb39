//! Input that a program must refuse.

use crate::builtin::matchstick::rules::Board;
use crate::model::Random;

/// Mistakes at the two prompts take turns, so that a short game meets both.
pub const KINDS: [&str; 11] = [
    "line-zero",
    "over-max",
    "line-word",
    "no-matches",
    "not-enough",
    "line-too-high",
    "matches-word",
    "empty-line",
    "line-negative",
    "matches-negative",
    "nothing-typed",
];

pub struct Blunder {
    pub line: String,
    /// `None` if the line is the mistake.
    pub count: Option<String>,
    /// Whether it may be refused at the first prompt already.
    pub either_prompt: bool,
    /// Completes "The game moved on after".
    pub what: String,
}

impl Blunder {
    /// `None` if the board has no line on which to make this kind.
    pub fn make(kind: &str, board: &Board, random: &mut Random) -> Option<Self> {
        let (lines, max) = (board.lines.len(), board.max);
        let bad_line = |line: &str, what: &str| {
            Some(Self { line: line.into(), count: None, either_prompt: false, what: what.into() })
        };
        let mut bad_count =
            |suits: &dyn Fn(usize) -> bool, mistake: &dyn Fn(usize) -> (String, String)| {
                let rows: Vec<usize> = (0..lines).filter(|&row| suits(board.lines[row])).collect();
                let row = *random.pick(&rows)?;
                let (count, what) = mistake(board.lines[row]);
                Some(Self {
                    line: (row + 1).to_string(),
                    count: Some(count),
                    either_prompt: board.lines[row] == 0,
                    what,
                })
            };
        let too_many = |count: usize, why: String| {
            (count.to_string(), format!("a move of {count} matches {why}"))
        };
        let mut typed = |count: &str| {
            bad_count(&|left| left > 0, &|_| {
                (count.into(), format!("{count:?} as a number of matches"))
            })
        };
        match kind {
            "line-zero" => bad_line("0", "line 0"),
            "line-word" => bad_line("aze", "\"aze\" as a line"),
            "line-negative" => bad_line("-1", "\"-1\" as a line"),
            "line-too-high" => bad_line(
                &(lines + 1).to_string(),
                &format!("line {} on a board of {lines} lines", lines + 1),
            ),
            "nothing-typed" => bad_line("", "an empty answer as a line"),
            "no-matches" => typed("0"),
            "matches-word" => typed("aze"),
            "matches-negative" => typed("-1"),
            "over-max" => bad_count(&|left| left > max, &|_| {
                too_many(max + 1, format!("when the limit is {max}"))
            }),
            "not-enough" => bad_count(&|left| left > 0 && left < max, &|left| {
                too_many(left + 1, format!("from a line that has {left}"))
            }),
            _ => bad_count(&|left| left == 0, &|_| {
                ("1".into(), "a move from a line that is empty".into())
            }),
        }
    }
}

//! What is wrong with a suite, shown against its source.

use std::fmt;
use std::ops::Range;

use crate::model::closest;

const MOST_SHOWN: usize = 200;
const WIDEST_SOURCE_LINE: usize = 100;

#[derive(Debug, thiserror::Error)]
pub struct SuiteError {
    pub(super) problems: Vec<Problem>,
}

#[derive(Debug, PartialEq)]
pub struct Problem {
    pub file: String,
    pub place: Option<Position>,
    pub message: String,
    /// The next step.
    pub help: String,
}

#[derive(Debug, PartialEq)]
pub struct Position {
    pub line: usize,
    column: usize,
    source: String,
    underline: String,
}

impl Position {
    pub fn of(text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line = text[line_start..].split('\n').next().unwrap_or_default();
        let before = text[line_start..start].chars().count();
        let cut = before.saturating_sub(WIDEST_SOURCE_LINE / 2);
        let shown = line.chars().skip(cut).take(WIDEST_SOURCE_LINE);
        let source: String =
            shown.map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
        let marked = text[start..text.floor_char_boundary(span.end.max(start))].chars().count();
        let room = source.chars().count().saturating_sub(before - cut);
        Self {
            line: memchr::memchr_iter(b'\n', &text.as_bytes()[..start]).count() + 1,
            column: before + 1,
            underline: " ".repeat(before - cut) + &"^".repeat(marked.min(room).max(1)),
            source,
        }
    }
}

impl fmt::Display for SuiteError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let count = self.problems.len();
        let more = if count > MOST_SHOWN { "at least " } else { "" };
        write!(out, "the suite has {more}{count} error{}", if count == 1 { "" } else { "s" })?;
        for Problem { file, place, message, help } in self.problems.iter().take(MOST_SHOWN) {
            match place {
                Some(Position { line, column, source, underline }) => {
                    write!(
                        out,
                        "\n\n{file}:{line}:{column}: {message}\n{line:5} | {source}\n      | \
                         {underline}"
                    )?;
                }
                None => write!(out, "\n\n{file}: {message}")?,
            }
            write!(out, "\n      = {help}")?;
        }
        Ok(())
    }
}

/// Whether finding the places of any more problems is worth its time.
pub fn is_enough(problems: &[Problem]) -> bool {
    problems.len() > MOST_SHOWN
}

/// "did you mean", or else the whole list.
pub fn suggest(word: &str, known: &[&str]) -> String {
    match closest(word, known.iter().copied()) {
        Some(best) => format!("did you mean `{best}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

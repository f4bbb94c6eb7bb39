//! The board and what may be done to it, free of input and output.

use std::fmt;

/// Lines are numbered from 1, as the players see them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub line: usize,
    pub count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    NoSuchLine,
    NoMatches,
    OverMax,
    NotEnough,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Board {
    /// The matches left on each line.
    pub lines: Vec<usize>,
    /// The most that one turn may take.
    pub max: usize,
}

impl Board {
    /// The opening position, if the assignment allows these sizes.
    pub fn new(lines: usize, max: usize) -> Option<Self> {
        if !(2..100).contains(&lines) || max == 0 {
            return None;
        }
        Some(Self { lines: (0..lines).map(|row| 2 * row + 1).collect(), max })
    }

    pub fn matches_on(&self, line: usize) -> Result<usize, Illegal> {
        line.checked_sub(1).and_then(|row| self.lines.get(row)).copied().ok_or(Illegal::NoSuchLine)
    }

    pub fn is_empty(&self) -> bool {
        self.lines.iter().all(|&left| left == 0)
    }

    pub fn take(&mut self, Move { line, count }: Move) -> Result<(), Illegal> {
        let left = self.matches_on(line)?;
        if count == 0 {
            Err(Illegal::NoMatches)
        } else if count > self.max {
            Err(Illegal::OverMax)
        } else if count > left {
            Err(Illegal::NotEnough)
        } else {
            self.lines[line - 1] -= count;
            Ok(())
        }
    }

    /// Every legal move, with the position it leaves.
    pub fn successors(&self) -> impl Iterator<Item = (Move, Board)> {
        self.lines.iter().enumerate().flat_map(move |(row, &left)| {
            (1..=left.min(self.max)).map(move |count| {
                let mut after = self.clone();
                after.lines[row] -= count;
                (Move { line: row + 1, count }, after)
            })
        })
    }
}

impl fmt::Display for Board {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = 2 * self.lines.len() - 1;
        let border = "*".repeat(width + 2);
        writeln!(out, "{border}")?;
        for (row, &left) in self.lines.iter().enumerate() {
            let matches = " ".repeat(self.lines.len() - 1 - row) + &"|".repeat(left);
            writeln!(out, "*{matches:width$}*")?;
        }
        writeln!(out, "{border}")
    }
}

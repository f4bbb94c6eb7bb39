//! The dialogue with the player, the arguments and the exit codes.

use std::ffi::OsString;
use std::io::{self, BufRead, BufWriter, Write};

use super::rules::{Board, Illegal, Move};
use super::strategy::best_move;

const INPUT_ENDED: u8 = 0;
pub const PLAYER_WON: u8 = 1;
pub const AI_WON: u8 = 2;
const FAILED: u8 = 84;

pub fn run(args: &[OsString]) -> u8 {
    let Some(board) = opening_board(args) else {
        let usage = "usage: matchstick LINES MAX (LINES from 2 to 99, MAX at least 1)";
        let _ = writeln!(io::stderr(), "{usage}");
        return FAILED;
    };
    let mut output = BufWriter::new(io::stdout().lock());
    play(board, &mut io::stdin().lock(), &mut output, best_move)
        .and_then(|code| output.flush().map(|()| code))
        .unwrap_or(FAILED)
}

pub fn opening_board(args: &[OsString]) -> Option<Board> {
    let number = |arg: &OsString| {
        arg.as_encoded_bytes().iter().fold(Number::Empty, |number, &byte| number.push(byte)).value()
    };
    let [lines, max] = args else { return None };
    Board::new(number(lines)?, number(max)?)
}

/// Plays one game and returns its exit code. `opponent` chooses the computer's moves.
pub fn play(
    mut board: Board,
    input: &mut impl BufRead,
    output: &mut impl Write,
    mut opponent: impl FnMut(&Board) -> Option<Move>,
) -> io::Result<u8> {
    write!(output, "{board}")?;
    loop {
        writeln!(output, "\nYour turn:")?;
        let Some(Move { line, count }) = player_turn(&mut board, input, output)? else {
            return Ok(INPUT_ENDED);
        };
        write!(output, "Player removed {count} match(es) from line {line}\n{board}")?;
        if board.is_empty() {
            writeln!(output, "You lost, too bad...")?;
            return Ok(AI_WON);
        }
        writeln!(output, "\nAI's turn...")?;
        let Move { line, count } = opponent(&board)
            .filter(|&reply| board.take(reply).is_ok())
            .ok_or_else(|| io::Error::other("the opponent gave no legal move"))?;
        write!(output, "AI removed {count} match(es) from line {line}\n{board}")?;
        if board.is_empty() {
            writeln!(output, "I lost... snif... but I'll get you next time!!")?;
            return Ok(PLAYER_WON);
        }
    }
}

/// Asks until the player makes a legal move, and makes it. `None` at the end of the input.
fn player_turn(
    board: &mut Board,
    input: &mut impl BufRead,
    output: &mut impl Write,
) -> io::Result<Option<Move>> {
    loop {
        let Some(line) = ask("Line: ", input, output)? else { return Ok(None) };
        let refusal = match line.value() {
            None => None,
            Some(line) if board.matches_on(line).is_err() => Some(Illegal::NoSuchLine),
            Some(line) => {
                let Some(count) = ask("Matches: ", input, output)? else { return Ok(None) };
                match count.value().map(|count| Move { line, count }) {
                    None => None,
                    Some(chosen) => match board.take(chosen) {
                        Ok(()) => return Ok(Some(chosen)),
                        Err(illegal) => Some(illegal),
                    },
                }
            }
        };
        let reason = match refusal {
            None => "invalid input (positive number expected)",
            Some(Illegal::NoSuchLine) => "this line is out of range",
            Some(Illegal::NoMatches) => "you have to remove at least one match",
            Some(Illegal::NotEnough) => "not enough matches on this line",
            Some(Illegal::OverMax) => {
                &format!("you cannot remove more than {} matches per turn", board.max)
            }
        };
        writeln!(output, "Error: {reason}")?;
    }
}

/// Reads one line without storing it, so that its length does not matter.
fn ask(
    prompt: &str,
    input: &mut impl BufRead,
    output: &mut impl Write,
) -> io::Result<Option<Number>> {
    output.write_all(prompt.as_bytes())?;
    output.flush()?;
    let mut answer = None;
    for byte in io::Read::bytes(input) {
        let so_far = answer.unwrap_or(Number::Empty);
        match byte? {
            b'\n' => return Ok(Some(so_far)),
            byte => answer = Some(so_far.push(byte)),
        }
    }
    Ok(answer)
}

#[derive(Clone, Copy)]
enum Number {
    Empty,
    Digits(usize),
    /// Digits and then a carriage return, as Windows ends a line.
    Ended(usize),
    Invalid,
}

impl Number {
    fn push(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Empty, b'0'..=b'9') => Self::Digits(usize::from(byte - b'0')),
            (Self::Digits(value), b'0'..=b'9') => {
                Self::Digits(value.saturating_mul(10).saturating_add(usize::from(byte - b'0')))
            }
            (Self::Digits(value), b'\r') => Self::Ended(value),
            _ => Self::Invalid,
        }
    }

    fn value(self) -> Option<usize> {
        match self {
            Self::Digits(value) | Self::Ended(value) => Some(value),
            Self::Empty | Self::Invalid => None,
        }
    }
}

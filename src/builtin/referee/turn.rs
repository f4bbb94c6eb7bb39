//! Checks what a program shows of one turn against the true board.

use super::player::finishing_move;
use super::reading::{DrawnRow, Item, Transcript};
use super::side::Side;
use crate::builtin::matchstick::rules::{Board, Illegal, Move};
use crate::builtin::matchstick::strategy::{best_move, mover_wins};

pub struct Umpire {
    pub board: Board,
    /// The program's own first drawing, which shows where each line starts.
    opening: Vec<DrawnRow>,
    /// The first time the AI passed over a move that left one match.
    pub missed_finish: Option<String>,
    /// The first time the AI turned a won position into a lost one.
    pub thrown_win: Option<String>,
    /// Whether all was right up to the AI's move, in the turn that was last checked.
    pub has_come_to_the_ai: bool,
}

fn foul(what: &str, illegal: Illegal, before: &Board, reply: Move) -> String {
    match (illegal, before.matches_on(reply.line)) {
        (Illegal::NoSuchLine, _) => {
            format!("{what}, but the lines are 1 to {}.", before.lines.len())
        }
        (Illegal::NoMatches, _) => format!("{what}, but a move takes at least one match."),
        (Illegal::OverMax, _) => format!("{what}, but the limit is {}.", before.max),
        (Illegal::NotEnough, Ok(left @ 1..)) => format!("{what}, but that line had only {left}."),
        (Illegal::NotEnough, _) => format!("{what}, but that line was empty."),
    }
}

type Items<'a> = std::iter::Peekable<std::slice::Iter<'a, Item>>;

impl Umpire {
    pub fn new(board: Board) -> Self {
        Self {
            board,
            opening: Vec::new(),
            missed_finish: None,
            thrown_win: None,
            has_come_to_the_ai: false,
        }
    }

    /// The errors of this and the next method are the rule that was broken.
    pub fn check_opening(&mut self, screen: &Transcript) -> Result<(), String> {
        let drawn = screen
            .items
            .iter()
            .find_map(|item| if let Item::Board(rows) = item { Some(rows) } else { None });
        self.opening.clone_from(drawn.ok_or("The program draws no board before the first turn.")?);
        self.check_rows(&self.opening, "at the start")
    }

    /// Returns the side that took the last match, if one did.
    pub fn check_turn(
        &mut self,
        chosen: Move,
        screen: &Transcript,
        exit: Option<i32>,
    ) -> Result<Option<Side>, String> {
        let mut items = screen.items.iter().peekable();
        let Move { line, count } = chosen;
        let what = format!("The player took {count} from line {line}");
        match (items.next(), exit) {
            (Some(&Item::Move { count: said, line: from }), _)
                if (said, from) == (count as i64, line as i64) => {}
            (Some(Item::Move { count, line }), _) => {
                return Err(format!("{what}, but the program says {count} from line {line}."));
            }
            (Some(Item::Board(_)), _) => {
                return Err(format!("{what}, but the program does not announce the move."));
            }
            (None, Some(code)) => {
                return Err(format!(
                    "{what}, and the program exited with {code} without playing the move."
                ));
            }
            (None, None) => {
                return Err(format!(
                    "{what}, which is legal, but the program did not play the move."
                ));
            }
        }
        self.board.take(chosen).expect("the referee's own moves are legal");
        self.check_drawing(&mut items, &format!("after the player took {count} from line {line}"))?;
        let loser = if self.board.is_empty() {
            Some(Side::Player)
        } else {
            self.has_come_to_the_ai = true;
            self.check_reply(&mut items, exit)?
        };
        match (items.any(|item| matches!(item, Item::Move { .. })), loser) {
            (true, Some(side)) => {
                Err(format!("{} took the last match, but the AI moved after that.", side.name()))
            }
            (true, None) => Err("The AI moved twice in one turn.".into()),
            (false, _) => Ok(loser),
        }
    }

    fn check_reply(
        &mut self,
        items: &mut Items,
        exit: Option<i32>,
    ) -> Result<Option<Side>, String> {
        // Drawing the same board again is a matter of layout.
        while items
            .next_if(|item| matches!(item, Item::Board(rows) if self.check_rows(rows, "").is_ok()))
            .is_some()
        {}
        let (count, line) = match (items.next(), exit) {
            (Some(&Item::Move { count, line }), _) => (count, line),
            (Some(Item::Board(_)), _) => {
                return Err("The board changed on the AI's turn, but no move was announced.".into());
            }
            (None, Some(code)) => {
                return Err(format!(
                    "The program exited with {code} on the AI's turn, but the game goes on until \
                     the last match is taken."
                ));
            }
            (None, None) => return Err("The AI did not move on its turn.".into()),
        };
        let before = self.board.clone();
        let reply = Move { line: line.max(0) as usize, count: count.max(0) as usize };
        let what = format!("The AI took {count} from line {line}");
        self.board.take(reply).map_err(|illegal| foul(&what, illegal, &before, reply))?;
        self.note_weakness(&before, &what);
        self.check_drawing(items, &format!("after the AI said it took {count} from line {line}"))?;
        Ok(if self.board.is_empty() { Some(Side::Ai) } else { None })
    }

    /// For where a program has mishandled input, so that its board is not known.
    pub fn foul_on_any_board(&self, screen: &Transcript) -> Option<String> {
        screen.ai_moves.iter().find_map(|&(count, line)| {
            let reply = Move { line: line.max(0) as usize, count: count.max(0) as usize };
            let mut endless = self.board.clone();
            endless.lines.fill(usize::MAX);
            let illegal = endless.take(reply).err()?;
            Some(foul(&format!("The AI took {count} from line {line}"), illegal, &endless, reply))
        })
    }

    fn note_weakness(&mut self, before: &Board, what: &str) {
        let position = || format!("with lines of {:?} and a limit of {}", before.lines, before.max);
        if let Some(Move { line, count }) = finishing_move(before)
            && self.board.lines.iter().sum::<usize>() != 1
        {
            let missed = || {
                format!(
                    "{what} {}; taking {count} from line {line} would have left only the last \
                     match.",
                    position()
                )
            };
            self.missed_finish.get_or_insert_with(missed);
        }
        if self.thrown_win.is_none() && mover_wins(before) && mover_wins(&self.board) {
            self.thrown_win = best_move(before).map(|Move { line, count }| {
                format!(
                    "{what} {}, which gave away a won game; taking {count} from line {line} keeps \
                     the win.",
                    position()
                )
            });
        }
    }

    fn check_drawing(&self, items: &mut Items, when: &str) -> Result<(), String> {
        match items.next_if(|item| matches!(item, Item::Board(_))) {
            Some(Item::Board(rows)) => self.check_rows(rows, when),
            // An empty board tells nothing, so leaving it out is a matter of layout.
            _ if self.board.is_empty() => Ok(()),
            _ => Err(format!("The program draws no board {when}.")),
        }
    }

    fn check_rows(&self, rows: &[DrawnRow], when: &str) -> Result<(), String> {
        if rows.len() != self.board.lines.len() {
            return Err(format!(
                "The board drawn {when} has {} lines, not {}.",
                rows.len(),
                self.board.lines.len()
            ));
        }
        for (line, ((row, first), &left)) in
            (1..).zip(rows.iter().zip(&self.opening).zip(&self.board.lines))
        {
            if row.matches != left {
                return Err(format!(
                    "The board drawn {when} shows {} on line {line}, where {left} should be left.",
                    row.matches
                ));
            }
            // Matches may be drawn with gaps between them, if they were from the start.
            if let (Some((start, end)), Some((first_start, first_end))) = (row.span, first.span) {
                let step = (first_end - first_start) / (first.matches - 1).max(1);
                if start != first_start || end - start != step * (left - 1) {
                    return Err(format!(
                        "The board drawn {when} has not lost line {line}'s matches from the right."
                    ));
                }
            }
        }
        Ok(())
    }
}

//! The rounds, the turns and the score, free of the screen and the keyboard.

use crate::level::{Chance, Level};
use crate::rules::{Board, Move};
use crate::strategy::{best_move, mover_wins};

pub struct Game {
    opening: Board,
    pub board: Board,
    pub phase: Phase,
    pub level: Level,
    pub score: Score,
    pub round: u32,
    pub news: Option<News>,
    /// The player's next pick starts on this line.
    last_line: usize,
    chance: Chance,
}

/// A move here is a legal pick, which is shown and has not been taken yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Player(Move),
    Computer(Move),
    /// With the winner.
    Over(Side),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Player,
    Computer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    pub player: u32,
    pub computer: u32,
}

/// The latest thing worth telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    Took(Side, Move),
    OverMax,
    WinningMove,
    NoWinningMove,
}

/// One match's place on the board. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub line: usize,
    pub from_left: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Moves the pick down by so many lines that have matches, or up.
    ShiftLine(isize),
    /// Picks so many more matches, or fewer.
    ShiftCount(isize),
    /// Picks this match and those to its right.
    Point(Spot),
    /// Takes the pick if it starts here, and otherwise points.
    Click(Option<Spot>),
    /// Takes the pick that is shown, or starts the next round.
    Confirm,
    Hint,
    SetLevel(Level),
    NextLevel,
}

const FIRST_PICK: Move = Move { line: 1, count: 1 };

impl Game {
    pub fn new(opening: Board, chance: Chance) -> Self {
        Self {
            board: opening.clone(),
            opening,
            phase: Phase::Player(FIRST_PICK),
            level: Level::Medium,
            score: Score::default(),
            round: 1,
            news: None,
            last_line: 1,
            chance,
        }
    }

    pub fn pick(&self) -> Option<Move> {
        match self.phase {
            Phase::Player(pick) | Phase::Computer(pick) => Some(pick),
            Phase::Over(_) => None,
        }
    }

    pub fn left_on(&self, line: usize) -> usize {
        self.board.matches_on(line).unwrap_or(0)
    }

    pub fn apply(&mut self, action: Action) {
        match (action, self.phase) {
            (Action::SetLevel(level), _) => self.level = level,
            (Action::NextLevel, _) => self.level = self.level.next(),
            (_, Phase::Player(pick)) => self.player_acts(action, pick),
            (Action::Confirm | Action::Click(_), Phase::Computer(pick)) => {
                self.computer_takes(pick)
            }
            (Action::Confirm | Action::Click(_), Phase::Over(_)) => self.next_round(),
            _ => {}
        }
    }

    fn player_acts(&mut self, action: Action, pick: Move) {
        // What was said of one pick does not hold for the next.
        self.news = self.news.filter(|news| matches!(news, News::Took(..)));
        match action {
            Action::ShiftLine(by) => {
                let lines = self.lines_with_matches();
                let place = lines.partition_point(|&line| line < pick.line);
                let line = lines[place.saturating_add_signed(by).min(lines.len() - 1)];
                self.set_pick(line, pick.count);
            }
            Action::ShiftCount(by) => {
                self.set_pick(pick.line, pick.count.saturating_add_signed(by))
            }
            Action::Click(Some(spot)) if self.move_from(spot) == Some(pick) => {
                self.player_takes(pick)
            }
            Action::Point(spot) | Action::Click(Some(spot)) => {
                if let Some(Move { line, count }) = self.move_from(spot) {
                    self.set_pick(line, count);
                }
            }
            Action::Confirm => self.player_takes(pick),
            Action::Hint if mover_wins(&self.board) => {
                self.phase = Phase::Player(best_move(&self.board).unwrap_or(pick));
                self.news = Some(News::WinningMove);
            }
            Action::Hint => self.news = Some(News::NoWinningMove),
            Action::Click(None) | Action::SetLevel(_) | Action::NextLevel => {}
        }
    }

    fn lines_with_matches(&self) -> Vec<usize> {
        (1..=self.board.lines.len()).filter(|&line| self.left_on(line) > 0).collect()
    }

    /// Matches go from the right, so taking this one takes all that follow it.
    fn move_from(&self, Spot { line, from_left }: Spot) -> Option<Move> {
        let to_its_right = self.left_on(line).checked_sub(from_left)?;
        Some(Move { line, count: to_its_right + 1 })
    }

    /// Picks as near to `wanted` as the rules allow.
    fn set_pick(&mut self, line: usize, wanted: usize) {
        let count = wanted.clamp(1, self.left_on(line));
        if count > self.board.max {
            self.news = Some(News::OverMax);
        }
        self.phase = Phase::Player(Move { line, count: count.min(self.board.max) });
    }

    fn take(&mut self, side: Side, pick: Move) {
        self.board.take(pick).expect("a pick is always legal");
        self.news = Some(News::Took(side, pick));
    }

    fn player_takes(&mut self, pick: Move) {
        self.take(Side::Player, pick);
        self.last_line = pick.line;
        match self.level.choose(&self.board, &mut self.chance) {
            Some(reply) => self.phase = Phase::Computer(reply),
            None => {
                self.score.computer += 1;
                self.phase = Phase::Over(Side::Computer);
            }
        }
    }

    fn computer_takes(&mut self, pick: Move) {
        self.take(Side::Computer, pick);
        match self.lines_with_matches().into_iter().min_by_key(|line| line.abs_diff(self.last_line))
        {
            Some(line) => self.set_pick(line, 1),
            None => {
                self.score.player += 1;
                self.phase = Phase::Over(Side::Player);
            }
        }
    }

    fn next_round(&mut self) {
        self.board = self.opening.clone();
        self.round += 1;
        self.news = None;
        self.phase = Phase::Player(FIRST_PICK);
    }
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    pub fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
    }

    pub fn actions() -> impl Strategy<Value = Action> {
        let spots =
            || (0..8_usize, 1..14_usize).prop_map(|(line, from_left)| Spot { line, from_left });
        prop_oneof![
            (-99..99_isize).prop_map(Action::ShiftLine),
            prop_oneof![-2..3_isize, Just(isize::MAX)].prop_map(Action::ShiftCount),
            spots().prop_map(Action::Point),
            proptest::option::of(spots()).prop_map(Action::Click),
            Just(Action::Confirm),
            Just(Action::Confirm),
            Just(Action::Hint),
            Just(Action::NextLevel),
        ]
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_the_pick_that_was_shown_is_taken_and_its_taker_loses_with_the_last_match(
            lines in 2..6_usize,
            max in 1..7_usize,
            seed: u64,
            actions in prop::collection::vec(actions(), 0..200),
        ) {
            let mut game = Game::new(Board::new(lines, max).unwrap(), Chance(seed));
            let mut score = Score::default();
            for action in actions {
                let (before, phase, pick) = (game.board.clone(), game.phase, game.pick());
                game.apply(action);
                let Some(pick) = pick else { continue };
                let mut after = before.clone();
                prop_assert_eq!(after.take(pick), Ok(()));
                prop_assert!(game.board == before || game.board == after);
                match phase {
                    Phase::Player(_) if game.board.is_empty() => score.computer += 1,
                    Phase::Computer(_) if game.board.is_empty() => score.player += 1,
                    _ => {}
                }
                prop_assert_eq!(game.score, score);
            }
        }
    }
}

//! How well the computer plays.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};

use crate::rules::{Board, Move};
use crate::strategy::best_move;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Any legal move.
    Easy,
    /// The best move half the time, and always once a single line is left.
    Medium,
    /// Always the best move.
    Hard,
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];

    pub fn name(self) -> &'static str {
        match self {
            Self::Easy => "Easy",
            Self::Medium => "Medium",
            Self::Hard => "Hard",
        }
    }

    pub fn next(self) -> Self {
        Self::ALL[(self as usize + 1) % Self::ALL.len()]
    }

    /// `None` on an empty board.
    pub fn choose(self, board: &Board, chance: &mut Chance) -> Option<Move> {
        let lines_left = board.lines.iter().filter(|&&left| left > 0).count();
        let plays_well = match self {
            Self::Easy => false,
            Self::Medium => lines_left == 1 || chance.below(2) == 0,
            Self::Hard => true,
        };
        if plays_well || lines_left == 0 {
            return best_move(board);
        }
        let moves: Vec<Move> = board.successors().map(|(legal, _)| legal).collect();
        Some(moves[chance.below(moves.len())])
    }
}

/// A sequence of random numbers.
pub struct Chance(pub u64);

impl Chance {
    pub fn unpredictable() -> Self {
        Self(RandomState::new().hash_one(0))
    }

    fn below(&mut self, bound: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        self.0.hash(&mut hasher);
        self.0 = hasher.finish();
        (self.0 % bound as u64) as usize
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::game::tests::seeded;
    use crate::strategy::mover_wins;

    fn boards() -> impl Strategy<Value = Board> {
        let max = prop_oneof![1..8_usize, Just(usize::MAX)];
        (prop::collection::vec(0..12_usize, 2..6), max)
            .prop_map(|(lines, max)| Board { lines, max })
    }

    /// Whether the first level, moving first, makes the second take the last match.
    fn first_wins(levels: [Level; 2], mut board: Board, chance: &mut Chance) -> bool {
        let mut turns = 0;
        while let Some(chosen) = levels[turns % 2].choose(&board, chance) {
            board.take(chosen).unwrap();
            turns += 1;
        }
        turns % 2 == 0
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_level_moves_legally_while_it_can(board in boards(), seed: u64) {
            for level in Level::ALL {
                match level.choose(&board, &mut Chance(seed)) {
                    Some(chosen) => prop_assert_eq!(board.clone().take(chosen), Ok(())),
                    None => prop_assert!(board.is_empty()),
                }
            }
        }

        #[test]
        fn hard_never_lets_a_won_game_go(board in boards(), seed: u64) {
            if !mover_wins(&board) {
                return Ok(());
            }
            for other in Level::ALL {
                prop_assert!(first_wins([Level::Hard, other], board.clone(), &mut Chance(seed)));
            }
        }

        #[test]
        fn medium_finishes_the_last_line_perfectly(left in 1..40_usize, max in 1..8_usize, seed: u64) {
            let board = Board { lines: vec![0, left], max };
            prop_assert_eq!(Level::Medium.choose(&board, &mut Chance(seed)), best_move(&board));
        }
    }

    #[test]
    fn easy_makes_every_legal_move_now_and_then() {
        let (board, mut chance) = (Board::new(4, 5).unwrap(), Chance(1));
        let moves = (0..500).filter_map(|_| Level::Easy.choose(&board, &mut chance));
        let seen: HashSet<_> = moves.map(|Move { line, count }| (line, count)).collect();
        assert_eq!(seen.len(), board.successors().count());
    }

    #[test]
    fn each_level_beats_the_one_below_it_whoever_starts() {
        let (board, mut chance) = (Board::new(5, 3).unwrap(), Chance(1));
        for [weak, strong] in [[Level::Easy, Level::Medium], [Level::Medium, Level::Hard]] {
            let mut wins = |levels| {
                (0..200).filter(|_| first_wins(levels, board.clone(), &mut chance)).count()
            };
            assert!(wins([strong, weak]) > 140 && wins([weak, strong]) < 60, "{strong:?}");
        }
    }
}

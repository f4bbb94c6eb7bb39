//! Perfect play.
//!
//! Taking at most `max` makes a line of `n` behave like a Nim heap of `n mod (max + 1)`, so the
//! game is misère Nim on those remainders.

use super::rules::{Board, Move};

/// Whether the side to move wins against any defence.
pub fn mover_wins(board: &Board) -> bool {
    let heaps = board.lines.iter().map(|left| left % board.max.saturating_add(1));
    let (xor, largest) = heaps.fold((0, 0), |(xor, largest), heap| (xor ^ heap, heap.max(largest)));
    if largest <= 1 { xor == 0 } else { xor != 0 }
}

/// The first winning move. In a lost position, a single match, which gives the opponent the most
/// turns in which to go wrong. `None` on an empty board.
pub fn best_move(board: &Board) -> Option<Move> {
    let wins = mover_wins(board);
    board.successors().find(|(_, after)| !wins || !mover_wins(after)).map(|(chosen, _)| chosen)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn search(board: &Board, known: &mut HashMap<Board, bool>) -> bool {
        if let Some(&wins) = known.get(board) {
            return wins;
        }
        let wins = board.is_empty() || board.successors().any(|(_, after)| !search(&after, known));
        known.insert(board.clone(), wins);
        wins
    }

    #[test]
    fn agrees_with_exhaustive_search_on_every_five_line_position() {
        for max in [1, 2, 3, 4, 5, 6, 7, 8, usize::MAX] {
            let mut known = HashMap::new();
            for code in 0..3840 {
                let lines = vec![code % 2, code / 2 % 4, code / 8 % 6, code / 48 % 8, code / 384];
                let mut board = Board { lines, max };
                let wins = search(&board, &mut known);
                assert_eq!(mover_wins(&board), wins, "{board:?}");
                if !board.is_empty() {
                    board.take(best_move(&board).unwrap()).unwrap();
                    assert_eq!(search(&board, &mut known), !wins, "{board:?}");
                }
            }
        }
    }
}

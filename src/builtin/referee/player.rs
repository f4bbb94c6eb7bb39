//! The referee's own legal moves.

use super::settings::{Goal, Play, Settings};
use crate::builtin::matchstick::rules::{Board, Move};
use crate::builtin::matchstick::strategy::mover_wins;
use crate::model::Random;

/// The move that leaves exactly one match, if there is one.
pub fn finishing_move(board: &Board) -> Option<Move> {
    let count = board
        .lines
        .iter()
        .sum::<usize>()
        .checked_sub(1)
        .filter(|count| (1..=board.max).contains(count))?;
    Some(Move { line: board.lines.iter().position(|&left| left >= count)? + 1, count })
}

/// Whether the side to move can make sure of taking the last match: ordinary Nim.
fn can_force_a_loss(board: &Board) -> bool {
    board.lines.iter().fold(0, |xor, left| xor ^ (left % board.max.saturating_add(1))) != 0
}

/// `turn` counts from 0. The board must not be empty.
pub fn choose(settings: &Settings, turn: usize, board: &Board, random: &mut Random) -> Move {
    if let Some(&scripted) =
        settings.moves.get(turn).filter(|&&scripted| board.clone().take(scripted).is_ok())
    {
        return scripted;
    }
    // Lower is better, and one of the best is picked at random.
    let rank = |after: &Board| match (settings.goal, settings.play) {
        // Offer a finish; failing that, keep the game alive and near one.
        (Some(Goal::Finish), _) if finishing_move(after).is_some() => 0,
        (Some(Goal::Finish), _) => match after.lines.iter().filter(|&&left| left > 0).count() {
            _ if after.lines.iter().all(|&left| left <= 1) => usize::MAX,
            lines => 1 + lines.abs_diff(3),
        },
        (Some(Goal::Win), _) if turn == 0 => usize::from(!mover_wins(after)),
        (Some(Goal::Win), _) | (None, Play::Win) => usize::from(mover_wins(after)),
        (None, Play::Lose) => usize::from(can_force_a_loss(after)),
        (None, Play::OneLine | Play::LastMatches) if after.is_empty() => usize::MAX,
        (None, Play::OneLine) => after.lines.iter().filter(|&&left| left > 0).count(),
        (None, Play::LastMatches) => {
            after.lines.iter().filter(|left| !matches!(left, 1 | 2)).map(|left| left + 1).sum()
        }
        (None, Play::Random) => 0,
    };
    let ranked: Vec<(usize, Move)> =
        board.successors().map(|(chosen, after)| (rank(&after), chosen)).collect();
    let best = ranked.iter().map(|&(rank, _)| rank).min();
    let choices: Vec<Move> =
        ranked.iter().filter(|&&(rank, _)| Some(rank) == best).map(|&(_, chosen)| chosen).collect();
    *random.pick(&choices).expect("a board with matches has a move")
}

//! The rules, free of input and output.

use super::stack::Stack;

pub struct Game {
    pub table: Stack,
    pub players: [Stack; 2],
}

impl Game {
    /// Plays to the end and returns the number of cards in the bin.
    pub fn play(mut self) -> u32 {
        let [mut player, mut other] = self.players.each_mut();
        let mut bin = 0;
        while !player.is_empty() && !other.is_empty() {
            let Some(card) = self.table.pop() else { break };
            bin += if card > 0 {
                move_cards(other, player, card.unsigned_abs())
            } else {
                move_cards(player, other, card.unsigned_abs())
            };
            std::mem::swap(&mut player, &mut other);
        }
        bin
    }
}

/// Returns how many of the moved cards went to the bin.
fn move_cards(giver: &mut Stack, receiver: &mut Stack, count: u32) -> u32 {
    let mut binned = 0;
    for _ in 0..count {
        let Some(card) = giver.pop() else { break };
        if receiver.peek().is_none_or(|top| card > top) {
            receiver.push(card);
        } else {
            binned += 1;
        }
    }
    binned
}

//! Random inputs for `grader hunt`. Each takes a seed and a size.

use crate::model::Random;

/// A valid game with at most `size` cards a deck.
pub fn card_game(seed: u64, size: u64) -> String {
    let mut random = Random::new(seed);
    let size = size.min(100_000) as i64;
    let mut deck_size = || if random.below(4) == 0 { size } else { random.between(0, size) };
    let (table, each) = (deck_size(), deck_size());
    // Few values make ties; rising ones make a deck grow; huge ones test the arithmetic.
    let spread = if size > 8 && random.below(8) == 0 {
        i64::from(i32::MAX)
    } else {
        random.between(1, 2 * size + 2)
    };
    let reach = *random.pick(&[2, each + 1, spread]).unwrap_or(&2);
    let is_rising = random.below(4) == 0;

    let mut cards: Vec<i64> = (0..table).map(|_| random.between(-reach, reach)).collect();
    let mut hands: Vec<i64> = (0..2 * each).map(|_| random.between(-spread, spread)).collect();
    if is_rising {
        hands.sort_by(|one, other| other.cmp(one));
    }
    cards.extend(hands);
    cards.iter().fold(format!("{table} {each}\n"), |text, card| text + &format!("{card}\n"))
}

/// The arguments of a game with at most `size + 1` lines.
pub fn matchstick(seed: u64, size: u64) -> String {
    let mut random = Random::new(seed);
    let lines = random.between(2, size.clamp(1, 98) as i64 + 1);
    let most = if random.below(2) == 0 { 3 } else { 2 * lines };
    format!("{lines} {}\n", random.between(1, most))
}

//! The full-screen matchstick game, played by the suite that lies beside it.

#![cfg(feature = "bonus")]

use crate::lab::{Lab, REPOSITORY};

const BONUS: &str = env!("CARGO_BIN_EXE_matchstick-bonus");

#[test]
fn the_game_passes_its_suite() {
    let lab = Lab::new();
    lab.copy(format!("{REPOSITORY}/reference/matchstick_bonus/suite"), "suite");
    let graded = lab.grade(&format!("{BONUS:?}"));
    graded.is("pass").exits(0);
    assert_eq!(graded.cases().len(), 19);
}

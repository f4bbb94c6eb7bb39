//! Matchstick as a full-screen game.

fn main() {}

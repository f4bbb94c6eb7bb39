//! The full-screen matchstick game.

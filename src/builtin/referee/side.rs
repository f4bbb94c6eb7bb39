//! The two sides of a game.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Player,
    Ai,
}

impl Side {
    pub fn name(self) -> &'static str {
        match self {
            Self::Player => "The player",
            Self::Ai => "The AI",
        }
    }
}

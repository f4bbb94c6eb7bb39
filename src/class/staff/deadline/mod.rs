//! Deadlines: which work was in time, and what the rest costs.

mod choice;
mod commits;
mod rule;
pub mod sheets;
mod terms;
#[cfg(test)]
mod tests;
pub mod versions;

pub use choice::choose;
pub use rule::LateRule;
pub use terms::Terms;
pub use versions::Clocks;

/// An option that the output folder remembers until it is given again.
#[derive(Clone, Debug)]
pub enum Remembered<T> {
    Cleared,
    Set(T),
}

impl<T: Clone> Remembered<T> {
    pub fn value(&self) -> Option<T> {
        match self {
            Self::Cleared => None,
            Self::Set(value) => Some(value.clone()),
        }
    }
}

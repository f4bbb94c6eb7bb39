//! Deadlines: which work was in time, and what the rest costs.

mod commits;
mod rule;
mod terms;
#[cfg(test)]
mod tests;

pub use commits::pick;
pub use rule::{Amount, LateRule, grace};
pub use terms::{Extension, Terms};

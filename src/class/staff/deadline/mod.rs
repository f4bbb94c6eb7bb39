//! Deadlines: which work was in time, and what the rest costs.

mod commits;
mod rule;
mod sheets;
mod terms;
#[cfg(test)]
mod tests;

pub use commits::pick;
pub use rule::{Amount, LateRule, grace};
pub use sheets::{commit_rows, extension_rows, read_commits, read_extensions, with_exceptions};
pub use terms::Terms;

//! What goes wrong through no fault of a student's.

/// A fault of the grader, the suite or the machine: never the student's, and never a zero.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

impl Fault {
    /// For `map_err`. `doing` completes "The grader could not".
    pub fn while_trying(doing: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |error| Self(format!("The grader could not {doing}: {error}."))
    }
}

/// Why a command cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    /// Something that the user gave cannot be used.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Fault(#[from] Fault),
}

//! Reads a student's git repository, which nobody trusts.
//!
//! `git` never sees the repository itself. It gets an empty one of the grader's, with links to the
//! student's object files and nothing else, so no configuration, hook, attribute, alternate or
//! replacement of theirs has any effect. Their branches are read here, as data.

mod checkout;
mod layout;
mod log;
mod repository;

pub use checkout::check_out;
pub use layout::{is_bare, is_repository, state_of};
pub use log::{Dated, Log};
pub use repository::Repository;

use crate::model::{Fault, Review};

pub enum GitError {
    /// Staff must look at this repository.
    Unreadable(Review),
    Fault(Fault),
}

impl GitError {
    /// `what` completes "The repository".
    fn unreadable(what: impl std::fmt::Display) -> Self {
        Self::Unreadable(Review {
            reason: format!("The repository {what}."),
            next_step: "Clone it again with a plain `git clone`, or set the score with --adjust."
                .into(),
        })
    }
}

impl From<std::io::Error> for GitError {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(Fault::while_trying("read a git repository")(error))
    }
}

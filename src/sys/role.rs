//! How far a keeper's programs are trusted.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Program,
    /// A program with a loopback network of its own.
    Networked,
    /// May change modes and times even where that cannot be kept to its own folder.
    Builder,
    Unconfined,
}

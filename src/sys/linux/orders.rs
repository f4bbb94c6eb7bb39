//! What only this engine's keepers are told, and what they say as they get ready.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::view::View;
use crate::sys::Role;
use crate::sys::channel::Room;
use crate::sys::spawn::Spawn;

/// On a private machine, the id of the keeper's thread that is under Landlock.
pub const INNER_THREAD: i32 = 2;

/// What keeps a program apart from the rest of the host, the best first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shelter {
    /// A private machine, built on this empty folder.
    Private(PathBuf),
    /// Landlock, and a broker for what that does not govern.
    Landlocked,
    /// A user with this id, who owns nothing.
    OtherUser(u32),
    Bare,
}

/// The first message to a keeper.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub role: Role,
    pub shelter: Shelter,
    pub landlock_version: i64,
}

#[derive(Serialize, Deserialize)]
pub enum Greeting {
    /// The keeper is in new namespaces, and waits for any message to say that its ids are mapped.
    Unshared,
    Ready {
        is_filtered: bool,
    },
    /// Completes "a helper process".
    Unable(String),
}

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub spawn: Spawn,
    pub is_fenced: bool,
    /// Whether a Landlock ruleset comes after the streams, in place of the last one.
    pub is_fenced_anew: bool,
    /// Whether the last run knew nothing that this one may not. A terminal's times, or where its
    /// cursor is, could tell it.
    pub may_share_a_terminal: bool,
    pub obeys_modes: bool,
    /// What the private `/tmp` may hold, and what its shared memory may.
    pub room: Room,
    /// None for a build or a referee, which keep the machine's own chance.
    pub seed: Option<u64>,
    /// What the private machine shows, if that has changed.
    pub view: Option<View>,
    /// The folder that the private machine shows as the submission, and whether it is writable.
    pub project: Option<(PathBuf, bool)>,
    /// On a shared machine, where modes and times may be changed.
    pub writable: Vec<PathBuf>,
    /// Likewise, all that it may open.
    pub shown: Vec<PathBuf>,
}

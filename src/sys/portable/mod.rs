//! Starting, watching, limiting and ending a program with only what macOS and Linux share.
//!
//! Each program has a *keeper* of its own: the grader's executable, started again, which leads a
//! session as a shell would. The program's processes are those of that session, and of the sessions
//! that they begin. The keeper ends them all when it is told to, or when the grader has gone.
//!
//! Nothing is confined here, and nothing is preloaded. What the two systems ask differently about a
//! process is in `linux.rs` and `macos.rs`.

mod engine;
mod family;
mod keeper;
mod kin;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod nudge;
pub mod own;

use std::ffi::OsString;
use std::io;

use crate::sys::channel::KEEPER_ARGUMENT;
use crate::sys::findings::Relative;
pub use engine::{Engine, Lease};
pub use family::Family;
#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos as system;

/// One process, at one look.
struct Vitals {
    relative: Relative,
    parent: i32,
    /// Grows whenever one of its threads has run and gone back to sleep.
    switches: u64,
}

/// What a process does with signals, a bit for each.
struct Dispositions {
    caught: u64,
    ignored: u64,
}

/// The grader starts its own executable again as a keeper. `None` if the arguments do not ask for that.
pub fn act_as_helper(arguments: &[OsString]) -> Option<io::Result<()>> {
    if arguments != [KEEPER_ARGUMENT] {
        return None;
    }
    // A keeper's work ends with an error when the grader hangs up.
    let _ = keeper::serve();
    Some(Ok(()))
}

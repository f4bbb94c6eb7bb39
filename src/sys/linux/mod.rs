//! Starting, confining, watching and ending a program on Linux.
//!
//! The grader never forks a submission itself. It keeps a pool of *keepers*: small
//! copies of its own executable that run one program at a time.
//!
//! ```text
//! grader thread ──socket── keeper ──────vfork────── program ── its children
//!       └──────── stdin, stdout, stderr: pipes or a pty ────────┘
//! ```
//!
//! A keeper is the first process of a private machine or, where the host allows none, a subreaper.
//! Either way its descendants are exactly one case's processes, however they
//! detach. It installs the seccomp filter once, forks cheaply however large the grader has grown,
//! and kills its descendants when the socket closes, so they die with the grader. The grader's
//! thread does the rest: it moves the bytes, meters the tree and sees when it waits for input.

mod activity;
mod broker;
mod chance;
mod debuggee;
mod engine;
mod family;
mod file_guard;
mod i386;
mod keeper;
mod launch;
mod machine;
mod mounts;
mod nameless;
mod namespaces;
mod needs;
mod orders;
mod other_user;
pub mod own;
mod proc_files;
mod procfs;
mod spare_tasks;
mod station;
mod syscall_guard;
mod terminal;
mod tree;
mod turns;
mod view;
mod work_folder;

use std::ffi::OsString;
use std::io;

use crate::sys::channel::KEEPER_ARGUMENT;
pub use engine::{Engine, Lease};
pub use family::Family;

/// The grader starts its own executable again as a keeper, and from a debugger. `None` if the
/// arguments ask for neither.
pub fn act_as_helper(arguments: &[OsString]) -> Option<io::Result<()>> {
    match arguments {
        [only] if only == KEEPER_ARGUMENT => {
            // A keeper's work ends with an error when the grader hangs up.
            let _ = keeper::serve();
            Some(Ok(()))
        }
        [first, plan, argv @ ..] if first == debuggee::ARGUMENT => {
            Some(debuggee::become_program(plan.as_ref(), argv))
        }
        _ => None,
    }
}

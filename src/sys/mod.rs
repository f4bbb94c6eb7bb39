//! Everything that depends on the operating system, and all `unsafe`.
//!
//! The files here use only what all Unix systems share. How a program is started, confined, watched
//! and ended is a system's own, and lies in its folder. The list below is the whole seam: another
//! system gives the same names, with the same methods, and nothing above `sys` changes.

#![allow(unsafe_code)]

#[cfg(not(target_os = "linux"))]
compile_error!("grader runs on Linux only; another system needs its own folder in `sys`");

pub mod files;
mod findings;
pub mod host;
mod interrupt;
mod linux;
mod request;
mod scratch;
mod streams;

pub use findings::{Activity, FileKind, Guards, Symbols};
pub use interrupt::{halt_if_interrupted, lend_terminal};
pub use request::{
    Chance, Command, Feed, Input, Policy, Project, Rerun, Role, SUBMISSION, WORK_FOLDER,
};
pub use scratch::Folder;

pub use linux::{Engine, Lease, Process, act_as_helper, executable, own, undisturbed};

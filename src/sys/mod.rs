//! Everything that depends on the operating system, and all `unsafe`.
//!
//! The files here use only what macOS and Linux share. How a program is started, confined, watched
//! and ended is an engine's own, and lies in its folder. Both engines give the names that are taken
//! from `engine` here, with the same methods, so nothing above `sys` knows which it has.

#![allow(unsafe_code)]
#![cfg_attr(portable, allow(dead_code, reason = "it passes over what is asked about confinement"))]

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("grader runs on Linux and macOS; another system needs a file in `sys/portable`");

mod c_library;
mod channel;
mod crowding;
mod disk;
pub mod executable;
pub mod files;
mod findings;
pub mod host;
mod interrupt;
#[cfg(not(portable))]
mod linux;
mod meter;
#[cfg(portable)]
mod portable;
mod process;
mod readiness;
mod request;
mod scratch;
mod shortage;
mod spawn;
mod streams;

pub use crowding::undisturbed;
pub use disk::folder_usage;
pub use findings::{Abilities, Activity, Amenity, FileKind, Guards, Symbols};
pub use interrupt::{
    halt_if_interrupted, hold_signals, lend_terminal, start_apart, wait_for_signal,
};
pub use process::Process;
pub use request::{
    Audience, Chance, Command, Confinement, Feed, Input, Policy, Project, Rerun, Role, SUBMISSION,
    WORK_FOLDER,
};
pub use scratch::Folder;

#[cfg(not(portable))]
use linux as engine;
#[cfg(portable)]
use portable as engine;

pub use engine::{Engine, Lease, act_as_helper, own};

//! Everything that depends on the operating system, and all `unsafe`.
//!
//! The grader never forks a submission itself. It keeps a pool of *keepers*: small,
//! single-threaded copies of its own executable that run one program at a time.
//!
//! ```text
//! grader thread ──socket── keeper ──vfork or fork── program ── its children
//!       └──────── stdin, stdout, stderr: pipes or a pty ────────┘
//! ```
//!
//! A keeper is the first process of a private machine or, where the host allows none, a subreaper.
//! Either way its descendants are exactly one case's processes, however they
//! detach. It installs the seccomp filter once, forks cheaply however large the grader has grown,
//! and kills its descendants when the socket closes, so they die with the grader. The grader's
//! thread does the rest: it moves the bytes, meters the tree and sees when it waits for input.

#![allow(unsafe_code)]

#[cfg(not(target_os = "linux"))]
compile_error!("grader runs on Linux only; another system needs its own `sys` module");

mod activity;
mod broker;
pub mod c_library;
mod chance;
mod channel;
pub mod debuggee;
mod engine;
pub mod executable;
mod file_guard;
pub mod files;
pub mod host;
mod host_limits;
mod interrupt;
mod keeper;
mod launch;
mod machine;
mod meter;
mod mounts;
mod namespaces;
mod proc_files;
mod process;
mod procfs;
mod request;
mod role;
mod scratch;
mod shortage;
mod station;
mod streams;
mod syscall_guard;
pub mod trace;
mod view;

pub use activity::Activity;
pub use chance::Chance;
pub use engine::{Engine, Lease};
pub use file_guard::Policy;
pub use host_limits::{host_limits, undisturbed};
pub use keeper::{KEEPER_ARGUMENT, serve as serve_as_keeper};

pub use process::Process;
pub use request::{Command, Input, Project};
pub use role::Role;
pub use scratch::Folder;
pub use view::{SUBMISSION, WORK_FOLDER};

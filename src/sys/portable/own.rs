//! The grader's own executable and threads.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

/// The platforms that a suite is exported to need the Linux engine's guards.
pub const SUITS_THE_PLATFORMS: bool = false;

pub fn executable() -> io::Result<PathBuf> {
    std::env::current_exe()?.canonicalize()
}

/// The arguments that start this executable again.
pub fn argv() -> io::Result<Vec<OsString>> {
    Ok(vec![executable()?.into()])
}

/// Those that a confined program or an export would need, and there is neither here.
pub fn libraries() -> Vec<PathBuf> {
    Vec::new()
}

/// The two systems share no way to.
pub fn sharpen_timers() {}

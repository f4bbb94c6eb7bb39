//! Facts about this machine. The limits that the grader was started under must never cost a mark.

use std::path::{Path, PathBuf};

use nix::sys::resource::Resource::{
    self, RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NOFILE, RLIMIT_STACK,
};
use nix::sys::resource::{getrlimit, setrlimit};

use crate::model::Signal;

/// Where a program's tools are found, whatever the caller's `PATH`.
#[cfg(target_os = "linux")]
pub const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
#[cfg(target_os = "macos")]
pub const SYSTEM_PATH: [&str; 4] = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"];

/// What every program is given on this system.
#[cfg(target_os = "linux")]
pub const VARIABLES: [(&str, &str); 1] = [("LANG", "C.UTF-8")];
/// Older versions lack the neutral locale. The sanitizers would warn of one allocator, and Apple's
/// Python would keep its caches in the working folder.
#[cfg(target_os = "macos")]
pub const VARIABLES: [(&str, &str); 3] =
    [("LANG", "en_US.UTF-8"), ("MallocNanoZone", "0"), ("PYTHONDONTWRITEBYTECODE", "1")];

/// macOS has a stand-in for each developer's tool that is not installed. This is what one said.
pub fn stand_in_s_complaint(output: &[u8]) -> Option<String> {
    const STARTS: [&str; 4] = [
        "xcrun: error: ",
        "xcode-select: ",
        "You have not agreed to the Xcode",
        "The operation couldn’t be completed. Unable to locate a Java Runtime",
    ];
    if !cfg!(portable) {
        return None;
    }
    let start = String::from_utf8_lossy(&output[..output.len().min(4096)]).into_owned();
    let said = start.lines().find(|line| STARTS.iter().any(|it| line.starts_with(it)))?;
    Some(format!(
        "This Mac lacks a tool ({}). Run `xcode-select --install`, or for Java install a JDK.",
        said.trim_end_matches('.')
    ))
}

/// Looks `name` up as the caller's shell would.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.join(":").into());
    which::which_in_global(name, Some(path)).ok()?.find(|tool| tool.is_absolute())
}

/// The caller's.
pub fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

#[allow(clippy::useless_conversion, reason = "macOS counts blocks in 32 bits")]
pub fn free_space(folder: &Path) -> Option<u64> {
    let disk = nix::sys::statvfs::statvfs(folder).ok()?;
    Some(u64::from(disk.blocks_available()) * disk.fragment_size())
}

#[allow(clippy::useless_conversion, reason = "macOS counts blocks in 32 bits")]
pub fn is_disk_full(folder: &Path) -> bool {
    nix::sys::statvfs::statvfs(folder).is_ok_and(|disk| {
        disk.blocks() > 0 && u64::from(disk.blocks_available()) * disk.fragment_size() < 256 << 10
            || disk.files() > 0 && disk.files_available() == 0
    })
}

/// By its name, since the numbers differ between systems.
pub fn signal(number: i32) -> Signal {
    let name = nix::sys::signal::Signal::try_from(number).map(|known| known.as_str());
    name.ok()
        .and_then(|name| Signal::named(name.strip_prefix("SIG")?))
        .unwrap_or(Signal::Other(number))
}

/// `None` for one that this system has no name for.
pub fn signal_number(signal: Signal) -> Option<i32> {
    signal.to_string().parse::<nix::sys::signal::Signal>().ok().map(|known| known as i32)
}

/// Takes all that the host allows. Programs inherit it.
pub fn raise_limits() {
    /// macOS sets no hard limit on open files, and yet may refuse a soft one above this.
    const OPEN_MAX: u64 = 10_240;
    for resource in [
        RLIMIT_NOFILE,
        RLIMIT_AS,
        RLIMIT_DATA,
        RLIMIT_FSIZE,
        RLIMIT_CPU,
        #[cfg(target_os = "linux")]
        Resource::RLIMIT_NPROC,
    ] {
        let Ok((_, hard)) = getrlimit(resource) else { continue };
        if setrlimit(resource, hard, hard).is_err() && resource == RLIMIT_NOFILE {
            let _ = setrlimit(resource, hard.min(OPEN_MAX), hard);
        }
    }
    // SAFETY: ignoring a signal installs no handler. A write past the limit then fails as any can.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

pub(super) fn most(resource: Resource) -> u64 {
    match getrlimit(resource) {
        Ok((_, libc::RLIM_INFINITY)) | Err(_) => u64::MAX,
        Ok((_, hard)) => hard,
    }
}

/// What the host lets one process have, whatever a suite allows. `u64::MAX` where it sets no limit.
pub struct HostLimits {
    pub address_space: u64,
    pub file_size: u64,
    pub cpu_seconds: u64,
    pub stack: u64,
}

pub fn limits() -> HostLimits {
    HostLimits {
        address_space: most(RLIMIT_AS).min(most(RLIMIT_DATA)),
        file_size: most(RLIMIT_FSIZE),
        cpu_seconds: most(RLIMIT_CPU),
        stack: most(RLIMIT_STACK),
    }
}

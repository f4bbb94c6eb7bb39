//! The grader's own executable and threads.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

/// Whether this executable runs on the platforms that a suite is exported to.
pub const SUITS_THE_PLATFORMS: bool = cfg!(target_arch = "x86_64");

/// An exported grader is started through the loader that was packed with it, and then the
/// kernel's idea of the executable is that loader.
fn started_through_loader() -> bool {
    // SAFETY: `getauxval` only returns a number.
    !cfg!(target_feature = "crt-static") && unsafe { libc::getauxval(libc::AT_BASE) } == 0
}

pub fn executable() -> io::Result<PathBuf> {
    if started_through_loader()
        && let Some(path) = std::env::args_os().next()
    {
        return Path::new(&path).canonicalize();
    }
    std::env::current_exe()
}

/// The arguments that start this executable again.
pub fn argv() -> io::Result<Vec<OsString>> {
    let mut argv = vec![std::env::current_exe()?];
    if started_through_loader() {
        let libraries = argv[0].with_file_name("");
        argv.extend(["--library-path".into(), libraries, executable()?]);
    }
    Ok(argv.into_iter().map(OsString::from).collect())
}

/// Works even if the file has been replaced since the grader started.
pub(super) fn run_self() -> io::Result<std::process::Command> {
    let mut command = std::process::Command::new("/proc/self/exe");
    command.args(&argv()?[1..]);
    Ok(command)
}

/// The loader and shared libraries in use, by the names they are asked for. A static executable
/// has none.
pub fn libraries() -> Vec<PathBuf> {
    extern "C" fn note(info: *mut libc::dl_phdr_info, _: usize, found: *mut libc::c_void) -> i32 {
        // SAFETY: the loader passes a valid record, and `found` is the vector below.
        let (name, found) = unsafe {
            (std::ffi::CStr::from_ptr((*info).dlpi_name), &mut *found.cast::<Vec<PathBuf>>())
        };
        found.extend(name.to_str().map(PathBuf::from).ok().filter(|path| path.is_absolute()));
        0
    }
    let mut found: Vec<PathBuf> = Vec::new();
    // SAFETY: the callback runs only during this call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut found).cast()) };
    found
}

/// Lets this thread's short pauses be short: by default the kernel adds up to 50 µs to each.
pub fn sharpen_timers() {
    let _ = nix::sys::prctl::set_timerslack(1000);
}

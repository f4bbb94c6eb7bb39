//! Facts about this machine and this executable.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use crate::model::Signal;

/// Where a program's tools are found, whatever the caller's `PATH`.
pub const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

/// Lets this thread's short pauses be short: by default the kernel adds up to 50 µs to each.
pub fn sharpen_timers() {
    let _ = nix::sys::prctl::set_timerslack(1000);
}

/// Never returns once the grader has been interrupted. Call it before keeping a result.
pub fn halt_if_interrupted() {
    super::interrupt::halt_if_requested();
}

/// An exported grader is started through the loader that was packed with it, and then the
/// kernel's idea of the executable is that loader.
fn started_through_loader() -> bool {
    // SAFETY: `getauxval` only returns a number.
    !cfg!(target_feature = "crt-static") && unsafe { libc::getauxval(libc::AT_BASE) } == 0
}

pub fn own_executable() -> io::Result<PathBuf> {
    match std::env::args_os().next().filter(|_| started_through_loader()) {
        Some(path) => Path::new(&path).canonicalize(),
        None => std::env::current_exe(),
    }
}

/// The arguments that start this executable again.
pub fn own_argv() -> io::Result<Vec<OsString>> {
    let mut argv = vec![std::env::current_exe()?];
    if started_through_loader() {
        let libraries = argv[0].with_file_name("");
        argv.extend(["--library-path".into(), libraries, own_executable()?]);
    }
    Ok(argv.into_iter().map(OsString::from).collect())
}

/// Works even if the file has been replaced since the grader started.
pub(super) fn run_self() -> io::Result<std::process::Command> {
    let mut command = std::process::Command::new("/proc/self/exe");
    command.args(&own_argv()?[1..]);
    Ok(command)
}

/// The loader and shared libraries in use, by the names they are asked for. A static executable
/// has none.
pub fn own_libraries() -> Vec<PathBuf> {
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

/// Looks `name` up as the caller's shell would.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    let folders: Vec<PathBuf> = match std::env::var_os("PATH") {
        Some(path) => std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect(),
        None => SYSTEM_PATH.map(PathBuf::from).into(),
    };
    folders.into_iter().map(|folder| folder.join(name)).find(|path| files::is_runnable(path))
}

/// Whether a library, a header or a tool at this path is the machine's or the grader's own.
pub fn is_system_code(path: &str) -> bool {
    let folders = ["/lib", "/usr/lib", "/usr/include/", "/usr/bin/", "/usr/libexec/", "/bin/"];
    let own = [super::chance::LIBRARY_NAME, super::trace::LIBRARY_NAME];
    folders.iter().any(|folder| path.starts_with(folder))
        || own.iter().any(|name| path.ends_with(name))
}

pub fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

pub fn is_disk_full(folder: &Path) -> bool {
    nix::sys::statvfs::statvfs(folder).is_ok_and(|disk| {
        disk.blocks() > 0 && disk.blocks_available() * disk.fragment_size() < 256 << 10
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

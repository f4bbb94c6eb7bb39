//! Measures what a program keeps in its folders.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::shortage;

/// The least that a file or folder costs, so that empty ones cannot be made without end.
const BLOCK: u64 = 4096;

/// Stops counting once past `enough`. A folder made so that it cannot be measured counts as more.
pub fn folder_usage(folders: &[PathBuf], enough: u64) -> u64 {
    let mut total = 0_u64;
    let mut pending = folders.to_vec();
    while let Some(folder) = pending.pop() {
        let entries = match shortage::noting(fs::read_dir(&folder)) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::InvalidFilename => {
                return enough.saturating_add(1);
            }
            Err(_) if is_write_only(&folder) => match list_all_the_same(&folder) {
                Ok(entries) => entries,
                Err(_) if is_write_only(&folder) => return enough.saturating_add(1),
                Err(_) => continue,
            },
            Err(_) => continue,
        };
        for entry in entries.flatten() {
            let found = entry.metadata();
            total = total.saturating_add(found.as_ref().map_or(0, fs::Metadata::len).max(BLOCK));
            if total > enough {
                return total;
            } else if found.is_ok_and(|found| found.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
    total
}

fn is_write_only(folder: &Path) -> bool {
    fs::symlink_metadata(folder).is_ok_and(|found| found.mode() & 0o700 == 0o300)
}

/// Opens a folder that its owner may write but not list, as `mkdir(name, 755)` makes it, by lending
/// it the right for that moment. Through a descriptor, since the program may swap in a link.
fn list_all_the_same(folder: &Path) -> io::Result<fs::ReadDir> {
    #[cfg(target_os = "linux")]
    const UNREAD: i32 = libc::O_PATH;
    #[cfg(target_os = "macos")]
    const UNREAD: i32 = libc::O_SEARCH;
    let flags = UNREAD | libc::O_NOFOLLOW | libc::O_DIRECTORY;
    let held = fs::File::options().read(true).custom_flags(flags).open(folder)?;
    let mode = held.metadata()?.mode();
    set_mode(&held, mode | 0o400)?;
    let entries = fs::read_dir(folder);
    set_mode(&held, mode)?;
    entries
}

fn set_mode(held: &fs::File, mode: u32) -> io::Result<()> {
    let mode = std::os::unix::fs::PermissionsExt::from_mode(mode);
    if cfg!(target_os = "linux") {
        fs::set_permissions(
            format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(held)),
            mode,
        )
    } else {
        held.set_permissions(mode)
    }
}

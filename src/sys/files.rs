//! File operations that depend on modes, links or the system's guarantees.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

pub use std::os::unix::fs::symlink;

pub use super::scratch::{remove as remove_folder, reset_attributes};

pub fn has_run_bit(found: &Metadata) -> bool {
    found.permissions().mode() & 0o111 != 0
}

/// The permission bits.
pub fn mode(found: &Metadata) -> u32 {
    found.mode() & 0o777
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Differs after any change to a file, its mode or its attributes.
pub fn state(found: &Metadata) -> [i64; 7] {
    [
        found.ino() as i64,
        found.len() as i64,
        found.mode().into(),
        found.ctime(),
        found.ctime_nsec(),
        found.mtime(),
        found.mtime_nsec(),
    ]
}

pub fn is_runnable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && has_run_bit(&found))
}

pub fn make_runnable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

pub type Stamp = (u64, u64, i64, i64);

/// Changes whenever the file is written or replaced.
pub fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path)
        .ok()
        .map(|found| (found.ino(), found.len(), found.mtime(), found.mtime_nsec()))
}

/// The canonical path of a file that need not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let through = |above: &Path| {
        Some(
            above
                .canonicalize()
                .ok()?
                .join(absolute.strip_prefix(above).ok()?)
                .components()
                .collect(),
        )
    };
    absolute.ancestors().find_map(through).unwrap_or_else(|| absolute.clone())
}

/// The start of a file, or of any other stream.
pub fn read_at_most(source: impl Read, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn head(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    read_at_most(File::open(path)?, most)
}

/// Makes a new, writable file and the folders above it.
pub fn create(path: &Path, runnable: bool) -> io::Result<File> {
    let file = File::create_new(path).or_else(|error| match (error.kind(), path.parent()) {
        (io::ErrorKind::NotFound, Some(parent)) => {
            fs::create_dir_all(parent).and_then(|()| File::create_new(path))
        }
        _ => Err(error),
    })?;
    if runnable {
        file.set_permissions(Permissions::from_mode(0o755))?;
    }
    Ok(file)
}

/// Replaces a file in one step, so that no reader and no crash ever sees half of it.
/// A link stays a link, a mode stays as it was, and a device or pipe is simply written to.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, |_| Ok(()))
}

/// The same for what cannot be made again. It is on the disk before it takes the old one's place.
pub fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, File::sync_all)?;
    sync(path)
}

fn replace(path: &Path, bytes: &[u8], settle: fn(&File) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|found| !found.is_file()) || path.starts_with("/dev/stdout") {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    let path = resolve(path);
    let folder = path.parent().unwrap_or(Path::new("/"));
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    let mut draft = builder
        .prefix(DRAFT_PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Some(found) = existing {
        draft.as_file().set_permissions(found.permissions())?;
    }
    draft.write_all(bytes)?;
    settle(draft.as_file())?;
    draft.persist(&path)?;
    Ok(())
}

/// Waits until a file that was just written, and its name, would outlast a loss of power.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()?;
    // Some file systems cannot do this for a folder.
    let _ = File::open(path.parent().unwrap_or(path)).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Puts a finished folder in another's place, in one step where the file system can.
pub fn replace_folder(draft: &Path, place: &Path) -> io::Result<()> {
    if renameat_with(CWD, draft, CWD, place, RenameFlags::EXCHANGE).is_ok() {
        return remove_folder(draft);
    } else if place.exists() {
        remove_folder(place)?;
    }
    fs::rename(draft, place)
}

/// How the temporary twin of a file being replaced is named.
pub const DRAFT_PREFIX: &str = ".grader-draft-";

/// Fails if `write_atomically` would, as far as that can be known beforehand.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => return Ok(()),
        _ => {}
    }
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(Path::new("/"));
    if !folder.is_dir() {
        return Err(io::Error::other("its folder does not exist"));
    }
    // The error would otherwise name a temporary file that the user has never heard of.
    tempfile::tempfile_in(folder).map(drop).map_err(|error| error.kind().into())
}

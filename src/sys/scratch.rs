//! The temporary folders that programs and builds work in.
//!
//! All lie in one root, locked for as long as its grader lives. A root with no lock belongs to
//! a grader that was killed, and the next one removes it.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{flistxattr, flistxattr_query, fremovexattr};

const PREFIX: &str = "grader-scratch-";
/// Written once the lock is held, so that neither a root being made nor a stranger's folder of
/// the same name is swept.
const MARKER: &str = ".grader-scratch";

static NEXT_NAME: AtomicU64 = AtomicU64::new(0);

fn fresh_name() -> u64 {
    NEXT_NAME.fetch_add(1, Ordering::Relaxed)
}

/// A folder that is removed when dropped, whatever a program did to it.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = remove(&self.0);
    }
}

pub struct Scratch {
    root: Folder,
    pub tells_case_apart: bool,
    _lock: File,
}

impl Scratch {
    pub fn create() -> io::Result<Self> {
        let parent = std::env::temp_dir();
        sweep(&parent);
        Self::create_in(&parent).map_err(|error| {
            let place = parent.display();
            io::Error::other(format!(
                "cannot make a scratch folder in {place} ({error}); set TMPDIR"
            ))
        })
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let made = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent.canonicalize()?)?;
        let root = Folder(made.keep());
        let lock = File::open(root.path())?;
        // Where folders cannot be locked, nothing marks this one, and nothing sweeps it.
        if lock.lock().is_ok() {
            File::create(root.path().join(MARKER))?;
        }
        let in_capitals = root.path().file_name().unwrap_or_default().to_ascii_uppercase();
        let tells_case_apart = !root.path().with_file_name(in_capitals).exists();
        Ok(Self { root, tells_case_apart, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.root.path()
    }

    pub fn folder(&self) -> io::Result<Folder> {
        let path = self.path().join(fresh_name().to_string());
        fs::DirBuilder::new().mode(0o700).create(&path)?;
        Ok(Folder(path))
    }

    /// The folder of these that holds this path, if one does.
    pub fn folder_around<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|above| above.parent() == Some(self.path()))
    }
}

fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let ours =
            |found: fs::Metadata| found.is_dir() && found.uid() == nix::unistd::geteuid().as_raw();
        let root = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(ours)
            && root.join(MARKER).exists()
            && let Ok(lock) = File::open(&root)
            && lock.try_lock().is_ok()
        {
            let _ = remove(&root);
        }
    }
}

pub fn remove(folder: &Path) -> io::Result<()> {
    empty(folder)?;
    fs::remove_dir(folder)
}

/// Deeper folders are moved up rather than entered, so no depth exhausts the stack, the
/// descriptors or the length of a path.
pub fn empty(top: &Path) -> io::Result<()> {
    let unlock = |folder: &Path| fs::set_permissions(folder, Permissions::from_mode(0o700));
    unlock(top)?;
    let mut folders = remove_files(top)?;
    while let Some(folder) = folders.pop() {
        unlock(&folder)?;
        for inner in remove_files(&folder)? {
            unlock(&inner)?;
            let moved = top.join(format!(".{}-{}", std::process::id(), fresh_name()));
            fs::rename(inner, &moved)?;
            folders.push(moved);
        }
        fs::remove_dir(folder)?;
    }
    Ok(())
}

/// Returns the folders that remain.
fn remove_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            folders.push(entry.path());
        } else {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(folders)
}

pub fn has_attributes(file: &File) -> bool {
    flistxattr_query(file).is_ok_and(|length| length > 0)
}

/// Takes from a file or folder that is used again all that a program could have set on it.
pub fn reset_attributes(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    let file = File::open(path)?;
    if has_attributes(&file) {
        let mut names = vec![0_u8; 1 << 16];
        let length = flistxattr(&file, &mut names[..]).unwrap_or(0);
        for name in names[..length].split(|&byte| byte == 0) {
            // A security label is the system's, and not for the program or the grader to change.
            let is_a_label = name.starts_with(b"security.") || name.starts_with(b"com.apple.");
            if !name.is_empty() && !is_a_label {
                fremovexattr(&file, name)?;
            }
        }
    }
    let now = std::time::SystemTime::now();
    file.set_times(fs::FileTimes::new().set_accessed(now).set_modified(now))
}

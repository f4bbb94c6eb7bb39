//! Landlock: which files a program may read and write, and whom it may signal.

use std::fs;
use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope,
};
use nix::errno::Errno;
use walkdir::WalkDir;

use super::shortage;

const NEWEST_USED: ABI = ABI::V6;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/proc",
    "/sys",
    "/nix/store",
    "/gnu/store",
];
const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// Root owns the system's secrets, so for root the file modes do not protect them.
static SYSTEM_SECRETS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    if !nix::unistd::geteuid().is_root() {
        return Vec::new();
    }
    let entries = WalkDir::new("/etc").max_depth(2).into_iter().flatten();
    entries
        .filter(|entry| !entry.file_type().is_symlink())
        .map(|entry| entry.into_path())
        .filter(|path| {
            fs::metadata(path).is_ok_and(|found| found.permissions().mode() & 0o004 == 0)
        })
        .collect()
});

/// The kernel's Landlock version; 0 if it has none.
pub fn version() -> i64 {
    // SAFETY: with a null attribute and this flag the call only returns a number.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) }.max(0)
}

/// What a program may open, besides its working folder.
#[derive(Debug, Default)]
pub struct Policy {
    rules: Vec<(PathBuf, BitFlags<AccessFs>)>,
    /// Why some rules are missing, if they are.
    shortage: Option<i32>,
}

impl Policy {
    /// The system and `read` are readable, apart from the `hidden` paths below them.
    pub fn new(read: &[PathBuf], write: &[PathBuf], hidden: &[PathBuf]) -> Self {
        let hidden: Vec<&Path> = hidden.iter().chain(&*SYSTEM_SECRETS).map(AsRef::as_ref).collect();
        let mut policy = Self::default();
        let mut roots: Vec<PathBuf> = (SYSTEM.iter().map(Path::new))
            .chain(read.iter().map(AsRef::as_ref))
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        roots.sort();
        roots.dedup();
        for root in roots {
            if !policy.can_read(&root) {
                policy.allow_reading(root, &hidden);
            }
        }
        policy.rules.extend(DEVICES.iter().map(|device| (device.into(), device_access())));
        policy.rules.extend(write.iter().map(|path| (path.clone(), folder_access())));
        Self { shortage: shortage::take(), ..policy }
    }

    /// Landlock cannot deny part of a folder, so one that holds something hidden is granted
    /// entry by entry, and itself can only be listed.
    fn allow_reading(&mut self, path: PathBuf, hidden: &[&Path]) {
        if !hidden.iter().any(|secret| secret.starts_with(&path) && *secret != path) {
            return self.rules.push((path, AccessFs::from_read(NEWEST_USED)));
        }
        for entry in shortage::noting(fs::read_dir(&path)).into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            if !is_link && !hidden.contains(&entry.path().as_path()) {
                self.allow_reading(entry.path(), hidden);
            }
        }
        self.allow_listing(&path);
    }

    pub fn allow_listing(&mut self, folder: &Path) {
        self.rules.push((folder.into(), AccessFs::ReadDir.into()));
    }

    /// `path` must be canonical.
    pub fn can_read(&self, path: &Path) -> bool {
        (self.rules.iter())
            .any(|(root, access)| access.contains(AccessFs::ReadFile) && path.starts_with(root))
    }

    pub(super) fn ruleset(&self, working_folders: &[&Path]) -> io::Result<OwnedFd> {
        if let Some(errno) = self.shortage {
            return Err(io::Error::from_raw_os_error(errno));
        }
        let mut ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST_USED))
            .and_then(|ruleset| ruleset.scope(Scope::from_all(NEWEST_USED)))
            .and_then(Ruleset::create)
            .map_err(io::Error::other)?;
        let working = working_folders.iter().map(|&folder| (folder, folder_access()));
        for (path, access) in
            self.rules.iter().map(|(path, access)| (&**path, *access)).chain(working)
        {
            match PathFd::new(path) {
                Ok(opened) => {
                    ruleset = ruleset
                        .add_rule(PathBeneath::new(opened, access))
                        .map_err(io::Error::other)?;
                }
                Err(_) if !path.exists() => {}
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        Option::from(ruleset).ok_or_else(|| io::Error::other("Landlock is not available"))
    }
}

fn device_access() -> BitFlags<AccessFs> {
    AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev
}

fn folder_access() -> BitFlags<AccessFs> {
    AccessFs::from_all(NEWEST_USED) & !(AccessFs::MakeChar | AccessFs::MakeBlock)
}

/// Confines the calling process. Makes system calls only, as it runs between fork and exec.
///
/// `/dev/stdin` and `/dev/stdout` lead to the program's pty, which exists only now.
pub(super) fn enter(ruleset: RawFd, on_terminal: bool) -> Result<(), Errno> {
    #[repr(C, packed)]
    struct Beneath {
        access: u64,
        fd: RawFd,
    }
    const PATH_BENEATH: i32 = 1;
    // SAFETY: `Beneath` has the kernel's layout and outlives each call.
    unsafe {
        if on_terminal {
            // Older kernels refuse a rule that names rights they do not know.
            for access in [device_access(), AccessFs::ReadFile | AccessFs::WriteFile] {
                let rule = Beneath { access: access.bits(), fd: 0 };
                if libc::syscall(libc::SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0) == 0
                {
                    break;
                }
            }
        }
        Errno::result(libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0)).map(drop)
    }
}

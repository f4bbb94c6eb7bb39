//! Landlock: which files a program may read and write, and whom it may signal.

use std::fs;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope,
};
use nix::errno::Errno;
use walkdir::WalkDir;

use super::view::View;
use crate::sys::Policy;
use crate::sys::shortage;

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

/// Starts the search for those, which takes longer than a short run does.
pub fn look_for_secrets() {
    let _ = std::thread::Builder::new().spawn(|| LazyLock::force(&SYSTEM_SECRETS).len());
}

/// The first refuses every move between folders, and a private machine can do without it.
pub const LEAST_WHEN_PRIVATE: i64 = 2;

/// The kernel's Landlock version; 0 if it has none.
pub fn version() -> i64 {
    // SAFETY: with a null attribute and this flag the call only returns a number.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, 1) }.max(0)
}

/// A policy in Landlock's terms, for the files as they are now.
#[derive(Default)]
pub struct FileRules {
    rules: Vec<(PathBuf, BitFlags<AccessFs>)>,
    /// The paths as they were named, links and all.
    routes: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
}

impl FileRules {
    pub fn of(Policy { read, write, hidden, listed, followed }: &Policy) -> Self {
        let hidden: Vec<&Path> = hidden.iter().chain(&*SYSTEM_SECRETS).map(AsRef::as_ref).collect();
        let named = read.iter().chain(write).chain(followed).cloned();
        let mut all = Self {
            routes: SYSTEM.iter().map(PathBuf::from).chain(named).collect(),
            writable: write.iter().filter_map(|path| path.canonicalize().ok()).collect(),
            hidden: hidden.iter().map(|&path| path.into()).collect(),
            ..Self::default()
        };
        let mut roots: Vec<PathBuf> = (SYSTEM.iter().map(Path::new))
            .chain(read.iter().map(AsRef::as_ref))
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        roots.sort();
        roots.dedup();
        for root in roots {
            if !all.can_read(&root) {
                all.allow_reading(root, &hidden);
            }
        }
        all.rules.extend(DEVICES.iter().map(|device| (device.into(), device_access())));
        all.rules.extend(write.iter().map(|path| (path.clone(), folder_access())));
        listed.iter().for_each(|folder| all.allow_listing(folder));
        all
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

    fn allow_listing(&mut self, folder: &Path) {
        self.rules.push((folder.into(), AccessFs::ReadDir.into()));
    }

    pub fn writable(&self) -> &[PathBuf] {
        &self.writable
    }

    /// The same grants, as a private machine shows them. What lies in `scratch` has places of its own
    /// there. Without Landlock on top, what is hidden must be covered up.
    pub fn view(&self, scratch: &Path, has_landlock: bool) -> View {
        let mut view = View::default();
        for system in SYSTEM.iter().filter_map(|path| Path::new(path).canonicalize().ok()) {
            view.show(&system, false, scratch);
        }
        for (path, access) in &self.rules {
            if *access == AccessFs::ReadDir {
                if !path.starts_with(scratch) {
                    view.folders.insert(path.clone());
                }
            } else if !access.contains(AccessFs::WriteFile) && !view.holds(path) {
                view.show(path, false, scratch);
            }
        }
        self.writable.iter().for_each(|path| view.show(path, true, scratch));
        self.routes
            .iter()
            .filter(|path| !path.starts_with(scratch))
            .for_each(|path| view.follow(path));
        view.folders = view.folders.iter().filter(|folder| !view.holds(folder)).cloned().collect();
        view.masked = self
            .hidden
            .iter()
            .filter(|path| !has_landlock && view.holds(path) && !self.can_read(path))
            .cloned()
            .collect();
        let is_closed = |path: &PathBuf| {
            fs::metadata(path).is_ok_and(|found| found.uid() != 0 && found.mode() & 0o004 == 0)
        };
        view.needs_privilege = nix::unistd::geteuid().is_root()
            && self.routes.iter().chain(view.shown.keys()).any(is_closed);
        view
    }

    /// `path` must be canonical.
    pub fn can_read(&self, path: &Path) -> bool {
        (self.rules.iter())
            .any(|(root, access)| access.contains(AccessFs::ReadFile) && path.starts_with(root))
    }

    /// `own` are the files and folders that the keeper has for its programs, with whether they may be written.
    pub fn ruleset(&self, own: &[(&Path, bool)]) -> io::Result<Fence> {
        let mut ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST_USED))
            .and_then(|ruleset| ruleset.scope(Scope::from_all(NEWEST_USED)))
            .and_then(Ruleset::create)
            .map_err(io::Error::other)?;
        let working = own.iter().map(|&(path, is_writable)| {
            (path, if is_writable { folder_access() } else { AccessFs::from_read(NEWEST_USED) })
        });
        let mut held = Vec::new();
        for (path, access) in
            self.rules.iter().map(|(path, access)| (&**path, *access)).chain(working)
        {
            let opened = match PathFd::new(path) {
                Ok(opened) => opened,
                Err(_) if !path.exists() => continue,
                Err(error) => return Err(io::Error::other(error)),
            };
            let rule = PathBeneath::new(&opened, access);
            ruleset = ruleset.add_rule(rule).map_err(io::Error::other)?;
            if nix::sys::stat::fstat(&opened)
                .is_ok_and(|found| UNTRIED_DEVICES.contains(&found.st_dev))
            {
                held.push((path.to_owned(), opened));
            }
        }
        let ruleset = Option::from(ruleset);
        let ruleset = ruleset.ok_or_else(|| io::Error::other("Landlock is not available"))?;
        let fence = Fence { ruleset, held };
        fence.check()?;
        Ok(fence)
    }
}

/// A Landlock ruleset that has been seen to work.
pub struct Fence {
    pub ruleset: OwnedFd,
    pub held: HeldOpen,
}

/// A rule is tied to an inode. A file system that caches nothing, as 9p may, makes a new one at
/// each look, unless the file is open.
pub type HeldOpen = Vec<(PathBuf, PathFd)>;

/// Those of the file systems on which rules are not known to hold. The list of mounts is asked,
/// since 9p gives `statfs` the type of the server's disk.
static UNTRIED_DEVICES: LazyLock<Vec<u64>> = LazyLock::new(|| {
    const KNOWN: [&str; 9] =
        ["ext4", "xfs", "btrfs", "zfs", "overlay", "tmpfs", "devtmpfs", "proc", "sysfs"];
    let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let untried = |line: &str| {
        let kind = line.split_once(" - ")?.1.split(' ').next()?;
        let (major, minor) = line.split(' ').nth(2)?.split_once(':')?;
        let device = libc::makedev(major.parse().ok()?, minor.parse().ok()?);
        if KNOWN.contains(&kind) { None } else { Some(device) }
    };
    String::from_utf8_lossy(&mounts).lines().filter_map(untried).collect()
});

impl Fence {
    /// Has a thread go inside and open what is held. A program would take a refusal for its own failure.
    fn check(&self) -> io::Result<()> {
        let opens = |path: &Path| (path.is_file() || path.is_dir()) && fs::File::open(path).is_ok();
        let paths = self.held.iter().map(|(path, _)| path);
        let granted: Vec<&PathBuf> = paths.filter(|path| opens(path)).collect();
        if granted.is_empty() {
            return Ok(());
        }
        let first_refused = || {
            nix::sys::prctl::set_no_new_privs()?;
            enter(self.ruleset.as_raw_fd())?;
            Ok::<_, Errno>(granted.iter().find(|path| !opens(path)))
        };
        let refused = std::thread::scope(|scope| {
            let inside = std::thread::Builder::new().spawn_scoped(scope, first_refused)?;
            io::Result::Ok(inside.join().unwrap_or(Err(Errno::EIO))?)
        })?;
        match refused {
            Some(path) => Err(io::Error::other(format!(
                "confinement does not work on the file system that holds {}; move that to a local \
                 disk, or for your own work use --isolation off",
                path.display()
            ))),
            None => Ok(()),
        }
    }
}

fn device_access() -> BitFlags<AccessFs> {
    AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev
}

fn folder_access() -> BitFlags<AccessFs> {
    AccessFs::from_all(NEWEST_USED) & !(AccessFs::MakeChar | AccessFs::MakeBlock)
}

#[derive(Clone, Copy)]
pub enum Grant {
    List,
    Read,
    All,
}

/// Adds a rule for an open folder.
pub fn grant(ruleset: RawFd, folder: RawFd, grant: Grant, version: i64) -> Result<(), Errno> {
    let access = match grant {
        Grant::List => AccessFs::ReadDir.into(),
        Grant::Read => AccessFs::from_read(NEWEST_USED),
        Grant::All => folder_access(),
    };
    add_rule(ruleset, folder, access & AccessFs::from_all(ABI::from(version as i32)))
}

fn add_rule(ruleset: RawFd, fd: RawFd, access: BitFlags<AccessFs>) -> Result<(), Errno> {
    #[repr(C, packed)]
    struct Beneath {
        access: u64,
        fd: RawFd,
    }
    const PATH_BENEATH: i32 = 1;
    let rule = Beneath { access: access.bits(), fd };
    // SAFETY: `Beneath` has the kernel's layout and outlives the call.
    Errno::result(unsafe {
        libc::syscall(libc::SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0)
    })
    .map(drop)
}

/// `/dev/stdin` and `/dev/stdout` lead to a program's pty.
pub fn grant_terminal(ruleset: RawFd, slave: RawFd) {
    // Older kernels refuse a rule that names rights they do not know.
    if add_rule(ruleset, slave, device_access()).is_err() {
        let _ = add_rule(ruleset, slave, AccessFs::ReadFile | AccessFs::WriteFile);
    }
}

/// Confines the calling thread, and all that it starts. Makes one system call, as it may run between
/// fork and exec.
pub fn enter(ruleset: RawFd) -> Result<(), Errno> {
    // SAFETY: the call takes only numbers.
    Errno::result(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) }).map(drop)
}

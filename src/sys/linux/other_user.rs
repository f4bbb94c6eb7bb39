//! For root on a host with neither namespaces nor Landlock: programs run as a user who owns nothing.
//!
//! Only modes keep that user out. So for the length of a run it is lent its own folders, and what
//! is hidden is closed to others. One program runs at a time, and what it leaves is removed.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{ForkResult, Gid, Uid, fork, setfsgid, setfsuid};
use walkdir::WalkDir;

use crate::sys::{Policy, files, scratch};

/// Where every user may leave a file.
const COMMONS: [&str; 5] = ["/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock"];

/// An id that no user or group has, among those that a container is given.
pub fn unused_id() -> Option<u32> {
    // The C library would load the host's modules to answer, which a static executable cannot.
    let lists = ["/etc/passwd", "/etc/group"].map(|list| fs::read(list).unwrap_or_default());
    let listed = String::from_utf8_lossy(&lists.concat()).into_owned();
    (65_000..65_500).rev().find(|id| !listed.contains(&format!(":{id}:")))
}

/// Makes system calls only, as it runs between fork and exec.
pub fn change_to(id: u32) -> Result<(), Errno> {
    // SAFETY: these calls take only numbers. The C library's forms would signal the keeper's threads.
    unsafe {
        // `/dev/stdin` and its like open the pipe or the terminal again.
        for stream in 0..3 {
            libc::fchown(stream, id, id);
        }
        Errno::result(libc::syscall(libc::SYS_setgroups, 0, 0))?;
        Errno::result(libc::syscall(libc::SYS_setresgid, id, id, id))?;
        Errno::result(libc::syscall(libc::SYS_setresuid, id, id, id)).map(drop)
    }
}

/// In a keeper: whether it may become this user, and end that user's processes.
pub fn check(id: u32) -> io::Result<()> {
    use rustix::thread::CapabilitySet as Rights;
    let needed = Rights::CHOWN | Rights::DAC_OVERRIDE | Rights::FOWNER | Rights::KILL;
    if !rustix::thread::capabilities(None)?.effective.contains(needed) {
        return Err(Errno::EPERM.into());
    }
    // SAFETY: the child makes only system calls, and then ends.
    match unsafe { fork() }? {
        // SAFETY: as above. It closes its streams so as not to give them away.
        ForkResult::Child => unsafe {
            (0..3).for_each(|stream| _ = libc::close(stream));
            libc::_exit(change_to(id).map_or_else(|errno| errno as i32, |()| 0))
        },
        ForkResult::Parent { child } => match waitpid(child, None)? {
            WaitStatus::Exited(_, 0) => Ok(()),
            WaitStatus::Exited(_, errno) => Err(io::Error::from_raw_os_error(errno)),
            _ => Err(Errno::EPERM.into()),
        },
    }
}

/// Does `look` as that user. In a container root may not look into other users' processes.
pub fn looking_as<T>(id: u32, look: impl FnOnce() -> T) -> T {
    let (group, user) = (setfsgid(Gid::from_raw(id)), setfsuid(Uid::from_raw(id)));
    let seen = look();
    setfsuid(user);
    setfsgid(group);
    seen
}

/// Whether a user who owns nothing can get to a canonical path.
pub fn is_within_reach(path: &Path) -> bool {
    let lets_others = |path: &Path, bits| fs::metadata(path).is_ok_and(|it| it.mode() & bits != 0);
    lets_others(path, 0o007) && path.ancestors().skip(1).all(|above| lets_others(above, 0o001))
}

/// What was opened or closed for one run, and is put back when this is dropped.
#[derive(Default)]
pub struct Loan {
    /// Each with the mode that it had.
    closed: Vec<(PathBuf, u32)>,
    /// Scratch folders, which are otherwise root's alone.
    opened: Vec<PathBuf>,
}

impl Loan {
    /// Closes what the policy hides, apart from `scratch` and from what it names as readable.
    pub fn hiding(policy: &Policy, scratch: &Path) -> io::Result<Self> {
        let mut loan = Self::default();
        let is_secret = |path: &&PathBuf| *path != scratch && !policy.read.contains(path);
        for path in policy.hidden.iter().filter(is_secret) {
            let Ok(found) = fs::metadata(path) else { continue };
            if scratch.starts_with(path) || Path::new("/usr/bin").starts_with(path) {
                return Err(io::Error::other(format!(
                    "they would run as another user, to whom {} must be closed although it holds TMPDIR or the system",
                    path.display()
                )));
            }
            if (found.is_file() || found.is_dir()) && is_within_reach(path) {
                let mode = found.mode() & 0o7777;
                files::set_mode(path, mode & !0o007).map_err(|error| {
                    let path = path.display();
                    io::Error::other(format!(
                        "every user may read {path}, and it cannot be closed to them ({error})"
                    ))
                })?;
                loan.closed.push((path.clone(), mode));
            }
        }
        Ok(loan)
    }

    /// Lets the user through a scratch folder, to what is theirs in it.
    pub fn let_through(&mut self, top: &Path) -> io::Result<()> {
        self.opened.push(top.into());
        files::set_mode(top, 0o711)
    }

    /// Opens a scratch folder, with all that it holds.
    pub fn lend(&mut self, top: &Path, id: u32, is_writable: bool) -> io::Result<()> {
        self.opened.push(top.into());
        hand_over(top, id, is_writable)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        for folder in &self.opened {
            let _ = lchown(folder, Some(0), None).and_then(|()| files::set_mode(folder, 0o700));
        }
        for (path, mode) in &self.closed {
            let _ = files::set_mode(path, *mode);
        }
    }
}

/// The user's own if `is_writable`, and else root's, for the user's group to read.
pub fn hand_over(top: &Path, id: u32, is_writable: bool) -> io::Result<()> {
    let owner = if is_writable { id } else { 0 };
    for entry in WalkDir::new(top) {
        let entry = entry?;
        let found = entry.path().symlink_metadata()?;
        // A program may have made a hard link to a file of the system's.
        if found.nlink() > 1 && !found.is_dir() && found.gid() != id {
            continue;
        }
        if (found.uid(), found.gid()) != (owner, id) {
            lchown(entry.path(), Some(owner), Some(id))?;
        }
        let shared = found.mode() & 0o700 | (found.mode() & 0o500) >> 3;
        if !is_writable && !found.is_symlink() && files::mode(&found) != shared {
            files::set_mode(entry.path(), shared)?;
        }
    }
    Ok(())
}

/// Removes what the user has left where the next program would find it.
pub fn sweep(id: u32) {
    let places = COMMONS.map(PathBuf::from).into_iter().chain([std::env::temp_dir()]);
    for entry in places.flat_map(fs::read_dir).flatten().flatten() {
        let _ = match entry.metadata() {
            Ok(found) if found.uid() != id => continue,
            Ok(found) if found.is_dir() => scratch::remove(&entry.path()),
            _ => fs::remove_file(entry.path()),
        };
    }
    let calls = [("shm", libc::SYS_shmctl), ("msg", libc::SYS_msgctl), ("sem", libc::SYS_semctl)];
    for (kind, call) in calls {
        for object in system_v_objects(kind, id) {
            // SAFETY: removal takes only numbers, and its own is 0 wherever each call expects it.
            as_owner(id, || unsafe {
                libc::syscall(call, object, libc::IPC_RMID, libc::IPC_RMID, 0)
            });
        }
    }
}

/// Does `deed` with this thread as that user. In a container root may not remove others' objects.
fn as_owner<T>(id: u32, deed: impl FnOnce() -> T) -> T {
    const UNCHANGED: u32 = u32::MAX;
    // SAFETY: the call takes only numbers, and changes this thread alone.
    let act_as = |id: u32| unsafe { libc::syscall(libc::SYS_setresuid, UNCHANGED, id, UNCHANGED) };
    act_as(id);
    let outcome = deed();
    act_as(0);
    outcome
}

/// The numbers of those that the user made.
fn system_v_objects(kind: &str, id: u32) -> Vec<i32> {
    let table = fs::read_to_string(format!("/proc/sysvipc/{kind}")).unwrap_or_default();
    let mut rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    let headings = rows.next().unwrap_or_default();
    let Some(maker) = headings.iter().position(|&heading| heading == "cuid") else {
        return Vec::new();
    };
    let own = rows.filter(|row| row.get(maker).is_some_and(|it| it.parse() == Ok(id)));
    own.filter_map(|row| row[1].parse().ok()).collect()
}

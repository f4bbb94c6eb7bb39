//! On a shared machine, makes the calls that Landlock cannot keep to a folder.
//!
//! Seccomp cannot read a path, so it hands `chmod` and its like to a thread of the keeper. That
//! opens the file, sees where the open file lies, and acts on it: no later change to a path matters.

use std::ffi::{CString, OsStr};
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, AtFlags, OFlag, open};
use nix::sys::stat::{FchmodatFlags, Mode, fchmodat};
use nix::unistd::{Gid, Uid, chown, linkat};
use parking_lot::Mutex;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::needs::{self, Making};
use crate::sys::Amenity;

/// What a keeper and its broker both know of the present program.
#[derive(Clone, Default)]
pub struct Desk(Arc<Mutex<Casefile>>);

#[derive(Default)]
struct Casefile {
    /// The folders that it may change things in.
    writable: Vec<PathBuf>,
    /// All that it may open.
    shown: Vec<PathBuf>,
    denied: Option<Amenity>,
}

impl Desk {
    pub fn begin(&self, writable: Vec<PathBuf>, shown: Vec<PathBuf>) {
        *self.0.lock() = Casefile { writable, shown, denied: None };
    }

    pub fn denied(&self) -> Option<Amenity> {
        self.0.lock().denied
    }

    fn note(&self, need: Amenity) {
        self.0.lock().denied.get_or_insert(need);
    }
}

const CURRENT_FOLDER: u64 = libc::AT_FDCWD as u64;
const NO_FOLLOW: u64 = libc::AT_SYMLINK_NOFOLLOW as u64;

/// The calls to hand over. Older Landlock does not govern `truncate`, and its first version
/// refuses every move between folders.
pub fn calls(landlock_version: i64) -> Vec<i64> {
    let mut calls = vec![
        libc::SYS_fchmod,
        libc::SYS_fchmodat,
        libc::SYS_fchown,
        libc::SYS_fchownat,
        libc::SYS_utimensat,
    ];
    #[cfg(target_arch = "x86_64")]
    calls.extend([libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown]);
    if (1..3).contains(&landlock_version) {
        calls.push(libc::SYS_truncate);
    }
    if landlock_version == 1 {
        calls.extend([libc::SYS_renameat, libc::SYS_renameat2, libc::SYS_linkat]);
        #[cfg(target_arch = "x86_64")]
        calls.extend([libc::SYS_rename, libc::SYS_link]);
    }
    calls
}

/// Call before installing the filter, which would otherwise catch the broker's own calls. Send the
/// filter's listener afterwards.
pub fn start(
    desk: Desk,
    shed_privileges: impl FnOnce() + Send + 'static,
) -> std::io::Result<mpsc::Sender<OwnedFd>> {
    let (sender, listeners) = mpsc::channel::<OwnedFd>();
    std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
        shed_privileges();
        if let Ok(listener) = listeners.recv() {
            while serve_one(&listener, &desk) {}
        }
    })?;
    Ok(sender)
}

/// False if the listener is of no more use.
fn serve_one(listener: &OwnedFd, desk: &Desk) -> bool {
    // SAFETY: the record is plain integers, which the kernel wants zeroed.
    let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: this request fills in such a record.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } < 0 {
        return matches!(Errno::last(), Errno::EINTR | Errno::ENOENT);
    }
    let caller = Caller { id: call.pid, writable: desk.0.lock().writable.clone() };
    let (number, arguments) = (call.data.nr.into(), call.data.args);
    let mut answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
    if let Some(making) = needs::making(number, arguments) {
        if let Ok(place) = caller.place_of(&making) {
            let amenity = needs::of_new_file(&place, making.is_nameless, &desk.0.lock().shown);
            amenity.into_iter().for_each(|amenity| desk.note(amenity));
        }
        // The broker only watches these. Landlock decides.
        answer.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
    } else if needs::SHARING.contains(&number) {
        desk.note(Amenity::SharedMemory);
        answer.error = -libc::EPERM;
    } else if let Err(errno) = caller.make(number, arguments) {
        answer.error = -(errno as i32);
    }
    // SAFETY: this request reads such a record. It fails only if the caller has died.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    true
}

struct Caller {
    id: u32,
    writable: Vec<PathBuf>,
}

/// An open file, and a path that leads to it and to nothing else.
struct Held(OwnedFd, CString);

impl Caller {
    fn make(&self, number: i64, [a, b, c, d, e, _]: [u64; 6]) -> Result<(), Errno> {
        const HERE: u64 = CURRENT_FOLDER;
        match number {
            libc::SYS_fchmod => change_mode(self.file(a, 0, 0)?, b),
            libc::SYS_fchmodat => change_mode(self.file(a, b, 0)?, c),
            libc::SYS_fchown => change_owner(self.file(a, 0, 0)?, b, c),
            libc::SYS_fchownat => change_owner(self.file(a, b, e)?, c, d),
            libc::SYS_utimensat => self.change_times(self.file(a, b, d)?, c),
            libc::SYS_truncate => truncate(self.file(HERE, a, 0)?, b),
            libc::SYS_renameat => rename(self.entry(a, b)?, self.entry(c, d)?, 0),
            libc::SYS_renameat2 => rename(self.entry(a, b)?, self.entry(c, d)?, e),
            libc::SYS_linkat => link(
                self.file(
                    a,
                    b,
                    if e & libc::AT_SYMLINK_FOLLOW as u64 == 0 { NO_FOLLOW } else { 0 },
                )?,
                self.entry(c, d)?,
            ),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => change_mode(self.file(HERE, a, 0)?, b),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chown => change_owner(self.file(HERE, a, 0)?, b, c),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_lchown => change_owner(self.file(HERE, a, NO_FOLLOW)?, b, c),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => rename(self.entry(HERE, a)?, self.entry(HERE, b)?, 0),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_link => link(self.file(HERE, a, NO_FOLLOW)?, self.entry(HERE, b)?),
            _ => Err(Errno::ENOSYS),
        }
    }

    /// As much as can be read, up to the buffer's length.
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        let memory = File::open(format!("/proc/{}/mem", self.id)).map_err(|_| Errno::EPERM)?;
        memory.read_at(buffer, address).map_err(|_| Errno::EFAULT)
    }

    /// The caller's path as this thread must write it. A null one means the descriptor itself.
    fn path(&self, folder: u64, address: u64) -> Result<PathBuf, Errno> {
        let mut text = [0; libc::PATH_MAX as usize];
        let length = if address == 0 { 1 } else { self.read(address, &mut text)? };
        let end = text[..length].iter().position(|&byte| byte == 0).ok_or(Errno::ENAMETOOLONG)?;
        let (path, own) = (
            Path::new(OsStr::from_bytes(&text[..end])),
            PathBuf::from(format!("/proc/{}", self.id)),
        );
        let start = if folder as i32 == libc::AT_FDCWD {
            own.join("cwd")
        } else {
            own.join(format!("fd/{}", folder as i32))
        };
        match path.strip_prefix("/proc/self") {
            Ok(rest) => Ok(own.join(rest)),
            Err(_) if end > 0 => Ok(start.join(path)),
            Err(_) if folder as i32 == libc::AT_FDCWD => Err(Errno::ENOENT),
            Err(_) => Ok(start),
        }
    }

    fn place_of(&self, making: &Making) -> Result<PathBuf, Errno> {
        let path = self.path(making.folder, making.address)?;
        match path.parent().zip(path.file_name()) {
            Some((above, name)) if !making.is_nameless => {
                Ok(locate(above, OFlag::empty())?.2.join(name))
            }
            _ => Ok(locate(&path, OFlag::empty())?.2),
        }
    }

    fn hold(&self, path: &Path, flags: OFlag) -> Result<Held, Errno> {
        let (file, handle, place) = locate(path, flags)?;
        let is_own = self.writable.iter().any(|folder| place.starts_with(folder));
        if !is_own {
            return Err(Errno::EPERM);
        }
        Ok(Held(file, CString::new(handle).unwrap_or_default()))
    }

    fn file(&self, folder: u64, address: u64, flags: u64) -> Result<Held, Errno> {
        let follows = flags & NO_FOLLOW == 0 || address == 0;
        self.hold(
            &self.path(folder, address)?,
            if follows { OFlag::empty() } else { OFlag::O_NOFOLLOW },
        )
    }

    /// A name that need not exist, in a folder that is held.
    fn entry(&self, folder: u64, address: u64) -> Result<Held, Errno> {
        let path = self.path(folder, address)?;
        let (above, name) = path.parent().zip(path.file_name()).ok_or(Errno::EBUSY)?;
        let Held(folder, handle) = self.hold(above, OFlag::O_DIRECTORY)?;
        Ok(Held(
            folder,
            CString::new([handle.as_bytes(), name.as_bytes()].join(&b'/'))
                .map_err(|_| Errno::EINVAL)?,
        ))
    }

    fn change_times(&self, file: Held, address: u64) -> Result<(), Errno> {
        let mut times = [0; 2 * size_of::<libc::timespec>()];
        let times = if address == 0 {
            std::ptr::null()
        } else {
            self.read(address, &mut times)?;
            times.as_ptr()
        };
        // SAFETY: the path ends in a NUL, and the times are null or as long as the kernel reads.
        Errno::result(unsafe {
            libc::syscall(libc::SYS_utimensat, libc::AT_FDCWD, file.1.as_ptr(), times, 0)
        })
        .map(drop)
    }
}

/// The open file, a path that leads to it alone, and where it lies.
fn locate(path: &Path, flags: OFlag) -> Result<(OwnedFd, String, PathBuf), Errno> {
    let file = open(path, OFlag::O_PATH | OFlag::O_CLOEXEC | flags, Mode::empty())?;
    let handle = format!("/proc/thread-self/fd/{}", file.as_raw_fd());
    let place = fs::read_link(&handle).map_err(|_| Errno::EPERM)?;
    Ok((file, handle, place))
}

fn change_mode(file: Held, mode: u64) -> Result<(), Errno> {
    fchmodat(AT_FDCWD, &*file.1, Mode::from_bits_retain(mode as _), FchmodatFlags::FollowSymlink)
}

fn change_owner(file: Held, user: u64, group: u64) -> Result<(), Errno> {
    chown(&*file.1, Some(Uid::from_raw(user as _)), Some(Gid::from_raw(group as _)))
}

fn truncate(file: Held, length: u64) -> Result<(), Errno> {
    nix::unistd::truncate(&*file.1, length as _)
}

fn rename(from: Held, to: Held, flags: u64) -> Result<(), Errno> {
    renameat_with(CWD, &from.1, CWD, &to.1, RenameFlags::from_bits_retain(flags as _))
        .map_err(|errno| Errno::from_raw(errno.raw_os_error()))
}

fn link(file: Held, name: Held) -> Result<(), Errno> {
    linkat(AT_FDCWD, &*file.1, AT_FDCWD, &*name.1, AtFlags::AT_SYMLINK_FOLLOW)
}

//! The few kinds of mount that a private machine is made of.

use std::ffi::CString;
use std::io;
use std::path::Path;

use nix::errno::Errno;
use nix::mount::{MntFlags, MsFlags, mount, umount2};

use super::namespaces::failing;

/// A new file system of this kind.
pub fn fresh(kind: &str, place: &Path, options: &str) -> io::Result<()> {
    let flags = MsFlags::MS_NOSUID
        | MsFlags::MS_NODEV
        | if kind == "tmpfs" { MsFlags::MS_NOATIME } else { MsFlags::MS_NOEXEC };
    mount(Some(kind), place, Some(kind), flags, Some(options))
        .map_err(failing(format!("mount a {kind}")))
}

/// Shows `source`, with whatever is mounted below it, at `place` too.
pub fn bind(source: &Path, place: &Path, is_writable: bool) -> io::Result<()> {
    mount(Some(source), place, None::<&str>, MsFlags::MS_BIND | MsFlags::MS_REC, None::<&str>)
        .map_err(failing(format!("mount {}", source.display())))?;
    if is_writable { Ok(()) } else { set_read_only(place, libc::AT_RECURSIVE) }
}

/// Makes one mount read-only, and not those below it.
pub fn seal(place: &Path) -> io::Result<()> {
    set_read_only(place, 0)
}

fn set_read_only(place: &Path, flags: i32) -> io::Result<()> {
    let path = CString::new(place.as_os_str().as_encoded_bytes())?;
    let change = [libc::MOUNT_ATTR_RDONLY, 0, 0, 0];
    // SAFETY: the array has the layout of `mount_attr`, and both pointers outlive the call.
    let outcome = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            &change,
            size_of_val(&change),
        )
    };
    Errno::result(outcome).map(drop).map_err(failing("make a mount read-only"))
}

/// With all that is mounted below it.
pub fn remove(place: &Path) -> io::Result<()> {
    umount2(place, MntFlags::MNT_DETACH).map_err(failing("unmount"))
}

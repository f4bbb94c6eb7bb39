//! On a shared machine, sees a program ask for what it would have on a private one. Its failure is
//! then no fault of its own.

use std::path::{Path, PathBuf};

use crate::sys::Amenity;

const PLACES: [(&str, Amenity); 3] = [
    ("/tmp", Amenity::TemporaryFolder),
    ("/var/tmp", Amenity::TemporaryFolder),
    ("/dev/shm", Amenity::SharedMemory),
];
const NAMELESS: u32 = (libc::O_TMPFILE & !libc::O_DIRECTORY) as u32;
/// The flags of an `open` that may make a file.
const MAKING: u32 = libc::O_CREAT as u32 | NAMELESS;

/// The calls that make something which would stay behind in the kernel.
pub const SHARING: [i64; 4] =
    [libc::SYS_shmget, libc::SYS_msgget, libc::SYS_semget, libc::SYS_mq_open];

/// A call that the broker must see, unless the argument at this place has none of these bits.
pub type Sign = (i64, Option<(u32, u32)>);

pub const SIGNS: &[Sign] = &[
    (libc::SYS_openat, Some((2, MAKING))),
    (libc::SYS_mkdirat, None),
    (libc::SYS_mknodat, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Some((1, MAKING))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, None),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, None),
    (SHARING[0], None),
    (SHARING[1], None),
    (SHARING[2], None),
    (SHARING[3], None),
];

/// A call that makes a file.
pub struct Making {
    /// The descriptor that the path starts from.
    pub folder: u64,
    /// Of the path.
    pub address: u64,
    /// The path is then that of the folder which is to hold it.
    pub is_nameless: bool,
}

pub fn making(number: i64, arguments: [u64; 6]) -> Option<Making> {
    let &(_, flags) = SIGNS.iter().find(|&&(sign, _)| sign == number)?;
    let is_nameless =
        flags.is_some_and(|(place, _)| arguments[place as usize] as u32 & NAMELESS != 0);
    let (folder, address) = match number {
        _ if SHARING.contains(&number) => return None,
        libc::SYS_openat | libc::SYS_mkdirat | libc::SYS_mknodat => (arguments[0], arguments[1]),
        _ => (libc::AT_FDCWD as u64, arguments[0]),
    };
    Some(Making { folder, address, is_nameless })
}

/// `place` is the real path of a new file, or of the folder that is to hold a nameless one. `shown`
/// is what a private machine would show of this one: there, the way to that is read-only too.
pub fn of_new_file(place: &Path, is_nameless: bool, shown: &[PathBuf]) -> Option<Amenity> {
    let (folder, amenity) = PLACES.into_iter().find(|(folder, _)| place.starts_with(folder))?;
    let Some(name) = place.strip_prefix(folder).ok()?.iter().next() else {
        return if is_nameless { Some(amenity) } else { None };
    };
    // Java keeps statistics there at every start, and does without them.
    let is_javas = name.as_encoded_bytes().starts_with(b"hsperfdata_");
    let top = Path::new(folder).join(name);
    if is_javas || shown.iter().any(|path| path.starts_with(&top) || top.starts_with(path)) {
        None
    } else {
        Some(amenity)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_private_machine_would_allow_is_missed() {
        let shown = ["/tmp/scratch/3/work".into(), "/tmp/course/ada".into()];
        let (folder, memory) = (Some(Amenity::TemporaryFolder), Some(Amenity::SharedMemory));
        for (place, is_nameless, missed) in [
            ("/tmp/out.txt", false, folder),
            ("/tmp/cache/deep/file", false, folder),
            ("/var/tmp", true, folder),
            ("/dev/shm/sem.a", false, memory),
            ("/tmp", false, None),
            ("/tmp/scratch", false, None),
            ("/tmp/scratch/3/work/file", false, None),
            ("/tmp/course/ada/__pycache__", false, None),
            ("/tmp/hsperfdata_ada/12", false, None),
            ("/tmpfile", false, None),
            ("/etc/passwd", false, None),
        ] {
            assert_eq!(of_new_file(place.as_ref(), is_nameless, &shown), missed, "{place}");
        }
    }
}

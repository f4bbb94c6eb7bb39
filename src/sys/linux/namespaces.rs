//! Takes a keeper into namespaces of its own, once, where it is the first process.

use std::fs;
use std::io;

use nix::errno::Errno;
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::Signal;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};
use nix::unistd::{ForkResult, fork, getegid, geteuid, sethostname};

use super::orders::Greeting;
use super::view::STUDENT_ID;
use crate::sys::channel::Channel;

/// For `map_err`. `doing` completes "cannot".
pub fn failing<E: Into<io::Error>>(doing: impl std::fmt::Display) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("cannot {doing}: {}", error.into()))
}

/// Returns in a new process. The old one only waits for it.
pub fn enter(channel: &Channel) -> io::Result<()> {
    use CloneFlags as Flags;
    let all = Flags::CLONE_NEWUSER
        | Flags::CLONE_NEWNS
        | Flags::CLONE_NEWNET
        | Flags::CLONE_NEWIPC
        | Flags::CLONE_NEWPID
        | Flags::CLONE_NEWUTS;
    unshare(all).map_err(failing("make namespaces"))?;
    channel.send(&Greeting::Unshared, &[])?;
    channel.receive::<()>()?;
    // SAFETY: this process has one thread.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        // SAFETY: closing the socket lets the grader see the child's end, and nothing here uses
        // a descriptor again.
        unsafe {
            libc::close(0);
            libc::close(std::os::fd::AsRawFd::as_raw_fd(&channel.0));
            libc::waitpid(child.as_raw(), std::ptr::null_mut(), 0);
            libc::_exit(0);
        }
    }
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    // A name that every resolver knows.
    sethostname("localhost").map_err(failing("use the namespaces"))
}

/// Why there is no private machine, after `error`, and what would give one.
pub fn why_refused(error: &io::Error) -> String {
    /// The first that can make a whole tree of mounts read-only.
    const LEAST_KERNEL: [u32; 2] = [5, 12];
    let setting = |name| fs::read_to_string(format!("/proc/sys/kernel/{name}")).unwrap_or_default();
    let release = setting("osrelease");
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    if version.len() >= 2 && version[..2] < LEAST_KERNEL[..] {
        let [major, minor] = LEAST_KERNEL;
        format!("it needs Linux {major}.{minor}, and this is {}.{}", version[0], version[1])
    } else if setting("apparmor_restrict_unprivileged_userns").trim() == "1" {
        "the sysctl kernel.apparmor_restrict_unprivileged_userns forbids it; set that to 0".into()
    } else {
        format!("{error}; the manual's page on confinement shows how to allow it")
    }
}

/// Makes whoever grades the student's user in the keeper's namespace. Root maps everyone else as
/// well, or the keeper could not reach a program in another user's home.
pub fn map_ids(keeper: u32) -> io::Result<()> {
    fs::write(format!("/proc/{keeper}/setgroups"), "deny")
        .map_err(failing("use the namespaces"))?;
    for (file, own) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
        let (path, alone) = (format!("/proc/{keeper}/{file}"), format!("{STUDENT_ID} {own} 1\n"));
        let (below, above) = (STUDENT_ID - 1, STUDENT_ID + 1);
        let with_all = |end: u32| {
            format!("{alone}0 {STUDENT_ID} 1\n1 1 {below}\n{above} {above} {}\n", end - above)
        };
        // In a container root may have only the first 65,536 ids, or only its own.
        if own != 0
            || ![u32::MAX, 1 << 16].into_iter().any(|end| fs::write(&path, with_all(end)).is_ok())
        {
            fs::write(&path, &alone).map_err(failing("map a user into the namespaces"))?;
        }
    }
    Ok(())
}

/// A new network, since the last run's closed connections would keep its ports for a minute.
pub fn start_loopback() -> io::Result<()> {
    unshare(CloneFlags::CLONE_NEWNET).map_err(failing("make a network"))?;
    let handle = socket(AddressFamily::Inet, SockType::Datagram, SockFlag::SOCK_CLOEXEC, None)?;
    // SAFETY: the request is plain data, and outlives the call.
    let outcome = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        (request.ifr_name[0], request.ifr_name[1]) = (b'l' as _, b'o' as _);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_RUNNING) as _;
        libc::ioctl(std::os::fd::AsRawFd::as_raw_fd(&handle), libc::SIOCSIFFLAGS as _, &request)
    };
    Errno::result(outcome).map(drop).map_err(failing("start the loopback"))
}

/// The bytes in System V shared memory, and whether any System V object exists.
pub fn system_v_use() -> (u64, bool) {
    const MSG_INFO: i32 = 12;
    const SHM_INFO: i32 = 14;
    const SEM_INFO: i32 = 19;
    // `shm_info` is a count and then longs, of which the second is the resident pages. The other
    // two are ints, with the number of objects first and eighth.
    let (mut memory, mut queues, mut semaphores) = ([0_u64; 8], [0_i32; 16], [0_i32; 16]);
    // SAFETY: each buffer is larger than the record that the kernel writes to it.
    unsafe {
        libc::syscall(libc::SYS_shmctl, 0, SHM_INFO, memory.as_mut_ptr());
        libc::syscall(libc::SYS_msgctl, 0, MSG_INFO, queues.as_mut_ptr());
        libc::syscall(libc::SYS_semctl, 0, 0, SEM_INFO, semaphores.as_mut_ptr());
    }
    (memory[2] * super::procfs::page_size(), memory[0] != 0 || queues[0] != 0 || semaphores[7] != 0)
}

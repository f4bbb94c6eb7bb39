//! The 32-bit system calls of x86, which courses on assembly use, from 64-bit programs too.
//!
//! They have numbers of their own, which the other filters do not know. So a filter of their own
//! lets through only calls that no guard is about, and ends the program at any other.

use seccompiler::sock_filter;

const ARCHITECTURE: u32 = 0x4000_0003;
// Offsets in `seccomp_data`.
const NUMBER: u32 = 0;
const ITS_ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;

#[rustfmt::skip]
const HARMLESS: &[u32] = &[
    // exit, fork, waitpid, execve, wait4, vfork, exit_group, waitid, restart_syscall
    1, 2, 7, 11, 114, 190, 252, 284, 0,
    // read, write, open, close, creat, lseek, dup, pipe, fcntl, dup2, _llseek, readv, writev,
    // pread64, pwrite64, fcntl64, openat, dup3, pipe2, fsync, ftruncate, ftruncate64
    3, 4, 5, 6, 8, 19, 41, 42, 55, 63, 140, 145, 146, 180, 181, 221, 295, 330, 331, 118, 93, 194,
    // unlink, chdir, access, rename, mkdir, rmdir, umask, readlink, getdents, getcwd, getdents64,
    // mkdirat, unlinkat, readlinkat, faccessat
    10, 12, 33, 38, 39, 40, 60, 85, 141, 183, 220, 296, 301, 305, 307,
    // link, symlink, getrlimit, getpgrp, setsid, setpgid, select
    9, 83, 76, 65, 66, 57, 82,
    // stat, lstat, fstat, the same for 64 bits, fstatat64, statx
    106, 107, 108, 195, 196, 197, 300, 383,
    // brk, mmap, munmap, mprotect, mremap, mmap2, madvise
    45, 90, 91, 125, 163, 192, 219,
    // getpid, getuid, getgid, geteuid, getegid, getppid, the ids for 32 bits, gettid, uname,
    // ugetrlimit, getrusage, times, sysinfo, getrandom
    20, 24, 47, 49, 50, 64, 199, 200, 201, 202, 224, 122, 191, 77, 43, 116, 355,
    // time, alarm, pause, gettimeofday, setitimer, nanosleep, clock_gettime, clock_nanosleep, the
    // last two for 64 bits, sched_yield, _newselect, poll
    13, 27, 29, 78, 104, 162, 265, 267, 403, 407, 158, 142, 168,
    // signal, sigaction, sigreturn, sigprocmask, the three for real time, sigaltstack
    48, 67, 119, 126, 173, 174, 175, 186,
    // futex, set_thread_area, set_tid_address, set_robust_list, arch_prctl, rseq, futex_time64
    240, 243, 258, 311, 384, 386, 422,
    // tgkill, which `abort` needs, and which reaches no further than the 64-bit one
    270,
];
const KILL: u32 = 37;
const IOCTL: u32 = 54;
const CLONE: u32 = 120;
const PRLIMIT: u32 = 340;

fn step(code: u32, k: u32, [jt, jf]: [usize; 2]) -> sock_filter {
    sock_filter { code: code as u16, jt: jt as u8, jf: jf as u8, k }
}

fn load(offset: u32) -> sock_filter {
    step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, [0, 0])
}

/// Skips the first number of steps if the loaded value is this one, and else the second.
fn compare(value: u32, skips: [usize; 2]) -> sock_filter {
    step(libc::BPF_JMP | libc::BPF_JEQ, value, skips)
}

fn answer(action: u32) -> sock_filter {
    step(libc::BPF_RET, action, [0, 0])
}

/// A filter for the usual calls, changed so that it has no say in these.
pub fn passing_over(filter: &[sock_filter]) -> Vec<sock_filter> {
    let start =
        [load(ITS_ARCHITECTURE), compare(ARCHITECTURE, [0, 1]), answer(libc::SECCOMP_RET_ALLOW)];
    [&start, filter].concat()
}

pub fn filter() -> Vec<sock_filter> {
    let (allow, end) = (answer(libc::SECCOMP_RET_ALLOW), answer(libc::SECCOMP_RET_KILL_PROCESS));
    let mut steps =
        vec![load(ITS_ARCHITECTURE), compare(ARCHITECTURE, [1, 0]), allow.clone(), load(NUMBER)];
    steps.extend(HARMLESS.iter().flat_map(|&call| [compare(call, [0, 1]), allow.clone()]));
    // These two would type on the terminal.
    let [tiocsti, tioclinux] = [libc::TIOCSTI as u32, libc::TIOCLINUX as u32];
    steps.extend([compare(IOCTL, [0, 5]), load(FIRST_ARGUMENT + 8)]);
    steps.extend([compare(tiocsti, [1, 0]), compare(tioclinux, [0, 1]), end.clone(), load(NUMBER)]);
    // A signal, but not to all; requests to a terminal; a clone in the same user namespace; and the caller's own limits.
    for (call, argument, mask, wanted) in [
        (KILL, 0, 1 << 31, 0),
        (IOCTL, 1, !0xff, 0x5400),
        (CLONE, 0, libc::CLONE_NEWUSER as u32, 0),
        (PRLIMIT, 0, !0, 0),
    ] {
        let masked = step(libc::BPF_ALU | libc::BPF_AND, mask, [0, 0]);
        steps.extend([compare(call, [0, 5]), load(FIRST_ARGUMENT + 8 * argument), masked]);
        steps.extend([compare(wanted, [0, 1]), allow.clone(), end.clone()]);
    }
    steps.push(end);
    steps
}

/// The usual number of the call that a thread is blocked in. These stand for calls that do not
/// block in the usual numbering, so no other is mistaken for them.
#[cfg(target_arch = "x86_64")]
pub fn as_native(number: i64) -> i64 {
    match number {
        3 => libc::SYS_read,
        145 => libc::SYS_readv,
        142 => libc::SYS_select,
        168 => libc::SYS_poll,
        other => other,
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn as_native(number: i64) -> i64 {
    number
}

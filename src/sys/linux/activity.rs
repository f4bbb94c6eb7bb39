//! Sees whether a process tree is waiting for input, from what its threads are blocked in.
//!
//! The order of the looks matters. Input must first be seen consumed: a thread that is asleep
//! after that has left the read that took it, so any read it is then found in is a new one.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};

use nix::time::{ClockId, clock_gettime};

use super::procfs::{self, Stat};
use crate::sys::Activity;
use crate::sys::shortage;

/// The device and inode of the program's stdin.
pub type Identity = (u64, u64);

/// A look at every thread. Two equal ones mean that no thread ran in between.
#[derive(PartialEq, Eq)]
pub struct Snapshot {
    pub activity: Activity,
    /// Left empty for a lone thread, which nothing can wake unseen.
    pub switch_counts: Vec<(i32, u64)>,
}

pub fn snapshot(processes: &[Stat], stdin: Identity) -> Snapshot {
    let busy = Snapshot { activity: Activity::Busy, switch_counts: Vec::new() };
    let mut threads = Vec::new();
    for process in processes {
        for (tid, state) in process.thread_states() {
            match state {
                b'S' => threads.push((process.pid, tid)),
                // A job that a shell has stopped will print nothing until it is told to.
                b'Z' | b'T' => {}
                _ => return busy,
            }
        }
    }
    let (mut reads, mut timed, mut hidden, mut has_timer) = (false, false, false, false);
    let mut switch_counts = Vec::new();
    for &(pid, tid) in &threads {
        if processes.len() > 1 || threads.len() > 1 {
            let status =
                procfs::read(&format!("/proc/{pid}/task/{tid}/status")).unwrap_or_default();
            switch_counts
                .push((tid, procfs::field(&status, "voluntary_ctxt_switches:").unwrap_or(0)));
        }
        match procfs::read(&format!("/proc/{pid}/task/{tid}/syscall")) {
            Ok(line) => match SystemCall::parse(tid, &line, stdin) {
                Some(call) => {
                    let reads_input = call.reads_input();
                    reads |= reads_input;
                    timed |= call.is_timed(reads_input || tid == pid);
                    has_timer = has_timer || call.is_a_timer();
                }
                None => return busy,
            },
            // A process that is just exiting refuses the look too.
            Err(_) if Stat::of_process(tid).is_none_or(|now| now.state != b'S') => return busy,
            Err(_) => hidden = true,
        }
    }
    let activity = match (hidden, reads, timed) {
        (true, ..) => Activity::Hidden,
        (_, false, _) => return busy,
        (_, true, true) => Activity::WaitingOnTimerToo,
        (_, true, false) if has_timer => Activity::WaitingBesideATimer,
        (_, true, false) => Activity::Waiting,
    };
    Snapshot { activity, switch_counts }
}

// Architectures younger than x86-64 have only the `p` forms of these calls.
#[cfg(target_arch = "x86_64")]
use libc::{SYS_epoll_wait as EPOLL_WAIT, SYS_poll as POLL, SYS_select as SELECT};
#[cfg(not(target_arch = "x86_64"))]
const POLL: i64 = -2;
#[cfg(not(target_arch = "x86_64"))]
const SELECT: i64 = -3;
#[cfg(not(target_arch = "x86_64"))]
const EPOLL_WAIT: i64 = -4;

/// The system call that a thread is blocked in.
struct SystemCall {
    /// The thread's own id, since the process's first thread may have exited.
    pid: i32,
    number: i64,
    arguments: [u64; 6],
    stdin: Identity,
}

impl SystemCall {
    /// `None` for a thread that is running again.
    fn parse(pid: i32, line: &str, stdin: Identity) -> Option<Self> {
        let mut words = line.split_ascii_whitespace();
        let number = super::i386::as_native(words.next()?.parse().ok()?);
        let mut arguments = [0; 6];
        for argument in &mut arguments {
            *argument = u64::from_str_radix(words.next()?.trim_start_matches("0x"), 16).ok()?;
        }
        Some(Self { pid, number, arguments, stdin })
    }

    fn reads_input(&self) -> bool {
        let [first, second, ..] = self.arguments;
        match self.number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_preadv2 => self.is_stdin(first),
            libc::SYS_splice | libc::SYS_tee => self.is_stdin(first),
            libc::SYS_sendfile => self.is_stdin(second),
            POLL | libc::SYS_ppoll => {
                let entries = self.memory(first, second.min(1024) * 8);
                entries.as_chunks().0.iter().any(|&[a, b, c, d, low, high, _, _]| {
                    i16::from_ne_bytes([low, high]) & libc::POLLIN != 0
                        && self.is_stdin(u32::from_ne_bytes([a, b, c, d]).into())
                })
            }
            SELECT | libc::SYS_pselect6 => {
                let set = self.memory(second, first.min(1024).div_ceil(8));
                (0..set.len() * 8)
                    .any(|fd| set[fd / 8] >> (fd % 8) & 1 == 1 && self.is_stdin(fd as u64))
            }
            EPOLL_WAIT | libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => {
                let info = procfs::read(&format!("/proc/{}/fdinfo/{}", self.pid, first as u32));
                info.unwrap_or_default().lines().any(|line| {
                    match line.split_whitespace().collect::<Vec<_>>()[..] {
                        ["tfd:", fd, "events:", events, ..] => {
                            u32::from_str_radix(events, 16)
                                .is_ok_and(|mask| mask & libc::EPOLLIN as u32 != 0)
                                && fd.parse().is_ok_and(|fd| self.is_stdin(fd))
                        }
                        _ => false,
                    }
                })
            }
            _ => false,
        }
    }

    /// Runtimes keep housekeeping threads in timed polls for ever, so those of other threads than
    /// the first and the reading one do not count.
    fn is_timed(&self, is_program_logic: bool) -> bool {
        let milliseconds = |index: usize| self.arguments[index] as i32 >= 0;
        let pointer = |index: usize| self.arguments[index] != 0;
        match self.number {
            libc::SYS_nanosleep | libc::SYS_clock_nanosleep => true,
            SELECT | libc::SYS_pselect6 => pointer(4),
            POLL => is_program_logic && milliseconds(2),
            libc::SYS_ppoll => is_program_logic && pointer(2),
            EPOLL_WAIT | libc::SYS_epoll_pwait => is_program_logic && milliseconds(3),
            libc::SYS_epoll_pwait2 => is_program_logic && pointer(3),
            _ => false,
        }
    }

    fn is_a_timer(&self) -> bool {
        let is_a_timed_lock = self.number == libc::SYS_futex && self.arguments[3] != 0;
        is_a_timed_lock && self.lock_times_out_soon() && !self.is_javas_own()
    }

    /// A longer wait is an idle worker's, or a watchdog's.
    fn lock_times_out_soon(&self) -> bool {
        const SOON: u64 = 30;
        let operation = self.arguments[1] as i32;
        let Ok(seconds) = self.memory(self.arguments[3], 8).try_into() else { return false };
        let clock = if operation & libc::FUTEX_CLOCK_REALTIME == 0 {
            ClockId::CLOCK_MONOTONIC
        } else {
            ClockId::CLOCK_REALTIME
        };
        let is_relative = operation & libc::FUTEX_CMD_MASK == libc::FUTEX_WAIT;
        let from = if is_relative { 0 } else { clock_gettime(clock).map_or(0, |now| now.tv_sec()) };
        u64::from_ne_bytes(seconds) < from as u64 + SOON
    }

    /// The JVM's own threads wake many times a second and print nothing. To overlook one here only
    /// makes a wrong prompt slower to fail.
    fn is_javas_own(&self) -> bool {
        const NAMES: [&str; 9] = [
            "VM ",
            "G1 ",
            "GC ",
            "C1 ",
            "C2 ",
            "Service Thread",
            "Monitor Deflati",
            "Sweeper thread",
            "Common-Cleaner",
        ];
        let name = procfs::read(&format!("/proc/{0}/task/{0}/comm", self.pid)).unwrap_or_default();
        NAMES.iter().any(|start| name.starts_with(start))
    }

    fn is_stdin(&self, descriptor: u64) -> bool {
        let controlling_terminal = libc::makedev(5, 0);
        fs::metadata(format!("/proc/{}/fd/{}", self.pid, descriptor as u32)).is_ok_and(|file| {
            (file.dev(), file.ino()) == self.stdin || file.rdev() == controlling_terminal
        })
    }

    fn memory(&self, address: u64, length: u64) -> Vec<u8> {
        let mut bytes = vec![0; length as usize];
        shortage::noting(File::open(format!("/proc/{}/mem", self.pid)))
            .and_then(|memory| memory.read_exact_at(&mut bytes, address))
            .map_or(Vec::new(), |()| bytes)
    }
}

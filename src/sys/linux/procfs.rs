//! Reads process trees from `/proc`. A process may vanish at any moment, and is then left out.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

pub use super::proc_files::{KeptOpen, read};
use crate::sys::shortage;

/// A tree this large is past any limit, and walking all of it would only delay the kill.
const MOST_WALKED: usize = 5000;

static LISTS_CHILDREN: LazyLock<bool> =
    LazyLock::new(|| Path::new("/proc/thread-self/children").exists());

/// One line of `/proc/PID/stat`.
pub struct Stat {
    pub pid: i32,
    pub state: u8,
    parent: i32,
    pub threads: u64,
    own_ticks: u64,
    reaped_ticks: u64,
    resident_pages: u64,
}

impl Stat {
    pub fn of_process(pid: i32) -> Option<Self> {
        Self::parse(pid, &read(&format!("/proc/{pid}/stat")).ok()?)
    }

    fn parse(pid: i32, line: &str) -> Option<Self> {
        // The name before the last bracket is the program's own choice.
        let after_name = line.get(memchr::memrchr(b')', line.as_bytes())? + 2..)?;
        let mut words = after_name.split_ascii_whitespace();
        let fields: [&str; 22] = std::array::from_fn(|_| words.next().unwrap_or_default());
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            state: *fields.first()?.as_bytes().first()?,
            parent: number(1)? as i32,
            own_ticks: number(11)? + number(12)?,
            reaped_ticks: number(13)? + number(14)?,
            threads: number(17)?,
            resident_pages: number(21)?,
        })
    }

    /// A process whose first thread has exited shows as a zombie while the others run on.
    pub fn is_zombie(&self) -> bool {
        matches!(self.state, b'Z' | b'X') && self.threads <= 1
    }

    pub fn own_cpu(&self) -> Duration {
        ticks(self.own_ticks)
    }

    pub fn reaped_cpu(&self) -> Duration {
        ticks(self.reaped_ticks)
    }

    /// The id under which `/proc` shows the process's memory and descriptors. Once its first thread
    /// has exited, that is another thread's.
    pub fn living_id(&self) -> i32 {
        if self.state != b'Z' {
            return self.pid;
        }
        self.thread_ids().into_iter().find(|&tid| tid != self.pid).unwrap_or(self.pid)
    }

    pub fn resident(&self) -> u64 {
        let of_thread = |tid| Self::of_process(tid).map_or(0, |thread| thread.resident_pages);
        page_size()
            * if self.state == b'Z' { of_thread(self.living_id()) } else { self.resident_pages }
    }

    fn thread_ids(&self) -> Vec<i32> {
        if self.threads <= 1 {
            return vec![self.pid];
        }
        thread_ids(self.pid)
    }

    /// Each thread's id and state letter. One that has just ended counts as running.
    pub fn thread_states(&self) -> Vec<(i32, u8)> {
        if self.threads <= 1 {
            return vec![(self.pid, self.state)];
        }
        let state = |tid| {
            let line = read(&format!("/proc/{}/task/{tid}/stat", self.pid)).ok()?;
            Some(Self::parse(tid, &line)?.state)
        };
        self.thread_ids().into_iter().map(|tid| (tid, state(tid).unwrap_or(b'R'))).collect()
    }
}

pub fn page_size() -> u64 {
    // SAFETY: `sysconf` only returns a number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
}

pub fn threads_of_user(user: u32) -> u64 {
    let statuses =
        numbered_entries("/proc").filter_map(|pid| read(&format!("/proc/{pid}/status")).ok());
    statuses
        .filter(|status| field(status, "Uid:") == Some(user.into()))
        .filter_map(|status| field(&status, "Threads:"))
        .sum()
}

/// The kernel reports these in hundredths of a second on every architecture in use.
fn ticks(count: u64) -> Duration {
    Duration::from_millis(count * 10)
}

/// The id that the kernel gave out last. While it stays, no process or thread has started anywhere.
pub fn last_id() -> Option<String> {
    read("/proc/sys/kernel/ns_last_pid").ok()
}

pub fn thread_ids(pid: i32) -> Vec<i32> {
    numbered_entries(&format!("/proc/{pid}/task")).collect()
}

/// Every process below these threads of `root`, parents first, and elder siblings first. The first
/// `passed_over` children are left out.
pub fn descendants(root: i32, threads: &[i32], passed_over: usize) -> Vec<Stat> {
    let everyone: Vec<Stat> = if *LISTS_CHILDREN {
        Vec::new()
    } else {
        numbered_entries("/proc").filter_map(Stat::of_process).collect()
    };
    let children = |pid: i32, threads: &[i32], skipped: usize| -> Vec<Stat> {
        let listed = threads.iter().flat_map(|&tid| children_of_thread(pid, tid));
        let scanned = everyone.iter().filter(|other| other.parent == pid).map(|other| other.pid);
        without_threads(
            listed
                .chain(scanned)
                .skip(skipped)
                .take(MOST_WALKED)
                .filter_map(Stat::of_process)
                .collect(),
        )
    };
    let mut found = children(root, threads, passed_over);
    let mut next = 0;
    while next < found.len() && found.len() < MOST_WALKED {
        found.extend(children(found[next].pid, &found[next].thread_ids(), 0));
        next += 1;
    }
    found
}

/// gVisor lists each of a child's threads as a child, with the whole process's figures.
fn without_threads(mut siblings: Vec<Stat>) -> Vec<Stat> {
    let is_a_process = |task: &Stat| {
        let status = || read(&format!("/proc/{}/status", task.pid)).unwrap_or_default();
        task.threads <= 1
            || field(&status(), "Tgid:").is_none_or(|process| process == task.pid as u64)
    };
    if siblings.len() > 1 {
        siblings.retain(is_a_process);
    }
    siblings
}

fn children_of_thread(pid: i32, tid: i32) -> Vec<i32> {
    let list = read(&format!("/proc/{pid}/task/{tid}/children")).unwrap_or_default();
    list.split_ascii_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

pub fn descriptors(pid: i32) -> impl Iterator<Item = i32> {
    // Collected first, so that the listing's own descriptor is closed before any is used.
    numbered_entries(&format!("/proc/{pid}/fd")).collect::<Vec<_>>().into_iter()
}

fn numbered_entries(folder: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = shortage::noting(fs::read_dir(folder)).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The number after `label` in a file of `Label: number` lines.
pub fn field(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_listed_as_a_child_is_not_counted_as_a_process() {
        let (process, thread) = (std::process::id() as i32, || nix::unistd::gettid().as_raw());
        let listed = std::thread::spawn(move || {
            without_threads([process, thread()].into_iter().filter_map(Stat::of_process).collect())
        });
        assert_eq!(
            listed.join().unwrap().iter().map(|task| task.pid).collect::<Vec<_>>(),
            [process]
        );
    }
}

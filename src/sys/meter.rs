//! Measures a process tree against its limits, while it runs and once it has ended.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::channel::Ending;
use super::crowding::ThreadShare;
use super::disk::folder_usage;
use super::engine::Family;
use super::findings::{Census, Relative};
use crate::model::{Breach, Limits};

const TICK: Duration = Duration::from_millis(10);
/// A longer gap between two samples means that the grader was not running, which is no fault of
/// the program's.
const LONGEST_CHARGED_GAP: Duration = Duration::from_millis(100);
/// In one tree. The machine has only so many task ids for all programs together.
const MOST_THREADS: u64 = 2048;
const TICKS_PER_DISK_WALK: u32 = 4;

pub struct Meter {
    pub limits: Limits,
    folders: Vec<PathBuf>,
    /// What the case itself put in the folders.
    disk_before: u64,
    started: Instant,
    charged_until: Instant,
    pub next_tick: Instant,
    ticks: u32,
    pub asleep: Duration,
    last_memory: u64,
    /// Each process's own CPU time at the last sample, and the sum of all that was ever seen.
    last_cpu: HashMap<i32, Duration>,
    pub seen_cpu: Duration,
    threads: ThreadShare,
}

impl Meter {
    pub fn new(limits: Limits, folders: Vec<PathBuf>, folders_are_empty: bool) -> Self {
        let now = Instant::now();
        Self {
            disk_before: if folders_are_empty { 0 } else { folder_usage(&folders, u64::MAX) },
            limits,
            folders,
            started: now,
            charged_until: now,
            next_tick: now + TICK,
            ticks: 0,
            asleep: Duration::ZERO,
            last_memory: 0,
            last_cpu: HashMap::new(),
            seen_cpu: Duration::ZERO,
            threads: ThreadShare::default(),
        }
    }

    pub fn disk_allowance(&self) -> u64 {
        self.disk_before.saturating_add(self.limits.disk)
    }

    /// The time that the tree has slept or run, as of the last sample.
    pub fn lived(&self) -> Duration {
        self.asleep + self.seen_cpu
    }

    /// The time since the last wait was the grader's, or a referee's.
    pub fn resume(&mut self) {
        self.charged_until = Instant::now();
    }

    pub fn sample(&mut self, family: &mut Family) -> Option<Breach> {
        let Census { members: tree, orphans_cpu } = family.census();
        let now = Instant::now();
        if !tree.iter().any(|process| process.is_running) {
            self.asleep += (now - self.charged_until).min(LONGEST_CHARGED_GAP);
        }
        (self.charged_until, self.next_tick) = (now, now + TICK);
        self.ticks += 1;

        let accounted =
            orphans_cpu + tree.iter().map(|process| process.own_cpu + process.reaped_cpu).sum();
        // The kernel forgets the time of a child whose parent ignores its end.
        let now_cpu: HashMap<i32, Duration> =
            tree.iter().map(|process| (process.id, process.own_cpu)).collect();
        self.seen_cpu += now_cpu
            .iter()
            .map(|(pid, own)| {
                own.saturating_sub(self.last_cpu.get(pid).copied().unwrap_or_default())
            })
            .sum();
        self.last_cpu = now_cpu;
        let cpu = accounted.max(self.seen_cpu);
        let threads = tree.iter().map(|process| process.threads).sum();
        self.threads.set(threads);
        let alive = tree.iter().filter(|process| !process.is_zombie).count() as u64;
        // Zombies are not alive, but each holds a pid that the machine can run out of.
        let processes = if tree.len() >= 4096 { tree.len() as u64 } else { alive };
        let disk = if self.ticks.is_multiple_of(TICKS_PER_DISK_WALK) {
            folder_usage(&self.folders, self.disk_allowance())
                .saturating_add(family.nameless_files())
        } else {
            0
        };
        // Between vfork and exec a child shows its parent's memory as its own, so a sum must last.
        let now_held = self.memory_of(&tree, family);
        let held_before = std::mem::replace(&mut self.last_memory, now_held);
        let memory = if tree.len() > 1 { now_held.min(held_before) } else { now_held };
        let most_threads = MOST_THREADS.max(self.limits.processes);
        let wall = (self.asleep + cpu).min(now - self.started);
        if let Some(breach) = self.first_breach(memory, processes, disk, cpu) {
            Some(breach)
        } else if threads > most_threads {
            Some(Breach::Threads { used: threads, limit: most_threads })
        } else if wall > self.limits.wall {
            Some(Breach::Wall { used: wall, limit: self.limits.wall })
        } else {
            None
        }
    }

    /// Judges the totals, so that a program too quick for any sample gets the same verdict.
    pub fn judge_totals(&mut self, ending: &Ending, family: &mut Family) -> Option<Breach> {
        // The working folder is the first.
        let folders = &self.folders[usize::from(family.has_left_its_folder_empty())..];
        let mut disk = folder_usage(folders, self.disk_allowance());
        if libc::WIFSIGNALED(ending.status) && libc::WTERMSIG(ending.status) == libc::SIGXFSZ {
            disk = disk.max(self.disk_allowance().saturating_add(1));
        }
        let (memory, cpu) =
            (ending.memory.max(ending.private.memory), ending.cpu.max(self.seen_cpu));
        self.first_breach(memory, ending.processes, disk.saturating_add(ending.private.disk), cpu)
    }

    fn first_breach(
        &self,
        memory: u64,
        processes: u64,
        disk: u64,
        cpu: Duration,
    ) -> Option<Breach> {
        let written = disk.saturating_sub(self.disk_before);
        let limit = &self.limits;
        if memory > limit.memory {
            Some(Breach::Memory { used: memory, limit: limit.memory })
        } else if processes > limit.processes {
            Some(Breach::Processes { used: processes, limit: limit.processes })
        } else if written > limit.disk {
            Some(Breach::Disk { used: written, limit: limit.disk })
        } else if cpu > limit.time {
            Some(Breach::Time { used: cpu, limit: limit.time })
        } else {
            None
        }
    }

    /// Resident sizes count a shared page once a process. The true sum is slow to read, so it is
    /// read only when the quick one is over the limit.
    fn memory_of(&self, tree: &[Relative], family: &Family) -> u64 {
        let quick = tree.iter().map(|process| process.resident).sum();
        if quick <= self.limits.memory || tree.len() == 1 {
            return quick;
        }
        tree.iter().map(|process| family.share_of_memory(process.id)).sum()
    }
}

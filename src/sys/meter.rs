//! Measures a process tree against its limits, while it runs and once it has ended.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::channel::Ending;
use super::procfs::{self, Stat};
use super::shortage;

const TICK: Duration = Duration::from_millis(10);
/// A longer gap between two samples means that the grader was not running, which is no fault of
/// the program's.
const LONGEST_CHARGED_GAP: Duration = Duration::from_millis(100);
const TICKS_PER_DISK_WALK: u32 = 4;
/// The least that a file or folder costs, so that empty ones cannot be made without end.
const BLOCK: u64 = 4096;

#[derive(Clone, Copy)]
pub struct Ceilings {
    pub cpu: Duration,
    pub wall: Duration,
    pub memory: u64,
    pub output: u64,
    pub disk: u64,
    pub processes: u64,
}

/// A limit that was passed, with the measured figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    Output(u64),
    Memory(u64),
    Processes(u64),
    Disk(u64),
    Cpu(Duration),
    Wall(Duration),
}

pub struct Meter {
    pub ceilings: Ceilings,
    keeper: i32,
    keeper_cpu_before: Duration,
    folders: Vec<PathBuf>,
    /// What the case itself put in the folders.
    disk_before: u64,
    started: Instant,
    charged_until: Instant,
    pub next_tick: Instant,
    ticks: u32,
    asleep: Duration,
    last_memory: u64,
    /// Whether the folders held nothing when the tree had ended.
    pub left_nothing: bool,
}

impl Meter {
    pub fn new(
        ceilings: Ceilings,
        keeper: i32,
        keeper_cpu_before: Duration,
        folders: Vec<PathBuf>,
        folders_are_empty: bool,
    ) -> Self {
        let now = Instant::now();
        Self {
            disk_before: if folders_are_empty { 0 } else { folder_usage(&folders, u64::MAX) },
            ceilings,
            keeper,
            keeper_cpu_before,
            folders,
            started: now,
            charged_until: now,
            next_tick: now + TICK,
            ticks: 0,
            asleep: Duration::ZERO,
            last_memory: 0,
            left_nothing: false,
        }
    }

    pub fn disk_allowance(&self) -> u64 {
        self.disk_before.saturating_add(self.ceilings.disk)
    }

    /// The time since the last wait was the grader's, or a referee's.
    pub fn resume(&mut self) {
        self.charged_until = Instant::now();
    }

    pub fn sample(&mut self) -> Option<Excess> {
        // Each parent is read before its children, the keeper too. The other way round, a process
        // that ended in between would count twice: as itself, and as reaped.
        let orphans =
            Stat::of_process(self.keeper).map_or(Duration::ZERO, |keeper| keeper.reaped_cpu());
        let tree = procfs::descendants(self.keeper);
        let now = Instant::now();
        let runnable =
            |process: &Stat| process.thread_states().iter().any(|&(_, state)| state == b'R');
        if !tree.iter().any(runnable) {
            self.asleep += (now - self.charged_until).min(LONGEST_CHARGED_GAP);
        }
        (self.charged_until, self.next_tick) = (now, now + TICK);
        self.ticks += 1;

        let cpu = orphans.saturating_sub(self.keeper_cpu_before)
            + tree.iter().map(|process| process.own_cpu() + process.reaped_cpu()).sum();
        let alive = tree.iter().filter(|process| !process.is_zombie()).count() as u64;
        // Zombies are not alive, but each holds a pid that the machine can run out of.
        let processes = if tree.len() >= 4096 { tree.len() as u64 } else { alive };
        let disk = if self.ticks.is_multiple_of(TICKS_PER_DISK_WALK) {
            folder_usage(&self.folders, self.disk_allowance()).saturating_add(deleted_files(&tree))
        } else {
            0
        };
        // Between vfork and exec a child shows its parent's memory as its own, so a sum must last.
        let now_held = self.memory_of(&tree);
        let held_before = std::mem::replace(&mut self.last_memory, now_held);
        let memory = if tree.len() > 1 { now_held.min(held_before) } else { now_held };
        let wall = (self.asleep + cpu).min(now - self.started);
        self.first_excess(memory, processes, disk, cpu)
            .or((wall > self.ceilings.wall).then_some(Excess::Wall(wall)))
    }

    /// Judges the totals, so that a program too quick for any sample gets the same verdict.
    pub fn settle(&mut self, ending: &Ending) -> Option<Excess> {
        let mut disk = folder_usage(&self.folders, self.disk_allowance());
        self.left_nothing = disk == 0
            && fs::metadata(&self.folders[0]).is_ok_and(|top| top.mode() & 0o700 == 0o700);
        if libc::WIFSIGNALED(ending.status) && libc::WTERMSIG(ending.status) == libc::SIGXFSZ {
            disk = disk.max(self.disk_allowance().saturating_add(1));
        }
        self.first_excess(ending.memory, ending.processes, disk, ending.cpu)
    }

    fn first_excess(
        &self,
        memory: u64,
        processes: u64,
        disk: u64,
        cpu: Duration,
    ) -> Option<Excess> {
        let written = disk.saturating_sub(self.disk_before);
        let limit = &self.ceilings;
        ((memory > limit.memory).then_some(Excess::Memory(memory)))
            .or((processes > limit.processes).then_some(Excess::Processes(processes)))
            .or((written > limit.disk).then_some(Excess::Disk(written)))
            .or((cpu > limit.cpu).then_some(Excess::Cpu(cpu)))
    }

    /// Resident sizes count a shared page once a process. The true sum is slow to read, so it is
    /// read only when the quick one is over the limit.
    fn memory_of(&self, tree: &[Stat]) -> u64 {
        let quick = tree.iter().map(Stat::resident).sum();
        if quick <= self.ceilings.memory || tree.len() == 1 {
            return quick;
        }
        let share =
            |process: &Stat| match procfs::read(&format!("/proc/{}/smaps_rollup", process.pid)) {
                Ok(summary) => procfs::field(&summary, "Pss:").unwrap_or(0) * 1024,
                Err(_) => Stat::of_process(process.pid).map_or(0, |now| now.resident()),
            };
        tree.iter().map(share).sum()
    }
}

/// Stops counting once past `enough`. A folder made so that it cannot be measured counts as more.
fn folder_usage(folders: &[PathBuf], enough: u64) -> u64 {
    let mut total = 0_u64;
    let mut pending = folders.to_vec();
    while let Some(folder) = pending.pop() {
        let entries = match shortage::noting(fs::read_dir(&folder)) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::InvalidFilename || is_write_only(&folder) => {
                return enough.saturating_add(1);
            }
            Err(_) => continue,
        };
        for entry in entries.flatten() {
            let found = entry.metadata();
            total = total.saturating_add(found.as_ref().map_or(0, fs::Metadata::len).max(BLOCK));
            if total > enough {
                return total;
            } else if found.is_ok_and(|found| found.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
    total
}

fn is_write_only(folder: &Path) -> bool {
    fs::symlink_metadata(folder).is_ok_and(|found| found.mode() & 0o700 == 0o300)
}

/// Files that are open but have no name take space all the same.
fn deleted_files(tree: &[Stat]) -> u64 {
    let mut seen = HashSet::new();
    let open = tree.iter().flat_map(|process| {
        let pid = process.pid;
        procfs::descriptors(pid)
            .filter_map(move |fd| fs::metadata(format!("/proc/{pid}/fd/{fd}")).ok())
    });
    open.filter(|file| file.is_file() && file.nlink() == 0 && seen.insert((file.dev(), file.ino())))
        .map(|file| file.blocks() * 512)
        .sum()
}

//! Measures a process tree against its limits, while it runs and once it has ended.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::channel::Ending;
use super::crowding::ThreadShare;
use super::procfs::{self, Stat};
use super::shortage;
use crate::model::{Breach, Limits};
use crate::sys::files;

const TICK: Duration = Duration::from_millis(10);
/// A longer gap between two samples means that the grader was not running, which is no fault of
/// the program's.
const LONGEST_CHARGED_GAP: Duration = Duration::from_millis(100);
/// In one tree. The machine has only so many task ids for all programs together.
const MOST_THREADS: u64 = 2048;
const TICKS_PER_DISK_WALK: u32 = 4;
/// The least that a file or folder costs, so that empty ones cannot be made without end.
const BLOCK: u64 = 4096;

pub struct Meter {
    pub limits: Limits,
    keeper: i32,
    keeper_cpu_before: Duration,
    folders: Vec<PathBuf>,
    /// What the case itself put in the folders.
    disk_before: u64,
    started: Instant,
    charged_until: Instant,
    pub next_tick: Instant,
    ticks: u32,
    pub asleep: Duration,
    last_memory: u64,
    on_terminal: bool,
    /// Each process's own CPU time at the last sample, and the sum of all that was ever seen.
    last_cpu: HashMap<i32, Duration>,
    pub seen_cpu: Duration,
    threads: ThreadShare,
}

impl Meter {
    pub fn new(
        limits: Limits,
        keeper: i32,
        keeper_cpu_before: Duration,
        folders: Vec<PathBuf>,
        folders_are_empty: bool,
        on_terminal: bool,
    ) -> Self {
        let now = Instant::now();
        Self {
            disk_before: if folders_are_empty { 0 } else { folder_usage(&folders, u64::MAX) },
            limits,
            keeper,
            keeper_cpu_before,
            folders,
            started: now,
            charged_until: now,
            next_tick: now + TICK,
            ticks: 0,
            asleep: Duration::ZERO,
            last_memory: 0,
            on_terminal,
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

    pub fn sample(&mut self) -> Option<Breach> {
        // Each parent is read before its children, the keeper too. The other way round, a process
        // that ended in between would count twice: as itself, and as reaped.
        let orphans =
            Stat::of_process(self.keeper).map_or(Duration::ZERO, |keeper| keeper.reaped_cpu());
        let tree = procfs::program_tree(self.keeper, self.on_terminal);
        let now = Instant::now();
        let runnable =
            |process: &Stat| process.thread_states().iter().any(|&(_, state)| state == b'R');
        if !tree.iter().any(runnable) {
            self.asleep += (now - self.charged_until).min(LONGEST_CHARGED_GAP);
        }
        (self.charged_until, self.next_tick) = (now, now + TICK);
        self.ticks += 1;

        let accounted = orphans.saturating_sub(self.keeper_cpu_before)
            + tree.iter().map(|process| process.own_cpu() + process.reaped_cpu()).sum();
        // The kernel forgets the time of a child whose parent ignores its end.
        let now_cpu: HashMap<i32, Duration> =
            tree.iter().map(|process| (process.pid, process.own_cpu())).collect();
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
        let alive = tree.iter().filter(|process| !process.is_zombie()).count() as u64;
        // Zombies are not alive, but each holds a pid that the machine can run out of.
        let processes = if tree.len() >= 4096 { tree.len() as u64 } else { alive };
        let disk = if self.ticks.is_multiple_of(TICKS_PER_DISK_WALK) {
            folder_usage(&self.folders, self.disk_allowance())
                .saturating_add(deleted_files(&tree, &self.folders))
        } else {
            0
        };
        // Between vfork and exec a child shows its parent's memory as its own, so a sum must last.
        let now_held = self.memory_of(&tree);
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
    pub fn judge_totals(&mut self, ending: &Ending) -> Option<Breach> {
        let mut disk = folder_usage(&self.folders, self.disk_allowance());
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
    fn memory_of(&self, tree: &[Stat]) -> u64 {
        let quick = tree.iter().map(Stat::resident).sum();
        if quick <= self.limits.memory || tree.len() == 1 {
            return quick;
        }
        let share = |process: &Stat| match procfs::read(&format!(
            "/proc/{}/smaps_rollup",
            process.living_id()
        )) {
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
            Err(error) if error.kind() == ErrorKind::InvalidFilename => {
                return enough.saturating_add(1);
            }
            Err(_) if is_write_only(&folder) => match list_all_the_same(&folder) {
                Ok(entries) => entries,
                Err(_) if is_write_only(&folder) => return enough.saturating_add(1),
                Err(_) => continue,
            },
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

/// Opens a folder that its owner may write but not list, as `mkdir(name, 755)` makes it, by lending
/// it the right for that moment. Through a descriptor, since the program may swap in a link.
fn list_all_the_same(folder: &Path) -> io::Result<fs::ReadDir> {
    let flags = libc::O_PATH | libc::O_NOFOLLOW | libc::O_DIRECTORY;
    let held = fs::File::options().read(true).custom_flags(flags).open(folder)?;
    let (path, mode) = (format!("/proc/self/fd/{}", held.as_raw_fd()), held.metadata()?.mode());
    files::set_mode(path.as_ref(), mode | 0o400)?;
    let entries = fs::read_dir(folder);
    files::set_mode(path.as_ref(), mode)?;
    entries
}

/// Files that are open or mapped but have no name take space all the same.
fn deleted_files(tree: &[Stat], folders: &[PathBuf]) -> u64 {
    let device = fs::metadata(&folders[0]).map_or(0, |folder| folder.dev());
    let mut sizes: HashMap<(u64, u64), u64> = HashMap::new();
    for id in tree.iter().map(Stat::living_id) {
        let open = procfs::descriptors(id)
            .filter_map(|fd| fs::metadata(format!("/proc/{id}/fd/{fd}")).ok());
        for file in open.filter(|file| file.is_file() && file.nlink() == 0) {
            sizes.insert((file.dev(), file.ino()), file.blocks() * 512);
        }
        let maps = fs::read_to_string(format!("/proc/{id}/maps")).unwrap_or_default();
        for (inode, size) in maps.lines().filter_map(|line| deleted_mapping(id, line, device)) {
            sizes.entry((device, inode)).or_insert(size);
        }
    }
    sizes.values().sum()
}

/// The inode and the size, for a line of `maps` about a deleted file on `device`.
fn deleted_mapping(id: i32, line: &str, device: u64) -> Option<(u64, u64)> {
    let [range, _, offset, numbers, inode, ..] =
        line.strip_suffix(" (deleted)")?.split_ascii_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let ((major, minor), (start, end)) = (numbers.split_once(':')?, range.split_once('-')?);
    // Only root may ask for the file itself. It is at least as long as what is mapped of it.
    let exact =
        || fs::metadata(format!("/proc/{id}/map_files/{range}")).map(|file| file.blocks() * 512);
    let mapped_to = hex(offset)? + hex(end)? - hex(start)?;
    if libc::makedev(hex(major)? as u32, hex(minor)? as u32) != device {
        return None;
    }
    Some((inode.parse().ok()?, exact().unwrap_or(mapped_to)))
}

//! One running program's processes, as `/proc` shows them.

use std::cell::OnceCell;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;

use super::activity::{self, Identity, Snapshot};
use super::engine::Lease;
use super::orders::Shelter;
use super::other_user::{self, Loan};
use super::procfs::{self, KeptOpen, Stat};
use super::station::Station;
use super::{chance, nameless};
use crate::sys::channel::{Channel, Ending};
use crate::sys::findings::{Census, Relative};
use crate::sys::{Activity, Command};

pub struct Family<'a> {
    station: &'a mut Station,
    /// Whether it was given the library of chance, which tells of its timers and its shell's children.
    has_library: bool,
    is_on_terminal: bool,
    stdin: Option<Identity>,
    keepers_threads: OnceCell<Vec<i32>>,
    /// The id of a program that was seen to wait as one process, and the last id before that look.
    alone: Option<(i32, String)>,
    /// Whether the look before had found the same. One alone can miss a process that is being adopted.
    is_surely_alone: bool,
    _loan: Loan,
    _open_files: KeptOpen,
}

impl<'a> Family<'a> {
    pub fn launch(
        lease: &'a mut Lease,
        command: &Command,
        largest_file: u64,
        streams: &[OwnedFd],
    ) -> io::Result<Self> {
        let (station, premises) = lease.parts();
        Ok(Self {
            _loan: station.order_start(premises, command, largest_file, streams)?,
            station,
            has_library: command.chance.is_some_and(|chance| chance.needs_library),
            is_on_terminal: command.input.is_terminal(),
            stdin: None,
            alone: None,
            is_surely_alone: false,
            keepers_threads: OnceCell::new(),
            _open_files: KeptOpen::begin(),
        })
    }

    pub fn channel(&self) -> &Channel {
        &self.station.channel
    }

    /// The keeper may start it from a thread that is new, and then keeps its threads until it has ended.
    fn tree(&self) -> Vec<Stat> {
        let (keeper, leaders) = (self.station.keeper, self.is_on_terminal.into());
        if let Some(threads) = self.keepers_threads.get() {
            return procfs::descendants(keeper, threads, leaders);
        }
        let mut threads = procfs::thread_ids(keeper);
        // The first thread adopts the orphans, which must not come before the program.
        threads.reverse();
        let found = procfs::descendants(keeper, &threads, leaders);
        if !found.is_empty() && procfs::thread_ids(keeper).iter().rev().eq(&threads) {
            self.keepers_threads.get_or_init(|| threads);
        }
        found
    }

    pub fn census(&mut self) -> Census {
        // Each parent is read before its children, the keeper too. The other way round, a process
        // that ended in between would count twice: as itself, and as reaped.
        let reaped = Stat::of_process(self.station.keeper).map(|keeper| keeper.reaped_cpu());
        let relative = |process: Stat| Relative {
            id: process.pid,
            is_zombie: process.is_zombie(),
            is_running: process.thread_states().iter().any(|&(_, state)| state == b'R'),
            threads: process.threads,
            own_cpu: process.own_cpu(),
            reaped_cpu: process.reaped_cpu(),
            resident: process.resident(),
        };
        Census {
            orphans_cpu: reaped.unwrap_or_default().saturating_sub(self.station.cpu_before),
            members: self.tree().into_iter().map(relative).collect(),
        }
    }

    /// With each shared page divided among those that have it.
    pub fn share_of_memory(&self, id: i32) -> u64 {
        let Some(process) = Stat::of_process(id) else { return 0 };
        let summary = format!("/proc/{}/smaps_rollup", process.living_id());
        match self.as_its_user(|| procfs::read(&summary)) {
            Ok(summary) => procfs::field(&summary, "Pss:").unwrap_or(0) * 1024,
            Err(_) => Stat::of_process(id).map_or(0, |now| now.resident()),
        }
    }

    /// The size of the files that it holds open after deleting them.
    pub fn nameless_files(&self) -> u64 {
        self.as_its_user(|| nameless::size(&self.tree(), self.station.work_folder()))
    }

    /// For a program that has read all its input. `drain` reads its output, and says how much that was.
    pub fn activity(
        &mut self,
        stdin: &File,
        drain: impl FnOnce() -> io::Result<usize>,
    ) -> io::Result<Activity> {
        let stdin = match self.stdin {
            Some(known) => known,
            None => *self.stdin.insert(stdin.metadata().map(|found| (found.dev(), found.ino()))?),
        };
        let first = self.snapshot(stdin);
        if first.activity == Activity::Busy {
            return Ok(Activity::Busy);
        }
        let late = drain()?;
        // Threads are not looked at in one instant: one may have woken another meanwhile, and
        // reading the output may have unblocked a writer.
        let is_steady =
            first.switch_counts.is_empty() || late == 0 && first == self.snapshot(stdin);
        Ok(match first.activity {
            _ if !is_steady => Activity::Busy,
            Activity::Waiting if self.has_library && chance::has_timer(&self.station.run_state) => {
                Activity::WaitingBesideATimer
            }
            activity => activity,
        })
    }

    /// No closer look would show more than `activity` has.
    pub fn may_be_sounded(&mut self, _stdin: &File) -> bool {
        false
    }

    /// The tree is walked only if it may have grown.
    fn snapshot(&mut self, stdin: Identity) -> Snapshot {
        if self.is_surely_alone
            && let Some((id, last_id)) = &self.alone
            && let Some(only) = Stat::of_process(*id)
        {
            let snapshot = self.as_its_user(|| activity::snapshot(&[only], stdin));
            if procfs::last_id().as_ref() == Some(last_id) {
                return snapshot;
            }
        }
        let (last_id, tree) = (procfs::last_id(), self.tree());
        let snapshot = self.as_its_user(|| activity::snapshot(&tree, stdin));
        let alone = match (&tree[..], last_id, snapshot.activity) {
            ([only], Some(last_id), Activity::Waiting) => Some((only.pid, last_id)),
            _ => None,
        };
        (self.is_surely_alone, self.alone) = (alone == self.alone, alone);
        snapshot
    }

    fn as_its_user<T>(&self, look: impl FnOnce() -> T) -> T {
        match self.station.shelter {
            Shelter::OtherUser(id) => other_user::looking_as(id, look),
            _ => look(),
        }
    }

    pub fn signal_threads(&mut self, signal: i32) {
        for process in self.tree() {
            for (thread, _) in process.thread_states() {
                // SAFETY: a plain system call, which fails if the thread has ended.
                unsafe { libc::syscall(libc::SYS_tgkill, process.pid, thread, signal) };
            }
        }
    }

    pub fn is_seeded(&self) -> bool {
        self.has_library && chance::was_loaded(&self.station.run_state)
    }

    /// The signal of the first crash that it saw in a child, if it is a shell.
    pub fn crash_in_shell(&self) -> Option<i32> {
        if self.has_library { chance::crash_in_shell(&self.station.run_state) } else { None }
    }

    /// For one that has ended. False if that is not known.
    pub fn has_left_its_folder_empty(&mut self) -> bool {
        self.station.work.is_as_new()
    }

    pub fn has_ended(&mut self, ending: &Ending) {
        self.station.reusable = true;
        self.station.cpu_before += ending.cpu + ending.keepers_cpu;
    }
}

//! One program's processes, as their keeper reaps and ends them.

use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::launch::Newborn;
use super::procfs;
use crate::sys::channel::{Ending, cpu_time};

pub struct Tree {
    first: Pid,
    leader: Option<Pid>,
    /// Whether the first process has.
    pub has_ended: bool,
    pub ending: Ending,
}

impl Tree {
    pub fn of(Newborn { first, leader }: Newborn) -> Self {
        Self { first, leader, has_ended: false, ending: Ending::default() }
    }

    /// Reaps into the totals every child of the program's that has ended. False if none is left.
    pub fn collect(&mut self, mut options: i32) -> bool {
        loop {
            let (pid, status, usage) = match reap(options) {
                Reaped::One(pid, status, usage) => (pid, status, usage),
                Reaped::NoneYet => return true,
                Reaped::NoChildren => return false,
            };
            self.ending.add(&usage);
            if pid == self.first && !self.has_ended {
                (self.has_ended, self.ending.status) = (true, status);
            }
            options = libc::WNOHANG;
        }
    }

    /// The first process counts even when it has gone.
    pub fn count_members(&mut self) {
        let alive = self.members().iter().filter(|process| !process.is_zombie()).count() as u64;
        let all = if self.has_ended { alive + 1 } else { alive };
        self.ending.processes = self.ending.processes.max(all);
    }

    /// For one that still has a process.
    pub fn destroy(&mut self, is_private: bool) {
        let signal_all = |first, signal| {
            if is_private { kill(Pid::from_raw(-1), signal) } else { killpg(first, signal) }
        };
        // Stopping them at one stroke keeps them from outrunning the count by forking. On a shared
        // machine, the walk finds those that left the group.
        let _ = signal_all(self.first, Signal::SIGSTOP);
        self.count_members();
        let _ = signal_all(self.first, Signal::SIGKILL);
        loop {
            for process in self.members() {
                let _ = killpg(Pid::from_raw(process.pid), Signal::SIGKILL);
                let _ = kill(Pid::from_raw(process.pid), Signal::SIGKILL);
            }
            if !self.collect(0) {
                return;
            }
        }
    }

    fn members(&self) -> Vec<procfs::Stat> {
        let keeper = Pid::this().as_raw();
        let mut all = procfs::descendants(keeper, &procfs::thread_ids(keeper), 0);
        all.retain(|process| Some(Pid::from_raw(process.pid)) != self.leader);
        all
    }

    /// Call when the program is gone. Returns the CPU time that the leader has used.
    pub fn dismiss_leader(&mut self) -> Duration {
        let Some(leader) = self.leader.take() else { return Duration::ZERO };
        let _ = kill(leader, Signal::SIGKILL);
        reap_own()
    }
}

/// Waits for every child, where all are the keeper's own. Returns their CPU time.
pub fn reap_own() -> Duration {
    let mut cpu = Duration::ZERO;
    loop {
        match reap(libc::__WALL) {
            Reaped::One(_, _, usage) => cpu += cpu_time(&usage),
            Reaped::NoneYet => {}
            Reaped::NoChildren => return cpu,
        }
    }
}

enum Reaped {
    One(Pid, i32, libc::rusage),
    NoneYet,
    NoChildren,
}

fn reap(options: i32) -> Reaped {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers outlive the call.
    let (pid, usage) = unsafe {
        let mut usage = std::mem::zeroed();
        (libc::wait4(-1, &mut status, options, &mut usage), usage)
    };
    match pid {
        1.. => Reaped::One(Pid::from_raw(pid), status, usage),
        _ if pid == 0 || nix::errno::Errno::last() == nix::errno::Errno::EINTR => Reaped::NoneYet,
        _ => Reaped::NoChildren,
    }
}

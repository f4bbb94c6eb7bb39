//! How many more processes and threads the host will start.

use std::fs;

use nix::sys::resource::Resource::RLIMIT_NPROC;

use super::procfs;
use crate::sys::host::most;

pub fn count() -> u64 {
    user_s_spare_tasks().min(group_s_spare_tasks().unwrap_or(u64::MAX))
}

fn user_s_spare_tasks() -> u64 {
    /// Under a higher limit, what the user has running makes no difference worth a walk of `/proc`.
    const WORTH_COUNTING: u64 = 10_000;
    match most(RLIMIT_NPROC) {
        limit if limit < WORTH_COUNTING => {
            limit.saturating_sub(procfs::threads_of_user(nix::unistd::getuid().as_raw()))
        }
        limit => limit,
    }
}

fn group_s_spare_tasks() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    let own = std::path::Path::new("/sys/fs/cgroup").join(own);
    let spare = |group: &std::path::Path| {
        let number = |name| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
        Some(number("pids.max")?.saturating_sub(number("pids.current")?))
    };
    own.ancestors().filter_map(spare).min()
}

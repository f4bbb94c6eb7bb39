//! Counts a run's instructions with cachegrind, which gives the same number under any load.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use crate::files::file_within;
use crate::model::{Breach, End, Fault, Limits};
use crate::sys::{files, host};

/// Each process has a log of its own, with its id after this.
const LOG: &str = ".grader-count.";

/// The words to put before the program's own.
pub fn launcher(folder: &Path, limits: &Limits) -> Result<Vec<OsString>, Fault> {
    let missing = "`limits.instructions` needs valgrind, which is not installed. Install it.";
    let valgrind = host::find_tool("valgrind").ok_or_else(|| Fault(missing.into()))?;
    let fixed = [
        "--tool=cachegrind",
        "--cache-sim=no",
        "--trace-children=yes",
        "--vgdb=no",
        "--cachegrind-out-file=/dev/null",
    ];
    let own = [
        format!("--main-stacksize={}", limits.stack_size()),
        format!("--log-file={}%p", folder.join(LOG).display()),
    ];
    Ok([valgrind.into()]
        .into_iter()
        .chain(fixed.map(Into::into))
        .chain(own.map(Into::into))
        .collect())
}

/// With room for valgrind itself.
pub fn with_room(limits: Limits) -> Limits {
    Limits { memory: limits.memory + (256 << 20), stack: Some(limits.stack_size()), ..limits }
}

/// Time in which valgrind mostly gets well past the limit. It only ends a run, and judges none.
pub fn allowance(limit: u64) -> Duration {
    const A_SECOND: u64 = 100_000_000;
    Duration::from_secs((5 + limit / A_SECOND).min(86_400))
}

/// The end as the count makes it, and that count if every process has left one.
pub fn judged(folder: &Path, limit: u64, end: End) -> (End, Option<u64>) {
    let listing = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let logs = listing.filter(|entry| entry.file_name().to_string_lossy().starts_with(LOG));
    let counted = |entry: std::fs::DirEntry| {
        let log = files::head(&file_within(folder, &entry.path())?, 1 << 20).ok()?;
        let log = String::from_utf8_lossy(&log);
        let (_, number) = log.rsplit_once("refs:")?;
        number.lines().next()?.trim().replace(',', "").parse::<u64>().ok()
    };
    let counts: Vec<Option<u64>> = logs.map(counted).collect();
    let used = counts.iter().flatten().copied().fold(0, u64::saturating_add);
    let is_whole = !counts.is_empty() && !counts.contains(&None);
    let end = match end {
        _ if used <= limit => end,
        End::Exceeded(Breach::Time { .. } | Breach::Wall { .. }) => {
            End::Exceeded(Breach::Instructions { used, limit, was_stopped: true })
        }
        End::Exceeded(_) => end,
        _ => End::Exceeded(Breach::Instructions { used, limit, was_stopped: false }),
    };
    (end, if is_whole { Some(used) } else { None })
}

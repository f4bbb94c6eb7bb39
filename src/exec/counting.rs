//! Counts a run's instructions with cachegrind, which gives the same number under any load.

use std::collections::HashMap;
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

/// What valgrind wrote of one process.
struct ProcessLog {
    command: String,
    parent: String,
    count: Option<u64>,
}

/// By the process's id.
fn logs(folder: &Path) -> HashMap<String, ProcessLog> {
    let read = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.strip_prefix(LOG)?.to_owned();
        let bytes =
            file_within(folder, &entry.path()).and_then(|it| files::head(&it, 1 << 20).ok());
        let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
        let after = |label| Some(text.rsplit_once(label)?.1.lines().next()?.trim().to_owned());
        let count = after("refs:").and_then(|number| number.replace(',', "").parse().ok());
        let [command, parent] = ["Command:", "Parent PID:"].map(|it| after(it).unwrap_or_default());
        Some((id, ProcessLog { command, parent, count }))
    };
    std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(read).collect()
}

/// The end as the count makes it, and that count if it shows on which side of the limit the run is.
pub fn judged(folder: &Path, limit: u64, end: End) -> (End, Option<u64>) {
    let logs = logs(folder);
    let sum = |logs: &mut dyn Iterator<Item = &ProcessLog>| {
        logs.filter_map(|log| log.count).fold(0, u64::saturating_add)
    };
    // A fork that starts no other program counts on from its parent's number, which is not logged.
    let is_a_fork =
        |log: &&ProcessLog| logs.get(&log.parent).is_some_and(|it| it.command == log.command);
    let largest = logs.values().filter_map(|log| log.count).max().unwrap_or(0);
    let used = sum(&mut logs.values().filter(|log| !is_a_fork(log))).max(largest);
    let at_most = sum(&mut logs.values());
    let is_whole = !logs.is_empty() && logs.values().all(|log| log.count.is_some());
    let end = match end {
        _ if used <= limit => end,
        End::Exceeded(Breach::Time { .. } | Breach::Wall { .. }) => {
            End::Exceeded(Breach::Instructions { used, limit, was_stopped: true })
        }
        End::Exceeded(_) => end,
        _ => End::Exceeded(Breach::Instructions { used, limit, was_stopped: false }),
    };
    if is_whole && at_most <= limit {
        (end, Some(at_most))
    } else if is_whole && used > limit {
        (end, Some(used))
    } else {
        (end, None)
    }
}

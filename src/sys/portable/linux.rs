//! What Linux tells of a process. No more is asked than macOS can tell too.

use std::fs;
use std::time::Duration;

use super::Vitals;
use crate::sys::findings::Relative;
use crate::sys::shortage;

/// Whether valgrind or a sanitizer can find leaks here, and the C library's symbols are known.
pub const HAS_GLIBC_TOOLS: bool = true;

pub fn all_ids() -> Vec<i32> {
    numbered_entries("/proc")
}

fn numbered_entries(folder: &str) -> Vec<i32> {
    let entries = shortage::noting(fs::read_dir(folder)).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

fn read(path: &str) -> Option<String> {
    shortage::noting(fs::read(path)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
}

fn field<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(label)?.split_whitespace().next())
}

fn number(text: &str, label: &str) -> u64 {
    field(text, label).and_then(|it| it.parse().ok()).unwrap_or(0)
}

/// `None` for one that has gone.
pub fn vitals(id: i32) -> Option<Vitals> {
    let stat = read(&format!("/proc/{id}/stat"))?;
    // The name before the last bracket is the program's own choice.
    let words: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let word = |place: usize| words.get(place)?.parse::<u64>().ok();
    let ticks = |first| Some(Duration::from_millis(10 * (word(first)? + word(first + 1)?)));
    let threads = numbered_entries(&format!("/proc/{id}/task")).into_iter();
    let statuses: Vec<String> =
        threads.filter_map(|thread| read(&format!("/proc/{id}/task/{thread}/status"))).collect();
    let states = || statuses.iter().filter_map(|status| field(status, "State:"));
    let each = |label| statuses.iter().map(move |status| number(status, label));
    let relative = Relative {
        id,
        is_zombie: states().all(|state| state == "Z" || state == "X"),
        is_running: states().any(|state| state == "R"),
        threads: statuses.len() as u64,
        own_cpu: ticks(11)?,
        reaped_cpu: ticks(13)?,
        resident: each("VmRSS:").max().unwrap_or(0) * 1024,
    };
    Some(Vitals {
        relative,
        parent: word(1)? as i32,
        switches: each("voluntary_ctxt_switches:").sum(),
    })
}

/// With each shared page divided among those that have it.
pub fn share_of_memory(id: i32) -> u64 {
    read(&format!("/proc/{id}/smaps_rollup")).map_or(0, |summary| number(&summary, "Pss:") * 1024)
}

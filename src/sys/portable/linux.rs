//! What Linux tells of a process. No more is asked than macOS can tell too.

use std::fs;
use std::io::Read;
use std::time::Duration;

use super::{Dispositions, Vitals};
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

/// In one call, as none of these files is long.
fn read(path: &str) -> Option<String> {
    let mut bytes = [0; 4096];
    let length = shortage::noting(fs::File::open(path)).ok()?.read(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes[..length]).into())
}

fn field<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let at = memchr::memmem::find(text.as_bytes(), label.as_bytes())?;
    text[at + label.len()..].split_ascii_whitespace().next()
}

fn number(text: &str, label: &str) -> u64 {
    field(text, label).and_then(|it| it.parse().ok()).unwrap_or(0)
}

/// The words of its `stat` after its name, which is the program's own choice.
fn figures(id: i32) -> Option<Vec<Option<u64>>> {
    let stat = read(&format!("/proc/{id}/stat"))?;
    Some(
        stat.rsplit_once(')')?
            .1
            .split_ascii_whitespace()
            .take(18)
            .map(|it| it.parse().ok())
            .collect(),
    )
}

pub fn parent(id: i32) -> Option<i32> {
    figures(id)?.get(1)?.map(|parent| parent as i32)
}

/// `None` for one that has gone.
pub fn vitals(id: i32) -> Option<Vitals> {
    let figures = figures(id)?;
    let word = |place: usize| *figures.get(place)?;
    let ticks = |first| Some(Duration::from_millis(10 * (word(first)? + word(first + 1)?)));
    let threads =
        if word(17)? > 1 { numbered_entries(&format!("/proc/{id}/task")) } else { vec![id] };
    let statuses: Vec<String> = threads
        .iter()
        .filter_map(|thread| read(&format!("/proc/{id}/task/{thread}/status")))
        .collect();
    let states = || statuses.iter().filter_map(|status| field(status, "\nState:"));
    let each = |label| statuses.iter().map(move |status| number(status, label));
    let relative = Relative {
        id,
        is_zombie: states().all(|state| state == "Z" || state == "X"),
        is_running: states().any(|state| state == "R"),
        threads: statuses.len() as u64,
        own_cpu: ticks(11)?,
        reaped_cpu: ticks(13)?,
        resident: each("\nVmRSS:").max().unwrap_or(0) * 1024,
    };
    Some(Vitals {
        relative,
        parent: word(1)? as i32,
        switches: each("\nvoluntary_ctxt_switches:").sum(),
    })
}

/// Every way of waiting for a terminal is woken here.
pub fn may_miss_a_nudge(_id: i32) -> bool {
    false
}

pub fn dispositions(id: i32) -> Option<Dispositions> {
    let status = read(&format!("/proc/{id}/status"))?;
    let mask = |label| u64::from_str_radix(field(&status, label)?, 16).ok();
    Some(Dispositions {
        caught: mask("\nSigCgt:")?,
        ignored: mask("\nSigIgn:")? | mask("\nSigBlk:")?,
    })
}

/// As it was started with them, each ending in a NUL.
pub fn variables(id: i32) -> Vec<u8> {
    fs::read(format!("/proc/{id}/environ")).unwrap_or_default()
}

/// With each shared page divided among those that have it.
pub fn share_of_memory(id: i32) -> u64 {
    read(&format!("/proc/{id}/smaps_rollup")).map_or(0, |summary| number(&summary, "\nPss:") * 1024)
}

//! Makes a program's chance follow the run's seed. `preload/` is the part that runs in the program.

use std::ffi::CString;
use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};

use crate::sys::{Chance, scratch};

pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/chance.so"));
/// Names the file that `write_state` fills.
pub const STATE_VARIABLE: &str = "GRADER_CHANCE";

/// In the layout of `struct run`.
pub fn write_state(chance: &Chance, path: &Path, has_own_ids: bool) -> io::Result<()> {
    let fields = [
        chance.seed,
        has_own_ids.into(),
        0,
        chance.clock.is_some().into(),
        chance.clock.unwrap_or(0) as u64,
        chance.is_shell.into(),
        0,
        0,
        0,
    ];
    scratch::reset_attributes(path)?;
    let file = fs::File::options().write(true).open(path)?;
    std::os::unix::fs::FileExt::write_all_at(&file, &fields.map(u64::to_ne_bytes).concat(), 0)?;
    file.set_len(size_of_val(&fields) as u64)
}

fn field(state: &Path, place: u64) -> Option<u64> {
    let mut field = [0; 8];
    let file = fs::File::open(state).ok()?;
    std::os::unix::fs::FileExt::read_exact_at(&file, &mut field, place * 8).ok()?;
    Some(u64::from_ne_bytes(field))
}

pub fn crash_in_shell(state: &Path) -> Option<i32> {
    i32::try_from(field(state, 6)?).ok().filter(|&signal| signal > 0)
}

pub fn was_loaded(state: &Path) -> bool {
    field(state, 8) == Some(1)
}

pub fn has_timer(state: &Path) -> bool {
    /// For the signal to arrive, in nanoseconds.
    const DELIVERY: u128 = 20_000_000;
    let Some(due @ 1..) = field(state, 7) else { return false };
    let now = clock_gettime(ClockId::CLOCK_MONOTONIC).map(Duration::from).unwrap_or_default();
    u128::from(due) + DELIVERY > now.as_nanos()
}

/// Of a run on a private machine. Programs seed their chance with their id, so a change would move marks.
pub fn first_id(seed: u64) -> i32 {
    1001 + (seed % 28_000) as i32
}

/// The same absolute path, made longer by the seed. The kernel copies it to the top of the stack,
/// which moves the stack's addresses and nothing else.
pub fn padded(path: &CString, seed: u64) -> CString {
    let room = 3500_usize.saturating_sub(path.count_bytes()) / 16 + 1;
    let slashes = vec![b'/'; seed as usize % room * 16];
    CString::new([&slashes, path.as_bytes()].concat()).unwrap_or_else(|_| path.clone())
}

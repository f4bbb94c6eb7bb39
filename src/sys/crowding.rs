//! The host's limit on tasks, which all programs share. One that uses them up must not fail another.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;

/// Threads in all running programs, as last sampled.
static THREADS: AtomicU64 = AtomicU64::new(0);
/// How many samples have found the machine nearly out of tasks.
static CROWDINGS: AtomicU64 = AtomicU64::new(0);
static TURNS: RwLock<()> = RwLock::new(());
static TASKS_TO_SPARE: AtomicU64 = AtomicU64::new(u64::MAX);

/// Call before any program runs.
pub(super) fn expect_room_for(tasks: u64) {
    TASKS_TO_SPARE.store(tasks, Relaxed);
}

/// One running program's part of all threads.
#[derive(Default)]
pub(super) struct ThreadShare(u64);

impl ThreadShare {
    pub fn set(&mut self, threads: u64) {
        let change = threads.wrapping_sub(std::mem::replace(&mut self.0, threads));
        let all = THREADS.fetch_add(change, Relaxed).wrapping_add(change);
        if threads > 0 && all >= TASKS_TO_SPARE.load(Relaxed) / 4 * 3 {
            CROWDINGS.fetch_add(1, Relaxed);
        }
    }
}

impl Drop for ThreadShare {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// The tasks can run out before any sample has seen who took them. A helper's errors come as text.
pub(super) fn note_refusal(error: &std::io::Error) {
    if error.to_string().contains(&std::io::Error::from_raw_os_error(libc::EAGAIN).to_string()) {
        CROWDINGS.fetch_add(1, Relaxed);
    }
}

/// Does `work`. If it failed while the machine was running out of tasks, which another program may
/// have caused, does it again with nothing beside it. The error means that even so they ran out.
pub fn undisturbed<T>(
    mut work: impl FnMut() -> T,
    has_failed: impl Fn(&T) -> bool,
) -> Result<T, T> {
    let mut attempt = || {
        let before = CROWDINGS.load(Relaxed);
        let outcome = work();
        if has_failed(&outcome) && CROWDINGS.load(Relaxed) != before {
            Err(outcome)
        } else {
            Ok(outcome)
        }
    };
    let beside_others = TURNS.read();
    let first = attempt();
    drop(beside_others);
    first.or_else(|_| {
        let _alone = TURNS.write();
        attempt()
    })
}

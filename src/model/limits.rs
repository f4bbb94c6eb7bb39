//! What a process tree may use.

use std::time::Duration;

use serde::Serialize;

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limits {
    pub time: Duration,
    pub wall: Duration,
    pub memory: u64,
    pub output: u64,
    pub disk: u64,
    pub processes: u64,
    /// None for the default, which follows `memory`.
    pub stack: Option<u64>,
    /// If set, it decides in place of the times.
    pub instructions: Option<u64>,
}

impl Limits {
    pub const CASE: Self = Self {
        time: Duration::from_secs(2),
        wall: Duration::from_secs(10),
        memory: 512 * MIB,
        output: 8 * MIB,
        disk: 64 * MIB,
        processes: 64,
        stack: None,
        instructions: None,
    };

    pub const BUILD: Self = Self {
        time: Duration::from_secs(60),
        wall: Duration::from_secs(120),
        memory: 2048 * MIB,
        output: 8 * MIB,
        disk: 512 * MIB,
        processes: 256,
        stack: Some(8 * MIB),
        instructions: None,
    };

    /// Deep recursion is sound where memory allows it. Endless recursion must still overflow the stack
    /// well before it meets the memory limit, and soon.
    pub fn stack_size(&self) -> u64 {
        self.stack.unwrap_or((self.memory / 4).clamp(8 * MIB, 256 * MIB))
    }
}

/// A limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Output { used: u64, limit: u64 },
    Memory { used: u64, limit: u64 },
    Processes { used: u64, limit: u64 },
    Threads { used: u64, limit: u64 },
    Disk { used: u64, limit: u64 },
    Time { used: Duration, limit: Duration },
    Instructions { used: u64, limit: u64, was_stopped: bool },
    Wall { used: Duration, limit: Duration },
}

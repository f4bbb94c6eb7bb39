//! What a process tree may use.

use std::time::Duration;

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Hash)]
pub struct Limits {
    pub time: Duration,
    pub wall: Duration,
    pub memory: u64,
    pub output: u64,
    pub disk: u64,
    pub processes: u64,
}

impl Limits {
    pub const CASE: Self = Self {
        time: Duration::from_secs(2),
        wall: Duration::from_secs(10),
        memory: 512 * MIB,
        output: 8 * MIB,
        disk: 64 * MIB,
        processes: 64,
    };

    pub const BUILD: Self = Self {
        time: Duration::from_secs(60),
        wall: Duration::from_secs(120),
        memory: 2048 * MIB,
        output: 8 * MIB,
        disk: 512 * MIB,
        processes: 256,
    };
}

/// A limit that was passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Output { used: u64, limit: u64 },
    Memory { used: u64, limit: u64 },
    Processes { used: u64, limit: u64 },
    Disk { used: u64, limit: u64 },
    Time { used: Duration, limit: Duration },
    Wall { used: Duration, limit: Duration },
}

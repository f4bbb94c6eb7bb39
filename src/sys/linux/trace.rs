//! Has a program write down where it is. `preload/trace.c` is the part that runs in the program.

use std::path::Path;

use crate::model::Signal;

pub(super) const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/trace.so"));
pub(super) const LIBRARY_NAME: &str = "trace.so";
/// Makes each thread write its stack, and then the loop that it is in.
pub const QUESTION: Signal = Signal::User2;

/// Each thread's log is `log` with a dot and a number after it.
pub fn variables(library: &Path, log: &Path) -> [(String, String); 2] {
    [
        ("LD_PRELOAD".into(), format!("{}:libgcc_s.so.1", library.display())),
        ("GRADER_TRACE".into(), log.display().to_string()),
    ]
}

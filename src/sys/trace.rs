//! Has a program write down where it is. `preload/trace.c` is the part that runs in the program.

use std::path::{Path, PathBuf};

use super::Engine;
use crate::model::Signal;

pub(super) const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/trace.so"));
pub(super) const LIBRARY_NAME: &str = "trace.so";
/// Makes each thread write its stack, and then the loop that it is in.
pub const QUESTION: Signal = Signal::User2;

/// As a program sees it. A build with `-fsanitize-coverage=trace-pc` must link it.
pub fn library(engine: &Engine) -> PathBuf {
    engine.seen_as(&engine.support_folder().join(LIBRARY_NAME))
}

/// Each thread's log is `log` with a dot and a number after it.
pub fn variables(engine: &Engine, log: &Path) -> [(String, String); 2] {
    [
        ("LD_PRELOAD".into(), format!("{}:libgcc_s.so.1", library(engine).display())),
        ("GRADER_TRACE".into(), log.display().to_string()),
    ]
}

//! Has a program write down where it is. `preload/trace.c` is the part that runs in the program.

use std::path::Path;

use crate::model::Signal;

pub const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/trace.so"));
pub const LIBRARY_NAME: &str = "trace.so";
pub const QUESTION: Signal = Signal::User2;

pub fn variables(library: &Path, log: &Path) -> [(String, String); 2] {
    [
        ("LD_PRELOAD".into(), format!("{}:libgcc_s.so.1", library.display())),
        ("GRADER_TRACE".into(), log.display().to_string()),
    ]
}

//! The memory check: valgrind, or the program's own sanitizer.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use super::Fault;
use crate::model::Limits;
use crate::sys::host;

pub const VALGRIND_LOG: &str = ".valgrind.log";
const ERROR_STARTS: &str = "ERROR-STARTS";
const ERROR_ENDS: &str = "ERROR-ENDS";

/// Outside a memory check a leak costs nothing, as it would in a plain build, and a bad access
/// stays a crash rather than becoming an exit code that a case might expect.
pub fn add_sanitizer_options(env: &mut BTreeMap<String, String>, checking: bool) {
    let options = if checking { "detect_leaks=1" } else { "detect_leaks=0:abort_on_error=1" };
    for name in ["ASAN_OPTIONS", "LSAN_OPTIONS"] {
        env.entry(name.into()).or_insert_with(|| options.into());
    }
}

pub fn sanitizer_report(stderr: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(stderr);
    let start = ["ERROR: AddressSanitizer", "ERROR: LeakSanitizer"]
        .iter()
        .find_map(|sign| text.find(sign))?;
    Some(text[start..].into())
}

pub fn valgrind_command(folder: &Path) -> Result<Vec<OsString>, Fault> {
    let missing = "The memory check needs valgrind, which is not installed. Install it, or build \
                   with -fsanitize=address.";
    let valgrind = host::find_tool("valgrind").ok_or_else(|| Fault(missing.into()))?;
    let options = [
        "--quiet".into(),
        "--vgdb=no".into(),
        "--leak-check=full".into(),
        "--show-leak-kinds=definite".into(),
        "--errors-for-leak-kinds=definite".into(),
        format!("--error-markers={ERROR_STARTS},{ERROR_ENDS}"),
        format!("--log-file={}", folder.join(VALGRIND_LOG).display()),
    ];
    Ok([valgrind.into()].into_iter().chain(options.map(OsString::from)).collect())
}

/// Valgrind is slow to start and to run, and shadows all memory.
pub fn valgrind_limits(limits: Limits) -> Limits {
    Limits {
        time: limits.time * 20,
        wall: limits.wall + limits.time * 20,
        memory: limits.memory * 2 + (256 << 20),
        ..limits
    }
}

/// The errors in a log. `log` is `None` if valgrind did not get as far as writing one.
pub fn valgrind_report(log: Option<&[u8]>) -> Result<Option<String>, Fault> {
    let log = String::from_utf8_lossy(log.ok_or_else(|| Fault("Valgrind did not start.".into()))?);
    // Each line starts with a pid between equals signs.
    let mut lines = log.lines().map(|line| line.split_once("== ").map_or(line, |(_, text)| text));
    if !log.contains(ERROR_STARTS) {
        return match lines.find(|line| line.to_lowercase().starts_with("valgrind:")) {
            Some(line) => Err(Fault(format!("Valgrind could not check this program: {line}"))),
            None => Ok(None),
        };
    }
    let errors = lines
        .skip_while(|&line| line != ERROR_STARTS)
        .filter(|line| ![ERROR_STARTS, ERROR_ENDS].contains(line));
    Ok(Some(errors.collect::<Vec<_>>().join("\n")))
}

//! Turns the addresses in a log into functions and lines.
//!
//! The executable is the student's, so `addr2line` reads it, confined as the program was.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::waiting::{Until, Watched};
use crate::model::{Limits, fixed_pattern};
use crate::sys::{Command, Input, Lease, host};

const MOST_MODULES: usize = 4;
const MOST_ADDRESSES: usize = 2000;

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?m)^ *#\d+ 0x[0-9a-f]+ +(?:in (?<name>\S+) )?\((?<module>/.+?)\+0x(?<offset>[0-9a-f]+)\).*$",
    )
});

/// Writes each frame as valgrind would: `at 0x0: FUNCTION (FILE:LINE)`, or `(in MODULE)`.
/// `run` is the command that wrote the log.
pub fn resolve(log: &str, lease: &mut Lease, run: &Command) -> String {
    let mut wanted: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for frame in FRAME.captures_iter(log) {
        let part = |name| frame.name(name).map_or("", |found| found.as_str());
        if !host::is_system_code(part("module")) {
            wanted.entry(part("module")).or_default().insert(part("offset"));
        }
    }
    let known: HashMap<&str, _> = wanted
        .iter()
        .take(MOST_MODULES)
        .map(|(&module, offsets)| {
            (module, look_up(module, offsets, lease, run).unwrap_or_default())
        })
        .collect();
    let rewrite = |frame: &Captures| {
        let module = &frame["module"];
        match known.get(module).and_then(|frames| frames.get(&frame["offset"])) {
            Some(lines) => lines.join("\n"),
            None => format!(
                "at 0x0: {} (in {module})",
                frame.name("name").map_or("??", |name| name.as_str())
            ),
        }
    };
    FRAME.replace_all(log, rewrite).into()
}

/// By offset. An address in inlined code has several frames.
fn look_up(
    module: &str,
    offsets: &BTreeSet<&str>,
    lease: &mut Lease,
    run: &Command,
) -> Option<HashMap<String, Vec<String>>> {
    let tool = host::SYSTEM_PATH
        .iter()
        .map(|folder| Path::new(folder).join("addr2line"))
        .find(|path| path.exists())?;
    let options =
        ["addr2line", "--addresses", "--functions", "--demangle", "--inlines", "-e", module];
    let argv: Vec<OsString> =
        options.iter().chain(offsets.iter().take(MOST_ADDRESSES)).map(Into::into).collect();
    let command = Command {
        executable: &tool,
        argv: &argv,
        env: &[],
        chance: None,
        has_files: true,
        input: Input::Fixed(b""),
        limits: Limits::CASE,
        ..*run
    };
    let mut process = Watched::start(lease, &command).ok()?;
    process.wait(Until::End).ok()?;
    let answer = String::from_utf8_lossy(process.stdout()).into_owned();

    let (mut frames, mut offset) = (HashMap::<String, Vec<String>>::new(), "");
    let mut lines = answer.lines();
    while let Some(line) = lines.next() {
        if let Some(address) = line.strip_prefix("0x") {
            offset = address.trim_start_matches('0');
            continue;
        }
        let place = lines.next()?.split(" (discriminator").next()?;
        let has_line = !place.ends_with(":?") && !place.ends_with(":0");
        let place = if has_line { place.into() } else { format!("in {module}") };
        frames.entry(offset.into()).or_default().push(format!("at 0x0: {line} ({place})"));
    }
    Some(frames)
}

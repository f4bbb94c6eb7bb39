//! Turns the addresses in a log into functions and lines.
//!
//! The executable is the student's, so `addr2line` reads it, confined as the program was.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::log::{Frame, Location, LogLine};
use super::sandbox::Sandbox;
use super::waiting::run_to_end;
use crate::model::{Limits, fixed_pattern};
use crate::sys::{Command, Input, Lease, executable, host};

const MOST_MODULES: usize = 4;
const MOST_ADDRESSES: usize = 2000;

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?m)^ *#\d+ 0x[0-9a-f]+ +(?:in (?<name>.+?) )?\((?<module>[^()\n]+?)\+0x(?<offset>[0-9a-f]+)\).*$",
    )
});

/// As a sanitizer writes one when it names the lines itself.
static NAMED_FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"^ *#\d+ 0x[0-9a-f]+ in (?<name>.+) (?<path>[^\s:]+):(?<line>\d+)(?::\d+)?$")
});

/// `run` is the command that wrote the log.
pub fn resolve(sandbox: &Sandbox, log: &str, lease: &mut Lease, run: &Command) -> Vec<LogLine> {
    let mut wanted: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for frame in FRAME.captures_iter(log) {
        let part = |name| frame.name(name).map_or("", |found| found.as_str());
        if !executable::is_system_code(part("module")) {
            wanted.entry(part("module")).or_default().insert(part("offset"));
        }
    }
    let known: HashMap<&str, _> = wanted
        .iter()
        .take(MOST_MODULES)
        .map(|(&module, offsets)| {
            (module, look_up(sandbox, module, offsets, lease, run).unwrap_or_default())
        })
        .collect();
    let mut lines = Vec::new();
    for line in log.lines() {
        let Some(frame) = FRAME.captures(line) else {
            let text = || LogLine::Text(sandbox.shorten_text(line));
            lines.push(named_frame(sandbox, line).map_or_else(text, LogLine::Frame));
            continue;
        };
        let module = &frame["module"];
        match known.get(module).and_then(|frames| frames.get(&frame["offset"])) {
            Some(frames) => lines.extend(frames.iter().cloned().map(LogLine::Frame)),
            None => {
                let symbol = frame.name("name").map_or("", |name| name.as_str());
                let location = Location::Module(sandbox.shorten_text(module));
                lines.push(LogLine::Frame(Frame::new(symbol, location)));
            }
        }
    }
    lines
}

fn named_frame(sandbox: &Sandbox, line: &str) -> Option<Frame> {
    let found = NAMED_FRAME.captures(line)?;
    let (path, line) = (sandbox.shorten_text(&found["path"]), found["line"].parse().ok()?);
    Some(Frame::new(&found["name"], Location::Line { path, line }))
}

/// By offset. An address in inlined code has several frames.
fn look_up(
    sandbox: &Sandbox,
    module: &str,
    offsets: &BTreeSet<&str>,
    lease: &mut Lease,
    run: &Command,
) -> Option<HashMap<String, Vec<Frame>>> {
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
    let answer = run_to_end(lease, &command).ok()?.stdout;
    let answer = String::from_utf8_lossy(&answer);

    let (mut frames, mut offset) = (HashMap::<String, Vec<Frame>>::new(), "");
    let mut lines = answer.lines();
    while let Some(line) = lines.next() {
        if let Some(address) = line.strip_prefix("0x") {
            offset = address.trim_start_matches('0');
            continue;
        }
        let place = lines.next()?.split(" (discriminator").next()?;
        let location = if let Some((path, number)) = place.rsplit_once(':')
            && let Ok(number @ 1..) = number.parse()
        {
            Location::Line { path: sandbox.shorten_text(path), line: number }
        } else {
            Location::Module(sandbox.shorten_text(module))
        };
        frames.entry(offset.into()).or_default().push(Frame::new(line, location));
    }
    Some(frames)
}

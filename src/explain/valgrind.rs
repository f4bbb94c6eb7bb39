//! Reads valgrind's log, for the errors that a sanitizer does not see.

use std::sync::LazyLock;

use regex::Regex;

use super::defect::{Defect, DefectKind};
use super::sources::OwnSources;
use crate::exec::{Frame, Location, LogLine};
use crate::model::fixed_pattern;

const FROM_A_BLOCK: &str = "from the block made at";

pub fn defects(sources: &OwnSources, log: &[LogLine]) -> Vec<Defect> {
    let lines: Vec<LogLine> = log.iter().filter_map(|line| parse(line.text())).collect();
    // An empty line ends an error.
    let ends_an_error =
        |line: &LogLine| matches!(line, LogLine::Text(text) if text.trim().is_empty());
    lines.split(ends_an_error).filter_map(read).map(|it| at_its_origin(sources, it)).collect()
}

/// The C library flushes and exits after `main` has returned, and then only the value's origin is
/// the student's.
fn at_its_origin(sources: &OwnSources, mut defect: Defect) -> Defect {
    let fate = match defect.kind {
        DefectKind::UnsetOutput => "writes out",
        DefectKind::UnsetExitCode => "exits with",
        _ => return defect,
    };
    if sources.calls(&defect.stack).is_empty()
        && let Some((words, origin)) = defect.related.pop()
    {
        let holder = if words == FROM_A_BLOCK {
            "makes a block"
        } else {
            "starts a function with a local variable"
        };
        defect.deed = format!("{holder} that was never set, and the program {fate} its value");
        defect.stack = origin;
    }
    defect
}

/// `None` for a line that is not valgrind's, or a caller of which it knows nothing.
fn parse(line: &str) -> Option<LogLine> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"(?:at|by) 0x[0-9A-F]+: (?<function>.+?) \((?:in (?<module>[/.].*)|(?<path>[^()].*):(?<line>\d+))\)$",
        )
    });
    // Each line starts with a pid between equals signs.
    let (_, text) = line.strip_prefix("==")?.split_once("==")?;
    let Some(found) = FRAME.captures(text) else {
        return if text.contains("by 0x") { None } else { Some(LogLine::Text(text.into())) };
    };
    let location = match found.name("module") {
        Some(module) => Location::Module(module.as_str().into()),
        None => Location::Line { path: found["path"].into(), line: found["line"].parse().ok()? },
    };
    Some(LogLine::Frame(Frame::new(&found["function"], location)))
}

fn read(lines: &[LogLine]) -> Option<Defect> {
    let title = lines.iter().map(LogLine::text).find(|line| !line.starts_with(" Thread "))?.trim();
    let (kind, deed) =
        if title.starts_with("Syscall param write") && title.contains("uninitialised") {
            (DefectKind::UnsetOutput, "writes out a value that was never set")
        } else if title.starts_with("Syscall param exit") {
            (DefectKind::UnsetExitCode, "exits with a code that was never set")
        } else if title.starts_with("Use of uninitialised value") {
            (DefectKind::UnsetAddress, "uses a value that was never set")
        } else if title.starts_with("Conditional jump") || title.contains("uninitialised") {
            (DefectKind::UnsetValue, "uses a value that was never set")
        } else if title.contains("are definitely lost") {
            (DefectKind::Leak, "makes a block that is never freed")
        } else if title.starts_with("Jump to the invalid address") {
            (DefectKind::WildPointer, "calls through a pointer that leads to no function")
        } else {
            return None;
        };
    let mut defect = Defect::new(kind, deed, Frame::first_stack(lines));
    defect.relate(FROM_A_BLOCK, lines, "created by a heap allocation");
    defect.relate(
        "from a local variable of the function at",
        lines,
        "created by a stack allocation",
    );
    Some(defect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_has_a_plain_name_and_a_place() {
        let location = Location::Line { path: "./a (1).cpp".into(), line: 12 };
        assert_eq!(
            parse("==7==    by 0x10A: Stack<int>::pop(bool) const (./a (1).cpp:12)"),
            Some(LogLine::Frame(Frame { function: "Stack::pop".into(), location }))
        );
    }
}

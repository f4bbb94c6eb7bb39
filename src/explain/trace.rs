//! Reads what the trace library wrote: a fatal signal, each thread's stack, and a loop.

use std::sync::LazyLock;

use regex::Regex;

use super::defect::{Defect, DefectKind, sections};
use crate::exec::{Frame, Inspection, LogLine};
use crate::model::fixed_pattern;

fn stacks<'a>(log: &'a [LogLine], heading: &str) -> Vec<(&'a str, Vec<Frame>)> {
    let read = |section: &'a [LogLine]| {
        let frames = section[1..].iter().map_while(LogLine::frame);
        Some((section[0].text().strip_prefix(heading)?, frames.collect()))
    };
    sections(log, |line| line.starts_with("TRACE ")).into_iter().filter_map(read).collect()
}

/// Where each thread was when it was asked, the oldest first.
pub fn whereabouts(log: &[LogLine]) -> Vec<Vec<Frame>> {
    stacks(log, "TRACE here").into_iter().map(|(_, stack)| stack).collect()
}

/// The blocks that repeated in the outermost function that still ran. Loops further in have ended.
pub fn repeating(log: &[LogLine]) -> Option<Vec<Frame>> {
    stacks(log, "TRACE loop").pop().map(|(_, blocks)| blocks)
}

/// The same as a sanitizer tells it, on a host that has no trace library.
fn sanitizers_fault(log: &[LogLine]) -> Option<(&str, Vec<Frame>)> {
    const START: &str = "ERROR: AddressSanitizer: ";
    sections(log, |line| line.contains(START)).into_iter().find_map(|section| {
        let is_null = section.iter().any(|line| line.text().contains("points to the zero page"));
        let name = match section[0].text().split_once(START)?.1.split(' ').next()? {
            "SEGV" | "BUS" if is_null => "null",
            "SEGV" | "BUS" => "wild",
            "ABRT" => "abort",
            "FPE" => "division",
            "stack-overflow" => "stack",
            _ => return None,
        };
        Some((name, Frame::first_stack(section)))
    })
}

pub fn fault(run: &Inspection) -> Option<Defect> {
    let traced = stacks(&run.log, "TRACE fault ").into_iter().next();
    let (name, stack) = traced.or_else(|| sanitizers_fault(&run.log))?;
    let (kind, deed) = match name {
        "null" => (DefectKind::NullPointer, "uses a null pointer".into()),
        "wild" => (
            DefectKind::WildPointer,
            "uses a pointer that leads to none of the program's memory".into(),
        ),
        "protected" => (
            DefectKind::ReadOnly,
            "writes to memory that may not be changed, such as a string constant".into(),
        ),
        "division" => (
            DefectKind::DivisionByZero,
            "divides by zero (or divides the lowest `int` by -1)".into(),
        ),
        "stack" => (
            DefectKind::StackOverflow,
            "needs more room for its local variables than the stack has".into(),
        ),
        "abort" => why_aborted(&String::from_utf8_lossy(&run.seen.both_streams())),
        _ => (DefectKind::Abort, "is where the program died".into()),
    };
    Some(Defect { is_fatal: true, ..Defect::new(kind, deed, stack) })
}

fn why_aborted(output: &str) -> (DefectKind, String) {
    static ASSERTION: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"Assertion [`'](.*)' failed"));
    static EXCEPTION: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(r"after throwing an instance of '(.*)'(?:\s+what\(\): +(.*))?")
    });
    static HEAP: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(r"(?m)^(?:(?:free|malloc|realloc|munmap_chunk)\(\): |double free|corrupted )")
    });
    if let Some(found) = ASSERTION.captures(output) {
        (DefectKind::Assertion, format!("fails the assertion `{}`", &found[1]))
    } else if let Some(found) = EXCEPTION.captures(output) {
        let what =
            found.get(2).map(|what| format!(" ({})", what.as_str().trim())).unwrap_or_default();
        (DefectKind::Exception, format!("throws `{}`{what}, and nothing catches it", &found[1]))
    } else if HEAP.is_match(output) {
        (
            DefectKind::BadFree,
            "finds the heap damaged, by a second free or by a write outside a block".into(),
        )
    } else {
        (DefectKind::Abort, "aborts the program".into())
    }
}

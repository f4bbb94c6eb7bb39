//! Reads valgrind's log, for the errors that a sanitizer does not see.

use super::defect::{Defect, Kind};
use super::frame::Frame;

pub fn defects(log: &str) -> Vec<Defect> {
    // Each line starts with a pid between equals signs, and an empty one ends an error.
    let lines: Vec<&str> =
        log.lines().filter_map(|line| Some(line.strip_prefix("==")?.split_once("==")?.1)).collect();
    lines.split(|line| line.trim().is_empty()).filter_map(read).collect()
}

fn read(lines: &[&str]) -> Option<Defect> {
    let title = lines.iter().find(|line| !line.starts_with(" Thread "))?.trim();
    let (kind, deed) = if title.starts_with("Conditional jump") || title.contains("uninitialised") {
        (Kind::UnsetValue, "uses a value that was never set")
    } else if title.contains("are definitely lost") {
        (Kind::Leak, "makes a block that is never freed")
    } else if title.starts_with("Jump to the invalid address") {
        (Kind::WildPointer, "calls through a pointer that leads to no function")
    } else {
        return None;
    };
    let mut defect = Defect::new(kind, deed, Frame::first_stack(lines));
    defect.relate("from the block made at", lines, "created by a heap allocation");
    defect.relate(
        "from a local variable of the function at",
        lines,
        "created by a stack allocation",
    );
    Some(defect)
}

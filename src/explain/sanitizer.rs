//! Reads the reports of AddressSanitizer and UndefinedBehaviorSanitizer.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::defect::{Defect, DefectKind, sections};
use crate::exec::{Frame, Location, LogLine};
use crate::model::fixed_pattern;
use crate::model::visible::counted;

const ADDRESS_ERROR: &str = "ERROR: AddressSanitizer: ";
const UNDEFINED: &str = ": runtime error: ";
/// Further before a block than this, an address may as well lie after another.
const NEAR: usize = 16;

pub fn defects(log: &[LogLine]) -> Vec<Defect> {
    let starts = |line: &str| {
        line.contains(ADDRESS_ERROR) || line.contains(UNDEFINED) || line.starts_with("TRACE ")
    };
    let read = |section: &[LogLine]| match section[0].text().split_once(ADDRESS_ERROR) {
        Some((_, title)) => bad_access(title, section),
        None => undefined(section[0].text().split_once(UNDEFINED)?.1, section),
    };
    sections(log, starts).into_iter().filter_map(read).collect()
}

fn undefined(title: &str, lines: &[LogLine]) -> Option<Defect> {
    static INDEX: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(r"^index (-?\d+) out of bounds for type '[^\[]*\[(\d+|\*)\]")
    });
    static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"^(?:signed integer overflow: )?(.*) cannot be represented in type '([^']*)'",
        )
    });
    let stack = Frame::first_stack(lines);
    if let Some(found) = INDEX.captures(title) {
        let deed = match &found[2] {
            "*" => format!("uses index {}, which lies outside its array", &found[1]),
            length => format!("uses index {} of an array of {length}", &found[1]),
        };
        Some(Defect { damages: true, ..Defect::new(DefectKind::OutOfBounds, deed, stack) })
    } else if let Some(found) = OVERFLOW.captures(title) {
        Some(Defect::new(
            DefectKind::NumberTooLarge,
            format!(
                "works out {}, which does not fit in `{}`",
                found[1].replace("negation", "the negation"),
                &found[2]
            ),
            stack,
        ))
    } else if title.starts_with("shift exponent") {
        Some(Defect::new(
            DefectKind::NumberTooLarge,
            "shifts a number by more bits than it has, or by a negative count",
            stack,
        ))
    } else if title.contains("without returning a value") {
        Some(Defect {
            is_fatal: true,
            ..Defect::new(
                DefectKind::MissingReturn,
                "can reach its end without returning a value, and did",
                stack,
            )
        })
    } else {
        None
    }
}

fn bad_access(title: &str, lines: &[LogLine]) -> Option<Defect> {
    let is_write = lines.iter().any(|line| line.text().starts_with("WRITE of size"));
    let verb = if is_write { "writes" } else { "reads" };
    let mut words = title.trim_start_matches("attempting ").split([' ', ':']);
    let new = |kind, deed: &str| Defect::new(kind, deed, Frame::first_stack(lines));
    let mut defect = match words.next()? {
        "heap-use-after-free" => {
            new(DefectKind::UseAfterFree, &format!("{verb} a block that is no longer there"))
        }
        "double-free" => new(DefectKind::BadFree, "frees a block a second time"),
        "free" => {
            new(DefectKind::BadFree, "frees an address that is not the start of an allocated block")
        }
        "alloc-dealloc-mismatch" => {
            let pair =
                title.split(['(', ')']).nth(1)?.replace("operator ", "").replace(" []", "[]");
            let (made, freed) = pair.split_once(" vs ")?;
            new(DefectKind::BadFree, &format!("uses `{freed}` on a block from `{made}`"))
        }
        "stack-use-after-return" | "stack-use-after-scope" => new(
            DefectKind::UseAfterReturn,
            &format!("{verb} a local variable whose function or block has ended"),
        ),
        "container-overflow" => {
            new(DefectKind::OutOfBounds, &format!("{verb} past the last element of a vector"))
        }
        "negative-size-param" => new(DefectKind::OutOfBounds, "is given a negative size"),
        name if name.ends_with("-param-overlap") => {
            new(DefectKind::Overlap, "copies between two areas that overlap")
        }
        name if name.ends_with("flow") && name.contains("-buffer-") || name == "unknown-crash" => {
            let mut defect = new(DefectKind::OutOfBounds, "");
            let target = out_of_bounds(&mut defect, lines)
                .unwrap_or_else(|| "outside the memory that it was given".into());
            return Some(Defect { deed: format!("{verb} {target}"), damages: is_write, ..defect });
        }
        _ => return None,
    };
    defect.relate("made at", lines, "allocated by thread");
    defect.relate("freed at", lines, "freed by thread");
    Some(defect)
}

/// What the access missed, such as "past the end of `name`". Adds where that was made.
fn out_of_bounds(defect: &mut Defect, lines: &[LogLine]) -> Option<String> {
    static BESIDE: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"is located (?<distance>\d+) bytes (?<side>.+?) (?:(?<size>\d+)-byte region|global variable '(?<name>[^']*)')",
        )
    });
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"'(?<name>[^']*)' \(line (?<line>\d+)\) <== Memory access at offset \d+ (?:partially )?(?<side>over|under)flows",
        )
    });
    let find =
        |pattern: &'static Regex| lines.iter().find_map(|line| pattern.captures(line.text()));
    let is_before =
        |found: &Captures| ["to the left of", "before", "under"].contains(&&found["side"]);
    let side =
        |found: &Captures| if is_before(found) { "before the start of" } else { "past the end of" };
    if let Some(local) = find(&LOCAL) {
        defect.relate("declared at", lines, " in frame");
        for frame in defect.related.iter_mut().flat_map(|(_, stack)| stack) {
            if let Location::Line { line, .. } = &mut frame.location {
                *line = local["line"].parse().ok()?;
            }
        }
        return Some(format!("{} `{}`", side(&local), &local["name"]));
    }
    let beside = find(&BESIDE)?;
    let size = beside.name("size").and_then(|size| size.as_str().parse::<usize>().ok());
    let reach = if is_before(&beside) { NEAR } else { size.unwrap_or(0).max(NEAR) };
    if beside["distance"].parse::<usize>().ok()? > reach {
        return None;
    }
    defect.relate("made at", lines, "allocated by thread");
    Some(match size {
        Some(size) => format!("{} a block of {}", side(&beside), counted(size, "byte")),
        None if beside["name"].starts_with(['*', '<']) => {
            format!("{} a string constant", side(&beside))
        }
        None => format!("{} `{}`", side(&beside), &beside["name"]),
    })
}

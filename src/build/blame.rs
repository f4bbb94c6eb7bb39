//! Reads a failed build's log for signs that the fault may not be the student's.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::command::CommandRun;
use crate::files::{Copied, own_files};
use crate::model::{End, Review, fixed_pattern};

const LARGEST_FILE_READ: u64 = 1 << 20;

/// As gcc and as clang say it.
static MISSING_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"fatal error: (?:(\S+): No such file or directory|'(\S+)' file not found)")
});
static MISSING_LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?:cannot find|unable to find library|library not found for) -l([\w.+-]+)|ld: library '([^']+)' not found",
    )
});
static MISSING_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"Package '?([\w.+-]+)'?,? (?:was not found in the pkg-config|required by)|((?:pkg|[\w.]+)-config): (?:[Cc]ommand )?(?:not found|No such file)",
    )
});
/// As javac says it of an import, and as cargo does.
static MISSING_DEPENDENCY: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"error: package (\w+\.[\w.]+) does not exist\r?\n\s*import |no matching package named `([^`]+)`",
    )
});
static MISSING_FILE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"No such file|No rule to make|cannot find|not found|cannot (?:stat|open)|unable to find",
    )
});
static ERROR_IN_CODE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?m)^\S.*:\d+(?::\d+)?: (?:fatal )?error|undefined reference|multiple definition|^Undefined symbols|duplicate symbol|^error(?:\[E\d+\])?:",
    )
});

fn text(run: &CommandRun) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(&run.log)
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a compiler or a linker found fault with the sources.
pub fn is_about_the_code(run: &CommandRun) -> bool {
    ERROR_IN_CODE.is_match(&text(run))
}

pub fn lacks_a_header(run: &CommandRun) -> bool {
    MISSING_HEADER.is_match(&text(run))
}

/// The one of the `removed` files that the log complains of missing.
pub fn missed_file<'a>(run: &CommandRun, removed: &'a [String]) -> Option<&'a String> {
    let log = text(run);
    let complaints = log
        .lines()
        .filter(|line| MISSING_FILE.is_match(line) && !line.contains("(ignored)"))
        .take(100);
    let words: Vec<&str> = complaints
        .flat_map(|line| {
            line.split(|letter: char| letter.is_whitespace() || ":'`‘’\",".contains(letter))
        })
        .map(base_name)
        .collect();
    removed.iter().find(|path| {
        let name = base_name(path);
        let linked_as = name.strip_prefix("lib").and_then(|rest| rest.split('.').next());
        words.iter().any(|word| {
            *word == name || linked_as.is_some() && word.strip_prefix("-l") == linked_as
        })
    })
}

/// Why the failure must not become a zero, if there is a reason. `root` is the copy it ran in.
pub fn doubt(run: &CommandRun, root: &Path, copied: &Copied) -> Option<Review> {
    if !matches!(run.end, End::Exited(1..)) {
        return None;
    }
    let log = text(run);
    let named = |found: regex::Captures| Some(found.get(1).or(found.get(2))?.as_str().to_owned());
    let names = |pattern: &'static Regex| pattern.captures_iter(&log).filter_map(named).take(20);
    let header = names(&MISSING_HEADER).find(|header| is_system_header(header, &log, root));
    let library = || names(&MISSING_LIBRARY).find(|library| !is_own_library(library, root, copied));
    let dependency =
        || names(&MISSING_DEPENDENCY).find(|package| is_foreign_package(package, root));
    let lacking = header
        .map(|header| format!("the header <{header}>"))
        .or_else(|| library().map(|library| format!("the library -l{library}")))
        .or_else(|| names(&MISSING_PACKAGE).next().map(|package| format!("the package {package}")))
        .or_else(|| dependency().map(|package| format!("the package {package}")));
    if let Some(what) = lacking {
        return Some(Review {
            reason: format!("The build needs {what}, which is neither on this machine nor in the submission."),
            next_step: "If the assignment allows it, install it and grade again. Otherwise the sources must do without it; staff can use --fixes, or set a score with --adjust.".into(),
        });
    }
    if is_about_the_code(run) {
        return None;
    }
    let program = missed_file(run, &copied.executables)?;
    Some(Review {
        reason: format!("The build needs the committed program {program}, and committed programs are left out."),
        next_step: "The build must work from the sources alone; staff can use --fixes, or set a score with --adjust.".into(),
    })
}

/// A header that the submission holds is only in the wrong place. One in quotes is its own, unless
/// it lies in a folder that the submission has nothing of.
fn is_system_header(header: &str, log: &str, root: &Path) -> bool {
    let in_brackets: Regex =
        fixed_pattern(&format!(r"#\s*include\s*<\s*{}\s*>", regex::escape(header)));
    let is_foreign = header
        .split_once('/')
        .is_some_and(|(folder, _)| !folder.starts_with('.') && !holds(root, |name| name == folder));
    let is_wanted_by_the_system =
        log.lines().any(|line| line.starts_with("/usr/") && line.contains(header));
    !holds(root, |name| name.eq_ignore_ascii_case(base_name(header)))
        && (is_foreign
            || is_wanted_by_the_system
            || any_text(root, |text| in_brackets.is_match(text)))
}

/// Not a misspelling of one of Java's own, nor a part of the student's.
fn is_foreign_package(package: &str, root: &Path) -> bool {
    let owner: Vec<&str> = package.split('.').take(2).collect();
    let declaration = format!("package {}", owner.join("."));
    owner[0] != "java" && !any_text(root, |text| text.contains(&declaration))
}

/// Whether the submission holds the library, or means to make it.
fn is_own_library(library: &str, root: &Path, copied: &Copied) -> bool {
    let stem = format!("lib{library}.");
    copied.objects.iter().any(|path| base_name(path).starts_with(&stem))
        || holds(root, |name| name.starts_with(&stem))
        || any_text(root, |text| text.contains(&format!("{stem}a")))
}

fn holds(root: &Path, fits: impl Fn(&str) -> bool) -> bool {
    own_files(root).any(|entry| fits(&entry.file_name().to_string_lossy()))
}

fn any_text(root: &Path, fits: impl Fn(&str) -> bool) -> bool {
    own_files(root)
        .filter(|entry| {
            entry.metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST_FILE_READ)
        })
        .any(|entry| {
            fs::read(entry.path()).is_ok_and(|bytes| fits(&String::from_utf8_lossy(&bytes)))
        })
}

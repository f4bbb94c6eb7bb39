//! Judges builds, make rules and imported functions.

use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use regex::bytes::Regex;

use super::diff::lines;
use super::excerpt::{head, tail};
use super::normalize::without_control;
use crate::model::visible::{clipped, escape};
use crate::model::{Excerpt, Finding, MakeEffect, MakeRule, Verdict, fixed_pattern, some_of};

static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?i-u)\berror\b.*:|undefined reference|multiple definition|No rule to make|missing separator|not found|No such file|cannot find|\bld: ",
    )
});

/// A linker says where it is before it says what is wrong, and warns in the same form.
fn is_error(line: &[u8]) -> bool {
    static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"(?i-u): (?:in [a-z ]+ .*|at top level):\s*$|: (?:warning|note): |\(ignored\)|^\s*\d* \||^In file included from|^\s+from ",
        )
    });
    ERROR_LINE.is_match(line) && !ASIDE.is_match(line)
}

/// The first line of a log that looks like an error.
pub fn first_error(log: &[u8]) -> Option<String> {
    // The linker's name, and an offset in an object file, tell a student nothing.
    static LINKER: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(r"(?-u)^\S*\bld(?:\.\w+)?: |:\([.\w$]+\+0x[0-9a-f]+\)|^\S+\.o:")
    });
    let log = without_control(log);
    let error = lines(&log).find(|line| is_error(line))?.trim_ascii();
    Some(clipped(LINKER.replace_all(error, &b""[..]).trim_ascii(), 240))
}

/// The first error as it would read in anyone's file.
pub fn error_without_place(log: &[u8]) -> Option<String> {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"(?-u)^(?:\S*ld: )?\S+?(?::\d+)+: |^\S+\.\w+: |\d+"));
    let error = first_error(log)?;
    Some(String::from_utf8_lossy(&PLACE.replace_all(error.as_bytes(), &b""[..])).into())
}

/// `found` are the names that the submission has instead.
pub fn judge_absence(name: &str, found: &[String]) -> Finding {
    let lacks = format!("The submission has no {}.", clipped(name.as_bytes(), 200));
    let holds = some_of(found.iter().map(|name| clipped(name.as_bytes(), 80)), 12);
    let holds = if found.is_empty() { "nothing" } else { &holds };
    let mut finding = Finding::new(Verdict::BuildFailed, format!("{lacks} It holds: {holds}."));
    finding.evidence.cause = lacks;
    let twin = found.iter().find(|other| other.eq_ignore_ascii_case(name));
    finding.noting(
        twin.map(|twin| {
            format!("Capital letters count: rename {} to {}.", escape(twin), escape(name))
        }),
    )
}

/// From just before the first error; failing that, the end.
pub fn build_log(log: &[u8]) -> Option<Excerpt> {
    const SHOWN: usize = 20;
    let log = without_control(log);
    let Some(first) = lines(&log).position(is_error) else {
        return tail("build log", &log, SHOWN);
    };
    let start: usize = lines(&log).take(first.saturating_sub(1)).map(<[u8]>::len).sum();
    head("build log, from the first error", &log[start..], SHOWN)
}

/// `None` if the rule behaved.
pub fn make_fault(rule: MakeRule, effect: &MakeEffect, binary: &str) -> Option<String> {
    let [before, after] = [&effect.before, &effect.after]
        .map(|all| all.iter().filter(|path| path.extension() == Some("o".as_ref())).count());
    let kept_objects = before > 0 && after >= before;
    Some(match rule {
        MakeRule::Re if !effect.binary_exists => format!("`make re` leaves no {binary}."),
        MakeRule::Re if !effect.binary_changed => {
            format!("`make re` does not build {binary} again.")
        }
        MakeRule::Clean if !effect.binary_exists => {
            format!("`make clean` removes {binary}; only `make fclean` should.")
        }
        MakeRule::Clean if kept_objects => "`make clean` removes none of the object files.".into(),
        MakeRule::Fclean if effect.binary_exists => {
            format!("`make fclean` does not remove {binary}.")
        }
        MakeRule::NoRelink if effect.binary_changed => {
            format!("A second `make` links {binary} again, though nothing has changed.")
        }
        _ => return None,
    })
}

/// `None` if `command` has left nothing that the patterns fit, and all the sources.
pub fn removal_fault(command: &str, patterns: &[String], effect: &MakeEffect) -> Option<String> {
    let globs = GlobSet::new(patterns.iter().flat_map(|pattern| Glob::new(pattern))).ok()?;
    let left = effect.after.iter().filter(|path| path.is_relative() && globs.is_match(path));
    let left: Vec<String> = left.map(|path| path.display().to_string()).collect();
    let lost: Vec<&String> = effect.lost_sources.iter().filter(|it| !globs.is_match(it)).collect();
    let command = escape(command);
    if !lost.is_empty() {
        let names = some_of(lost.iter().map(escape), 6);
        Some(format!("`{command}` removes the source {names}, which no build can make again."))
    } else if !left.is_empty() {
        Some(format!("`{command}` does not remove {}.", some_of(left.iter().map(escape), 6)))
    } else {
        None
    }
}

/// `imports` are the functions that its source calls. They are `None` for a program that does not list them.
pub fn judge_imports(imports: Option<&[String]>, allowed: &[String]) -> Finding {
    let Some(imports) = imports else {
        let message = "The program is not a dynamically linked executable, so the functions it \
                       uses cannot be checked.";
        return Finding::new(Verdict::RuleBroken, message);
    };
    let allows = |name: &str| allowed.iter().any(|function| function == name);
    // Optimisers make calloc of malloc and a loop that writes zeros.
    let is_free = |name: &str| allows(name) || name == "calloc" && allows("malloc");
    let mut forbidden: Vec<&str> =
        imports.iter().map(String::as_str).filter(|name| !is_free(name)).collect();
    forbidden.sort_unstable();
    forbidden.dedup();
    if forbidden.is_empty() {
        return Finding::pass();
    }
    let names = clipped(forbidden.join(", ").as_bytes(), 400);
    let mut notes = vec![format!("Allowed: {}.", allowed.join(", "))];
    if forbidden.iter().any(|name| matches!(*name, "puts" | "putchar")) {
        notes.push("Compilers turn simple printf calls into puts or putchar.".into());
    }
    Finding::new(
        Verdict::RuleBroken,
        format!("The program uses functions that are not allowed: {names}."),
    )
    .noting(notes)
}

//! Runs that a signal, a limit or a guard brought to an end.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::matching::matches;
use crate::model::visible::clipped;
use crate::model::{
    Breach, End, Exit, Finding, Matcher, Observation, Signal, Slot, Trial, Verdict, fixed_pattern,
    seconds, size, thousands,
};

pub fn accepts_end(exit: &Exit, end: &End) -> bool {
    match (exit, end) {
        (Exit::OneOf(codes), End::Exited(code)) => codes.contains(code),
        (Exit::Nonzero, End::Exited(code)) => *code != 0,
        (Exit::Waiting | Exit::Any, End::Waiting) | (Exit::Any, End::Exited(_)) => true,
        _ => false,
    }
}

/// `who` starts the sentence: "The program", "The build".
pub fn abnormal_end(who: &str, end: &End) -> Option<Finding> {
    let sized = |verb: &str, used: u64, what: &str, limit: u64| {
        // Rounding must not make the two figures look equal.
        let used = if size(used) == size(limit) { format!("{used} bytes") } else { size(used) };
        format!("{verb} {used}{what}; the limit is {}", size(limit))
    };
    let (verdict, what) = match *end {
        End::Exited(_) | End::Waiting => return None,
        End::Crashed(signal) => {
            (Verdict::Crash, format!("crashed ({signal}, {})", signal.meaning()))
        }
        End::Exceeded(Breach::Output { used, limit }) => {
            (Verdict::OutputLimit, sized("was stopped after printing", used, "", limit))
        }
        End::Exceeded(Breach::Memory { used, limit }) => {
            (Verdict::MemoryLimit, sized("used", used, " of memory", limit))
        }
        End::Exceeded(Breach::Disk { used, limit }) => {
            (Verdict::DiskLimit, sized("wrote", used, " to files", limit))
        }
        End::Exceeded(Breach::Processes { used, limit }) => (
            Verdict::ProcessLimit,
            format!("had {used} processes alive at once; the limit is {limit}"),
        ),
        End::Exceeded(Breach::Threads { used, limit }) => {
            (Verdict::ProcessLimit, format!("had {used} threads at once; the limit is {limit}"))
        }
        End::Exceeded(Breach::Time { used, limit }) => (
            Verdict::Timeout,
            format!("used {} of CPU time; the limit is {}", seconds(used), seconds(limit)),
        ),
        End::Exceeded(Breach::Instructions { used, limit, was_stopped }) => {
            let (used, limit) = (thousands(used), thousands(limit));
            let verb = if was_stopped { "was stopped after" } else { "executed" };
            (Verdict::Timeout, format!("{verb} {used} instructions; the limit is {limit}"))
        }
        End::Exceeded(Breach::Wall { used, limit }) => {
            let (used, limit) = (seconds(used), seconds(limit));
            (
                Verdict::Timeout,
                format!("was still asleep or blocked after {used}; the wall limit is {limit}"),
            )
        }
    };
    let mut finding = Finding::new(verdict, format!("{who} {what}."));
    if !matches!(verdict, Verdict::Crash | Verdict::Timeout) {
        finding.evidence.cause = who.into();
    }
    if let End::Exceeded(Breach::Instructions { .. }) = end {
        finding.evidence.cause = "too many instructions".into();
    }
    Some(finding)
}

/// Says more exactly how a program came to its abnormal end, where its output shows that.
pub fn with_circumstances(mut finding: Finding, trial: &Trial, seen: &Observation) -> Finding {
    const LOST_OUTPUT: &str =
        "What the program had printed but not yet flushed is lost in a crash.";
    let is_flooding = [(Slot::Stdout, &seen.stdout), (Slot::Stderr, &seen.stderr)]
        .iter()
        .any(|(slot, output)| is_endless(output, trial.matcher(slot)));
    match seen.end {
        End::Exceeded(Breach::Time { limit, .. }) if is_flooding => Finding::new(
            Verdict::Timeout,
            format!(
                "The program was printing without end when its {} of CPU time ran out.",
                seconds(limit)
            ),
        ),
        End::Exceeded(Breach::Output { limit, .. }) if is_flooding => {
            finding.message = format!(
                "The program was printing without end, and was stopped at the limit of {}.",
                size(limit)
            );
            finding
        }
        End::Crashed(Signal::Abort)
            if memchr::memmem::find(&seen.stderr, b"ERROR: AddressSanitizer").is_some() =>
        {
            Finding::new(
                Verdict::Crash,
                "The program crashed: its own sanitizer stopped it at a bad memory access.",
            )
        }
        // A terminal gets each line as it is printed.
        End::Crashed(_)
            if !trial.is_dialogue()
                && trial.matcher(&Slot::Stdout).is_some_and(|matcher| !matches(matcher, b"")) =>
        {
            finding.noting([LOST_OUTPUT.into()])
        }
        _ => finding,
    }
}

/// Whether a long output ends by repeating itself, or has gone far past all that was expected.
fn is_endless(output: &[u8], matcher: Option<&Matcher>) -> bool {
    const LONG: usize = 16 << 10;
    let Some(start) = output.len().checked_sub(LONG) else { return false };
    let repeats =
        memchr::memmem::find_iter(&output[start..], &output[output.len() - 256..]).count() >= 8;
    matcher
        .and_then(Matcher::whole_text)
        .map_or(repeats, |expected| output.len() > expected.len() * 2 + LONG / 2)
}

static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?-u)[Pp]ermission denied|Operation not permitted|EACCES|EPERM|AccessDenied|Read-only file system|EROFS",
    )
});
static ABSOLUTE_PATH: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r#"(?-u)(?:^|[\s'"(=])(/[^\s'":(),]+)"#));

/// What to allow, if the output of a confined run complains of being denied something.
pub fn denial_note(output: &[u8]) -> Option<String> {
    let found = DENIAL.find(output)?;
    let start = memchr::memrchr(b'\n', &output[..found.start()]).map_or(0, |at| at + 1);
    let line = output[start..].split(|&byte| byte == b'\n').next()?;
    let is_about_a_file = !found.as_bytes().starts_with(b"Op") && found.as_bytes() != b"EPERM";
    if is_about_a_file && let Some(path) = ABSOLUTE_PATH.captures_iter(line).last() {
        return Some(path_denial_note(&String::from_utf8_lossy(&path[1])));
    }
    let note = "Confinement may have denied something: the network, or a file outside the working \
                folder. [isolation] in suite.toml can allow a loopback network and more folders; \
                --isolation off allows everything.";
    Some(note.into())
}

pub fn path_denial_note(path: &str) -> String {
    format!(
        "Confinement may have denied {}. If the assignment needs it, allow its folder with --allow, or with `read` or `write` under [isolation] in suite.toml.",
        clipped(path.as_bytes(), 200)
    )
}

/// The first few absolute paths that the output says do not exist.
pub fn missing_paths(output: &[u8]) -> Vec<String> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"(?-u)No such file|not found|ENOENT|nonexistent|NoSuchFile|[Cc]annot find module",
        )
    });
    let complaints =
        output.split(|&byte| byte == b'\n').take(200).filter(|line| MISSING.is_match(line));
    let paths = complaints.filter_map(|line| ABSOLUTE_PATH.captures_iter(line).last());
    paths.map(|found| String::from_utf8_lossy(&found[1]).into_owned()).take(5).collect()
}

/// Whether the output complains of being refused memory.
pub fn lacks_memory(output: &[u8]) -> bool {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r"(?i-u)cannot allocate|could not (?:reserve|allocate)|failed to (?:allocate|reserve|map)|out ?of ?memory|MemoryError|bad_alloc|can't start new thread|unable to create native",
        )
    });
    REFUSAL.is_match(output)
}

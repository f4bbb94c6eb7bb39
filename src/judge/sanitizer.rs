//! What a sanitizer that was built into a program has found, which its exit code would not tell.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::ending::accepts_end;
use super::excerpt::head;
use crate::model::visible::clipped;
use crate::model::{End, Exit, Finding, Observation, Trial, Verdict, fixed_pattern};

pub const LEAK: &str = "The program leaks memory: it lost track of blocks that it never freed.";

/// The last is Go's. Undefined behaviour is printed without a heading.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?:WARNING|ERROR): (?<tool>Thread|Memory|Address|Leak)Sanitizer: (?<what>[^(\n]*?)(?: on .*| \(.*)?\n|(?<place>[^\s/]+:\d+):\d+: runtime error: (?<undefined>.*)|WARNING: DATA RACE",
    )
});
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"SUMMARY: \w+Sanitizer: [^\n/]*?[ /](?:\S*/)?([^\s/]+:\d+)"));

/// The first finding that has a heading, or else the first of all, unless the case expects it.
fn heading<'a>(trial: &Trial, seen: &'a Observation) -> Option<Captures<'a>> {
    let found =
        HEADING.captures_iter(&seen.stderr).min_by_key(|it| it.name("undefined").is_some())?;
    let expects = |words| trial.texts().any(|(_, matcher)| matcher.mentions(words));
    let expects_its_code = matches!((trial.exit(), seen.end), (Exit::OneOf(codes), End::Exited(code @ 1..)) if codes.contains(&code));
    // An interpreter may word its own errors so. That line only names what else has gone wrong.
    let is_only_text = found.name("undefined").is_some()
        && (seen.end == End::Exited(0)
            || expects("runtime error")
            || trial.results().is_none() && accepts_end(&trial.exit(), &seen.end));
    if expects("Sanitizer") || expects_its_code || is_only_text { None } else { Some(found) }
}

/// As a bad access does. After a race or a leak, the program runs to its end.
pub fn has_ended_a_process(trial: &Trial, seen: &Observation) -> bool {
    let is_fatal = |found: Captures| match found.name("tool") {
        Some(tool) => matches!(tool.as_bytes(), b"Address" | b"Memory"),
        None => found.name("undefined").is_some(),
    };
    !trial.invocation.memory_check && heading(trial, seen).is_some_and(is_fatal)
}

pub fn sanitizer_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let found = heading(trial, seen)?;
    let part = |name| found.name(name).map(|part| clipped(part.as_bytes(), 160));
    let report = &seen.stderr[found.get(0)?.start()..];
    let place = SUMMARY.captures(report).map(|summary| clipped(&summary[1], 100)).or(part("place"));
    let at = place.map(|place| format!(" at {place}")).unwrap_or_default();
    let message = match (part("tool").as_deref(), part("what").as_deref(), part("undefined")) {
        (.., Some(what)) => format!("The program has undefined behaviour{at}: {what}."),
        (Some("Leak"), ..) => LEAK.into(),
        (_, Some("data race") | None, _) => format!(
            "The program has a data race{at}: two threads use the same memory, one of them writes, and nothing keeps them apart."
        ),
        (tool, Some(what), _) => {
            format!("{}Sanitizer found this in the program{at}: {what}.", tool?)
        }
    };
    let mut finding = Finding::new(Verdict::MemoryError, &message);
    finding.evidence.cause = message;
    Some(finding.showing(head("sanitizer", report, 16)))
}

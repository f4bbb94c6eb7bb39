//! What a sanitizer that was built into a program has found, which its exit code would not tell.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::excerpt::head;
use crate::model::visible::clipped;
use crate::model::{End, Exit, Finding, Observation, Trial, Verdict, fixed_pattern};

/// The last is Go's. Undefined behaviour is printed without a heading.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?:WARNING|ERROR): (?<tool>Thread|Memory|Address|Leak)Sanitizer: (?<what>[^(\n]*?)(?: on .*| \(.*)?\n|(?<place>[^\s/]+:\d+):\d+: runtime error: (?<undefined>.*)|WARNING: DATA RACE",
    )
});
static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"SUMMARY: \w+Sanitizer: [^\n/]*?[ /](?:\S*/)?([^\s/]+:\d+)"));

pub fn sanitizer_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let found = HEADING.captures(&seen.stderr)?;
    let part = |name| found.name(name).map(|part| clipped(part.as_bytes(), 160));
    let is_expected = trial.texts().any(|(_, matcher)| matcher.mentions("Sanitizer"))
        || matches!((trial.exit(), seen.end), (Exit::OneOf(codes), End::Exited(code @ 1..)) if codes.contains(&code));
    // Unless it was built to stop there, that one lets the program go on, and is only a warning.
    if is_expected || found.name("undefined").is_some() && seen.end == End::Exited(0) {
        return None;
    }
    let report = &seen.stderr[found.get(0)?.start()..];
    let place = SUMMARY.captures(report).map(|summary| clipped(&summary[1], 100)).or(part("place"));
    let at = place.map(|place| format!(" at {place}")).unwrap_or_default();
    let message = match (part("tool").as_deref(), part("what").as_deref(), part("undefined")) {
        (.., Some(what)) => format!("The program has undefined behaviour{at}: {what}."),
        (Some("Leak"), ..) => {
            "The program leaks memory: it lost track of blocks that it never freed.".into()
        }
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

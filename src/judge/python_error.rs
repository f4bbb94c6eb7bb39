//! What Python says when it stops a program.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::visible::clipped;
use crate::model::{End, Finding, Observation, Verdict, fixed_pattern};

/// The last place in a traceback, and the exception that ends it.
static LAST_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r#"(?m)^  File "(?<path>[^"\n]*)", line (?<line>\d+).*\n(?:  .*\n)*(?<kind>[\w.]+)(?:: (?<message>.*))?\n\z"#,
    )
});

/// One finding for every case, whatever each was about.
pub fn syntax_fault(seen: &Observation) -> Option<Finding> {
    if seen.end != End::Exited(1) {
        return None;
    }
    let found = LAST_WORDS.captures(&seen.stderr)?;
    // A path such as `<string>` is that of a text given to `eval`.
    if !matches!(&found["kind"], b"SyntaxError" | b"IndentationError" | b"TabError")
        || found["path"].starts_with(b"<")
    {
        return None;
    }
    let file = clipped(found["path"].rsplit(|&byte| byte == b'/').next()?, 100);
    let line = clipped(&found["line"], 20);
    let reason = clipped(found.name("message")?.as_bytes().trim_ascii_end(), 200);
    let stop = if reason.ends_with(['.', '?']) { "" } else { "." };
    let message = format!("Line {line} of {file} has a syntax error: {reason}{stop}");
    let mut finding = Finding::new(Verdict::WrongOutput, &message);
    finding.evidence.cause = message;
    Some(finding)
}

/// Such as "ValueError: bad number".
pub fn uncaught(stderr: &[u8]) -> Option<String> {
    let start = LAST_WORDS.captures(stderr)?.name("kind")?.start();
    Some(clipped(stderr[start..].trim_ascii(), 160))
}

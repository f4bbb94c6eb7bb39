//! Judges a run's whole streams and the files that it leaves.

use std::borrow::Cow;

use super::matching::{matches, matches_unread};
use super::mismatch::explain;
use crate::model::visible::{clipped, escape};
use crate::model::{
    End, Finding, LeftFile, Matcher, Observation, Rule, Slot, Trial, Verdict, size,
};

/// Whether the program was stopped while asking for input that the case never meant to give.
pub fn is_starved(trial: &Trial, seen: &Observation) -> bool {
    let replies = trial.invocation.steps.iter().flatten().count();
    seen.end == End::Waiting
        && !trial.exit().allows_waiting()
        && trial.referee().is_none()
        && seen.exchanges.len() == replies
}

/// A starved program that has printed nothing wrong so far has not given a wrong answer.
pub fn may_be_unfinished(matcher: &Matcher, text: &[u8]) -> bool {
    matcher.whole_text().map_or(text.is_empty(), |expected| expected.starts_with(text))
}

pub fn stdout_fault(subject: &str, matcher: &Matcher, text: &[u8], seen: &Observation) -> Finding {
    let mut finding = explain(subject, matcher, text);
    if seen.stderr.is_empty() {
        return finding;
    }
    if matches(matcher, &seen.stderr) {
        finding.message = "The expected text went to stderr, but belongs on stdout.".into();
        finding.evidence.cause = finding.message.clone();
    } else if matches(matcher, &[&seen.stderr[..], text].concat())
        || starts_on_stderr(matcher, &seen.stderr)
    {
        finding.message += " Part of the expected text went to stderr.";
    }
    finding
}

fn starts_on_stderr(matcher: &Matcher, stderr: &[u8]) -> bool {
    /// Enough of a text not to be there by chance.
    const TELLING: usize = 16;
    let expected = match &matcher.rule {
        Rule::StartsWith(text) | Rule::EndsWith(text) | Rule::Contains(text) => {
            Some(text.as_bytes())
        }
        _ => matcher.whole_text(),
    };
    expected
        .and_then(|text| text.get(..TELLING))
        .is_some_and(|start| memchr::memmem::find(stderr, start).is_some())
}

/// The whole output, and what follows the last line of input. VPL types its first line before a
/// program can print, so with only one it overlooks no prompt.
fn as_vpl_reads<'a>(trial: &Trial, seen: &'a Observation) -> Vec<Cow<'a, [u8]>> {
    let mut readings = vec![&seen.stdout[..]];
    let lines = trial.invocation.typed_lines().len();
    if lines > 1
        && let Some(last) = seen.exchanges.get(lines - 1)
    {
        readings.push(&seen.stdout[last.printed..]);
    }
    let without_returns =
        |text: &[u8]| text.iter().copied().filter(|&byte| byte != b'\r').collect();
    readings.into_iter().map(without_returns).collect()
}

pub fn stream_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let starved = is_starved(trial, seen);
    let fails = |matcher: &&Matcher, text: &[u8]| {
        !(matches(matcher, text) || starved && may_be_unfinished(matcher, text))
    };
    let readings = if trial.invocation.has_vpl_terminal {
        as_vpl_reads(trial, seen)
    } else {
        vec![Cow::from(&seen.stdout)]
    };
    if let Some(matcher) = trial.matcher(&Slot::Stdout)
        && readings.iter().all(|text| fails(&matcher, text))
    {
        return Some(stdout_fault("the output", matcher, &readings[0], seen));
    }
    if let Some(matcher) =
        trial.matcher(&Slot::Stderr).filter(|matcher| fails(matcher, &seen.stderr))
    {
        return Some(if seen.stderr.is_empty() && matches(matcher, &seen.stdout) {
            Finding::new(
                Verdict::WrongOutput,
                "The expected text went to stdout, but belongs on stderr.",
            )
        } else {
            explain("stderr", matcher, &seen.stderr)
        });
    }
    if let Some(matcher) =
        trial.matcher(&Slot::Output).filter(|matcher| fails(matcher, &seen.both_streams()))
    {
        return Some(explain("the text on stdout and stderr", matcher, &seen.both_streams()));
    }
    if starved {
        return None;
    }
    trial.texts().find_map(|(slot, matcher)| match slot {
        Slot::File(name) => file_fault(&escape(name), matcher, seen.files.get(name)?),
        _ => None,
    })
}

fn file_fault(name: &str, matcher: &Matcher, left: &LeftFile) -> Option<Finding> {
    let exists = !matches!(left, LeftFile::Missing(_));
    let (verdict, message) = match left {
        _ if matches_unread(matcher, exists) == Some(true) => return None,
        _ if exists && matches_unread(matcher, exists) == Some(false) => (
            Verdict::WrongOutput,
            format!("{name} should not exist when the program has ended, but it does."),
        ),
        LeftFile::Bytes(bytes) if matches(matcher, bytes) => return None,
        LeftFile::Bytes(bytes) => {
            return Some(explain(&format!("the file {name}"), matcher, bytes));
        }
        LeftFile::Missing(others) if others.is_empty() => {
            (Verdict::WrongOutput, format!("The program did not make the file {name}."))
        }
        LeftFile::Missing(others) => {
            let others = clipped(others.join(", ").as_bytes(), 200);
            (
                Verdict::WrongOutput,
                format!("The program did not make the file {name}; its folder holds {others}."),
            )
        }
        LeftFile::NotAFile => {
            (Verdict::WrongOutput, format!("{name} is not an ordinary file in the working folder."))
        }
        LeftFile::TooLarge(bytes) => (
            Verdict::OutputLimit,
            format!("The file {name} has {}, more than the output limit.", size(*bytes)),
        ),
    };
    Some(Finding::new(verdict, message))
}

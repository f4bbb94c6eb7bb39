//! `results.passes`: the results of a runner that writes no report, from what it prints.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::excerpt::tail;
use super::normalize::without_control;
use super::test_name::Test;
use crate::model::visible::{escape, quoted};
use crate::model::{End, Finding, Observation, Results, TEST_PLACE, Verdict, fixed_pattern};

const OUTPUT_LINES: usize = 20;

/// What unittest and cargo put between a name and its result: a docstring, and a test's kind.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?m)^(?:(\w+ \([\w.]+\))\n.*|(test \S+) - should panic) \.\.\. ")
});

pub fn printed(seen: &Observation) -> String {
    let output = without_control(&seen.both_streams()).into_owned();
    REMARK.replace_all(&String::from_utf8_lossy(&output), "$1$2 ... ").into()
}

/// The tests that a run says have passed, as far as their names can be told from the text around them.
pub fn announced(results: &Results, text: &str, seen: &Observation) -> Vec<Test> {
    let Some((before, after)) = text.split_once(TEST_PLACE) else { return Vec::new() };
    let name = match (before, after) {
        ("", _) => r"([^\s(]\S*)",
        (_, "") => r"(\S(?:.*\S)?)",
        _ => r"([^\s(].*?)",
    };
    let after = regex::escape(after).replace(&regex::escape(TEST_PLACE), r".+?");
    let Ok(line) = Regex::new(&format!("{}{name}{after}", regex::escape(before))) else {
        return Vec::new();
    };
    let output = printed(seen);
    let found = || line.captures_iter(&output).filter_map(|it| Some((it.get(0)?, it.get(1)?)));
    // Go reports `A`, and under it `A/x`. The first counts for both, unless the suite lists the second.
    let all: HashSet<&str> = found().map(|(_, name)| name.as_str()).collect();
    let opened: HashSet<&str> = results.tests.iter().flat_map(|name| blocks_of(name)).collect();
    let is_a_test = |(whole, name): &(Match, Match)| {
        let is_indented = output[..whole.start()].ends_with("  ");
        let is_covered =
            blocks_of(name.as_str()).any(|it| all.contains(it) && !opened.contains(it));
        !(opened.contains(name.as_str()) || is_indented && is_covered)
    };
    let test = |(_, name): (Match, Match)| Test { name: name.as_str().into(), ..Test::default() };
    found().filter(is_a_test).map(test).collect()
}

fn blocks_of(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(at, _)| &name[..at])
}

/// How often `text` stands there by itself: not denied, and not as a part of a longer name.
fn times_printed(output: &str, text: &str) -> usize {
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands = |&(at, _): &(usize, &str)| {
        let (before, after) = (&output[..at], &output[at + text.len()..]);
        !(text.starts_with(is_in_a_name)
            && (before.ends_with(is_in_a_name)
                || before.ends_with("::")
                || before.ends_with("not "))
            || text.ends_with(is_in_a_name) && after.starts_with(is_in_a_name))
    };
    output.match_indices(text).filter(stands).count()
}

pub fn passes_printed(results: &Results, text: &str, name: &str, output: &str) -> usize {
    // `ok - push twice` says nothing of `push`.
    let longer = results.tests.iter().filter(|other| *other != name && other.contains(name));
    let own = longer.fold(Cow::Borrowed(output), |rest, other| {
        rest.replace(&text.replace(TEST_PLACE, other), "\n").into()
    });
    times_printed(&own, &text.replace(TEST_PLACE, name))
}

/// For a runner that writes no report. A run of many tests that fails does not say which did.
pub fn by_text(
    results: &Results,
    text: &str,
    name: &str,
    output: &str,
    end: End,
) -> Option<Finding> {
    let wanted = text.replace(TEST_PLACE, name);
    let is_printed = passes_printed(results, text, name, output) > 0;
    let failure = |message: String| {
        let mut finding = Finding::new(Verdict::WrongOutput, message);
        finding.evidence.cause = format!("test {}", escape(name));
        Some(finding.showing(tail("the test's output", output.as_bytes(), OUTPUT_LINES)))
    };
    match end {
        End::Exited(0) if is_printed => Some(Finding::pass()),
        End::Exited(code @ 1..) if results.is_alone() => {
            failure(format!("The test failed: its run exited with {code}."))
        }
        _ if results.is_alone() || results.alone.is_some() => None,
        _ if is_printed => Some(Finding::pass()),
        End::Exited(1..) if times_printed(output, name) > 0 => {
            failure(format!("The test did not pass: the run did not print {}.", quoted(wanted)))
        }
        _ => None,
    }
}

//! A finding for each listed test, from a test runner's report.

use std::borrow::Cow;
use std::collections::HashSet;

use regex::Regex;

use super::excerpt::{head, tail};
use super::junit::junit;
use super::normalize::without_control;
use super::tap::{tap, without_time};
use super::test_name::{Fit, Test, TestFailure, TestIndex};
use crate::model::visible::{clipped, escape, quoted};
use crate::model::{
    End, Excerpt, Finding, LeftFile, Observation, ResultSource, Results, Slot, TEST_PLACE, Verdict,
    size,
};

const DETAIL_LINES: usize = 20;

/// The tests in a run's report, and why some may be missing from it.
fn read(source: &ResultSource, seen: &Observation) -> (Vec<Test>, Option<String>) {
    let name = match source {
        ResultSource::Tap(Slot::Stdout) => return (tap(&seen.stdout), None),
        ResultSource::Tap(Slot::Stderr) => return (tap(&seen.stderr), None),
        ResultSource::Passes(text) => return (announced(text, seen), None),
        _ => escape(source.files().unwrap_or_default()),
    };
    let mut problem =
        if seen.reports.is_empty() { Some(format!("The tests wrote no {name}.")) } else { None };
    let mut tests = Vec::new();
    for report in &seen.reports {
        match (report, source) {
            (LeftFile::Bytes(bytes), ResultSource::Tap(_)) => tests.extend(tap(bytes)),
            (LeftFile::Bytes(bytes), _) => {
                let (more, flaw) = junit(bytes);
                tests.extend(more);
                let flaw = flaw.map(|reason| clipped(reason.as_bytes(), 200));
                problem = flaw.map(|it| format!("{name} is not whole XML: {it}.")).or(problem);
            }
            (LeftFile::TooLarge(bytes), _) => {
                problem = Some(format!("{name} has {}, more than the output limit.", size(*bytes)))
            }
            _ => problem = Some(format!("{name} is not an ordinary file in the working folder.")),
        }
    }
    (tests, problem)
}

fn printed(seen: &Observation) -> String {
    String::from_utf8_lossy(&without_control(&seen.both_streams())).into()
}

/// The tests that a run says have passed, as far as their names can be told from the text around them.
fn announced(text: &str, seen: &Observation) -> Vec<Test> {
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
    let test = |found: regex::Captures| Test { name: found[1].into(), ..Test::default() };
    line.captures_iter(&printed(seen)).map(test).collect()
}

/// Whether `text` stands there by itself, and not as a part of a longer name.
fn has_printed(output: &str, text: &str) -> bool {
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    output.match_indices(text).any(|(at, _)| {
        let (before, after) = (&output[..at], &output[at + text.len()..]);
        !(text.starts_with(is_in_a_name)
            && (before.ends_with(is_in_a_name) || before.ends_with("::"))
            || text.ends_with(is_in_a_name) && after.starts_with(is_in_a_name))
    })
}

/// The names that `bless` could list one test by.
pub struct TestNames {
    /// The shortest that means it alone.
    pub usual: String,
    /// Those that do too, and that its runner may select it by, each with its way of spelling.
    pub selectors: Vec<(usize, String)>,
}

/// Of each test that ran, and that no listed name means.
pub fn unlisted_tests(results: &Results, seen: &Observation) -> Vec<TestNames> {
    let (tests, _) = read(&results.source, seen);
    let index = TestIndex::new(&tests);
    let listed = results.tests.iter().filter_map(|name| find(&index, name)).flat_map(|(_, it)| it);
    let mut known: HashSet<_> = listed.map(|test| (&test.path, &test.name)).collect();
    let names = |test: &Test| {
        let mut selectors = if results.alone.is_some() { test.selectors() } else { Vec::new() };
        selectors.retain(|(_, name)| index.means_only(name, test));
        let usual = test.usual_names().find(|name| index.means_only(name, test));
        TestNames { usual: usual.unwrap_or_else(|| test.full_name()), selectors }
    };
    let ran = tests.iter().filter(|test| test.has_run() && !test.name.is_empty());
    ran.filter(|test| known.insert((&test.path, &test.name))).map(names).collect()
}

/// How many tests ran that no listed name means.
pub fn count_unlisted(results: &Results, seen: &Observation) -> usize {
    unlisted_tests(&Results { alone: None, ..results.clone() }, seen).len()
}

/// An earlier `bless` may have listed a name with the time that its test took.
fn find<'a>(index: &TestIndex<'a>, listed: &str) -> Option<(Fit, Vec<&'a Test>)> {
    index.find(listed).or_else(|| index.find(without_time(listed)?))
}

pub struct TestFindings {
    /// `None` for a test whose result is unknown.
    pub each: Vec<Option<Finding>>,
    /// A sentence, if the report itself shows why.
    pub why_unknown: Option<String>,
    /// A failure that is no listed test's, as when a module cannot be imported.
    pub stray: Option<Excerpt>,
}

/// Where several tests have the listed name, all must pass.
pub fn judge_tests(results: &Results, seen: &Observation) -> TestFindings {
    if let ResultSource::Passes(text) = &results.source {
        let output = printed(seen);
        let each = results.tests.iter().map(|name| by_text(results, text, name, &output, seen.end));
        return TestFindings { each: each.collect(), why_unknown: None, stray: None };
    }
    let (tests, why_unknown) = read(&results.source, seen);
    let index = TestIndex::new(&tests);
    let mut meant = HashSet::new();
    let judge = |name: &String| {
        let (fit, found) = find(&index, name)?;
        meant.extend(found.iter().map(|test| (&test.path, &test.name)));
        // A runner that is told to run one test may report its namesakes as skipped.
        let has_others = results.is_alone && found.iter().any(|test| test.has_run());
        let failures = found.iter().filter_map(|test| test.failure.as_ref());
        match failures.filter(|it| !(has_others && it.is_skip)).min_by_key(|it| it.is_skip) {
            Some(failure) => Some(failed(name, failure)),
            // A report that cannot be read may hold a failure by the same name.
            None if why_unknown.is_some() && fit != Fit::Whole => None,
            None => Some(Finding::pass()),
        }
    };
    let each = results.tests.iter().map(judge).collect();
    let mut strays =
        tests.iter().filter(|it| it.has_run() && !meant.contains(&(&it.path, &it.name)));
    let stray = strays.find_map(|test| {
        let details = test.failure.as_ref()?.details.trim_end();
        tail(&escape(test.full_name()), details.as_bytes(), DETAIL_LINES)
    });
    TestFindings { each, why_unknown, stray }
}

/// For a runner that writes no report. A run of many tests that fails does not say which did.
fn by_text(results: &Results, text: &str, name: &str, output: &str, end: End) -> Option<Finding> {
    let wanted = text.replace(TEST_PLACE, name);
    // `ok - push twice` says nothing of `push`.
    let longer = results.tests.iter().filter(|other| *other != name && other.contains(name));
    let own = longer.fold(Cow::Borrowed(output), |rest, other| {
        rest.replace(&text.replace(TEST_PLACE, other), "\n").into()
    });
    let is_printed = has_printed(&own, &wanted);
    let failure = |message: String| {
        let mut finding = Finding::new(Verdict::WrongOutput, message);
        finding.evidence.cause = format!("test {}", escape(name));
        Some(finding.showing(tail("the test's output", output.as_bytes(), DETAIL_LINES)))
    };
    match end {
        End::Exited(0) if is_printed => Some(Finding::pass()),
        End::Exited(code @ 1..) if results.is_alone => {
            failure(format!("The test failed: its run exited with {code}."))
        }
        _ if results.is_alone || results.alone.is_some() => None,
        _ if is_printed => Some(Finding::pass()),
        End::Exited(1..) if has_printed(output, name) => {
            failure(format!("The test did not pass: the run did not print {}.", quoted(wanted)))
        }
        _ => None,
    }
}

fn failed(name: &str, TestFailure { is_skip, message, details }: &TestFailure) -> Finding {
    let what = if *is_skip { "The test was skipped" } else { "The test failed" };
    let mut lines = message.trim().lines().chain(details.trim().lines());
    // Googletest's first line is only the place.
    let is_a_place = |line: &&str| {
        !line.contains(' ')
            && line.rsplit_once(':').is_some_and(|(_, it)| it.parse::<u32>().is_ok())
    };
    let said = lines.find(|line| !is_a_place(line)).unwrap_or_default();
    // A line that ends so only announces the next few.
    let more = if said.ends_with(':') { 4 } else { 0 };
    let following =
        message.lines().skip_while(|line| line.trim() != said.trim()).skip(1).take(more);
    let sentence = [said].into_iter().chain(following).map(str::trim).collect::<Vec<_>>().join(" ");
    let mut finding = match clipped(sentence.trim_end().as_bytes(), 300) {
        nothing if nothing.is_empty() => Finding::new(Verdict::WrongOutput, format!("{what}.")),
        said => Finding::new(Verdict::WrongOutput, format!("{what}: {said}")),
    };
    // Two tests that fail in the same words are seldom one mistake.
    finding.evidence.cause = format!("test {}", escape(name));
    let details = if details.trim() == said.trim() { "" } else { details.trim_matches('\n') };
    finding.showing(head("the test's report", details.as_bytes(), DETAIL_LINES))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(source: ResultSource, tests: &[&str]) -> Results {
        Results { tests: tests.iter().map(|&it| it.into()).collect(), ..Results::new(source) }
    }

    /// For each name: `+` if it passes, `-` if it fails, `?` if that is unknown.
    fn outcomes(source: ResultSource, report: &str, tests: &[&str]) -> String {
        let mut seen = Observation::of(report, End::Exited(1));
        seen.reports = vec![LeftFile::Bytes(report.into())];
        let sign = |finding: Option<Finding>| match finding.map(|it| it.verdict) {
            Some(Verdict::Pass) => '+',
            Some(_) => '-',
            None => '?',
        };
        judge_tests(&results(source, tests), &seen).each.into_iter().map(sign).collect()
    }

    #[test]
    fn a_whole_path_means_one_test_and_a_shorter_name_all_that_it_fits() {
        let stream = "    not ok 1 - empty\n    ok 2 - full\nnot ok 1 - push\n    not ok 1 - full\nnot ok 2 - pop\nok 3 - empty\n";
        let names =
            ["empty", "push > empty", "full", "push full", "pop::full", "push", "ush > full"];
        assert_eq!(outcomes(ResultSource::Tap(Slot::Stdout), stream, &names), "+--+--?");
        let seen = Observation::of(stream, End::Exited(1));
        let listed =
            unlisted_tests(&results(ResultSource::Tap(Slot::Stdout), &["pop > full"]), &seen);
        assert_eq!(
            Vec::from_iter(listed.into_iter().map(|it| it.usual)),
            ["push > empty", "push > full", "empty"]
        );

        let xml = "<testsuite name='x-20300101000000'><testcase classname='a.B' name='t()'/>\
                   <testcase classname='c.a.B' name='t()'><failure/></testcase></testsuite>";
        let names = ["t", "B.t", "a.B::t()", "a.B#t", "c/a.py::B::t", "x > a.B.t"];
        assert_eq!(outcomes(ResultSource::Junit("r".into()), xml, &names), "--++-+");
    }

    #[test]
    fn a_text_passes_only_the_test_that_it_names() {
        let output = "readd ok\nm::sub ok\nmul FAILED\ndiv ok\n";
        let source = ResultSource::Passes("{test} ok".into());
        assert_eq!(outcomes(source, output, &["add", "sub", "mul", "div", "m::sub"]), "??-++");
        let source = ResultSource::Passes("PASS {test}".into());
        assert_eq!(outcomes(source, "FAIL push\nPASS push twice\n", &["push", "push twice"]), "-+");
    }
}

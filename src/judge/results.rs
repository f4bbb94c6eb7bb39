//! A finding for each listed test, from a test runner's report.

use std::collections::HashMap;
use std::ptr;

use super::excerpt::{head, tail};
use super::junit::junit;
use super::passes::{announced, by_text, passes_printed, printed};
use super::tap::{tap, without_time};
use super::test_name::{Fit, Test, TestFailure, TestIndex};
use crate::model::visible::{clipped, escape};
use crate::model::{
    End, Excerpt, Finding, LeftFile, Observation, ResultSource, Results, Slot, Verdict, size,
};

const DETAIL_LINES: usize = 20;
/// `name (occurrence 2)` is the second test of that name.
const OCCURRENCE: &str = " (occurrence ";

/// The tests in a run's report, and why some may be missing from it.
fn read(results: &Results, seen: &Observation) -> (Vec<Test>, Option<String>) {
    let source = &results.source;
    let name = match source {
        ResultSource::Tap(Slot::Stdout) => return (tap(&seen.stdout), None),
        ResultSource::Tap(Slot::Stderr) => return (tap(&seen.stderr), None),
        ResultSource::Passes(text) => return (announced(results, text, seen), None),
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

/// The listed names that mean several of a run's tests, less those that a longer name means.
pub fn shared_names<'a>(results: &'a Results, seen: &Observation) -> Vec<&'a String> {
    let names = results.tests.iter();
    if let ResultSource::Passes(text) = &results.source {
        let output = printed(seen);
        return names.filter(|name| passes_printed(results, text, name, &output) > 1).collect();
    }
    let (tests, _) = read(results, seen);
    let index = TestIndex::new(&tests);
    let meant = longest_names(results, &index);
    let is_shared = |name: &&String| {
        let found = find(&index, name).into_iter().flat_map(|(_, tests)| tests);
        found.filter(|&test| meant[&ptr::from_ref(test)] == name.len()).count() > 1
    };
    names.filter(is_shared).collect()
}

/// The names that `bless` could list one test by.
pub struct TestNames {
    /// The shortest that means it alone.
    pub usual: String,
    /// Those that its runner may select it by, each with its way of spelling.
    pub selectors: Vec<(usize, String)>,
}

/// Of each test that ran, and that no listed name means.
pub fn unlisted_tests(results: &Results, seen: &Observation) -> Vec<TestNames> {
    let (tests, _) = read(results, seen);
    let index = TestIndex::new(&tests);
    let listed = longest_names(results, &index);
    let names = |test: &Test| {
        let usual = test.usual_names().find(|name| index.means_only(name, test));
        let mut usual = usual.unwrap_or_else(|| test.full_name());
        let twins = index.find(&usual).map(|(_, twins)| twins).unwrap_or_default();
        let place = twins.iter().position(|&twin| ptr::eq(twin, test)).unwrap_or(0);
        let mut selectors = Vec::new();
        if results.alone.is_some() {
            selectors = test.selectors();
            selectors.retain(|(_, name)| index.is_nearest(name, test));
        }
        // Only a report tells apart tests that have the same path.
        let can_number =
            results.alone.is_none() && !matches!(results.source, ResultSource::Passes(_));
        if twins.len() > 1 && can_number {
            usual += &format!("{OCCURRENCE}{})", place + 1);
        } else if twins[..place].iter().any(|twin| twin.is_same(test) && twin.has_run()) {
            return None;
        }
        Some(TestNames { usual, selectors })
    };
    let ran = tests.iter().filter(|test| test.has_run() && !test.is_todo && !test.name.is_empty());
    ran.filter(|&test| !listed.contains_key(&ptr::from_ref(test))).filter_map(names).collect()
}

/// How many tests ran that no listed name means.
pub fn count_unlisted(results: &Results, seen: &Observation) -> usize {
    unlisted_tests(&Results { alone: None, ..results.clone() }, seen).len()
}

/// An earlier `bless` may have listed a name with the time that its test took.
fn find<'a>(index: &TestIndex<'a>, listed: &str) -> Option<(Fit, Vec<&'a Test>)> {
    let numbered = || {
        let (name, number) = listed.strip_suffix(')')?.rsplit_once(OCCURRENCE)?;
        let (fit, twins) = index.find(name)?;
        Some((fit, vec![*twins.get(number.parse::<usize>().ok()?.checked_sub(1)?)?]))
    };
    index.find(listed).or_else(|| index.find(without_time(listed)?)).or_else(numbered)
}

/// For each test that is listed, the length of the longest name that means it.
fn longest_names(results: &Results, index: &TestIndex) -> HashMap<*const Test, usize> {
    let mut lengths = HashMap::new();
    for name in &results.tests {
        for test in find(index, name).into_iter().flat_map(|(_, tests)| tests) {
            let longest = lengths.entry(ptr::from_ref(test)).or_insert(0);
            *longest = name.len().max(*longest);
        }
    }
    lengths
}

#[derive(Default)]
pub struct TestFindings {
    /// `None` for a test whose result is unknown.
    pub each: Vec<Option<Finding>>,
    /// A sentence, if the report itself shows why.
    pub why_unknown: Option<String>,
    /// A failure that is no listed test's, as when a module cannot be imported.
    pub stray: Option<Excerpt>,
    /// Whether the report shows that the run was stopped within a test.
    pub was_interrupted: bool,
}

/// Where several tests have the listed name, all must pass.
pub fn judge_tests(results: &Results, seen: &Observation) -> TestFindings {
    if let ResultSource::Passes(text) = &results.source {
        let output = printed(seen);
        let each = results.tests.iter().map(|name| by_text(results, text, name, &output, seen.end));
        return TestFindings { each: each.collect(), ..TestFindings::default() };
    }
    let (tests, why_unknown) = read(results, seen);
    let index = TestIndex::new(&tests);
    let meant = longest_names(results, &index);
    let is_cut_short = matches!(seen.end, End::Exceeded(_) | End::Crashed(_));
    // The grader's own Ctrl-C may come in any test.
    let is_interruption = |failure: &TestFailure| {
        let mut lines = failure.message.lines().chain(failure.details.lines());
        is_cut_short && lines.any(|line| line.trim_start().starts_with("SIGINT"))
    };
    let was_interrupted = tests.iter().filter_map(|it| it.failure.as_ref()).any(is_interruption);
    let judge = |name: &String| {
        let (fit, found) = find(&index, name)?;
        let is_taken = |&test: &&Test| meant[&ptr::from_ref(test)] > name.len();
        // A runner that is told to run one test may report its namesakes as skipped.
        let has_others = results.is_alone() && found.iter().any(|test| test.has_run());
        let failures = found.iter().filter_map(|test| test.failure.as_ref());
        let is_another_s = found.iter().filter(|it| it.failure.is_some()).all(is_taken);
        match failures.filter(|it| !(has_others && it.is_skip)).min_by_key(|it| it.is_skip) {
            Some(failure) if is_interruption(failure) => None,
            // Pytest's `test_one` means a function alone, beside `TestB::test_one`.
            Some(_) if results.alone.is_some() && is_another_s && !is_cut_short => None,
            Some(failure) => Some(failed(name, failure, seen)),
            // Beside `stack > pop`, the name `pop` is another test's, which has not reported.
            None if fit == Fit::Part && found.iter().all(is_taken) => None,
            // A report that cannot be read may hold a failure by the same name.
            None if why_unknown.is_some() && fit != Fit::Whole => None,
            None => Some(Finding::pass()),
        }
    };
    let each = results.tests.iter().map(judge).collect();
    let mut strays =
        tests.iter().filter(|&it| it.has_run() && !meant.contains_key(&ptr::from_ref(it)));
    let stray = strays.find_map(|test| {
        let details = test.failure.as_ref()?.details.trim_end();
        tail(&escape(test.full_name()), details.as_bytes(), DETAIL_LINES)
    });
    TestFindings { each, why_unknown, stray, was_interrupted }
}

fn failed(name: &str, failure: &TestFailure, seen: &Observation) -> Finding {
    let TestFailure { is_skip, message, details } = failure;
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
    // Perl gives its reasons there.
    if said.is_empty() && !is_skip {
        return finding.showing(tail("the run's stderr", &seen.stderr, DETAIL_LINES));
    }
    let details = if details.trim() == said.trim() { "" } else { details.trim_matches('\n') };
    finding.showing(head("the test's report", details.as_bytes(), DETAIL_LINES))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Signal;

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
    fn a_test_that_did_not_report_borrows_no_namesake_s_pass() {
        let source = || ResultSource::Tap(Slot::Stdout);
        let nested = "    ok 1 - pop\nok 1 - stack\n";
        assert_eq!(outcomes(source(), nested, &["stack > pop", "pop"]), "+?");
        let seen = Observation::of("ok 1 - a\nok 2 - a\nok 3 - a\n", End::Exited(0));
        let listed = unlisted_tests(&results(source(), &[]), &seen);
        let listed = Vec::from_iter(listed.iter().map(|it| &*it.usual));
        assert_eq!(outcomes(source(), "ok 1 - a\nnot ok 2 - a\n", &listed), "+-?");
        assert_eq!(outcomes(source(), "ok 1 - fact\n", &["fact", "fact (1)"]), "+?");
    }

    #[test]
    fn bless_lists_no_test_that_is_still_to_do_and_counts_none_twice() {
        let listed = |source, output, tests: &[&str]| {
            let seen = Observation::of(output, End::Exited(0));
            Vec::from_iter(
                unlisted_tests(&results(source, tests), &seen).into_iter().map(|it| it.usual),
            )
        };
        let stream = "ok 1 - a\nok 2 - b # TODO\nnot ok 3 - c # TODO\n";
        assert_eq!(listed(ResultSource::Tap(Slot::Stdout), stream, &[]), ["a"]);
        let (go, output) = (
            || ResultSource::Passes("PASS: {test} (".into()),
            "PASS: A (\n  PASS: A/x (\nPASS: B (\n",
        );
        assert_eq!(listed(go(), output, &[]), ["A", "B"]);
        assert_eq!(listed(go(), output, &["A/x"]), ["B"]);
    }

    #[test]
    fn the_grader_s_own_interruption_fails_no_test() {
        let mut seen = Observation::of("", End::Crashed(Signal::Interrupt));
        let xml = "<testsuite><testcase name='a'><error>SIGINT - interrupt</error></testcase></testsuite>";
        seen.reports = vec![LeftFile::Bytes(xml.into())];
        assert!(
            judge_tests(&results(ResultSource::Junit("r".into()), &["a"]), &seen).each[0].is_none()
        );
    }

    #[test]
    fn a_text_passes_only_the_test_that_it_names() {
        let output = "readd ok\nm::sub ok\nmul FAILED\ndiv ok\n";
        let source = ResultSource::Passes("{test} ok".into());
        assert_eq!(outcomes(source, output, &["add", "sub", "mul", "div", "m::sub"]), "??-++");
        let source = ResultSource::Passes("PASS {test}".into());
        assert_eq!(outcomes(source, "FAIL push\nPASS push twice\n", &["push", "push twice"]), "-+");
        for (text, output) in [
            ("ok - {test}", "not ok - a\nok - b\n"),
            (
                "{test}) ... ok",
                "a (m.C.a)\nIt adds. ... FAIL\nb (m.C.b)\nIt sums 1 ... n. ... ok\n",
            ),
            (
                "test {test} ... ok",
                "test a - should panic ... FAILED\ntest b - should panic ... ok\n",
            ),
        ] {
            assert_eq!(outcomes(ResultSource::Passes(text.into()), output, &["a", "b"]), "-+");
        }
    }
}

//! A finding for each listed test, from a test runner's report.

use std::collections::{HashMap, HashSet};

use super::ending::abnormal_end;
use super::excerpt::{head, tail};
use super::test_report::{Test, TestFailure, junit, tap};
use crate::model::visible::{clipped, escape};
use crate::model::{Finding, LeftFile, Observation, ResultSource, Results, Slot, Verdict, size};

const DETAIL_LINES: usize = 20;

/// The tests in a run's report, and why some may be missing from it.
fn read(source: &ResultSource, seen: &Observation) -> (Vec<Test>, Option<String>) {
    let name = match source {
        ResultSource::Tap(Slot::Stdout) => return (tap(&seen.stdout), None),
        ResultSource::Tap(Slot::Stderr) => return (tap(&seen.stderr), None),
        _ => escape(source.files().unwrap_or_default()),
    };
    let mut problem =
        if seen.reports.is_empty() { Some(format!("The tests wrote no {name}.")) } else { None };
    let mut tests = Vec::new();
    for report in &seen.reports {
        match (report, source) {
            (LeftFile::Bytes(bytes), ResultSource::Tap(_)) => tests.extend(tap(bytes)),
            (LeftFile::Bytes(bytes), _) => match junit(bytes) {
                Ok(more) => tests.extend(more),
                Err(reason) => {
                    problem = Some(format!(
                        "{name} is not whole XML: {}.",
                        clipped(reason.as_bytes(), 200)
                    ))
                }
            },
            (LeftFile::TooLarge(bytes), _) => {
                problem = Some(format!("{name} has {}, more than the output limit.", size(*bytes)))
            }
            _ => problem = Some(format!("{name} is not an ordinary file in the working folder.")),
        }
    }
    (tests, problem)
}

/// What `bless` lists: each test that ran by its own name or, where two share that, with its class.
pub fn test_names(source: &ResultSource, seen: &Observation) -> Vec<String> {
    let (tests, _) = read(source, seen);
    let mut owners: HashMap<&String, HashSet<&String>> = HashMap::new();
    for test in &tests {
        owners.entry(&test.name).or_default().insert(&test.full_name);
    }
    let ran = tests.iter().filter(|test| {
        !test.name.is_empty() && !test.failure.as_ref().is_some_and(|failure| failure.is_skip)
    });
    let names =
        ran.map(|test| if owners[&test.name].len() > 1 { &test.full_name } else { &test.name });
    let mut listed = HashSet::new();
    names.filter(|name| listed.insert(*name)).cloned().collect()
}

/// Where several tests have the listed name, all must pass. `None` for one that the report lacks.
pub fn judge_tests(results: &Results, seen: &Observation) -> (Vec<Option<Finding>>, Finding) {
    let (tests, problem) = read(&results.source, seen);
    let mut by_name: HashMap<String, Option<&TestFailure>> = HashMap::new();
    for test in &tests {
        for name in test.names() {
            let known = by_name.entry(name).or_default();
            *known = known.or(test.failure.as_ref());
        }
    }
    let full_names: HashSet<&String> = tests.iter().map(|test| &test.full_name).collect();
    // A report that cannot be read may hold a failure by the same name.
    let judged: Vec<_> = results
        .tests
        .iter()
        .map(|name| match by_name.get(name)? {
            Some(failure) => Some(failed(name, failure)),
            None if problem.is_none() || full_names.contains(name) => Some(Finding::pass()),
            None => None,
        })
        .collect();
    // A module that cannot be imported is reported as a test of its own.
    let listed: HashSet<&String> = results.tests.iter().collect();
    let mut strays =
        tests.iter().filter(|test| !test.names().iter().any(|name| listed.contains(name)));
    let stray = strays.find_map(|test| {
        tail(
            &escape(&test.full_name),
            test.failure.as_ref()?.details.trim_end().as_bytes(),
            DETAIL_LINES,
        )
    });
    let missing = abnormal_end("The test run", &seen.end).unwrap_or_else(|| {
        Finding::new(
            Verdict::WrongOutput,
            problem.unwrap_or("The test did not run: the results do not have it.".into()),
        )
    });
    (judged, missing.showing(stray))
}

fn failed(name: &str, TestFailure { is_skip, message, details }: &TestFailure) -> Finding {
    let what = if *is_skip { "The test was skipped" } else { "The test failed" };
    let mut finding =
        match clipped(message.trim().lines().next().unwrap_or_default().as_bytes(), 300) {
            nothing if nothing.is_empty() => Finding::new(Verdict::WrongOutput, format!("{what}.")),
            said => Finding::new(Verdict::WrongOutput, format!("{what}: {said}")),
        };
    // Two tests that fail in the same words are seldom one mistake.
    finding.evidence.cause = format!("test {}", escape(name));
    let details = if details.trim() == message.trim() && !message.contains('\n') {
        ""
    } else {
        details.trim_matches('\n')
    };
    finding.showing(head("the test's report", details.as_bytes(), DETAIL_LINES))
}

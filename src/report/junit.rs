//! JUnit XML, as GitLab and Jenkins read it.

use super::details::details;
use super::html::escape_markup;
use super::{Appearance, phrases};
use crate::judge::visible::escape;
use crate::model::{CaseResult, Report, Verdict};

/// GitLab takes 30 MB. Past the first size failures lose their text, and past the second only a
/// line a student is added.
const DETAILED_UP_TO: usize = 8 << 20;
const ITEMISED_UP_TO: usize = 26 << 20;

/// Takes reports one at a time, so that a class need not be in memory at once.
#[derive(Default)]
pub struct Junit {
    body: String,
    totals: Counts,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    tests: usize,
    failures: usize,
    errors: usize,
    skipped: usize,
}

impl Counts {
    fn add(&mut self, element: Option<&str>) {
        self.tests += 1;
        self.failures += usize::from(element == Some("failure"));
        self.errors += usize::from(element == Some("error"));
        self.skipped += usize::from(element == Some("skipped"));
    }

    fn attributes(self) -> String {
        let Self { tests, failures, errors, skipped } = self;
        format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#)
    }
}

fn element(case: &CaseResult) -> Option<&'static str> {
    match case.verdict {
        Verdict::Pass => None,
        Verdict::GraderError => Some("error"),
        _ if case.costs_points() => Some("failure"),
        _ => Some("skipped"),
    }
}

fn text(raw: &str) -> String {
    escape_markup(&escape(raw))
}

impl Junit {
    pub fn add(&mut self, report: &Report) {
        let name = report.student.as_ref().map_or(&report.suite, |standing| &standing.student.id);
        let (mut counts, mut cases) = (Counts::default(), String::new());
        let worst = report
            .cases
            .iter()
            .min_by_key(|case| (!case.costs_points(), case.verdict))
            .map(|case| &case.id);
        for case in &report.cases {
            let size = self.body.len() + cases.len();
            if size < ITEMISED_UP_TO || Some(&case.id) == worst {
                counts.add(element(case));
                self.totals.add(element(case));
                cases += &test_case(name, case, (size < DETAILED_UP_TO).then_some(&report.command));
            }
        }
        let score =
            report.score.filter(|_| crate::score::is_final(report)).map(|score| score.to_string());
        let properties = [
            ("score", score.unwrap_or_default()),
            ("max_score", report.max_score.to_string()),
            ("notes", crate::report::remarks::circumstances(report).join(" ")),
        ];
        let properties: String = properties
            .iter()
            .map(|(name, value)| {
                format!("      <property name=\"{name}\" value=\"{}\"/>\n", text(value))
            })
            .collect();
        let time: f64 = report.cases.iter().map(|case| case.elapsed.as_secs_f64()).sum();
        self.body += &format!(
            "  <testsuite name=\"{}\" {} time=\"{time:.3}\">\n    <properties>\n{properties}    \
             </properties>\n{cases}  </testsuite>\n",
            text(name),
            counts.attributes(),
        );
    }

    pub fn finish(self) -> String {
        let totals = self.totals.attributes();
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"grader\" \
             {totals}>\n{}</testsuites>\n",
            self.body
        )
    }
}

/// Without `command`, the failure's text is left out.
fn test_case(owner: &str, case: &CaseResult, command: Option<&String>) -> String {
    let (group, name) = case.place();
    // Jenkins splits the class name at its last dot, so the group must have none.
    let class = text(&format!("{owner}.{}", group.replace('.', "·")));
    let start = format!(
        "    <testcase classname=\"{class}\" name=\"{}\" time=\"{:.3}\"",
        text(name),
        case.elapsed.as_secs_f64()
    );
    let Some(element) = element(case) else { return start + "/>\n" };
    let kind =
        if element == "skipped" { String::new() } else { format!(" type=\"{}\"", case.verdict) };
    let (message, body) = match command {
        Some(command) => (
            text(phrases::message(case)),
            escape_markup(&details(case, command, Appearance::PLAIN)),
        ),
        None => (case.verdict.to_string(), String::new()),
    };
    format!(
        "{start}>\n      <{element}{kind} message=\"{message}\">{body}</{element}>\n    \
         </testcase>\n"
    )
}

pub fn render(report: &Report) -> String {
    let mut junit = Junit::default();
    junit.add(report);
    junit.finish()
}

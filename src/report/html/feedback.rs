//! The page that a student gets. It has no script, and no link that leaves it.

use askama::Template;

use super::results::{Mark, Results};
use super::sources::Sources;
use crate::model::visible::counted;
use crate::model::{LineKind, Report};

#[derive(Template)]
#[template(path = "feedback.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    who: &'a str,
    suite: &'a str,
    results: Results<'a>,
}

pub fn render(report: &Report) -> String {
    let who = report.student.as_ref().map_or(&report.target, |standing| &standing.student.name);
    let results = Results::new(report, &Sources::default());
    Page { who, suite: &report.suite, results }.to_string()
}

//! The page that a student gets. It has no script, and no link that leaves it.

use askama::Template;

use super::results::{Mark, ResultsView};
use super::sources::Sources;
use crate::model::{LineKind, Report};

#[derive(Template)]
#[template(path = "feedback.html", config = "src/report/html/askama.toml")]
struct FeedbackPage<'a> {
    who: &'a str,
    suite: &'a str,
    results: ResultsView<'a>,
}

pub fn render(report: &Report) -> String {
    let who = report.student.as_ref().map_or(&report.target, |standing| &standing.student.name);
    let results = ResultsView::new(report, &Sources::default());
    FeedbackPage { who, suite: &report.suite, results }.to_string()
}

//! Workflow commands for GitHub Actions.

use std::hash::{BuildHasher, RandomState};

use super::phrases;
use super::priority::{Ranked, ranked};
use crate::model::visible::escape;
use crate::model::{Class, Report, Row, Status};

/// GitHub shows no more of a kind for one step.
const MOST_ANNOTATIONS: usize = 10;

/// Tells the runner to obey nothing in `text`.
pub fn without_commands(text: &str) -> String {
    let token = format!("grader-{:016x}", RandomState::new().hash_one(0));
    format!("::stop-commands::{token}\n{text}::{token}::\n")
}

/// Breaks up the older form of command, which the runner obeys anywhere in a line.
pub fn without_old_commands(text: &str) -> String {
    text.replace("##[", "## [")
}

fn annotation(kind: &str, title: &str, message: &str) -> String {
    let data = |text: &str| escape(text).replace('%', "%25");
    format!(
        "::{kind} title={}::{}\n",
        data(title).replace(':', "%3A").replace(',', "%2C"),
        data(message)
    )
}

pub fn annotations(report: &Report) -> String {
    let found = ranked(report);
    let failures = found.iter().take(MOST_ANNOTATIONS).map(|Ranked { cause, lost, .. }| {
        let case = cause.example;
        let kind = if *lost > Default::default() { "error" } else { "warning" };
        let explanation =
            case.traced_cause().map(|found| format!(" {}", found.sentence)).unwrap_or_default();
        let others = phrases::others_like(cause).unwrap_or_default();
        annotation(
            kind,
            &format!("{}: {}", case.id, case.verdict),
            format!("{}{explanation} {others}", phrases::message(case)).trim_end(),
        )
    });
    failures
        .chain([annotation("notice", &report.suite, &format!("Score: {}", phrases::score(report)))])
        .collect()
}

/// Low scores are no error of a batch; students who could not be graded are.
pub fn class_annotations(class: &Class) -> String {
    let kind = |row: &Row| match row.status {
        Status::GraderError => Some("error"),
        Status::NeedsReview => Some("warning"),
        _ => None,
    };
    let tell = |row: &Row| {
        Some(annotation(kind(row)?, &format!("{}: {}", row.student.name, row.status), &row.remark))
    };
    class.rows.iter().filter_map(tell).take(MOST_ANNOTATIONS).collect()
}

//! One student's page for staff: all that a mark rests on, with the source beside it.

use askama::Template;

use super::names::{Name, absence, names};
use super::results::{Mark, ResultsView};
use super::sources::{SourceFile, Sources};
use super::text::{Prose, quoting_prose};
use crate::model::visible::counted;
use crate::model::{
    Class, FEEDBACK_PAGE, LineKind, MarkChange, Record, Report, Row, STAFF_PAGE, Status, size,
};

/// A student's place in the class.
pub struct Seat<'a> {
    pub row: &'a Row,
    suite: &'a str,
    previous: Option<Name<'a>>,
    next: Option<Name<'a>>,
}

impl<'a> Seat<'a> {
    pub fn all(class: &'a Class) -> impl Iterator<Item = Self> {
        let names = names(&class.rows);
        class.rows.iter().enumerate().map(move |(place, row)| Self {
            row,
            suite: &class.suite,
            previous: place.checked_sub(1).map(|before| names[before]),
            next: names.get(place + 1).copied(),
        })
    }

    /// All that the page takes from the class, to tell whether it has changed.
    pub fn particulars(&self) -> String {
        let Self { row, suite, previous, next } = self;
        let Row { student, status, score, max_score, remark, .. } = row;
        format!("{:?}", (suite, previous, next, student, status, score, max_score, remark))
    }
}

/// What is stored of a student.
pub struct Dossier<'a> {
    pub report: Option<&'a Report>,
    pub sources: &'a [SourceFile],
    /// Put at the start of the page, where whoever stores it can read it back.
    pub stamp: &'a str,
}

#[derive(Template)]
#[template(path = "staff.html", config = "src/report/html/askama.toml")]
struct StaffPage<'a> {
    seat: &'a Seat<'a>,
    stamp: &'a str,
    /// For staff alone: what the student's own page does not say.
    notices: Vec<Prose>,
    results: Option<ResultsView<'a>>,
    sources: &'a Sources,
    history: &'a [MarkChange],
    record: Option<&'a Record>,
}

pub fn render(seat: &Seat, dossier: &Dossier) -> String {
    let Dossier { report, stamp, .. } = *dossier;
    let standing = report.and_then(|report| report.student.as_ref());
    let history = standing.map_or(&[][..], |standing| &standing.history);
    // Of a submission that has since been withdrawn, only the history still holds.
    let report = if seat.row.verdicts.is_empty() { None } else { report };
    let record = report.and(standing).and_then(|standing| standing.record.as_ref());
    let sources = report.map(|report| Sources::new(dossier.sources, report)).unwrap_or_default();
    let results = report.map(|report| ResultsView::new(report, &sources));
    let notices = notices(seat.row, report).iter().map(|notice| quoting_prose(notice)).collect();
    StaffPage { seat, stamp, notices, results, sources: &sources, history, record }.to_string()
}

/// "2026-03-01 09:30:00 UTC", from RFC 3339.
fn time(stored: &str) -> String {
    match stored.parse::<jiff::Timestamp>() {
        Ok(time) => time.strftime("%F %T UTC").to_string(),
        Err(_) => stored.into(),
    }
}

fn notices(row: &Row, report: Option<&Report>) -> Vec<String> {
    let mut notices: Vec<String> = Vec::new();
    notices.extend(absence(row.status).map(String::from));
    let Some(report) = report else {
        notices.extend(Some(row.remark.clone()).filter(|remark| !remark.is_empty()));
        return notices;
    };
    if row.status == Status::NeedsReview
        && let Some(review) = &report.review
    {
        notices.push(format!("Next step: {}", review.next_step));
    }
    let remarks = report.student.iter().flat_map(|standing| &standing.remarks);
    notices.extend(remarks.filter(|remark| !report.notes.contains(remark)).cloned());
    notices.extend(row.class_remarks.iter().cloned());
    if row.student.draft {
        notices.push("A draft, never submitted.".into());
    }
    notices
}

//! One student's page for staff: all that a mark rests on, with the source beside it.

use askama::Template;

use super::marking::{Marking, MarkingView, encoded, verbatim};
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
    pub fn new(row: &'a Row, suite: &'a str, [previous, next]: [Option<Name<'a>>; 2]) -> Self {
        Self { row, suite, previous, next }
    }

    pub fn all(class: &'a Class) -> impl Iterator<Item = Self> {
        let names = names(class.rows.iter().map(|row| &row.student));
        class.rows.iter().enumerate().map(move |(place, row)| {
            let neighbours =
                [place.checked_sub(1), Some(place + 1)].map(|it| names.get(it?).copied());
            Self::new(row, &class.suite, neighbours)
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
    pub history: &'a [MarkChange],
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
    marking: Option<MarkingView<'a>>,
}

impl StaffPage<'_> {
    fn lists_the_source(&self) -> bool {
        !self.sources.files.is_empty() && self.marking.as_ref().is_none_or(|it| !it.given.is_update)
    }
}

pub fn render(seat: &Seat, dossier: &Dossier) -> String {
    page(seat, dossier, None)
}

pub fn render_for_markers(seat: &Seat, dossier: &Dossier, marking: &Marking) -> String {
    page(seat, dossier, Some(marking))
}

fn page(seat: &Seat, dossier: &Dossier, marking: Option<&Marking>) -> String {
    let Dossier { report, history, stamp, .. } = *dossier;
    // Of a submission that has since been withdrawn, only the history still holds.
    let report = if seat.row.verdicts.is_empty() { None } else { report };
    let record = report.and_then(|report| report.student.as_ref()?.record.as_ref());
    let is_coloured = marking.is_some_and(|marking| !marking.is_update);
    let sources =
        report.map(|it| Sources::new(dossier.sources, it, is_coloured)).unwrap_or_default();
    let mut results = report.map(|report| ResultsView::new(report, &sources));
    if let Some(results) = &mut results
        && marking.is_some()
    {
        // They stand in the source itself.
        results.threads.clear();
    }
    let notices = notices(seat.row, report, marking).iter().map(|it| quoting_prose(it)).collect();
    let marking = marking.map(|given| MarkingView::new(given, seat.row, report, &sources));
    StaffPage { seat, stamp, notices, results, sources: &sources, history, record, marking }
        .to_string()
}

/// "2026-03-01 09:30:00 UTC", from RFC 3339.
fn time(stored: &str) -> String {
    match stored.parse::<jiff::Timestamp>() {
        Ok(time) => time.strftime("%F %T UTC").to_string(),
        Err(_) => stored.into(),
    }
}

fn notices(row: &Row, report: Option<&Report>, marking: Option<&Marking>) -> Vec<String> {
    let mut notices: Vec<String> = Vec::new();
    notices.extend(absence(row.status).map(String::from));
    let Some(report) = report else {
        notices.extend(Some(row.remark.clone()).filter(|remark| !remark.is_empty()));
        return notices;
    };
    if row.status == Status::NeedsReview
        && marking.is_none_or(|marking| marking.needs_settling)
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

//! The zip that goes back to a course site, and what may go in it.

use std::io::{self, Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::GradedClass;
use crate::class::BatchError;
use crate::model::visible::escape;
use crate::model::{Fault, Marks, Report, Standing, Student};
use crate::score;

pub struct Parcel<'a> {
    class: &'a GradedClass,
    zip: ZipWriter<Cursor<Vec<u8>>>,
    pub reached: usize,
    /// A sentence for each student who gets nothing.
    pub unreached: Vec<String>,
}

pub fn unpackable(error: impl Into<io::Error>) -> Fault {
    Fault::while_trying("pack the feedback")(error.into())
}

impl<'a> Parcel<'a> {
    pub fn new(class: &'a GradedClass) -> Self {
        let zip = ZipWriter::new(Cursor::new(Vec::new()));
        Self { class, zip, reached: 0, unreached: Vec::new() }
    }

    pub fn add(&mut self, name: &str, bytes: &[u8], readers: usize) -> Result<(), Fault> {
        self.zip.start_file(name, SimpleFileOptions::default()).map_err(unpackable)?;
        self.reached += readers;
        self.zip.write_all(bytes).map_err(unpackable)
    }

    pub fn pass_over(&mut self, students: &[&Student], why: &str) {
        for Student { name, id, .. } in students {
            let who = if name == id { escape(id) } else { escape(format!("{name} ({id})")) };
            self.unreached.push(format!("{who}: {why}."));
        }
    }

    pub fn finish(self) -> Result<Vec<u8>, Fault> {
        Ok(self.zip.finish().map_err(unpackable)?.into_inner())
    }

    /// What all these students may read together. `None`, with the reason noted, if they must wait.
    pub fn report_for(&mut self, students: &[&Student]) -> Result<Option<Report>, BatchError> {
        let GradedClass { store, manifest } = self.class;
        let mut reports = Vec::new();
        for student in students {
            if manifest.doubts.contains_key(&student.id) {
                self.pass_over(students, "it is unclear whose work it is");
                return Ok(None);
            }
            let Some(report) = store.result(&student.id)?.filter(|it| it.score.is_some()) else {
                let who = if students.len() > 1 { "a member of the team has" } else { "they have" };
                self.pass_over(students, &format!("{who} no final score yet"));
                return Ok(None);
            };
            reports.push(report);
        }
        let shared = in_common(reports).filter(|report| report.score.is_some());
        if shared.is_none() {
            self.pass_over(students, "their scores were set one by one, and they share one page");
        }
        Ok(shared.map(|report| report.for_student()))
    }
}

/// The first report, without what is not the same in the others.
fn in_common(mut reports: Vec<Report>) -> Option<Report> {
    let others: Vec<Standing> = reports.drain(1..).filter_map(|report| report.student).collect();
    let mut report = reports.pop()?;
    let Some(standing) = report.student.as_mut().filter(|_| !others.is_empty()) else {
        return Some(report);
    };
    standing.student.name = standing.student.team.clone().unwrap_or_default();
    report.target = escape(&standing.student.name);
    let mut differs = false;
    if others.iter().any(|other| other.adjustments != standing.adjustments) {
        standing
            .adjustments
            .retain(|one| others.iter().all(|other| other.adjustments.contains(one)));
        differs = true;
    }
    if others.iter().any(|other| other.timing != standing.timing) {
        (standing.timing, differs) = (None, true);
    }
    if others.iter().any(|other| other.marks != standing.marks) {
        report.cases.retain(|case| !standing.marks.cases.contains_key(&case.id));
        (standing.marks, differs) = (Marks::default(), true);
    }
    if differs {
        let note = "The whole team gets this page, so it leaves out what differs between members. \
                    Your own grade on the course site may be another.";
        report.notes.push(note.into());
        score::conclude(&mut report);
    }
    Some(report)
}

//! The zip that goes back to a course site, and what may go in it.

use std::collections::BTreeMap;
use std::path::Path;

use super::layout::SiteList;
use crate::class::entry::Handover;
use crate::files::{Bundle, Packed};
use crate::model::visible::escape;
use crate::model::{
    Annotation, CommandError, FEEDBACK_PAGE, FEEDBACK_TEXT, Fault, Marks, Report, Review, Standing,
    Student,
};
use crate::report::{Appearance, html, terminal};
use crate::score;

pub struct Feedback {
    pub zip: Vec<u8>,
    pub reached: usize,
    /// A sentence for each student who gets nothing.
    pub unreached: Vec<String>,
    pub warnings: Vec<String>,
    /// How to upload it, in the order that works.
    pub steps: Vec<String>,
}

/// One submission as the download had it, and the students whose result it gave.
pub struct Handed<'a> {
    pub origin: Handover,
    /// Never empty.
    pub students: Vec<&'a Student>,
}

impl Handed<'_> {
    /// Whether the download filed it under this student, rather than a team or a teammate.
    pub(super) fn is_filed_under(&self, student: &Student) -> bool {
        self.origin.person.as_ref() == Some(&student.id)
    }
}

/// A graded class, as far as its feedback needs it.
pub struct Returns<'a> {
    /// The output folder, for messages.
    pub folder: &'a Path,
    pub submissions: &'a [Handed<'a>],
    pub listing: &'a SiteList,
    /// Why it is unclear whose mark this is, by student id.
    pub doubts: &'a BTreeMap<String, Review>,
    pub result_of: &'a dyn Fn(&Student) -> Result<Option<Report>, CommandError>,
}

pub struct Parcel<'a> {
    pub(super) class: &'a Returns<'a>,
    files: Bundle,
    reached: usize,
    unreached: Vec<String>,
    pub(super) warnings: Vec<String>,
    pub steps: Vec<String>,
}

pub fn unpackable(error: std::io::Error) -> Fault {
    Fault::while_trying("pack the feedback")(error)
}

impl<'a> Parcel<'a> {
    pub fn new(class: &'a Returns<'a>) -> Self {
        let (files, unreached, warnings, steps) = Default::default();
        Self { class, files, reached: 0, unreached, warnings, steps }
    }

    /// `reason` follows the output folder's name.
    pub fn refuse(&self, reason: &str) -> CommandError {
        CommandError::Unusable(format!("{} {reason}", self.class.folder.display()))
    }

    pub(super) fn add(&mut self, name: &str, bytes: impl Into<Vec<u8>>, readers: usize) {
        self.files.add(name, Packed::text(bytes));
        self.reached += readers;
    }

    /// Each with the student's page, and the same as text.
    pub fn add_a_folder_each<'s>(
        &mut self,
        students: impl Iterator<Item = &'s Student>,
    ) -> Result<(), CommandError> {
        for student in students {
            let Some(report) = self.report_for(&[student])? else { continue };
            let (page, text) =
                (html::feedback::render(&report), terminal::render(&report, Appearance::PLAIN));
            self.add(&format!("{}/{FEEDBACK_PAGE}", student.id), page, 1);
            self.add(&format!("{}/{FEEDBACK_TEXT}", student.id), text, 0);
        }
        self.steps.push("Send each student their own folder, and nobody the whole zip.".into());
        Ok(())
    }

    pub fn pass_over(&mut self, students: &[&Student], why: &str) {
        for Student { name, id, .. } in students {
            let who = if name == id { escape(id) } else { escape(format!("{name} ({id})")) };
            self.unreached.push(format!("{who}: {why}."));
        }
    }

    pub fn finish(self) -> Result<Feedback, Fault> {
        let Self { files, reached, unreached, warnings, steps, .. } = self;
        Ok(Feedback { zip: files.zip().map_err(unpackable)?, reached, unreached, warnings, steps })
    }

    /// What all these students may read together. `None`, with the reason noted, if they must wait.
    pub(super) fn report_for(
        &mut self,
        students: &[&Student],
    ) -> Result<Option<Report>, CommandError> {
        let mut reports = Vec::new();
        for student in students {
            if self.class.doubts.contains_key(&student.id) {
                self.pass_over(students, "it is unclear whose work it is");
                return Ok(None);
            }
            let Some(report) = (self.class.result_of)(student)?.filter(|it| it.score.is_some())
            else {
                let who = if students.len() > 1 { "a member of the team has" } else { "they have" };
                self.pass_over(students, &format!("{who} no final score yet"));
                return Ok(None);
            };
            reports.push(report);
        }
        let shared = in_common(reports);
        if shared.is_none() {
            self.pass_over(students, "their scores were set one by one, and they share one page");
        }
        Ok(shared.map(|report| report.for_student()))
    }
}

/// The first report, without what is not the same in the others.
fn in_common(mut reports: Vec<Report>) -> Option<Report> {
    let has_one_score = reports.iter().all(|report| report.score == reports[0].score);
    let others: Vec<Standing> = reports.drain(1..).filter_map(|report| report.student).collect();
    let mut report = reports.pop()?;
    if others.is_empty() {
        return Some(report);
    }
    let Some(standing) = report.student.as_mut() else { return Some(report) };
    standing.student = Student { team: standing.student.team.take(), ..Student::default() };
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
        let Marks { cases, comment, annotations } = &mut standing.marks;
        let is_shared =
            |id: &String| others.iter().all(|it| it.marks.cases.get(id) == cases.get(id));
        report.cases.retain(|case| is_shared(&case.id));
        if others.iter().any(|other| other.marks.comment != *comment) {
            comment.clear();
        }
        // Whether an item counts here can depend on what one member alone was given.
        let plain = |it: &Annotation| Annotation { counts: false, ..it.clone() };
        let have = |other: &Standing, one: &Annotation| {
            other.marks.annotations.iter().any(|it| plain(it) == plain(one))
        };
        annotations.retain(|one| others.iter().all(|other| have(other, one)));
        annotations.iter_mut().for_each(|one| one.counts &= is_shared(&one.case));
        differs = true;
    }
    if differs {
        let note = "The whole team gets this page, so it leaves out what differs between members. \
                    Your own grade is on the course site.";
        report.notes.push(note.into());
        let own = report.score;
        score::conclude(&mut report);
        report.score?;
        // What is left adds up to a score that none of them need have.
        if !has_one_score || report.score != own {
            report.score = None;
        }
    }
    Some(report)
}

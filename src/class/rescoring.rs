//! A student's result as the stored work and the staff folder make it now. Nothing here writes.

use super::conclusion::{Assessor, Conclusion};
use super::entry::{Entry, fingerprint};
use super::staff::is_about_marks;
use super::store::{Store, record_of};
use super::summary::Brief;
use super::visible_cases::VisibleCases;
use crate::model::visible::{as_source, clipped};
use crate::model::{CommandError, Listing, Place, Report, SOURCES_FOLDER, Status, Student, Text};
use crate::submission::SourceCopy;

/// Of a line that staff have commented on.
const LINES_BEFORE: usize = 2;
const WIDEST_LINE: usize = 400;

pub struct Rescored {
    pub brief: Brief,
    pub report: Option<Report>,
    /// The name of the version that it is of. `None` for an earlier result.
    version: Option<String>,
}

impl Rescored {
    /// A digest of what was graded, as a mark names it.
    pub fn work(&self) -> Option<String> {
        let record = record_of(self.report.as_ref()?);
        Some(record.map(|record| fingerprint::of_record(&record.files)).unwrap_or_default())
    }

    pub fn sources(&self, store: &Store, entry: &Entry) -> Option<SourceCopy> {
        let report = self.report.as_ref()?;
        match &self.version {
            Some(version) => store.sources(&entry.folder(), version, report),
            None => shown_sources(store, report),
        }
    }
}

/// For each of the entry's students, what a batch that ran nothing would enter.
pub fn rescore(
    assessor: Assessor,
    store: &Store,
    entry: &Entry,
) -> Result<Vec<Rescored>, CommandError> {
    let absent = |student, status| {
        let brief = Brief::absent(assessor, student, status);
        Rescored { brief, report: None, version: None }
    };
    if !entry.has_work() {
        return Ok(entry.students.iter().map(|it| absent(it, Status::Missing)).collect());
    }
    let mut attempts = vec![None; entry.versions.len()];
    loop {
        let conclude = |student| assessor.conclude(entry, student, &attempts);
        let place = match entry.students.iter().map(conclude).collect::<Result<Vec<_>, usize>>() {
            Err(place) => place,
            Ok(conclusions) => {
                let one = |Conclusion { report, counted, .. }| Rescored {
                    brief: Brief::of(assessor.manifest, &report),
                    report: Some(report),
                    version: Some(entry.versions[counted].name.clone()),
                };
                return Ok(conclusions.into_iter().map(one).collect());
            }
        };
        let stored = store.attempt(&entry.folder(), &entry.versions[place].name)?;
        attempts[place] = stored.filter(|old| {
            assessor.is_of(entry, place, old)
                && old.basis.suite == assessor.manifest.suite.fingerprint
        });
        if attempts[place].is_none() {
            break;
        }
    }
    let outdated = |student| {
        let Some(report) = earlier_result(assessor, store, (entry, student), None)? else {
            return Ok(absent(student, Status::NotGraded));
        };
        let brief = Brief::of(assessor.manifest, &report).outdated(assessor, entry);
        Ok(Rescored { brief, report: Some(report), version: None })
    };
    entry.students.iter().map(outdated).collect()
}

/// The last result of a student whose work is not graded now, with what staff have said since. It
/// must not go on showing a case that has since been hidden.
pub fn earlier_result(
    assessor: Assessor,
    store: &Store,
    (entry, student): (&Entry, &Student),
    visible: Option<&VisibleCases>,
) -> Result<Option<Report>, CommandError> {
    let is_theirs =
        |report: &Report| report.student.as_ref().is_some_and(|it| it.student.team == student.team);
    let Some(mut report) = store.result(&student.id)?.filter(is_theirs) else { return Ok(None) };
    if let Some(visible) = visible {
        visible.sort_cases(&mut report);
        visible.sort_asides(&mut report);
    }
    let timing = report.student.as_mut().and_then(|standing| standing.timing.take());
    let held = report.review.take().filter(|review| !is_about_marks(review));
    assessor.give_to(student, &mut report);
    let untimed = assessor.time(entry, timing.filter(|it| it.commit.is_some()), &mut report);
    assessor.decide(&mut report, untimed.or(held));
    Ok(Some(report))
}

/// The copy in the student's own folder, if it is of this result.
pub fn shown_sources(store: &Store, report: &Report) -> Option<SourceCopy> {
    let folder = store.student_folder(&report.student.as_ref()?.student.id);
    SourceCopy::load(&folder.join(SOURCES_FOLDER), &record_of(report)?.sources)
}

/// Gives each comment its line. Only what the student's own copy holds can be quoted.
pub fn quote_lines(report: &mut Report, sources: Option<&SourceCopy>) {
    let Some((standing, sources)) = report.student.as_mut().zip(sources) else { return };
    for in_one_file in standing.marks.annotations.chunk_by_mut(|one, next| one.file == next.file) {
        let Some(text) = sources.file(&in_one_file[0].file).map(Text::of_file) else { continue };
        let lines: Vec<&str> = text.lines().collect();
        for annotation in in_one_file.iter_mut().filter(|it| !it.is_stale) {
            let Some(line) = annotation.line.filter(|&line| line <= lines.len()) else { continue };
            let first = line.saturating_sub(LINES_BEFORE).max(1);
            let shown = |line: &&str| clipped(as_source(line).as_bytes(), WIDEST_LINE);
            annotation.listing = Some(Listing {
                place: Place { file: clipped(annotation.file.as_bytes(), WIDEST_LINE), line },
                first,
                lines: lines[first - 1..line].iter().map(shown).collect(),
            });
        }
    }
}

//! The class's pages as they would be if the marks were published now, with what markers need on them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;

use serde::Serialize;
use strum::VariantArray;

use super::papers::Papers;
use super::saved::SavedRows;
use super::suite::SuiteChange;
use crate::class::entry::{Entry, fingerprint};
use crate::class::identical;
use crate::class::rescoring::quote_lines;
use crate::class::site::Site;
use crate::class::staff::{Statement, Topic, as_row, is_about_marks};
use crate::class::store::{Store, listed_sources, record_of};
use crate::class::summary::class_of;
use crate::model::{CommandError, Report, StaffSheet, Status};
use crate::report::html::marking::{Downloads, Marking, Toolbar};
use crate::report::html::names::Name;
use crate::report::html::overview;
use crate::report::html::staff::{self, Dossier, Seat};
use crate::sheet::Moment;

/// How many are offered.
const MOST_COMMENTS: usize = 500;
const MOST_COMMITS: usize = 50;

pub struct Pages<'a> {
    pub papers: &'a Papers,
    pub store: &'a Store,
    pub saved: &'a SavedRows,
    /// Tells this class from others that a browser has marked.
    pub key: &'a str,
    pub version: String,
    /// Why the last publication failed.
    pub trouble: Option<&'a str>,
}

/// Which form of a student's page.
#[derive(Clone, Copy)]
pub struct PageForm {
    /// Whether what is saved there is for one member of a team alone.
    pub is_own: bool,
    /// Whether the browser has the source already.
    pub is_update: bool,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EarlierComment<'a> {
    text: &'a str,
    case: &'a str,
    item: &'a str,
}

impl Pages<'_> {
    fn bar(&self) -> Toolbar<'_> {
        let Papers { finder, manifest, suite_change, .. } = self.papers;
        let ids =
            self.saved.lost.iter().filter_map(|(_, lost)| finder.members(&lost.subject).pop());
        let rows = BTreeSet::from_iter(ids.filter_map(|id| Some(self.papers.places.get(&id)?[0])));
        let unwritten = self.trouble.map(|why| {
            format!("The marks are saved, but the pages and sheets in the folder lag behind: {why}")
        });
        Toolbar {
            key: self.key,
            version: &self.version,
            unmarked: if manifest.suite.manual_cases.is_empty() {
                None
            } else {
                Some(self.papers.unmarked().len())
            },
            notices: suite_change.iter().map(|it| it.sentence().into()).chain(unwritten).collect(),
            with_lost_rows: rows.into_iter().filter_map(|row| self.name(row)).collect(),
        }
    }

    fn name(&self, row: usize) -> Option<Name<'_>> {
        let student = &self.papers.briefs.get(row)?.row.student;
        Some(Name {
            name: &student.name,
            id: &student.id,
            has_namesake: self.papers.has_namesake[row],
        })
    }

    pub fn class(&self) -> Result<String, CommandError> {
        let Papers { briefs, manifest, copies, staff, .. } = self.papers;
        let mut class = class_of(briefs.clone(), manifest, self.store)?;
        identical::remark_on(&mut class.rows, copies);
        let downloads = Downloads {
            has_gradebook: staff.bytes(Topic::Gradebook).is_some(),
            is_from_moodle: manifest.site == Site::Moodle,
        };
        Ok(overview::render_for_markers(&class, self.bar(), downloads))
    }

    /// All that the student would get. `None` if they have no result.
    pub fn feedback(&self, id: &str) -> Result<Option<Report>, CommandError> {
        let Some((result, entry)) = self.papers.result_of(self.store, id)? else { return Ok(None) };
        let sources = result.sources(self.store, entry);
        Ok(result.report.map(|mut report| {
            quote_lines(&mut report, sources.as_ref());
            report.for_student()
        }))
    }

    /// `None` if there is no such student.
    pub fn student(&self, id: &str, form: PageForm) -> Result<Option<String>, CommandError> {
        let Self { papers, store, .. } = *self;
        let Some((result, entry)) = papers.result_of(store, id)? else { return Ok(None) };
        let (copy, work, report) =
            (result.sources(store, entry), result.work(), result.report.as_ref());
        let listed = report.and_then(record_of).map_or(&[][..], |record| &record.sources);
        let read = |path: &str| {
            Ok(copy.as_ref().and_then(|it| it.file(path)).ok_or(ErrorKind::NotFound)?.into())
        };
        let mut row = [result.brief.row.clone()];
        identical::remark_on(&mut row, &papers.copies);
        let (subjects, cases) = (papers.subjects_of(id), &papers.manifest.suite.manual_cases);
        let shown = |(sheet, statement): (StaffSheet, &Statement)| {
            as_row((sheet, statement), statement.subject != subjects[0], work.as_deref(), cases)
        };
        let mut rows = Vec::new();
        for &sheet in StaffSheet::VARIANTS {
            let said = BTreeSet::from_iter(&subjects)
                .into_iter()
                .flat_map(|it| papers.binder.of(sheet, it));
            rows.extend(said.filter(|it| !it.value.is_empty()).map(|it| shown((sheet, it))));
        }
        let lost = self.saved.lost.iter().filter(|(_, it)| subjects.contains(&it.subject));
        let waits_for_marks = report.and_then(|it| it.review.as_ref()).is_some_and(is_about_marks);
        let marking = Marking {
            bar: self.bar(),
            is_own: form.is_own && subjects[0] != subjects[1],
            team: row[0].student.team.as_deref(),
            is_update: form.is_update,
            edition: fingerprint::of((&work, listed)),
            cases,
            rows,
            lost: lost.map(|(sheet, statement)| shown((*sheet, statement))).collect(),
            withdrawn: papers.history.withdrawn(id),
            needs_settling: !waits_for_marks
                && !matches!(
                    row[0].status,
                    Status::Graded | Status::BuildFailed | Status::BadArchive
                ),
            deadline: papers.terms.general_due().map(ToString::to_string),
            minds_time: papers.terms.minds_time(),
            commits: self.commits(entry)?,
            work,
        };
        let [place, _] = papers.places[id];
        let neighbours = [place.checked_sub(1), Some(place + 1)].map(|row| self.name(row?));
        let seat = Seat::new(&row[0], &papers.manifest.suite.name, neighbours);
        let (sources, history) = (&listed_sources(listed, read), papers.history.marks(id));
        Ok(Some(staff::render_for_markers(
            &seat,
            &Dossier { report, sources, history, stamp: "" },
            &marking,
        )))
    }

    /// The id and the date of the newest. `None` if the work is no repository.
    fn commits(&self, entry: &Entry) -> Result<Option<Vec<[String; 2]>>, CommandError> {
        let Some(branches) = entry.origin.as_ref().and_then(|it| it.branches.as_ref()) else {
            return Ok(None);
        };
        let log = self.store.log(&self.store.work_folder(&entry.folder()), branches)?;
        let mut all =
            Vec::from_iter(log.into_iter().flatten().flat_map(|log| log.commits.into_values()));
        all.sort_by_key(|commit| Reverse(commit.second));
        let zone = self.papers.terms.time_zone();
        let dated =
            all.into_iter().map(|it| [it.id, Moment::at(it.second, zone.clone()).to_string()]);
        Ok(Some(dated.take(MOST_COMMITS).collect()))
    }

    /// The most used first.
    pub fn earlier_comments(&self) -> Vec<EarlierComment<'_>> {
        let mut counts: HashMap<EarlierComment, usize> = HashMap::new();
        let all =
            self.papers.binder.all(StaffSheet::Comments).filter_map(|it| it.annotation.as_deref());
        // One that is in a case without an item is hidden with that case, and would not be where it is used again.
        for one in all.filter(|it| !it.text.is_empty() && it.case.is_empty() == it.item.is_empty())
        {
            *counts
                .entry(EarlierComment { text: &one.text, case: &one.case, item: &one.item })
                .or_default() += 1;
        }
        let mut ranked =
            Vec::from_iter(counts.into_iter().map(|(comment, count)| (Reverse(count), comment)));
        ranked.sort();
        ranked.into_iter().map(|(_, comment)| comment).take(MOST_COMMENTS).collect()
    }

    pub fn suite_change(&self) -> Option<SuiteChange> {
        self.papers.suite_change
    }

    /// Whether an edit by hand has taken rows that were saved here, and nobody has said that it was meant.
    pub fn has_lost_rows(&self) -> bool {
        !self.saved.lost.is_empty()
    }

    pub fn are_marked_together(&self, one: &str, other: &str) -> bool {
        self.papers.subjects_of(one)[0] == self.papers.subjects_of(other)[0]
    }

    /// The id of the first who lacks a mark after this student, going round, and who is not `taken`.
    pub fn next_unmarked(&self, after: &str, taken: &[String]) -> Option<String> {
        let start = self.papers.places.get(after).map_or(0, |&[row, _]| row);
        let mut rows = self.papers.unmarked();
        rows.sort_by_key(|&row| row < start);
        let passed = || taken.iter().map(String::as_str).chain([after]);
        let mut ids = rows.into_iter().map(|row| &self.papers.briefs[row].row.student.id);
        ids.find(|id| !passed().any(|other| self.are_marked_together(id, other))).cloned()
    }
}

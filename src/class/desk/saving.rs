//! One save: checked by the batch's own reading and scoring, and then written to the staff folder.

use serde::Deserialize;
use strum::VariantArray;

use super::papers::Papers;
use super::saved::SavedRows;
use crate::class::people::Subject;
use crate::class::staff::{Amender, Decisions, Reader, Setback, Statement, Topic};
use crate::class::store::{HistoryLine, Store, now};
use crate::class::summary::Brief;
use crate::model::visible::is_deceptive;
use crate::model::{Amendment, Annotation, CommandError, StaffSheet, Text};
use crate::sheet::LARGEST_SHEET;

const MOST_CHANGES: usize = 500;
const LONGEST_NAME: usize = 100;

/// What a marker asks to have saved. All of it is, or none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Saving {
    /// The id of the student whose page it was made on.
    pub student: String,
    /// A digest of the work that the page showed.
    work: Option<String>,
    marker: String,
    pub changes: Vec<Amendment>,
}

/// A save that was found sound.
pub struct Approved {
    pub undo: Vec<Amendment>,
    /// Each with all the rows that the subject now has there.
    rows: Vec<(StaffSheet, Subject, Vec<Statement>)>,
    withdrawals: Vec<HistoryLine>,
    briefs: Vec<Brief>,
}

fn refused<T>(message: impl Into<String>) -> Result<T, Setback> {
    Err(Setback::Refused(message.into()))
}

impl Saving {
    fn touches(&self, sheet: StaffSheet) -> bool {
        self.changes.iter().any(|change| change.sheet == sheet)
    }

    pub fn is_marking(&self) -> bool {
        self.touches(StaffSheet::Marks) || self.touches(StaffSheet::Comments)
    }

    pub fn approve(&self, papers: &Papers, store: &Store) -> Result<Approved, Setback> {
        let (id, marker) = (&self.student, self.marker.trim());
        if marker.is_empty()
            || marker.chars().count() > LONGEST_NAME
            || marker.contains(is_deceptive)
        {
            return refused(format!("Give your name, in up to {LONGEST_NAME} plain letters."));
        } else if self.changes.len() > MOST_CHANGES {
            return refused(format!("One save can change up to {MOST_CHANGES} rows."));
        }
        let Some((result, entry)) = papers.result_of(store, id)? else {
            return refused("This student is no longer in the class.");
        };
        let work = result.work();
        let is_repository = entry.origin.as_ref().is_some_and(|origin| origin.branches.is_some());
        let names_a_commit = |it: &Amendment| it.sheet == StaffSheet::Commits && it.to.is_some();
        if self.is_marking() && work != self.work {
            return refused(
                "Other work of theirs is graded now. Reload their page, and read that.",
            );
        } else if !is_repository && self.changes.iter().any(names_a_commit) {
            return refused("Their work is no git repository.");
        } else if self.touches(StaffSheet::Marks) && papers.staff.is_behind(Topic::Marks) {
            return Err(Setback::Hindered("An edit to marks.csv is still to be taken in.".into()));
        }
        let sources = std::cell::LazyCell::new(|| result.sources(store, entry));
        let has_place = |Annotation { file, line, .. }: &Annotation| {
            let has_line = |bytes| Text::of_file(bytes).lines().count() >= line.unwrap_or(0);
            file.is_empty() || sources.as_ref().and_then(|it| it.file(file)).is_some_and(has_line)
        };
        let suite = &papers.manifest.suite;
        let mut amender = Amender {
            reader: Reader::new(
                &papers.finder,
                (&suite.manual_cases, suite.max_score, &papers.terms),
            ),
            subjects: papers.subjects_of(id),
            marker,
            when: jiff::Timestamp::now().strftime("%F %T UTC").to_string(),
            work: work.as_deref(),
            has_place: &has_place,
        };
        let (before, mut after) = (papers.said_around(id), papers.said_around(id));
        let undo = amender.amend(&mut after, &self.changes)?;
        let mut briefs = Vec::new();
        for entry in papers.entries_around(id) {
            let rescored = papers.rescore(store, entry, &after).map_err(|error| match error {
                CommandError::Unusable(why) => Setback::Refused(why),
                fault => fault.into(),
            });
            briefs.extend(rescored?.into_iter().map(|it| it.brief));
        }
        let mut withdrawals = Vec::new();
        for (subject, what) in amender.withdrawn(&before, &after) {
            let line =
                |student| HistoryLine::Withdrawal { student, at: now(), withdrawn: what.clone() };
            withdrawals.extend(papers.finder.members(&subject).into_iter().map(line));
        }
        let rows = changed_rows(papers, amender.subjects.into(), &after);
        Ok(Approved { undo, rows, withdrawals, briefs })
    }
}

fn changed_rows(
    papers: &Papers,
    mut subjects: Vec<Subject>,
    after: &Decisions,
) -> Vec<(StaffSheet, Subject, Vec<Statement>)> {
    subjects.dedup();
    let mut all = Vec::new();
    for &sheet in StaffSheet::VARIANTS {
        for subject in &subjects {
            let own = after.of(Topic::of(sheet)).iter().filter(|it| it.subject == *subject);
            let own = Vec::from_iter(own.cloned());
            if own != papers.binder.of(sheet, subject) {
                all.push((sheet, subject.clone(), own));
            }
        }
    }
    all
}

impl Approved {
    pub fn sheets(&self) -> Vec<StaffSheet> {
        let mut sheets = Vec::from_iter(self.rows.iter().map(|(sheet, ..)| *sheet));
        sheets.dedup();
        sheets
    }

    /// After a setback, `papers` may have what the disk lacks, and must be read again.
    pub fn write(
        self,
        papers: &mut Papers,
        store: &Store,
        saved: &mut SavedRows,
    ) -> Result<(), Setback> {
        for sheet in self.sheets() {
            let mut earlier = Vec::new();
            for (_, subject, after) in self.rows.iter().filter(|(other, ..)| *other == sheet) {
                earlier.push((papers.binder.of(sheet, subject).to_vec(), after));
                papers.binder.put(sheet, subject, after.clone());
            }
            let (topic, bytes) = (Topic::of(sheet), papers.binder.file(sheet));
            if bytes.len() as u64 > LARGEST_SHEET {
                return refused(format!("{} would be larger than a sheet may be.", topic.file()));
            }
            papers.staff.save_one(topic, bytes).map_err(CommandError::from)?;
            earlier.iter().for_each(|(before, after)| saved.note(sheet, before, after));
        }
        for brief in self.briefs {
            let [row, _] = papers.places[&brief.row.student.id];
            papers.briefs[row] = brief;
        }
        Ok(papers.history.append(store, self.withdrawals).map_err(CommandError::from)?)
    }
}

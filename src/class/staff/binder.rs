//! The sheets of decisions, divided by whom each row is about, so that a change to one student's rows
//! needs no work on the others'. The rows are always written in the order of the ids.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::amending::{cells_of, has_work};
use super::comments;
use super::consultation::SheetKind;
use super::decisions::Decisions;
use super::folder::Topic;
use super::marks::{COMMENT, OUT_OF};
use super::statement::{MARKER, Statement, WHEN, under};
use crate::class::people::Subject;
use crate::model::{ManualCase, StaffRow, StaffSheet};
use crate::report::grades_csv::spreadsheet::{self, guarded};

pub struct Binder {
    sections: Vec<Section>,
    fixes: Vec<Statement>,
}

struct Section {
    sheet: StaffSheet,
    header: Vec<String>,
    statements: BTreeMap<Subject, Vec<Statement>>,
    /// The same, as the file has them.
    lines: BTreeMap<Subject, Vec<u8>>,
}

/// All that marking could come to fill in. A new column changes every line, which git cannot merge.
fn header(sheet: StaffSheet, cases: &[ManualCase], has_teams: bool) -> Vec<String> {
    let named = |headings: &[&str]| Vec::from_iter(headings.iter().map(|it| (*it).to_owned()));
    let mut header = match sheet {
        StaffSheet::Adjustments => named(&["student", "points", "reason", "score", MARKER, WHEN]),
        StaffSheet::Comments => named(&comments::HEADINGS),
        StaffSheet::Extensions => named(&["student", "until", MARKER, WHEN]),
        StaffSheet::Commits => named(&["student", "commit", MARKER, WHEN]),
        StaffSheet::Marks => {
            let ids = Vec::from_iter(cases.iter().map(|case| guarded(&case.id)));
            let maximums = ids.iter().map(|id| format!("{id}{OUT_OF}")).collect();
            [named(&["student"]), ids, named(&[COMMENT, "work"]), maximums, named(&[MARKER])]
                .concat()
        }
    };
    if has_teams {
        header.push("team".into());
    }
    header
}

fn as_csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    spreadsheet::lines(rows).expect("rows of one width, written to memory")
}

impl Section {
    /// False if the header had to grow for them.
    fn lay_out(&mut self, subject: &Subject) -> bool {
        let own = (SheetKind::of(self.sheet).rows)(&self.statements[subject]);
        let mut rows = under(&self.header, &own);
        let header = rows.remove(0);
        self.lines.insert(subject.clone(), as_csv(rows));
        std::mem::replace(&mut self.header, header).len() == self.header.len()
    }

    fn lay_out_all(&mut self) {
        let subjects = Vec::from_iter(self.statements.keys().cloned());
        while subjects.iter().filter(|subject| !self.lay_out(subject)).count() > 0 {}
    }
}

impl Binder {
    pub fn new(mut decisions: Decisions, cases: &[ManualCase], has_teams: bool) -> Self {
        let section = |&sheet: &StaffSheet| {
            let (header, mut statements) = (header(sheet, cases, has_teams), BTreeMap::new());
            for statement in std::mem::take(decisions.of_mut(Topic::of(sheet))) {
                statements.entry(statement.subject.clone()).or_insert(Vec::new()).push(statement);
            }
            let mut section = Section { sheet, header, statements, lines: BTreeMap::new() };
            section.lay_out_all();
            section
        };
        let sections = StaffSheet::VARIANTS.iter().map(section).collect();
        Self { sections, fixes: decisions.fixes }
    }

    fn section(&self, sheet: StaffSheet) -> &Section {
        &self.sections[sheet as usize]
    }

    pub fn of(&self, sheet: StaffSheet, subject: &Subject) -> &[Statement] {
        self.section(sheet).statements.get(subject).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self, sheet: StaffSheet) -> impl Iterator<Item = &Statement> {
        self.section(sheet).statements.values().flatten()
    }

    /// All that bears on the marks of these, who are in the order of the sheets.
    pub fn about(&self, subjects: &[Subject]) -> Decisions {
        let mut part = Decisions::default();
        for &sheet in StaffSheet::VARIANTS {
            let own = subjects.iter().flat_map(|subject| self.of(sheet, subject));
            part.of_mut(Topic::of(sheet)).extend(own.cloned());
        }
        // Once anyone's commit is named, every repository is graded by its commits.
        let anothers = self.all(StaffSheet::Commits).find(|it| !subjects.contains(&it.subject));
        part.of_mut(Topic::Commits).extend(anothers.cloned());
        part.fixes.clone_from(&self.fixes);
        part
    }

    /// Makes these the subject's statements.
    pub fn put(&mut self, sheet: StaffSheet, subject: &Subject, statements: Vec<Statement>) {
        let section = &mut self.sections[sheet as usize];
        section.statements.insert(subject.clone(), statements);
        if !section.lay_out(subject) {
            section.lay_out_all();
        }
    }

    pub fn file(&self, sheet: StaffSheet) -> Vec<u8> {
        let Section { header, lines, .. } = self.section(sheet);
        let mut bytes = as_csv([header.clone()]);
        bytes.reserve(lines.values().map(Vec::len).sum());
        lines.values().for_each(|own| bytes.extend_from_slice(own));
        spreadsheet::finished(bytes)
    }
}

/// For a page. `work` is a digest of what is graded.
pub fn as_row(
    (sheet, statement): (StaffSheet, &Statement),
    is_own: bool,
    work: Option<&str>,
    cases: &[ManualCase],
) -> StaffRow {
    let is_for_other_work = !statement.work().is_empty() && work != Some(statement.work());
    let is_out_of_other =
        |case: &ManualCase| case.id == statement.about && Some(case.points) != statement.out_of;
    let is_stale =
        has_work(sheet, statement) && (is_for_other_work || cases.iter().any(is_out_of_other));
    StaffRow { sheet, is_own, cells: cells_of(sheet, statement), is_stale }
}

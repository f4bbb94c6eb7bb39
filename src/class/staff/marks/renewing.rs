//! Writes `marks.csv`, the sheet to fill in, with all the marks that have been given.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::COMMENT;
use crate::class::entry::{Entry, fingerprint};
use crate::class::people::{Finder, Subject};
use crate::class::staff::folder::{StaffFolder, Topic};
use crate::class::staff::given::Brought;
use crate::class::staff::statement::{Statement, StatementKey};
use crate::model::{CommandError, ManualCase};
use crate::report::grades_csv::spreadsheet::{cell, guarded};
use crate::sheet::{HeadedSheet, Heading, SheetRow};

/// A row of the sheet.
struct Line {
    subject: Subject,
    name: String,
    team: String,
    /// Of what is graded, or of what its marks were given for.
    work: String,
    statements: Vec<Statement>,
}

impl Line {
    fn cells(&self, cases: &[ManualCase]) -> Vec<String> {
        let value = |about: &str| {
            self.statements.iter().find(|it| it.about == about).map_or("", |it| &it.value)
        };
        let mut cells = vec![cell(self.subject.label()), cell(&self.name), cell(&self.team)];
        cells.extend(cases.iter().map(|case| value(&case.id).to_owned()));
        cells.extend([guarded(value(COMMENT)), self.work.clone()]);
        cells
    }
}

/// Brings the sheet to fill in up to date. `work_of` gives a digest of what is graded.
pub fn renew_own_sheet(
    marks: &[Statement],
    staff: &mut StaffFolder,
    (finder, cases): (&Finder, &[ManualCase]),
    entries: &[&Entry],
    work_of: &dyn Fn(&Subject) -> Option<String>,
) -> Result<(), CommandError> {
    if cases.is_empty() {
        return Ok(());
    }
    let lines = lines(marks, cases, entries, work_of);
    let mut header = ["student", "name", "team"].map(String::from).to_vec();
    header.extend(cases.iter().map(|case| cell(&case.id)).chain([COMMENT.into(), "work".into()]));
    let (mut rows, sheet) =
        (Vec::from_iter(lines.iter().map(|it| it.cells(cases))), staff.sheet(Topic::OwnSheet)?);
    if let Some(sheet) = sheet {
        let table = HeadedSheet::new(&sheet, &[])?;
        let is_behind =
            !staff.given.is_own_sheet_edited || has_fallen_behind(staff, &table, &lines)?;
        if !is_behind || !keep_notes(&table, finder, &lines, &mut header, &mut rows) {
            return Ok(());
        }
    }
    staff.put_rows(Topic::OwnSheet, [vec![header], rows].concat())?;
    let digest = fingerprint::of_sheet(staff.bytes(Topic::OwnSheet).unwrap_or_default());
    let statements: Vec<Statement> = lines.into_iter().flat_map(|line| line.statements).collect();
    let last = staff.given.own_sheet.iter().flat_map(|it| &it.statements);
    let last: HashMap<StatementKey, &String> = last.map(|it| (it.key(), &it.value)).collect();
    for now in &statements {
        if let Some(old) = last.get(&now.key()).filter(|old| ***old != now.value) {
            staff.given.overtaken.insert((now.key(), (*old).clone()));
        }
    }
    let is_as_typed = |it: &&Statement| {
        staff.given.typed.contains(&it.key()) && last.get(&it.key()) == Some(&&it.value)
    };
    staff.given.typed = statements.iter().filter(is_as_typed).map(Statement::key).collect();
    (staff.given.own_sheet, staff.given.is_own_sheet_edited) =
        (Some(Brought { digest, statements }), false);
    Ok(())
}

/// A team has one, and so has each member with a mark of their own.
fn lines(
    marks: &[Statement],
    cases: &[ManualCase],
    entries: &[&Entry],
    work_of: &dyn Fn(&Subject) -> Option<String>,
) -> Vec<Line> {
    let mut by_subject: HashMap<&Subject, Vec<Statement>> = HashMap::new();
    // A mark out of other points could mean either of two things.
    let is_shown = |it: &&Statement| {
        let fits = |case: &ManualCase| case.id == it.about && Some(case.points) == it.out_of;
        cases.iter().any(fits) || it.about == COMMENT && !it.value.is_empty()
    };
    for statement in marks.iter().filter(is_shown) {
        by_subject.entry(&statement.subject).or_default().push(statement.clone());
    }
    let (mut lines, mut teams) = (Vec::new(), HashSet::new());
    for entry in entries.iter().filter(|entry| entry.has_work()) {
        let team = entry.first().team.clone();
        let mut subjects = Vec::new();
        if let Some(team) = team.clone().filter(|team| teams.insert(team.clone())) {
            let names = Vec::from_iter(entry.students.iter().map(|student| &*student.name));
            subjects.push((Subject::Team(team), names.join(" & ")));
        }
        let own =
            entry.students.iter().map(|it| (Subject::Student(it.id.clone()), it.name.clone()));
        subjects
            .extend(own.filter(|(subject, _)| team.is_none() || by_subject.contains_key(subject)));
        for (subject, name) in subjects {
            let (mut statements, graded) = (
                by_subject.remove(&subject).unwrap_or_default(),
                work_of(&subject).unwrap_or_default(),
            );
            let works = statements.iter().map(Statement::work);
            let work = works
                .into_iter()
                .find(|it| !it.is_empty() && *it != graded)
                .map_or(graded.clone(), String::from);
            for mark in statements.iter_mut().filter(|it| it.about != COMMENT) {
                mark.work = Some(work.clone());
            }
            lines.push(Line {
                subject,
                name,
                team: team.clone().unwrap_or_default(),
                work,
                statements,
            });
        }
    }
    lines
}

/// Carries staff's own columns into the new rows. False if something of theirs would be lost, or if
/// they made the sheet themselves and keep notes in it.
fn keep_notes(
    table: &HeadedSheet,
    finder: &Finder,
    lines: &[Line],
    header: &mut Vec<String>,
    rows: &mut [Vec<String>],
) -> bool {
    let Some(old) = table.header else { return table.rows.is_empty() };
    let is_ours = |column: usize| {
        [Heading::Comment, Heading::Work].iter().any(|&it| table.columns(it).any(|at| at == column))
            || header.iter().any(|ours| ours.to_lowercase() == old.cell(column).to_lowercase())
    };
    let own: Vec<usize> = (0..old.cells.len()).filter(|&column| !is_ours(column)).collect();
    if !table.unread(&[]).is_empty()
        || !own.is_empty() && table.columns(Heading::Work).next().is_none()
    {
        return false;
    }
    let places: HashMap<&Subject, usize> =
        lines.iter().enumerate().map(|(at, it)| (&it.subject, at)).collect();
    let mut notes: HashMap<usize, &SheetRow> = HashMap::new();
    for &row in table.rows.iter().filter(|row| own.iter().any(|&it| !row.cell(it).is_empty())) {
        let place = finder.of_row(&table.whom(row), true).ok().and_then(|it| places.get(&it));
        if place.is_none_or(|&place| notes.insert(place, row).is_some()) {
            return false;
        }
    }
    header.extend(own.iter().map(|&column| old.cell(column).into()));
    for (place, row) in rows.iter_mut().enumerate() {
        row.extend(
            own.iter().map(|&column| notes.get(&place).map_or("", |it| it.cell(column)).into()),
        );
    }
    true
}

/// One that staff have saved is written anew only then.
fn has_fallen_behind(
    staff: &StaffFolder,
    table: &HeadedSheet,
    lines: &[Line],
) -> Result<bool, CommandError> {
    let marks = |all: &mut dyn Iterator<Item = &Statement>| -> BTreeSet<(StatementKey, String)> {
        all.map(|it| (it.key(), it.value.clone())).collect()
    };
    let present = marks(&mut staff.given.own_sheet.iter().flat_map(|it| &it.statements));
    let works = table
        .column(Heading::Work)?
        .map(|column| BTreeSet::from_iter(table.rows.iter().map(|row| row.cell(column))));
    Ok(table.rows.len() < lines.len()
        || present != marks(&mut lines.iter().flat_map(|line| &line.statements))
        || works.is_some_and(|works| lines.iter().any(|line| !works.contains(&*line.work))))
}

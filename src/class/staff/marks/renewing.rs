//! Writes `marks.csv`, the sheet to fill in, with all the marks that have been given.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{COMMENT, rows};
use crate::class::entry::{Entry, fingerprint};
use crate::class::people::{Finder, Subject};
use crate::class::staff::folder::{StaffFolder, Topic};
use crate::class::staff::given::Brought;
use crate::class::staff::reader::ManualCase;
use crate::class::staff::statement::{Statement, StatementKey};
use crate::model::CommandError;
use crate::report::grades_csv::spreadsheet::{cell, guarded};
use crate::sheet::{Heading, Table};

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

/// Notes which work each new mark is for, and brings the sheet to fill in up to date.
/// `graded` has a digest of each student's.
pub fn bind_marks(
    marks: &mut [Statement],
    staff: &mut StaffFolder,
    (finder, cases): (&Finder, &[ManualCase]),
    entries: &[&Entry],
    graded: &HashMap<String, String>,
) -> Result<(), CommandError> {
    let work_of =
        |subject: &Subject| finder.members(subject).iter().find_map(|id| graded.get(id).cloned());
    let mut has_changed = false;
    for mark in marks.iter_mut().filter(|it| it.about != COMMENT && it.work().is_empty()) {
        mark.work = work_of(&mark.subject);
        has_changed |= mark.work.is_some();
    }
    if has_changed {
        staff.put_rows(Topic::Marks, rows(marks))?;
    }
    if cases.is_empty() {
        return Ok(());
    }
    let lines = lines(marks, cases, entries, &work_of);
    if staff.given.is_own_sheet_edited && !needs_renewing(staff, cases, &lines)? {
        return Ok(());
    }
    let mut header = ["student", "name", "team"].map(String::from).to_vec();
    header.extend(cases.iter().map(|case| cell(&case.id)).chain([COMMENT.into(), "work".into()]));
    staff.put_rows(
        Topic::OwnSheet,
        [header].into_iter().chain(lines.iter().map(|it| it.cells(cases))).collect(),
    )?;
    let digest = fingerprint::of_sheet(staff.bytes(Topic::OwnSheet).unwrap_or_default());
    let statements: Vec<Statement> = lines.into_iter().flat_map(|line| line.statements).collect();
    let last = staff.given.own_sheet.iter().flat_map(|it| &it.statements);
    let last: HashMap<StatementKey, &String> = last.map(|it| (it.key(), &it.value)).collect();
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

/// One that staff have saved is written anew only if it has fallen behind, and all that it holds
/// is in the staff folder.
fn needs_renewing(
    staff: &StaffFolder,
    cases: &[ManualCase],
    lines: &[Line],
) -> Result<bool, CommandError> {
    let Some(sheet) = staff.sheet(Topic::OwnSheet)? else { return Ok(true) };
    let table = Table::new(&sheet, &[])?;
    let headings = table.header.iter().flat_map(|header| &header.cells).map(|it| it.trim());
    let is_ours = |heading: &str| {
        ["student", "name", "team", COMMENT, "work"].contains(&heading)
            || cases.iter().any(|case| cell(&case.id) == heading)
    };
    if !headings.clone().all(is_ours) || !table.unread(&[]).is_empty() {
        return Ok(false);
    }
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

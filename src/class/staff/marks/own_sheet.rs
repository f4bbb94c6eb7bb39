//! `marks.csv`, for staff to fill in where it lies. It counts whenever they have changed it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{COMMENT, ManualCase, rows};
use crate::class::entry::{Entry, fingerprint};
use crate::class::people::{Finder, Subject};
use crate::class::staff::decisions::{Consultation, Decisions, MARK_SHEETS};
use crate::class::staff::folder::{Options, StaffFolder, Topic};
use crate::class::staff::given::Brought;
use crate::class::staff::giving::Offer;
use crate::class::staff::statement::{Statement, StatementKey};
use crate::model::CommandError;
use crate::report::grades_csv::spreadsheet::{cell, guarded};
use crate::sheet::{Sheet, Table};
use crate::sys::files;

impl Consultation<'_> {
    pub fn marks(&mut self, given: &[Options]) -> Result<Vec<Statement>, CommandError> {
        let mut ours = self.kept(MARK_SHEETS)?;
        let own_path = files::resolve(&self.staff.path(Topic::OwnSheet));
        let is_own = |sheet: &&Sheet| files::resolve(&sheet.path) == own_path;
        let is_named = given.iter().flat_map(|it| it.sheets(Topic::Marks)).any(|it| is_own(&it));
        let before: HashMap<StatementKey, String> =
            ours.iter().map(|it| (it.key(), it.value.clone())).collect();
        self.take_own_sheet(&mut ours, is_named)?;
        let just_typed: Vec<Statement> =
            ours.iter().filter(|it| before.get(&it.key()) != Some(&it.value)).cloned().collect();
        let mut spared: HashSet<StatementKey> = self.staff.given.typed.iter().cloned().collect();
        if is_named {
            spared.extend(
                self.staff.given.own_sheet.iter().flat_map(|it| &it.statements).map(Statement::key),
            );
        }
        for options in given {
            let sheets =
                Vec::from_iter(options.sheets(Topic::Marks).into_iter().filter(|it| !is_own(it)));
            self.give(MARK_SHEETS, (options, &sheets), &spared, &mut ours)?;
        }
        let now: HashMap<StatementKey, &Statement> = ours.iter().map(|it| (it.key(), it)).collect();
        for typed in just_typed {
            if let Some(other) = now.get(&typed.key()).filter(|other| other.value != typed.value) {
                let (one, two) = (typed.shown_whole(), other.shown());
                let message = format!(
                    "{} says {one}, and {} says {two}; make them agree",
                    typed.place, other.place
                );
                return Err(CommandError::Unusable(message));
            }
        }
        Ok(ours)
    }

    /// Unlike another sheet, it drops nothing by lacking what it never had.
    fn take_own_sheet(
        &mut self,
        ours: &mut Vec<Statement>,
        is_named: bool,
    ) -> Result<(), CommandError> {
        let Some(digest) = self.staff.bytes(Topic::OwnSheet).map(fingerprint::of_sheet) else {
            return Ok(());
        };
        let last = self.staff.given.own_sheet.clone();
        if self.reader.cases.is_empty() && !is_named
            || last.as_ref().is_some_and(|it| it.digest == digest)
        {
            return Ok(());
        }
        let Some(sheet) = self.staff.sheet(Topic::OwnSheet)? else { return Ok(()) };
        let (finder, now) = (self.reader.finder, self.read(MARK_SHEETS, &sheet, false)?);
        let kept: HashMap<StatementKey, &Statement> =
            ours.iter().map(|it| (it.key(), it)).collect();
        let differs =
            |it: &&Statement| kept.get(&it.key()).is_some_and(|kept| kept.value != it.value);
        if last.is_none()
            && !is_named
            && let Some(other) = now.iter().find(differs)
        {
            return Err(CommandError::Unusable(format!(
                "{} says {}, but {} says otherwise, and nothing shows which is newer; give the first \
                 with --marks if it counts, or delete it",
                other.place,
                other.shown_whole(),
                self.staff.path(Topic::Marks).display()
            )));
        }
        let renewed = |it: Statement| Statement { subject: finder.renewed(&it.subject), ..it };
        let before: Vec<Statement> =
            last.unwrap_or_default().statements.into_iter().map(renewed).collect();
        let values: HashMap<StatementKey, &String> =
            before.iter().map(|it| (it.key(), &it.value)).collect();
        let typed = &self.staff.given.typed;
        let prefilled = values.keys().filter(|key| !typed.contains(key)).cloned().collect();
        let spared = kept.keys().filter(|key| !values.contains_key(key)).cloned().collect();
        let is_typed = |it: &&Statement| {
            typed.contains(&it.key()) || values.get(&it.key()) != Some(&&it.value)
        };
        self.staff.given.typed = now.iter().filter(is_typed).map(Statement::key).collect();
        self.staff.given.own_sheet = Some(Brought { digest, statements: now.clone() });
        self.staff.given.is_own_sheet_edited = true;
        self.accept(MARK_SHEETS, &sheet, ours, Offer { now, before, prefilled, spared })
    }
}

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

impl Decisions {
    /// Notes which work each new mark is for, and brings the sheet to fill in up to date.
    /// `graded` has a digest of each student's.
    pub fn bind_marks(
        &mut self,
        staff: &mut StaffFolder,
        (finder, cases): (&Finder, &[ManualCase]),
        entries: &[&Entry],
        graded: &HashMap<String, String>,
    ) -> Result<(), CommandError> {
        let work_of = |subject: &Subject| {
            finder.members(subject).iter().find_map(|id| graded.get(id).cloned())
        };
        let mut has_changed = false;
        for mark in self.marks.iter_mut().filter(|it| it.about != COMMENT && it.work().is_empty()) {
            mark.work = work_of(&mark.subject);
            has_changed |= mark.work.is_some();
        }
        if has_changed {
            staff.put_rows(Topic::Marks, rows(&self.marks))?;
        }
        if cases.is_empty() {
            return Ok(());
        }
        let lines = self.lines(cases, entries, &work_of);
        if staff.given.is_own_sheet_edited && !needs_renewing(staff, cases, &lines)? {
            return Ok(());
        }
        let mut header = ["student", "name", "team"].map(String::from).to_vec();
        header
            .extend(cases.iter().map(|case| cell(&case.id)).chain([COMMENT.into(), "work".into()]));
        staff.put_rows(
            Topic::OwnSheet,
            [header].into_iter().chain(lines.iter().map(|it| it.cells(cases))).collect(),
        )?;
        let digest = fingerprint::of_sheet(staff.bytes(Topic::OwnSheet).unwrap_or_default());
        let statements: Vec<Statement> =
            lines.into_iter().flat_map(|line| line.statements).collect();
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
        &self,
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
        for statement in self.marks.iter().filter(is_shown) {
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
            subjects.extend(
                own.filter(|(subject, _)| team.is_none() || by_subject.contains_key(subject)),
            );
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
        .column(crate::sheet::Heading::Work)?
        .map(|column| BTreeSet::from_iter(table.rows.iter().map(|row| row.cell(column))));
    Ok(table.rows.len() < lines.len()
        || present != marks(&mut lines.iter().flat_map(|line| &line.statements))
        || works.is_some_and(|works| lines.iter().any(|line| !works.contains(&*line.work))))
}

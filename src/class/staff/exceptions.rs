//! The extensions and the commits: rows of a student and one value.

use std::collections::HashMap;

use jiff::tz::TimeZone;

use super::deadline::{Extension, Terms};
use super::reader::Reader;
use super::statement::{Statement, is_signature, tabulated};
use crate::class::people::Subject;
use crate::model::{CommandError, some_of};
use crate::report::grades_csv::spreadsheet::guarded;
use crate::sheet::{DateOrder, HeadedSheet, Heading, Moment, Sheet, SheetRow};

const EXCUSED: &str = "excused";

struct Pairs<'a> {
    table: HeadedSheet<'a>,
    column: usize,
}

impl<'a> Pairs<'a> {
    fn of(sheet: &'a Sheet, heading: Heading, reader: &Reader) -> Result<Self, CommandError> {
        let usual = format!("student,{}", heading.usual());
        let table = reader.table(sheet, &usual, &[Heading::Student, heading])?;
        if table.header.is_none()
            && let Some(row) = table.rows.iter().find(|row| row.cell(1).is_empty())
        {
            let message = format!("cannot read {:?} as {usual}", row.cells.join(","));
            return Err(sheet.complain(Some(row), message));
        }
        Ok(Self { column: table.required(heading, &usual)?, table })
    }

    fn written(&self, row: &'a SheetRow) -> &'a str {
        row.cell(self.column).trim_start_matches('\'')
    }

    /// `read` is given a cell, and a way to complain of it.
    fn statements(
        &self,
        reader: &mut Reader,
        read: impl Fn(&str, &dyn Fn(&str) -> CommandError, &mut Reader) -> Result<String, CommandError>,
    ) -> Result<Vec<Statement>, CommandError> {
        let Self { table, column } = self;
        let (sheet, others) = (table.sheet, reader.others(table, &[*column]));
        let (mut all, mut values, mut empty) = (Vec::new(), HashMap::new(), Vec::new());
        for &row in &table.rows {
            let (written, label) = (self.written(row), table.whom(row).label().to_owned());
            if row.is_wider_than(table.width()) {
                let message = "this row has too many cells; put text that holds a comma in quotes";
                return Err(sheet.complain(Some(row), message));
            } else if written.is_empty() {
                empty.push(format!("{} ({label:?})", row.cell_name(*column)));
                continue;
            }
            let complain =
                |why: &str| sheet.complain_at(row, *column, format!("{written:?} {why}"));
            let (value, subject) = (read(written, &complain, reader)?, reader.subject(table, row)?);
            match values.insert(subject.clone(), value.clone()) {
                None => all.push(Statement::new(subject, "", value).at(table, row, &others)),
                Some(other) if other == value => {}
                Some(_) => {
                    return Err(sheet.complain(
                        Some(row),
                        format!("an earlier row is for {label:?} too; keep one"),
                    ));
                }
            }
        }
        if !empty.is_empty() && !reader.is_kept {
            let (place, cells) = (sheet.place(None), some_of(empty.into_iter(), 6));
            reader.notes.push(format!(
                "{place}: these cells are empty, or merged, and say nothing: {cells}"
            ));
        }
        Ok(all)
    }
}

pub fn read_extensions(sheet: &Sheet, reader: &mut Reader) -> Result<Vec<Statement>, CommandError> {
    let (pairs, terms) = (Pairs::of(sheet, Heading::Until, reader)?, reader.terms);
    let cells = pairs.table.rows.iter().map(|row| pairs.written(row));
    let order = DateOrder::shown_by(cells, terms.general_due());
    let is_a_time = |cell: &str| {
        let dated = [cell.to_owned(), format!("2000-01-01 {cell}")];
        !cell.is_empty()
            && dated.iter().any(|it| {
                [DateOrder::DayFirst, DateOrder::MonthFirst]
                    .iter()
                    .any(|&order| Moment::parse(it, &TimeZone::UTC, order).is_ok())
            })
    };
    let table = &pairs.table;
    let others = table.other_columns(&[pairs.column]).into_iter();
    for column in others.filter(|&column| !is_signature(table, column)) {
        if let Some(row) =
            table.rows.iter().find(|row| !reader.is_kept && is_a_time(row.cell(column)))
        {
            let message = format!(
                "{:?} may be the extension or a part of it too; keep one column of dates",
                row.cell(column)
            );
            return Err(sheet.complain_at(row, column, message));
        }
    }
    pairs.statements(reader, |written, complain, reader| {
        if written.eq_ignore_ascii_case(EXCUSED) {
            return Ok(EXCUSED.into());
        } else if Moment::is_bare_midnight(written) {
            return Err(complain(
                "is the midnight that starts that day, and also how a spreadsheet saves a date with \
                 no time; write 23:59 on the last day that counts",
            ));
        }
        let Some(deadline) = terms.general_due() else {
            reader.refuse_if_new(complain("needs a deadline to be measured from; give --deadline too"))?;
            return Ok(Moment::parse(written, &TimeZone::UTC, order).map_err(|it| complain(&it))?.written());
        };
        let until = Moment::parse_after(written, deadline, order).map_err(|why| complain(&why))?;
        if until.second < deadline.second {
            reader.refuse_if_new(complain(&format!("is before the deadline, {deadline}; mend it, or remove the row")))?;
        }
        Ok(until.written())
    })
}

pub fn read_commits(sheet: &Sheet, reader: &mut Reader) -> Result<Vec<Statement>, CommandError> {
    Pairs::of(sheet, Heading::Commit, reader)?.statements(reader, |written, complain, _| {
        // A spreadsheet makes 1.23E+07 of an id such as 1230e4.
        let is_mangled = written.contains('+') && written.replace(',', ".").parse::<f64>().is_ok();
        if is_mangled || written.contains(|it: char| it.is_whitespace() || "~^:?*[\\".contains(it)) {
            return Err(complain(
                "is not a commit's id, a branch or a tag; write at least an id's first 7 characters, \
                 in a column that the spreadsheet keeps as text",
            ));
        }
        Ok(written.into())
    })
}

fn rows(heading: Heading, statements: &[Statement]) -> Vec<Vec<String>> {
    let row = |it: &Statement| it.row(vec![(heading.usual().into(), guarded(&it.value))]);
    tabulated(&["student", heading.usual()], statements.iter().map(row).collect())
}

pub fn extension_rows(statements: &[Statement]) -> Vec<Vec<String>> {
    rows(Heading::Until, statements)
}

pub fn commit_rows(statements: &[Statement]) -> Vec<Vec<String>> {
    rows(Heading::Commit, statements)
}

/// Of a member's extension and their team's, the longer counts.
pub fn with_exceptions(
    terms: &Terms,
    extensions: &[Statement],
    commits: &[Statement],
    members: &dyn Fn(&Subject) -> Vec<String>,
) -> Result<Terms, CommandError> {
    let mut terms = terms.clone();
    let end = |extension: &Extension| match extension {
        Extension::Until(until) => until.second,
        Extension::Excused => i64::MAX,
    };
    for Statement { subject, value, place, .. } in extensions {
        let extension = if value == EXCUSED {
            Ok(Extension::Excused)
        } else {
            Moment::alone(value, &TimeZone::UTC).map(Extension::Until)
        };
        let extension =
            extension.map_err(|why| CommandError::Unusable(format!("{place}: {value:?} {why}")))?;
        for id in members(subject) {
            if terms.extensions.get(&id).is_none_or(|other| end(other) < end(&extension)) {
                terms.extensions.insert(id, extension.clone());
            }
        }
    }
    for Statement { subject, value, place, .. } in commits {
        for id in members(subject) {
            if terms.commits.insert(id.clone(), value.clone()).is_some_and(|other| other != *value)
            {
                let message = format!(
                    "{place}: another row names another commit for {id} or their team; keep one"
                );
                return Err(CommandError::Unusable(message));
            }
        }
    }
    Ok(terms)
}

//! Reads `--extensions` and `--commits`: rows of a student and one value.

use std::collections::BTreeMap;
use std::path::Path;

use super::terms::{Extension, Terms};
use crate::class::people::{Addressee, Finder};
use crate::model::CommandError;
use crate::sheet::{DateOrder, Moment, Sheet, SheetRow};

const SHORTEST_COMMIT: usize = 7;

struct Pairs<'a> {
    sheet: &'a Sheet,
    addressee: Addressee,
    column: usize,
    width: usize,
    rows: Vec<&'a SheetRow>,
}

impl<'a> Pairs<'a> {
    /// `headings` are those that the value's column may have, the usual one first.
    fn of(sheet: &'a Sheet, what: &str, headings: &[&str]) -> Result<Self, CommandError> {
        let usual = format!("student,{}", headings[0]);
        sheet.refuse_if_empty(what, &usual)?;
        let (header, rows) = sheet.header_and_rows(|row| Addressee::in_header(row).is_some());
        let rows: Vec<&SheetRow> = rows.collect();
        let Some(header) = header else {
            if let Some(row) = rows.iter().find(|row| row.cell(1).is_empty()) {
                let message = format!("cannot read {:?} as {usual}", row.cells.join(","));
                return Err(sheet.complain(Some(row), message));
            }
            return Ok(Self { sheet, addressee: Addressee::default(), column: 1, width: 2, rows });
        };
        let column = header.column(headings).ok_or_else(|| {
            let message = format!("no column is headed `{}`; head them {usual}", headings[0]);
            sheet.complain(Some(header), message)
        })?;
        let addressee = Addressee::in_header(header).unwrap_or_default();
        Ok(Self { sheet, addressee, column, width: header.cells.len(), rows })
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().map(|row| row.cell(self.column))
    }

    /// By student id. A row with no value says nothing. The error of `read` follows the cell.
    fn values<T: Clone + PartialEq>(
        &self,
        finder: &Finder,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<BTreeMap<String, T>, CommandError> {
        let mut values = BTreeMap::new();
        for &row in &self.rows {
            let complain = |message: String| self.sheet.complain(Some(row), message);
            let written = row.cell(self.column).trim_start_matches('\'');
            if row.is_wider_than(self.width) {
                let message = "this row has too many cells; put text that holds a comma in quotes";
                return Err(complain(message.into()));
            } else if written.is_empty() {
                continue;
            }
            let value = read(written).map_err(|why| complain(format!("{written:?} {why}")))?;
            for student in finder.of_row(row, self.addressee).map_err(complain)? {
                if values.insert(student.id.clone(), value.clone()).is_some_and(|it| it != value) {
                    let label = self.addressee.label(row);
                    return Err(complain(format!("an earlier row is for {label:?} too; keep one")));
                }
            }
        }
        Ok(values)
    }
}

pub fn extensions(
    path: &Path,
    finder: &Finder,
    terms: &Terms,
) -> Result<BTreeMap<String, Extension>, CommandError> {
    let sheet = Sheet::read(path)?;
    let pairs = Pairs::of(&sheet, "the extensions", &["until", "extension", "deadline", "due"])?;
    let (order, zone) = (DateOrder::shown_by(pairs.cells()), terms.time_zone());
    pairs.values(finder, |written| {
        if written.eq_ignore_ascii_case("excused") {
            return Ok(Extension::Excused);
        }
        let until = Moment::parse(written, &zone, order)?;
        match &terms.deadline {
            None => Err("needs a deadline to be measured from; give --deadline too".into()),
            Some(deadline) if until.second < deadline.second => {
                Err(format!("is before the deadline, {deadline}; mend it, or remove the row"))
            }
            Some(_) => Ok(Extension::Until(until)),
        }
    })
}

pub fn commits(path: &Path, finder: &Finder) -> Result<BTreeMap<String, String>, CommandError> {
    let sheet = Sheet::read(path)?;
    Pairs::of(&sheet, "the commits", &["commit", "sha", "hash"])?.values(finder, |written| {
        let is_hex = written.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !is_hex || !(SHORTEST_COMMIT..=64).contains(&written.len()) {
            return Err(format!(
                "is not a commit's id; write at least its first {SHORTEST_COMMIT} characters, in a \
                 column that the spreadsheet keeps as text"
            ));
        }
        Ok(written.to_ascii_lowercase())
    })
}

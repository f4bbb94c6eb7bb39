//! Canvas's gradebook export.

use crate::class::entry::site_student;
use crate::class::site::Site;
use crate::class::site::layout::{GradeRow, Layout, SiteList};
use crate::model::{CommandError, Student};
use crate::sheet::{Decimal, Sheet, SheetRow};

pub struct CanvasSheet<'a> {
    sheet: &'a Sheet,
    header_at: usize,
    id: usize,
    /// One column, or the last name's and the first's.
    names: Vec<usize>,
}

impl<'a> CanvasSheet<'a> {
    /// `None` for any other sheet.
    pub fn recognise(sheet: &'a Sheet) -> Option<Self> {
        sheet.rows.iter().take(10).enumerate().find_map(|(header_at, row)| {
            let in_parts = || Some(vec![row.column(&["lastname"])?, row.column(&["firstname"])?]);
            let names = row.column(&["student"]).map(|column| vec![column]).or_else(in_parts)?;
            Some(Self { sheet, header_at, id: row.column(&["id"])?, names })
        })
    }

    fn header(&self) -> &SheetRow {
        &self.sheet.rows[self.header_at]
    }

    fn below(&self) -> impl Iterator<Item = (usize, &SheetRow)> {
        self.sheet.rows.iter().enumerate().skip(self.header_at + 1)
    }

    fn people(&self) -> impl Iterator<Item = (usize, &SheetRow)> {
        self.below().filter(|(_, row)| !row.cell(self.id).is_empty())
    }

    pub fn listing(&self) -> SiteList {
        let logins = ["sisloginid", "sisuserid"].map(|name| self.header().column(&[name]));
        let person = |(_, row): (usize, &SheetRow)| {
            let name: Vec<&str> = self.names.iter().map(|&column| row.cell(column)).collect();
            let aliases = logins
                .iter()
                .flatten()
                .map(|&column| row.cell(column))
                .filter(|alias| !alias.is_empty());
            let login = Some(row.cell_in(logins[0])).filter(|login| !login.is_empty());
            Student {
                login: login.map(Into::into),
                email: login.filter(|login| login.contains('@')).map(Into::into),
                aliases: aliases.map(Into::into).collect(),
                ..site_student(name.join(", "), Some(row.label(self.id).into()))
            }
        };
        SiteList {
            site: Site::Canvas,
            is_blind: false,
            word: String::new(),
            people: self.people().map(person).collect(),
        }
    }

    /// `wanted` is the heading of the scores, or part of it.
    pub fn layout(&self, wanted: Option<&str>, suite: &str) -> Result<Layout, CommandError> {
        const ABOUT_THE_STUDENT: [&str; 6] =
            ["id", "sisuserid", "sisloginid", "integrationid", "rootaccount", "section"];
        let (sheet, header) = (self.sheet, self.header());
        let is_assignment = |column: &usize| {
            let bracketed =
                header.cell(*column).strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
            bracketed.is_some_and(|(_, id)| id.parse::<u64>().is_ok())
        };
        let assignments: Vec<usize> = (0..header.cells.len()).filter(is_assignment).collect();
        let column = match (wanted, &assignments[..]) {
            (Some(wanted), _) => Layout::named_column(sheet, header, wanted)?,
            (None, [only]) => *only,
            (None, []) => {
                return Err(sheet.complain(
                    Some(header),
                    "no heading ends in an assignment's number, as \"Homework (4567)\" does; name \
                     the column with --column",
                ));
            }
            // A heading that only mentions the suite may be another assignment's.
            (None, _) => Layout::titled_column(sheet, header, &assignments, suite)?,
        };
        let mut sent_back: Vec<usize> = ABOUT_THE_STUDENT
            .iter()
            .filter_map(|name| header.column(&[name]))
            .chain(self.names.clone())
            .collect();
        let marks = self.below().flat_map(|(_, row)| {
            (0..row.cells.len())
                .filter(|column| !sent_back.contains(column))
                .map(|column| row.cell(column))
        });
        let decimal = Decimal::shown_by(marks);
        sent_back.push(column);
        sent_back.sort_unstable();
        sent_back.dedup();
        // The row of maximums is the one with a label but no id, in any language.
        let maximums = self
            .below()
            .find(|(_, row)| row.cell(self.id).is_empty() && !row.cell(self.names[0]).is_empty());
        let maximum = maximums
            .map(|(_, row)| Layout::maximum_in(sheet, row, column, decimal))
            .transpose()?
            .flatten();
        let maximum = maximum.ok_or_else(|| {
            let message = "the sheet gives this column no maximum under Points Possible; give the \
                           assignment its points, and export the gradebook again";
            sheet.complain_at(header, column, message)
        })?;
        Ok(Layout {
            header_at: self.header_at,
            column,
            sent_back,
            maximum,
            decimal,
            writes_comma: decimal == Decimal::Comma,
            takes_words: true,
            rows: self.people().map(|(at, _)| GradeRow { at, is_locked: false }).collect(),
        })
    }
}

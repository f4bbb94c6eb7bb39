//! Moodle's grading worksheet. Its headings are translated, so columns are also found by what they
//! hold.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::status::WorksheetStatus;
use crate::class::entry::{site_student, team_letters};
use crate::class::site::Site;
use crate::class::site::layout::{GradeRow, Layout, SiteList};
use crate::model::{CommandError, Student, fixed_pattern, folded};
use crate::sheet::{Decimal, Sheet, SheetRow};

static DATE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\d\d.*\d[:h.]\d\d"));

const NO: [&str; 14] = [
    "no",
    "nein",
    "non",
    "nao",
    "nee",
    "nej",
    "nie",
    "ne",
    "nem",
    "nu",
    "hayir",
    "нет",
    "否",
    "いいえ",
];

/// "Participant" and "44441", in any language.
pub fn participant(cell: &str) -> Option<(&str, &str)> {
    let word = cell.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_a_word = word.contains(char::is_alphabetic)
        && !word.contains(|letter: char| letter.is_ascii_digit());
    if is_a_word && word.len() < cell.len() {
        Some((word.trim(), &cell[word.len()..]))
    } else {
        None
    }
}

pub struct Worksheet<'a> {
    sheet: &'a Sheet,
    header_at: usize,
    identifier: usize,
    /// Each participant's row, with its place in the sheet.
    rows: Vec<(usize, &'a SheetRow)>,
    maximum: Option<usize>,
}

impl<'a> Worksheet<'a> {
    /// `None` for any other sheet.
    pub fn recognise(sheet: &'a Sheet) -> Option<Self> {
        let is_wide =
            |row: &SheetRow| row.cells.iter().filter(|cell| !cell.trim().is_empty()).count() > 2;
        let header_at = sheet.rows.iter().position(is_wide)?;
        let header = &sheet.rows[header_at];
        let below =
            || sheet.rows.iter().enumerate().skip(header_at + 1).filter(|(_, row)| !row.is_blank());
        let identifier = header.column(&["identifier"]).or_else(|| {
            let (_, first) = below().next()?;
            (0..first.cells.len()).find(|&column| participant(first.cell(column)).is_some())
        })?;
        let rows = below().filter(|(_, row)| participant(row.cell(identifier)).is_some()).collect();
        let mut found = Self { sheet, header_at, identifier, rows, maximum: None };
        // The maximum is the last number that is the same on every row.
        let is_constant = |&column: &usize| {
            found.cells(column).next().is_some_and(|first| {
                Decimal::Point
                    .read(first)
                    .or(Decimal::Comma.read(first))
                    .is_ok_and(|value| value > 0.0)
                    && found.cells(column).all(|cell| cell == first)
            })
        };
        found.maximum = header
            .column(&["maximumgrade"])
            .or_else(|| (identifier + 2..header.cells.len()).rfind(is_constant));
        Some(found)
    }

    /// A roster of logins such as `student1` has the same first column, but no status and maximum.
    pub fn is_certain(&self) -> bool {
        self.maximum.is_some() && self.status().is_some() && !self.rows.is_empty()
    }

    fn header(&self) -> &SheetRow {
        &self.sheet.rows[self.header_at]
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |(_, row)| row.cell(column))
    }

    fn date_columns(&self) -> impl Iterator<Item = usize> {
        let after = self.maximum.map_or(usize::MAX, |maximum| maximum + 1);
        (after..self.header().cells.len())
            .filter(|&column| self.cells(column).all(|cell| cell == "-" || DATE.is_match(cell)))
    }

    fn status(&self) -> Option<usize> {
        let has_parts = |&column: &usize| {
            self.cells(column).all(|cell| [" -", " –", " —"].iter().any(|dash| cell.contains(dash)))
        };
        self.header()
            .column(&["status"])
            .or_else(|| (self.identifier + 1..self.maximum?).find(has_parts))
    }

    /// `submissions` are the names in the download, by which a translated Group column is known.
    pub fn listing(&self, submissions: &[&str]) -> SiteList {
        let (header, status) = (self.header(), self.status());
        // Under blind marking the status comes straight after the identifier.
        let next = Some(self.identifier + 1).filter(|&next| {
            Some(next) != status && self.maximum.is_none_or(|maximum| next + 1 < maximum)
        });
        let name = header
            .column(&["fullname"])
            .or(next.filter(|&next| Some(next) != header.column(&["group"])));
        let submissions: HashSet<String> =
            submissions.iter().map(|name| team_letters(name)).collect();
        let explained = |column: usize| {
            let named: HashSet<String> = self.cells(column).map(team_letters).collect();
            named.intersection(&submissions).filter(|name| !name.is_empty()).count()
        };
        let by_content = || {
            let columns = (self.identifier + 1..self.maximum?.saturating_sub(1))
                .filter(|&column| Some(column) != name);
            columns
                .max_by_key(|&column| explained(column))
                .filter(|&column| explained(column) > name.map_or(0, explained))
        };
        let group = header.column(&["group"]).or_else(by_content);
        let logins = [header.column(&["username"]), header.column(&["idnumber"])];
        // That of the submission comes before that of the grade.
        let dated: Vec<usize> = self.date_columns().collect();
        let modified =
            header.column(&["lastmodifiedsubmission"]).or(dated.iter().rev().nth(1).copied());
        let person = |&(_, row): &(usize, &SheetRow)| {
            let (word, number) = participant(row.cell(self.identifier)).unwrap_or_default();
            let cell = |column: Option<usize>| column.map_or("", |column| row.cell(column));
            let address = header
                .column(&["emailaddress"])
                .into_iter()
                .chain(self.identifier + 1..status.or(self.maximum).unwrap_or(0))
                .map(|column| row.cell(column))
                .find(|cell| cell.contains('@'));
            let aliases =
                logins.map(cell).into_iter().chain(address).filter(|alias| !alias.is_empty());
            let name = Some(cell(name)).filter(|name| !name.is_empty()).unwrap_or(word);
            let said = WorksheetStatus::read(cell(status));
            Student {
                late: said.is_late,
                delay: said.delay,
                has_site_extension: said.has_extension,
                draft: said.is_draft,
                login: Some(cell(logins[0])).filter(|it| !it.is_empty()).map(Into::into),
                email: address.map(Into::into),
                site_time: Some(cell(modified))
                    .filter(|it| !matches!(*it, "" | "-"))
                    .map(Into::into),
                team: Some(cell(group)).filter(|team| !matches!(*team, "" | "-")).map(Into::into),
                aliases: aliases.map(Into::into).collect(),
                ..site_student(name.into(), Some(number.into()))
            }
        };
        SiteList {
            site: Site::Moodle,
            is_blind: name.is_none(),
            word: self.cells(self.identifier).find_map(participant).unwrap_or_default().0.into(),
            people: self.rows.iter().map(person).collect(),
        }
    }

    /// `wanted` is the heading of the scores, or part of it.
    pub fn layout(&self, wanted: Option<&str>) -> Result<Layout, CommandError> {
        let (sheet, header) = (self.sheet, self.header());
        let no_maximum = || {
            sheet.complain(
                Some(header),
                "the sheet gives no one maximum grade; set the assignment to be graded in points",
            )
        };
        let maximum_at = self.maximum.ok_or_else(no_maximum)?;
        let column = match wanted {
            Some(wanted) => Layout::named_column(sheet, header, wanted)?,
            None => {
                header.column(&["grade"]).or(maximum_at.checked_sub(1)).ok_or_else(no_maximum)?
            }
        };
        let decimal = Decimal::shown_by(self.cells(maximum_at).chain(self.cells(column)));
        let maximums = self
            .rows
            .iter()
            .map(|(_, row)| Layout::maximum_in(sheet, row, maximum_at, decimal))
            .collect::<Result<Vec<_>, _>>()?;
        let maximum = maximums
            .first()
            .copied()
            .flatten()
            .filter(|first| maximums.iter().all(|other| *other == Some(*first)));
        let after = maximum_at + 1..header.cells.len();
        let modified = header.column(&["lastmodifiedgrade"]).or_else(|| self.date_columns().last());
        // A marking workflow puts its own column before the one that says whether a grade is
        // locked.
        let locks: Vec<usize> = header
            .column(&["gradecanbechanged"])
            .map_or_else(|| after.take(2).collect(), |column| vec![column]);
        let row = |&(at, row): &(usize, &SheetRow)| GradeRow {
            at,
            is_locked: locks.iter().any(|&column| NO.contains(&&*folded(row.cell(column)))),
        };
        let mut sent_back: Vec<usize> =
            [self.identifier, column].into_iter().chain(modified).collect();
        sent_back.sort_unstable();
        sent_back.dedup();
        Ok(Layout {
            header_at: self.header_at,
            column,
            sent_back,
            maximum: maximum.ok_or_else(no_maximum)?,
            decimal,
            // Moodle cuts 7,5 to 7 unless its own language has the comma, which the maximum shows.
            writes_comma: Decimal::shown_by(self.cells(maximum_at)) == Decimal::Comma,
            takes_words: false,
            rows: self.rows.iter().map(row).collect(),
        })
    }
}

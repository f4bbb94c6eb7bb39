//! What a course site's sheet says: who is on it, and where the scores go.

use serde::{Deserialize, Serialize};

use super::Site;
use crate::model::{CommandError, Points, Student};
use crate::sheet::{Decimal, Sheet, SheetRow};

/// The people on a gradebook, a row each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SiteList {
    pub site: Site,
    /// Whether the sheet withholds the names.
    pub is_blind: bool,
    /// What Moodle puts before each number, such as "Participant".
    pub word: String,
    pub people: Vec<Student>,
}

pub struct Layout {
    pub header_at: usize,
    /// The column to fill.
    pub column: usize,
    /// That one and those that the site needs. Any other would overwrite later work on the site.
    pub sent_back: Vec<usize>,
    /// What full marks are on the sheet.
    pub maximum: Points,
    pub decimal: Decimal,
    pub writes_comma: bool,
    /// Whether the site keeps a word such as `EX` for a grade, rather than saving it as 0.
    pub takes_words: bool,
    /// In the order of the listing's people.
    pub rows: Vec<GradeRow>,
}

pub struct GradeRow {
    /// Its place in the sheet.
    pub at: usize,
    pub is_locked: bool,
}

impl Layout {
    /// `None` for a maximum of 0, to which nothing can be scaled.
    pub fn maximum_in(
        sheet: &Sheet,
        row: &SheetRow,
        column: usize,
        decimal: Decimal,
    ) -> Result<Option<Points>, CommandError> {
        let cell = row.cell(column);
        let maximum = decimal.read(cell).map_err(|why| {
            sheet.complain(
                Some(row),
                format!("the maximum grade {cell:?} {why}; mend it, or download the sheet again"),
            )
        })?;
        Ok(Some(Points::nearest(maximum.min(1e9))).filter(|&maximum| maximum > Points::ZERO))
    }

    /// The column whose heading is `wanted` or, failing that, holds it.
    pub fn named_column(
        sheet: &Sheet,
        header: &SheetRow,
        wanted: &str,
    ) -> Result<usize, CommandError> {
        let all: Vec<usize> = (0..header.cells.len()).collect();
        Self::titled_column(sheet, header, &all, wanted).or_else(|unknown| {
            let partial =
                all.iter().filter(|&&column| plain(header.cell(column)).contains(&plain(wanted)));
            only(partial).ok_or(unknown)
        })
    }

    /// The one column `among` these that is headed `wanted`, apart from the number that Canvas
    /// adds.
    pub fn titled_column(
        sheet: &Sheet,
        header: &SheetRow,
        among: &[usize],
        wanted: &str,
    ) -> Result<usize, CommandError> {
        let title = |column: usize| {
            plain(
                header
                    .cell(column)
                    .rsplit_once(" (")
                    .map_or(header.cell(column), |(title, _)| title),
            )
        };
        let exact = among.iter().filter(|&&column| title(column) == plain(wanted));
        only(exact).ok_or_else(|| {
            let headings =
                among.iter().map(|&column| header.cell(column)).collect::<Vec<_>>().join(", ");
            sheet.complain(
                Some(header),
                format!("no one column is for {wanted:?}; give --column one of: {headings}"),
            )
        })
    }
}

fn plain(text: &str) -> String {
    text.to_lowercase().replace('_', " ")
}

fn only<'a>(mut columns: impl Iterator<Item = &'a usize>) -> Option<usize> {
    match (columns.next(), columns.next()) {
        (Some(&column), None) => Some(column),
        _ => None,
    }
}

//! A sheet with its columns known, and an account of whatever in it is not read.

use super::cells::{Sheet, SheetRow};
use super::headings::Heading;
use super::numbers::Decimal;
use crate::model::visible::{clipped, escape};
use crate::model::{BYTE_ORDER_MARK, CommandError, composed, folded, some_of};

/// How far down a header is looked for.
const MOST_TITLE_ROWS: usize = 30;

pub struct HeadedSheet<'a> {
    pub sheet: &'a Sheet,
    pub header: Option<&'a SheetRow>,
    /// Below the header, and not blank.
    pub rows: Vec<&'a SheetRow>,
    titles: Vec<&'a SheetRow>,
    headings: Vec<Option<Heading>>,
}

/// What a row says of the person or team that it is about.
#[derive(Default)]
pub struct Whom {
    /// Ids, numbers, logins and addresses, the surest first.
    pub labels: Vec<String>,
    pub name: Option<String>,
    pub team: Option<String>,
}

impl Whom {
    /// For messages.
    pub fn label(&self) -> &str {
        self.labels.first().or(self.name.as_ref()).or(self.team.as_ref()).map_or("", |it| it)
    }
}

fn headings_of(row: &SheetRow) -> Vec<Option<Heading>> {
    let mut all: Vec<Option<Heading>> = row.cells.iter().map(|cell| Heading::of(cell)).collect();
    // Beside "Vorname", "Name" is the family name; beside "Apellidos", "Nombre" is the first.
    let lacking = match [Heading::FirstName, Heading::LastName].map(|it| all.contains(&Some(it))) {
        [true, false] => Heading::LastName,
        [false, true] => Heading::FirstName,
        _ => return all,
    };
    if let Some(name) = all.iter_mut().find(|it| **it == Some(Heading::Name)) {
        *name = Some(lacking);
    }
    all
}

fn has_data(row: &SheetRow) -> bool {
    let is_a_number = |cell: &str| Decimal::Point.read(cell.trim_end_matches('%')).is_ok();
    row.cells.iter().any(|cell| cell.contains('@') || is_a_number(cell.trim()))
}

/// A student may be called Ad, a team Group and a role Student.
fn may_be_a_header(row: &SheetRow, is_first: bool) -> bool {
    let known: Vec<Heading> = headings_of(row).into_iter().flatten().collect();
    match known[..] {
        [_] if has_data(row) => false,
        [Heading::Team | Heading::FirstName | Heading::LastName] => is_first,
        _ => known.iter().any(|it| Heading::PERSON.contains(it) || *it == Heading::Team),
    }
}

impl<'a> HeadedSheet<'a> {
    /// `unheaded` are the columns of a sheet that has no header.
    pub fn new(sheet: &'a Sheet, unheaded: &[Heading]) -> Result<Self, CommandError> {
        let mut rows: Vec<&SheetRow> = sheet.rows.iter().filter(|row| !row.is_blank()).collect();
        let start = &rows[..rows.len().min(MOST_TITLE_ROWS)];
        // A title may have a word such as "Group:" in it, but the header has more.
        let known_words = |at: &usize| headings_of(start[*at]).into_iter().flatten().count();
        let headers = (0..start.len()).rev().filter(|&at| may_be_a_header(start[at], at == 0));
        let Some(at) = headers.max_by_key(known_words) else {
            let headings = unheaded.iter().copied().map(Some).collect();
            return Ok(Self { sheet, header: None, rows, titles: Vec::new(), headings });
        };
        let (header, titles) = (rows[at], rows[..at].to_vec());
        rows.drain(..=at);
        // Sheets that were pasted together repeat it.
        let headings = || header.cells.iter().map(String::as_str);
        rows.retain(|row| {
            !row.cells.iter().map(|it| it.trim_start_matches(BYTE_ORDER_MARK)).eq(headings())
        });
        let table =
            Self { sheet, header: Some(header), rows, titles, headings: headings_of(header) };
        table.check_titles(header)?;
        // Two blocks side by side. A person may have several numbers, but only one row.
        for heading in [Heading::Student, Heading::Name, Heading::FirstName, Heading::Login] {
            let filled: Vec<usize> =
                table.columns(heading).filter(|&it| table.is_filled(it)).collect();
            let stem = |column: &usize| folded(header.cell(*column));
            if filled.len() > 1 && filled[1..].iter().any(|other| stem(other) == stem(&filled[0])) {
                table.column(heading)?;
            }
        }
        Ok(table)
    }

    /// Sorting a sheet with its header leaves rows above that.
    fn check_titles(&self, header: &SheetRow) -> Result<(), CommandError> {
        let Some(first) = self.rows.first().copied().or(self.header) else { return Ok(()) };
        let least = first.filled().min(header.filled()).max(2);
        let may_be_a_row = |row: &&&SheetRow| {
            let is_full = row.filled() >= least || row.filled() > 2 && has_data(row);
            let is_a_header = headings_of(row).into_iter().flatten().count() > 1;
            (is_full || is_a_header) && !row.cell(0).ends_with(':')
        };
        match self.titles.iter().find(may_be_a_row) {
            Some(row) => Err(self.sheet.complain(
                Some(row),
                format!(
                    "{:?} stands above the header on line {}, and may be a row or a title; move \
                     it below, or delete it",
                    row.cells.join(","),
                    header.number
                ),
            )),
            None => Ok(()),
        }
    }

    pub fn width(&self) -> usize {
        self.headings.len()
    }

    pub fn columns(&self, heading: Heading) -> impl Iterator<Item = usize> {
        (0..self.width()).filter(move |&column| self.headings[column] == Some(heading))
    }

    pub fn is_filled(&self, column: usize) -> bool {
        self.rows.iter().any(|row| !row.cell(column).is_empty())
    }

    /// The one column with this heading. It is an error if two have something in them.
    pub fn column(&self, heading: Heading) -> Result<Option<usize>, CommandError> {
        let filled: Vec<usize> = self.columns(heading).filter(|&it| self.is_filled(it)).collect();
        match (&filled[..], self.header) {
            ([one, other, ..], Some(header)) => Err(self.sheet.complain_at(
                header,
                *other,
                format!(
                    "both {:?} and {:?} could be the `{}` column; keep one",
                    header.cell(*one),
                    header.cell(*other),
                    heading.usual()
                ),
            )),
            _ => Ok(filled.first().copied().or(self.columns(heading).next())),
        }
    }

    /// `usual` is the header to advise.
    pub fn required(&self, heading: Heading, usual: &str) -> Result<usize, CommandError> {
        self.column(heading)?.ok_or_else(|| {
            let message = format!("no column is headed `{}`; head them {usual}", heading.usual());
            self.sheet.complain(self.header, message)
        })
    }

    /// Those that are filled, under this heading.
    pub fn labels(&self, row: &SheetRow, heading: Heading) -> Vec<String> {
        let cells = self.columns(heading).map(|column| composed(row.label(column)));
        cells.filter(|cell| !cell.is_empty()).collect()
    }

    pub fn whom(&self, row: &SheetRow) -> Whom {
        let first = |heading| self.labels(row, heading).into_iter().next();
        let in_parts = match (first(Heading::FirstName), first(Heading::LastName)) {
            (Some(given), Some(whole)) if whole.starts_with(&format!("{given} ")) => Some(whole),
            (Some(given), Some(family)) => Some(format!("{given} {family}")),
            (one, other) => one.or(other),
        };
        let labels = Heading::PERSON[..4].iter().flat_map(|&it| self.labels(row, it));
        Whom {
            labels: labels.collect(),
            name: first(Heading::Name).or(in_parts),
            team: first(Heading::Team),
        }
    }

    /// The headed columns that are neither among `read` nor say whom a row is about.
    pub fn other_columns(&self, read: &[usize]) -> Vec<usize> {
        let says_whom = |it: Heading| Heading::PERSON.contains(&it) || it == Heading::Team;
        let is_other = |column: &usize| {
            !read.contains(column) && !self.headings[*column].is_some_and(says_whom)
        };
        (0..self.width()).filter(is_other).filter(|&column| self.is_filled(column)).collect()
    }

    /// A sentence for the titles, and one for these columns.
    pub fn unread(&self, columns: &[usize]) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.titles.is_empty() {
            let text = |row: &&SheetRow| clipped(row.cells.join(" ").trim().as_bytes(), 40);
            let titles = some_of(self.titles.iter().map(text), 4);
            let place = self.sheet.place(self.header);
            notes.push(format!("{place}: what stands above this header is not read: {titles}"));
        }
        if let Some(header) = self.header
            && !columns.is_empty()
        {
            let heading = |&column: &usize| match header.cell(column) {
                "" => format!("the one at {}", header.cell_name(column)),
                text => escape(text),
            };
            let (place, names) = (self.sheet.place(None), some_of(columns.iter().map(heading), 8));
            notes.push(format!("{place}: these columns change no mark: {names}"));
        }
        notes
    }
}

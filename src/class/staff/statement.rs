//! One thing that staff said: a row of a sheet, a cell of the marks, or a fix.

use serde::{Deserialize, Serialize};

use crate::class::people::Subject;
use crate::model::visible::{clipped, escape};
use crate::model::{Annotation, Points, folded};
use crate::report::grades_csv::spreadsheet::{guarded, unguarded};
use crate::sheet::{HeadedSheet, Heading, SheetRow};

/// Cells, each with its heading.
pub type Cells = Vec<(String, String)>;

/// The headings of who said it, and of when.
pub const MARKER: &str = "marker";
pub const WHEN: &str = "when";

pub fn is_signature(table: &HeadedSheet, column: usize) -> bool {
    table.columns(Heading::Marker).chain(table.columns(Heading::When)).any(|it| it == column)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub subject: Subject,
    /// What tells it from others of its subject: an adjustment's reason, or a mark's case.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// As the staff folder writes it.
    pub value: String,
    /// What it was given for. Empty for whatever is graded next, and `None` if the sheet does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub out_of: Option<Points>,
    /// Of a row of the comments. Its `about` is then a digest, and its `value` is for messages.
    #[serde(skip)]
    pub annotation: Option<Box<Annotation>>,
    /// The rest of its row, which is kept for staff.
    #[serde(skip)]
    pub cells: Cells,
    /// The file and line, or a fix's folder.
    #[serde(skip)]
    pub place: String,
}

pub type StatementKey = (Subject, String);

impl Statement {
    pub fn new(subject: Subject, about: &str, value: String) -> Self {
        let (work, out_of, annotation, cells, place) = Default::default();
        Self { subject, about: about.into(), value, work, out_of, annotation, cells, place }
    }

    /// `others` are the columns that are kept unread.
    pub fn at(self, table: &HeadedSheet, row: &SheetRow, others: &[usize]) -> Self {
        let heading = |column: usize| match table.header.map_or("", |it| it.cell(column)) {
            "" => format!("column {}", column + 1),
            heading => unguarded(heading).into(),
        };
        let cell = |&column: &usize| (heading(column), unguarded(row.cell(column)).to_owned());
        let cells = others.iter().map(cell).filter(|(_, text)| !text.is_empty()).collect();
        Self { cells, place: table.sheet.place(Some(row)), ..self }
    }

    pub fn key(&self) -> StatementKey {
        (self.subject.clone(), folded(&self.about))
    }

    pub fn work(&self) -> &str {
        self.work.as_deref().unwrap_or_default()
    }

    /// One of the cells that were kept, or nothing.
    pub fn cell(&self, heading: &str) -> &str {
        let found = self.cells.iter().find(|(other, _)| other.eq_ignore_ascii_case(heading));
        found.map_or("", |(_, text)| text)
    }

    /// Without its subject.
    pub fn shown(&self) -> String {
        let [value, about] = [&self.value, &self.about].map(|text| clipped(text.as_bytes(), 60));
        if about.is_empty() || self.annotation.is_some() {
            value
        } else {
            format!("{value} ({about})")
        }
    }

    pub fn shown_whole(&self) -> String {
        format!("{}: {}", escape(self.subject.label()), self.shown())
    }

    /// With the cells that say whom it is about, and those that were kept.
    pub fn row(&self, own: Cells) -> Cells {
        let mut cells = vec![("student".into(), guarded(self.subject.label()))];
        cells.extend(own);
        if let Subject::Team(name) = &self.subject {
            cells.push(("team".into(), guarded(name)));
        }
        cells.extend(self.cells.iter().map(|(heading, text)| (guarded(heading), guarded(text))));
        cells
    }
}

/// The header has the `usual` headings, and then any other that a row uses.
pub fn tabulated(usual: &[&str], rows: Vec<Cells>) -> Vec<Vec<String>> {
    let mut header: Vec<String> = usual.iter().map(|heading| (*heading).into()).collect();
    let mut table = Vec::new();
    for cells in rows {
        let (mut row, mut filled) = (Vec::new(), Vec::new());
        for (heading, text) in cells {
            // Two columns may have one heading.
            let is_free = |at: &usize| header[*at] == heading && !filled.contains(at);
            let column = (0..header.len()).find(is_free).unwrap_or(header.len());
            if column == header.len() {
                header.push(heading);
            }
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
            filled.push(column);
        }
        table.push(row);
    }
    table.iter_mut().for_each(|row| row.resize(header.len(), String::new()));
    table.insert(0, header);
    table
}

/// The same rows, whose first is their header, under one that starts with these headings.
pub fn under(headings: &[String], rows: &[Vec<String>]) -> Vec<Vec<String>> {
    let cells = |row: &Vec<String>| rows[0].iter().cloned().zip(row.iter().cloned()).collect();
    tabulated(
        &Vec::from_iter(headings.iter().map(String::as_str)),
        rows[1..].iter().map(cells).collect(),
    )
}

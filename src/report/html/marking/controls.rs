//! What a marker's page is made from, and the pieces that all its controls share.

use std::fmt::Write;

use serde::Serialize;
use serde_json::json;

use crate::model::{ManualCase, RubricItem, StaffRow, StaffSheet};
use crate::report::html::names::Name;

/// At the top of every page.
pub struct Toolbar<'a> {
    pub key: &'a str,
    pub version: &'a str,
    /// How many submissions still lack a mark. `None` if the suite has nothing to mark.
    pub unmarked: Option<usize>,
    pub notices: Vec<String>,
    /// Those from whom an edit by hand took rows that were saved in the browser.
    pub with_lost_rows: Vec<Name<'a>>,
}

pub struct Marking<'a> {
    pub bar: Toolbar<'a>,
    pub team: Option<&'a str>,
    /// Whether the controls are for one member of a team alone.
    pub is_own: bool,
    /// Whether the browser has the source already.
    pub is_update: bool,
    /// A digest of what is graded, if anything is.
    pub work: Option<String>,
    /// A digest of that and of the source that is shown.
    pub edition: String,
    pub cases: &'a [ManualCase],
    pub rows: Vec<StaffRow>,
    pub lost: Vec<StaffRow>,
    /// Since the history's last line.
    pub withdrawn: &'a [String],
    /// Whether something other than a manual mark stands between the student and a score.
    pub needs_settling: bool,
    pub minds_time: bool,
    pub deadline: Option<String>,
    /// Each id with its date. `None` if the work is no repository.
    pub commits: Option<Vec<[String; 2]>>,
}

/// A form that holds one row of a sheet.
pub struct Field<'a> {
    pub row: Option<&'a StaffRow>,
}

impl Field<'_> {
    /// What a save would replace.
    pub fn from(&self) -> String {
        encoded(&self.row.map(|row| &row.cells))
    }

    pub fn value(&self, heading: &str) -> &str {
        self.row.filter(|row| !row.is_stale).map_or("", |row| row.cell(heading))
    }
}

impl Toolbar<'_> {
    /// Offered as the marker's name.
    pub fn login(&self) -> String {
        ["USER", "LOGNAME"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok())
            .unwrap_or_default()
    }

    /// For the scripts of the class page.
    pub fn facts(&self) -> String {
        encoded(
            &json!({"key": self.key, "version": self.version, "login": self.login(), "student": ""}),
        )
    }
}

impl Marking<'_> {
    pub fn in_sheet(&self, sheet: StaffSheet) -> impl Iterator<Item = &StaffRow> {
        self.rows.iter().filter(move |row| row.sheet == sheet)
    }

    /// Of the row that has a cell with this heading.
    pub fn field(&self, sheet: StaffSheet, heading: &str) -> Field<'_> {
        let mut rows = self.in_sheet(sheet).filter(|row| row.is_own == self.is_own);
        Field { row: rows.find(|row| !row.cell(heading).is_empty()) }
    }

    /// Whether it is the team's, on the page of one member alone. It cannot be changed there.
    pub fn is_inherited(&self, row: &StaffRow) -> bool {
        self.is_own && !row.is_own
    }

    pub fn item_of(&self, row: &StaffRow) -> Option<&RubricItem> {
        self.cases.iter().find(|case| case.id == row.cell("case"))?.item(row.cell("item"))
    }

    /// One that says this, for whom the page is marking.
    pub fn new_row(&self, sheet: StaffSheet, cells: &[(&str, &str)]) -> StaffRow {
        let cells = cells.iter().map(|&(heading, text)| (heading.into(), text.into())).collect();
        StaffRow { sheet, is_own: self.is_own, cells, is_stale: false }
    }
}

/// JSON in ASCII alone, since a template would spell out an invisible letter.
pub fn encoded(value: &impl Serialize) -> String {
    let mut ascii = String::new();
    for unit in serde_json::to_string(value).expect("plain data").encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => ascii.push(byte.into()),
            _ => drop(write!(ascii, "\\u{unit:04x}")),
        }
    }
    ascii
}

/// Markup for text that is to be edited, and so must come back as it was.
pub fn verbatim(text: &str) -> String {
    quick_xml::escape::escape(text).into()
}

//! The rows of the staff folder's sheets, as a marker's page reads and changes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// By heading, without those that are empty or say whom the row is about.
pub type RowCells = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum StaffSheet {
    Adjustments,
    Marks,
    Comments,
    Extensions,
    Commits,
}

/// One thing that was said of a student or of their team.
#[derive(Clone, Debug, Serialize)]
pub struct StaffRow {
    pub sheet: StaffSheet,
    /// Whether it is about one member of a team alone.
    pub is_own: bool,
    pub cells: RowCells,
    /// Whether it was given for other work, or out of other points.
    pub is_stale: bool,
}

/// Adds, changes or removes one row. It is refused if the sheet no longer has what the marker saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Amendment {
    pub sheet: StaffSheet,
    #[serde(default)]
    pub is_own: bool,
    pub from: Option<RowCells>,
    pub to: Option<RowCells>,
    /// For a number that only says that no rubric item fits. It then clashes with any item.
    #[serde(default)]
    pub is_blank: bool,
}

impl StaffRow {
    pub fn cell(&self, heading: &str) -> &str {
        self.cells.get(heading).map_or("", String::as_str)
    }

    pub fn changed_to(&self, to: Option<RowCells>) -> Amendment {
        let (sheet, is_own, from) = (self.sheet, self.is_own, Some(self.cells.clone()));
        Amendment { sheet, is_own, from, to, is_blank: false }
    }

    /// Puts it into a sheet that lacks it.
    pub fn added(&self) -> Amendment {
        Amendment { from: None, ..self.changed_to(Some(self.cells.clone())) }
    }
}

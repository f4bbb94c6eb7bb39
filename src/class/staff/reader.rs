//! What reading any sheet about students needs.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::deadline::Terms;
use crate::class::people::{Finder, Subject};
use crate::model::{CommandError, Points};
use crate::sheet::{HeadedSheet, Heading, Sheet, SheetRow};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ManualCase {
    pub id: String,
    pub points: Points,
}

pub struct Reader<'a> {
    pub finder: &'a Finder,
    pub max_score: Points,
    pub cases: &'a [ManualCase],
    pub terms: &'a Terms,
    /// Whether the sheet is the staff folder's own.
    pub is_kept: bool,
    /// Whether the grader wrote its ids.
    pub has_our_ids: bool,
    /// Those whose members' marks are not the whole team's.
    pub teams_with_rows: HashSet<Subject>,
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub fn table<'s>(
        &self,
        sheet: &'s Sheet,
        header: &str,
        unheaded: &[Heading],
    ) -> Result<HeadedSheet<'s>, CommandError> {
        sheet.refuse_if_empty(header)?;
        HeadedSheet::new(sheet, unheaded)
    }

    /// The columns that are kept, and not `read`.
    pub fn others(&mut self, table: &HeadedSheet, read: &[usize]) -> Vec<usize> {
        let others = table.other_columns(read);
        let is_marker = |column: usize| table.header.is_some_and(|it| it.cell(column) == "marker");
        let named = others.iter().copied().filter(|&it| !self.is_kept && !is_marker(it));
        self.notes.extend(table.unread(&Vec::from_iter(named)));
        others
    }

    pub fn subject(&self, table: &HeadedSheet, row: &SheetRow) -> Result<Subject, CommandError> {
        let found = self.finder.of_row(&table.whom(row), self.has_our_ids);
        found.map_err(|message| table.sheet.complain(Some(row), message))
    }

    /// For a row that can do nothing today. One that was sound when it was given is only named.
    pub fn refuse_if_new(&mut self, error: CommandError) -> Result<(), CommandError> {
        if !self.is_kept {
            return Err(error);
        }
        self.notes.push(error.to_string());
        Ok(())
    }
}

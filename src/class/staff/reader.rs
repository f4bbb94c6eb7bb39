//! What reading any sheet about students needs.

use std::collections::HashSet;

use super::deadline::Terms;
use super::statement::is_signature;
use crate::class::people::{Finder, Subject};
use crate::model::{CommandError, ManualCase, Points};
use crate::sheet::{HeadedSheet, Heading, Sheet, SheetRow};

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

impl<'a> Reader<'a> {
    /// For a sheet that someone gives.
    pub fn new(
        finder: &'a Finder,
        (cases, max_score, terms): (&'a [ManualCase], Points, &'a Terms),
    ) -> Self {
        let (is_kept, has_our_ids, teams_with_rows, notes) = Default::default();
        Self { finder, max_score, cases, terms, is_kept, has_our_ids, teams_with_rows, notes }
    }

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
        let named = others.iter().copied().filter(|&it| !self.is_kept && !is_signature(table, it));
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

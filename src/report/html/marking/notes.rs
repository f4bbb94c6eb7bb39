//! The comments on a marker's page, and the rows that wait for a marker's word.

use serde_json::json;

use super::controls::{Marking, encoded};
use crate::model::{Amendment, Report, RubricItem, StaffRow, StaffSheet};
use crate::report::html::sources::Sources;

pub struct Note<'a> {
    pub row: &'a StaffRow,
    pub item: Option<&'a RubricItem>,
    /// The place of its file among those listed, and its line. `None` if it is beside no line.
    pub spot: Option<(usize, usize)>,
    pub place: String,
    /// Whether it is in a case that the student does not see.
    pub is_hidden: bool,
    pub is_inherited: bool,
    /// What editing it needs.
    pub about: String,
    pub removal: String,
}

pub struct PendingRow {
    pub words: String,
    pub confirmation: Option<String>,
    pub removal: String,
}

pub struct PendingRows {
    /// Given for earlier work, or with an item that is gone.
    pub stale: Vec<PendingRow>,
    pub confirmation_of_all: Option<String>,
    /// Saved here, and taken by an edit by hand.
    pub lost: Vec<String>,
    pub restoration: String,
}

pub fn place(row: &StaffRow) -> String {
    match row.cell("line") {
        "" => row.cell("file").into(),
        line => format!("{}:{line}", row.cell("file")),
    }
}

/// An item with no line and no text shows in the rubric alone.
pub fn notes<'a>(
    marking: &'a Marking,
    sources: &Sources,
    report: Option<&Report>,
) -> Vec<Note<'a>> {
    let is_shown =
        |id: &str| report.iter().flat_map(|it| &it.cases).any(|it| it.id == id && !it.hidden);
    let note = |row: &'a StaffRow| {
        let line = row.cell("line").parse().ok();
        Note {
            row,
            item: marking.item_of(row),
            spot: line.and_then(|line| Some((sources.spot(row.cell("file"), line)?, line))),
            place: place(row),
            is_hidden: !row.cell("case").is_empty() && !is_shown(row.cell("case")),
            is_inherited: marking.is_inherited(row),
            about: encoded(&json!({"isOwn": row.is_own, "cells": row.cells})),
            removal: encoded(&[row.changed_to(None)]),
        }
    };
    let mut all = Vec::from_iter(marking.in_sheet(StaffSheet::Comments).map(note));
    all.retain(|it| {
        it.spot.is_some()
            || !it.row.is_stale && (!it.row.cell("text").is_empty() || !it.place.is_empty())
    });
    // As the sheet will have them once it is read again.
    all.sort_by_key(|it| (it.spot, it.row.cell("case"), it.row.cell("item"), it.row.cell("text")));
    all
}

/// Whether the column says what a row was given for.
fn is_its_basis(heading: &str) -> bool {
    heading == "work" || heading.ends_with(" out of")
}

pub fn in_words(marking: &Marking, row: &StaffRow) -> String {
    let cell = |heading| row.cell(heading);
    match row.sheet {
        StaffSheet::Comments => {
            let item = marking.item_of(row).map_or(cell("item"), |item| &item.text);
            let parts = [&place(row), item, cell("text")].map(String::from);
            Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" · ")
        }
        StaffSheet::Marks => match marking.cases.iter().find(|case| !cell(&case.id).is_empty()) {
            Some(case) => format!(
                "{} of {} for {}",
                cell(&case.id),
                row.cell(&format!("{} out of", case.id)),
                case.id
            ),
            None => cell("comment").into(),
        },
        StaffSheet::Adjustments if cell("score").is_empty() => {
            let sign = if cell("points").starts_with(['-', '+']) { "" } else { "+" };
            format!("{sign}{}: {}", cell("points"), cell("reason"))
        }
        StaffSheet::Adjustments => format!("Score set to {}: {}", cell("score"), cell("reason")),
        StaffSheet::Extensions => format!("Extension: {}", cell("until")),
        StaffSheet::Commits => format!("Commit: {}", cell("commit")),
    }
}

pub fn pending(marking: &Marking) -> PendingRows {
    let (mut stale, mut confirmations) = (Vec::new(), Vec::<Amendment>::new());
    for row in marking.rows.iter().filter(|row| !marking.is_inherited(row)) {
        let is_gone = row.sheet == StaffSheet::Comments
            && !row.cell("item").is_empty()
            && marking.item_of(row).is_none();
        let words = in_words(marking, row);
        let removal = encoded(&[row.changed_to(None)]);
        if is_gone {
            let words = format!("{words} (no longer in the rubric of {})", row.cell("case"));
            stale.push(PendingRow { words, confirmation: None, removal });
        } else if row.is_stale && !words.is_empty() {
            let mut cells = row.cells.clone();
            cells.retain(|heading, _| !is_its_basis(heading));
            let confirmation = row.changed_to(Some(cells));
            stale.push(PendingRow {
                words,
                confirmation: Some(encoded(&[&confirmation])),
                removal,
            });
            confirmations.push(confirmation);
        }
    }
    PendingRows {
        stale,
        confirmation_of_all: if confirmations.is_empty() {
            None
        } else {
            Some(encoded(&confirmations))
        },
        lost: marking.lost.iter().map(|row| in_words(marking, row)).collect(),
        restoration: encoded(&Vec::from_iter(marking.lost.iter().map(StaffRow::added))),
    }
}

//! Fills in the scores on a sheet downloaded from Canvas or Moodle.

use std::collections::{HashMap, HashSet};

use super::canvas::CanvasSheet;
use super::layout::{GradeRow, Layout, SiteList};
use super::moodle::Worksheet;
use crate::model::visible::escape;
use crate::model::{Class, CommandError, Fault, Points, Row, Status};
use crate::score;
use crate::sheet::{NumberError, Sheet};

pub struct Gradebook {
    sheet: Sheet,
    layout: Layout,
}

pub struct Filled {
    pub bytes: Vec<u8>,
    pub heading: String,
    pub count: usize,
    /// A line for each row or student left without a score, and each mark that was replaced.
    pub warnings: Vec<String>,
}

impl Gradebook {
    /// `column` is the heading of the scores, or part of it.
    pub fn read(sheet: Sheet, column: Option<&str>, suite: &str) -> Result<Self, CommandError> {
        let layout = match (CanvasSheet::recognise(&sheet), Worksheet::recognise(&sheet)) {
            (Some(export), _) => export.layout(column, suite)?,
            (None, Some(worksheet)) => worksheet.layout(column)?,
            (None, None) => {
                return Err(sheet.complain(
                    None,
                    "this is neither a Canvas gradebook nor a Moodle grading worksheet; download \
                     one from the course site",
                ));
            }
        };
        Ok(Self { sheet, layout })
    }

    /// `submissions` are the names in the download.
    pub fn listing(&self, submissions: &[&str]) -> SiteList {
        let from_moodle =
            || Worksheet::recognise(&self.sheet).map(|worksheet| worksheet.listing(submissions));
        CanvasSheet::recognise(&self.sheet)
            .map(|export| export.listing())
            .or_else(from_moodle)
            .unwrap_or_default()
    }

    /// `owners` has, for each person of the `listing`, the id of the student that they are.
    pub fn fill(
        mut self,
        class: &Class,
        listing: &SiteList,
        owners: &[Option<String>],
    ) -> Result<Filled, Fault> {
        let by_id: HashMap<&String, &Row> =
            class.rows.iter().map(|row| (&row.student.id, row)).collect();
        let layout = &self.layout;
        let (mut count, mut warnings) = (0, Vec::new());
        for ((place, person), owner) in layout.rows.iter().zip(&listing.people).zip(owners) {
            let line = &mut self.sheet.rows[place.at];
            let before = line.cell(layout.column).to_owned();
            let who = format!(
                "Line {} ({})",
                line.number,
                escape(if listing.is_blind { &person.id } else { &person.name })
            );
            let mark = layout.decimal.read(&before);
            line.cells.resize(line.cells.len().max(layout.column + 1), String::new());
            match layout.score_for(
                place,
                &before,
                owner.as_ref().and_then(|id| by_id.get(id).copied()),
            ) {
                Ok(score) => {
                    line.cells[layout.column] =
                        score.to_string().replace('.', if layout.writes_comma { "," } else { "." });
                    count += 1;
                    if mark.is_ok_and(|mark| Points::nearest(mark) != score) {
                        warnings.push(format!("{who} had {before}, and now has {score}."));
                    }
                }
                Err(reason)
                    if !layout.takes_words
                        && !before.is_empty()
                        && mark == Err(NumberError::NotOne) =>
                {
                    line.cells[layout.column].clear();
                    warnings.push(format!(
                        "{who} {reason}, and was emptied, since Moodle would save {before:?} as 0."
                    ));
                }
                Err(reason) => warnings.push(format!("{who} {reason}, and was left as it was.")),
            }
        }
        let on_the_sheet: HashSet<&String> = owners.iter().flatten().collect();
        let off_the_sheet = class
            .rows
            .iter()
            .filter(|row| row.score.is_some() && !on_the_sheet.contains(&row.student.id));
        warnings.extend(off_the_sheet.map(|row| {
            format!("{} has a score but no row on the sheet.", escape(&row.student.name))
        }));
        let bytes = self.sheet.to_bytes(layout.header_at, &layout.sent_back).map_err(|error| {
            Fault(format!("The grader could not write the gradebook: {error}."))
        })?;
        Ok(Filled {
            bytes,
            heading: self.sheet.rows[layout.header_at].cell(layout.column).into(),
            count,
            warnings,
        })
    }
}

impl Layout {
    /// The error follows the person's name.
    fn score_for(
        &self,
        place: &GradeRow,
        before: &str,
        row: Option<&Row>,
    ) -> Result<Points, String> {
        // Such as Canvas's EX, for a student who is excused.
        if before.contains(char::is_alphabetic) {
            return Err(format!("is marked {before:?}"));
        }
        let row = row.ok_or("matches no submission")?;
        if row.score.is_none() || row.status == Status::Outdated {
            return Err(format!("has no final score ({})", row.status));
        }
        let score = score::for_gradebook(row.exact, row.max_score, self.maximum);
        if place.is_locked {
            return Err(format!("would get {score}, but is locked on the course site"));
        }
        Ok(score)
    }
}

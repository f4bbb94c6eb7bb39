//! Penalties, appeals and scores set outright: rows of student, points or score, and reason.

use std::collections::BTreeMap;
use std::path::Path;

use crate::class::people::{Addressee, Finder};
use crate::model::{Adjustment, CommandError, Points};
use crate::sheet::{Decimal, Sheet, SheetRow};

const PENALTY_WORDS: [&str; 3] = ["late", "lateness", "penalty"];

struct AdjustmentColumns {
    addressee: Addressee,
    points: Option<usize>,
    score: Option<usize>,
    reason: Option<usize>,
    width: usize,
}

impl AdjustmentColumns {
    fn unheaded() -> Self {
        let addressee = Addressee::default();
        Self { addressee, points: Some(1), score: None, reason: Some(2), width: 3 }
    }

    fn of(header: &SheetRow) -> Option<Self> {
        let columns = Self {
            addressee: Addressee::in_header(header)?,
            points: header.column(&["points", "adjustment"]),
            score: header.column(&["score"]),
            reason: header.column(&["reason", "comment", "note"]),
            width: header.cells.len(),
        };
        columns.points.or(columns.score).map(|_| columns)
    }

    /// The column that holds this row's number.
    fn amount(&self, row: &SheetRow) -> Option<usize> {
        if row.cell_in(self.score).is_empty() { self.points } else { self.score }
    }

    /// A reason that is last may run over the cells after it, where its commas were not quoted.
    fn reason_is_last(&self) -> bool {
        self.reason == Some(self.width - 1)
    }

    fn adjustment(&self, row: &SheetRow, decimal: Decimal) -> Result<Adjustment, String> {
        let sets_score = !row.cell_in(self.score).is_empty();
        if !self.reason_is_last() && row.is_wider_than(self.width) {
            return Err(
                "this row has more cells than the header; write decimals with a point, and \
                        put text with a comma in quotes"
                    .into(),
            );
        } else if sets_score && !row.cell_in(self.points).is_empty() {
            return Err(
                "this row has both points and a score; keep one, and write decimals with a point"
                    .into(),
            );
        }
        let help = if sets_score {
            "write a score such as 40 or 7.5"
        } else {
            "write the row as student,points,reason with points such as -2, 1.5 or -10%, or set \
             the score in a `score` column"
        };
        let written = row.cell_in(self.amount(row));
        let percent = written.ends_with('%');
        let points = decimal
            .points(written.trim_end_matches('%'))
            .map_err(|why| format!("{written:?} {why}; {help}"))?;
        if sets_score && (percent || points < Points::ZERO) {
            return Err(format!(
                "a score cannot be {written:?}; {help}, or use the `points` column"
            ));
        }
        Ok(Adjustment { points, percent, sets_score, reason: self.reason_in(row)? })
    }

    fn reason_in(&self, row: &SheetRow) -> Result<String, String> {
        let first_cell = row.cell_in(self.reason);
        let reason: String = if self.reason_is_last() {
            let cells = row.cells.get(self.width - 1..).unwrap_or_default();
            cells.join(",").trim_matches([' ', ',']).into()
        } else {
            first_cell.into()
        };
        // An unquoted decimal comma leaves the decimals where the reason should be.
        let follows_the_number = self.reason == self.amount(row).map(|column| column + 1);
        let is_decimals =
            follows_the_number && first_cell.bytes().all(|byte| byte.is_ascii_digit());
        if reason.is_empty() || is_decimals {
            Err(format!(
                "the adjustment for {:?} needs a reason in words, in a `reason` column; write \
                 decimals with a point",
                self.addressee.label(row)
            ))
        } else if reason.contains('\n') {
            Err("this reason runs over several lines; check its quotes".into())
        } else {
            Ok(reason)
        }
    }
}

/// By student id. Every row must fit exactly one student, or one team.
pub fn read(
    path: &Path,
    finder: &Finder,
    max_score: Points,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<String, Vec<Adjustment>>, CommandError> {
    let sheet = Sheet::read(path)?;
    sheet.refuse_if_empty("the adjustments", "student,points,reason")?;
    let (header, rows) = sheet.header_and_rows(|row| AdjustmentColumns::of(row).is_some());
    let columns =
        header.and_then(AdjustmentColumns::of).unwrap_or_else(AdjustmentColumns::unheaded);
    let rows: Vec<&SheetRow> = rows.collect();
    let amounts = rows.iter().map(|row| row.cell_in(columns.amount(row)).trim_end_matches('%'));
    let decimal = Decimal::shown_by(amounts);
    let mut adjustments: BTreeMap<String, Vec<Adjustment>> = BTreeMap::new();
    for row in rows {
        let complain = |message: String| sheet.complain(Some(row), message);
        let (label, written) = (columns.addressee.label(row), row.cell_in(columns.amount(row)));
        let adjustment = columns.adjustment(row, decimal).map_err(complain)?;
        for student in finder.of_row(row, columns.addressee).map_err(complain)? {
            let earlier = adjustments.entry(student.id.clone()).or_default();
            if !adjustment.sets_score && !finder.has_handed_in(student) {
                return Err(complain(format!(
                    "{label:?} handed nothing in, and has no score to adjust; set one in a `score` \
                     column or, if they did, use their id from grades.csv"
                )));
            } else if adjustment.sets_score && earlier.iter().any(|other| other.sets_score) {
                return Err(complain(format!(
                    "an earlier row sets the score of {label:?} too; keep one of them"
                )));
            }
            if let Some(doubt) = doubt(&adjustment, written, earlier, max_score) {
                warnings.push(complain(format!("{written} for {label:?} {doubt}")).to_string());
            }
            earlier.push(adjustment.clone());
        }
    }
    Ok(adjustments)
}

/// Why a row looks like a slip. It may be meant, so it still counts.
fn doubt(
    adjustment: &Adjustment,
    written: &str,
    earlier: &[Adjustment],
    max_score: Points,
) -> Option<&'static str> {
    let reason = adjustment.reason.to_lowercase();
    let is_penalty = reason
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| PENALTY_WORDS.contains(&word));
    if earlier.iter().any(|other| other.sets_score != adjustment.sets_score) {
        Some("meets an earlier row, and only the one that sets the score counts")
    } else if adjustment.sets_score {
        if adjustment.points > max_score { Some("is above the maximum") } else { None }
    } else if earlier.contains(adjustment) {
        Some("repeats an earlier row, and both count; remove one if that is not meant")
    } else if is_penalty && adjustment.points > Points::ZERO && !written.starts_with('+') {
        Some("adds points, but its reason reads like a penalty; start it with - or +")
    } else {
        None
    }
}

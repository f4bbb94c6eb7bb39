//! Late penalties and appeals: rows of student, points and reason.

use std::collections::BTreeMap;
use std::path::Path;

use super::names::Directory;
use super::sheet::{Line, Sheet, number};
use super::{BatchError, Manifest};
use crate::load::closest;
use crate::model::{Adjustment, Points};

const STUDENT: &[&str] = &["student", "id", "name"];
const POINTS: &[&str] = &["points", "adjustment"];
const REASON: &[&str] = &["reason", "comment", "note"];
const PENALTY_WORDS: [&str; 3] = ["late", "lateness", "penalty"];

/// By student id. Every row must fit exactly one student who handed something in.
pub fn read(
    path: &Path,
    class: &Manifest,
    warn: impl Fn(&str),
) -> Result<BTreeMap<String, Vec<Adjustment>>, BatchError> {
    let sheet = Sheet::read(path)?;
    if sheet.rows.is_empty() {
        return Err(sheet.complain(
            None,
            "the file is empty; to clear the adjustments, give it just the header \
             student,points,reason",
        ));
    }
    let directory = Directory::new(class.students.iter());
    let columns_of = |row: &Line| {
        Some([row.column(STUDENT)?, row.column(POINTS)?, row.column(REASON).unwrap_or(usize::MAX)])
    };
    let (header, rows) = sheet.header_and_rows(|row| columns_of(row).is_some());
    let [who, how_much, why] = header.and_then(columns_of).unwrap_or([0, 1, 2]);

    let mut adjustments: BTreeMap<String, Vec<Adjustment>> = BTreeMap::new();
    for row in rows {
        let complain = |message: String| sheet.complain(Some(row), message);
        let (label, written) = (row.label(who), row.cell(how_much));
        let points =
            number(written.trim_end_matches('%')).and_then(Points::exactly).ok_or_else(|| {
                complain(format!(
                    "{written:?} is not a number of points; write the row as \
                     student,points,reason with points such as -2, 1.5 or -10%"
                ))
            })?;
        let student = match directory.find(&[label])[..] {
            [index] => &class.students[index],
            [] => {
                let near =
                    closest(label, class.students.iter().map(|student| student.name.as_str()));
                let help = near.map_or("use a name or an id from grades.csv".into(), |name| {
                    format!("did you mean {name:?}?")
                });
                return Err(complain(format!("no student is called {label:?}; {help}")));
            }
            ref several => {
                let ids: Vec<&str> =
                    several.iter().map(|&index| &*class.students[index].id).collect();
                return Err(complain(format!(
                    "{label:?} fits several students; use one of these ids: {}",
                    ids.join(", ")
                )));
            }
        };
        // An unquoted comma splits a reason over the cells after it, or a decimal from its number.
        let is_last = header.is_none_or(|header| why.checked_add(1) == Some(header.cells.len()));
        let reason = if is_last {
            row.cells.get(why..).unwrap_or_default().join(",").trim_matches([' ', ',']).into()
        } else {
            row.cell(why).to_owned()
        };
        if reason.is_empty()
            || why == how_much + 1 && row.cell(why).bytes().all(|byte| byte.is_ascii_digit())
        {
            return Err(complain(format!(
                "the adjustment for {label:?} needs a reason in words, in a `reason` column; \
                 write decimals with a point"
            )));
        } else if reason.contains('\n') {
            return Err(complain("this reason runs over several lines; check its quotes".into()));
        } else if class.missing.contains(&student.id) {
            return Err(complain(format!(
                "{label:?} handed nothing in, and has no score to adjust; if they did, use their \
                 id from grades.csv"
            )));
        }
        let adjustment = Adjustment { points, percent: written.ends_with('%'), reason };
        let earlier = adjustments.entry(student.id.clone()).or_default();
        if let Some(doubt) = doubt(&adjustment, written, earlier) {
            warn(&complain(format!("{written} for {label:?} {doubt}")).to_string());
        }
        earlier.push(adjustment);
    }
    Ok(adjustments)
}

/// Why a row looks like a slip. It may be meant, so it still counts.
fn doubt(adjustment: &Adjustment, written: &str, earlier: &[Adjustment]) -> Option<&'static str> {
    let reason = adjustment.reason.to_lowercase();
    let is_penalty = reason
        .split(|letter: char| !letter.is_alphabetic())
        .any(|word| PENALTY_WORDS.contains(&word));
    if earlier.contains(adjustment) {
        Some("repeats an earlier row, and both count; remove one if that is not meant")
    } else if is_penalty && adjustment.points > Points::ZERO && !written.starts_with('+') {
        Some("adds points, but its reason reads like a penalty; start it with - or +")
    } else {
        None
    }
}

//! Reads `--marks`: a row for each submission, a column for each manual case, and a comment.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::{GivenMarks, ManualCase};
use crate::class::entry::Entry;
use crate::class::people::{Addressee, Finder};
use crate::model::{CommandError, ManualMark, Marks, Points};
use crate::report::grades_csv::spreadsheet;
use crate::sheet::{Decimal, Sheet, SheetRow};

const LONGEST_COMMENT: usize = 20_000;

struct MarkColumns<'a> {
    addressee: Addressee,
    cases: Vec<(usize, &'a ManualCase)>,
    comment: Option<usize>,
    width: usize,
}

impl<'a> MarkColumns<'a> {
    fn of(header: &SheetRow, cases: &'a [ManualCase]) -> Result<Self, String> {
        let addressee = Addressee::in_header(header).ok_or("no column is headed `student`")?;
        let mut columns = Vec::new();
        for case in cases {
            columns.push((column_of(header, &case.id)?, case));
        }
        Ok(Self {
            addressee,
            cases: columns,
            comment: header.column(&["comment", "comments", "feedback"]),
            width: header.cells.len(),
        })
    }

    fn marks(&self, row: &SheetRow, decimal: Decimal) -> Result<Marks, String> {
        let comment = row.cell_in(self.comment);
        let is_only_digits =
            !comment.is_empty() && comment.bytes().all(|byte| byte.is_ascii_digit());
        // An unquoted decimal comma moves every later cell one to the right.
        if row.is_wider_than(self.width) || row.cells.len() > self.width && is_only_digits {
            return Err(
                "this row has more cells than the header; write decimals with a point, and \
                        put a comment that holds a comma in quotes"
                    .into(),
            );
        } else if is_only_digits {
            return Err(format!(
                "the comment is only the number {comment}; write decimals with a point, and a \
                 comment in words"
            ));
        } else if comment.len() > LONGEST_COMMENT {
            return Err(format!(
                "the comment is longer than {LONGEST_COMMENT} bytes; check its quotes, or shorten \
                 it"
            ));
        }
        let comment = spreadsheet::unguarded(comment).replace("\r\n", "\n").replace('\r', "\n");
        let mut marks = Marks { comment, ..Marks::default() };
        for &(column, ManualCase { id, points: out_of }) in &self.cases {
            let written = row.cell(column);
            if written.is_empty() {
                continue;
            }
            let help = format!("write a mark from 0 to {out_of}, or leave the cell empty");
            let points = decimal
                .points(written)
                .map_err(|why| format!("{written:?} for {id} {why}; {help}"))?;
            if points < Points::ZERO || points > *out_of {
                return Err(format!("{written} for {id} is out of range; {help}"));
            }
            marks.cases.insert(id.clone(), ManualMark { points, out_of: *out_of });
        }
        Ok(marks)
    }
}

fn column_of(header: &SheetRow, id: &str) -> Result<usize, String> {
    let headed = |fits: &dyn Fn(&str) -> bool| -> Vec<usize> {
        let is_it = |&column: &usize| fits(spreadsheet::unguarded(header.cell(column)));
        (0..header.cells.len()).filter(is_it).collect()
    };
    let mut columns = headed(&|heading| heading == id);
    if columns.is_empty() {
        columns = headed(&|heading| heading.to_lowercase() == id.to_lowercase());
    }
    match columns[..] {
        [column] => Ok(column),
        [] => Err(format!("no column is headed {id:?}; add one, as in the batch's marks.csv")),
        _ => Err(format!("several columns are headed {id:?}; keep one")),
    }
}

/// By student id. A row for one member of a team is also that of those who have none.
pub fn read(
    path: &Path,
    cases: &[ManualCase],
    finder: &Finder,
    entries: &[Entry],
) -> Result<BTreeMap<String, GivenMarks>, CommandError> {
    let sheet = Sheet::read(path)?;
    if cases.is_empty() {
        let message = "the suite has no case to mark by hand; give one `manual = true`, or change \
                       scores with --adjust";
        return Err(sheet.complain(None, message));
    }
    let (header, rows) = sheet.header_and_rows(|row| Addressee::in_header(row).is_some());
    let Some(header) = header else {
        let message =
            "no column is headed `student`; start from the marks.csv that the batch wrote";
        return Err(sheet.complain(None, message));
    };
    let columns =
        MarkColumns::of(header, cases).map_err(|why| sheet.complain(Some(header), why))?;
    let rows: Vec<&SheetRow> = rows.collect();
    let cells = rows.iter().flat_map(|row| columns.cases.iter().map(|&(at, _)| row.cell(at)));
    let decimal = Decimal::shown_by(cells);
    let mut own: HashMap<&String, (Marks, u64)> = HashMap::new();
    for row in rows {
        let complain = |message: String| sheet.complain(Some(row), message);
        let marks = columns.marks(row, decimal).map_err(complain)?;
        if marks == Marks::default() {
            continue;
        }
        let label = columns.addressee.label(row);
        for student in finder.of_row(row, columns.addressee).map_err(complain)? {
            if !finder.has_handed_in(student) {
                return Err(complain(format!(
                    "{label:?} handed nothing in; empty the row, and set their score with --adjust"
                )));
            }
            if let Some((other, line)) = own.insert(&student.id, (marks.clone(), row.number))
                && other != marks
            {
                return Err(complain(format!("line {line} marks {label:?} too; keep one of them")));
            }
        }
    }
    Ok(shared_in_teams(&own, entries))
}

/// Where members' rows differ, one who has no row stays unmarked.
fn shared_in_teams(
    own: &HashMap<&String, (Marks, u64)>,
    entries: &[Entry],
) -> BTreeMap<String, GivenMarks> {
    let marks_of = |id: &String| own.get(id).map(|(marks, _)| marks);
    let mut given = BTreeMap::new();
    for entry in entries {
        let mut rows = entry.students.iter().filter_map(|student| marks_of(&student.id));
        let common = rows.next().filter(|first| rows.all(|other| other == *first));
        for student in &entry.students {
            if let Some(marks) = marks_of(&student.id).or(common) {
                let marks = GivenMarks { marks: marks.clone(), made_for: String::new() };
                given.insert(student.id.clone(), marks);
            }
        }
    }
    given
}

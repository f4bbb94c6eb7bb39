//! Fills in the scores on a sheet downloaded from Canvas or Moodle.

use std::path::Path;

use super::BatchError;
use super::names::Directory;
use super::roster::participant_number;
use super::sheet::{Line, Sheet, number};
use crate::exec::Fault;
use crate::judge::visible::escape;
use crate::model::{Class, Points, Status};

pub struct Gradebook {
    sheet: Sheet,
    column: usize,
    pub heading: String,
    /// What full marks are on the sheet, if it says.
    maximum: Option<f64>,
    people: Vec<Person>,
}

struct Person {
    row: usize,
    /// The site's number for the student, or for the submission.
    number: String,
    /// The name first.
    labels: Vec<String>,
}

pub struct Filled {
    pub bytes: Vec<u8>,
    pub count: usize,
    /// A line for each row or student left without a score, and each mark that was replaced.
    pub warnings: Vec<String>,
}

fn person(row: usize, line: &Line, number: &str, columns: &[Option<usize>]) -> Person {
    let labels = columns
        .iter()
        .flatten()
        .map(|&column| line.cell(column).to_owned())
        .filter(|label| !label.is_empty())
        .collect();
    Person { row, number: number.into(), labels }
}

impl Gradebook {
    /// `column` is the heading of the scores, or part of it.
    pub fn read(path: &Path, column: Option<&str>, suite: &str) -> Result<Self, BatchError> {
        let sheet = Sheet::read(path)?;
        let canvas = sheet
            .rows
            .iter()
            .take(10)
            .position(|row| row.column(&["student"]).and(row.column(&["id"])).is_some());
        match canvas {
            Some(header) => Self::canvas(sheet, header, column, suite),
            None => Self::moodle(sheet, column),
        }
    }

    fn canvas(
        sheet: Sheet,
        at: usize,
        wanted: Option<&str>,
        suite: &str,
    ) -> Result<Self, BatchError> {
        let header = &sheet.rows[at];
        let is_assignment = |column: &usize| {
            header
                .cell(*column)
                .strip_suffix(')')
                .and_then(|rest| rest.rsplit_once('('))
                .is_some_and(|(_, id)| id.parse::<u64>().is_ok())
        };
        let assignments: Vec<usize> = (0..header.cells.len()).filter(is_assignment).collect();
        let column = match (wanted, &assignments[..]) {
            (Some(wanted), _) => named_column(&sheet, header, wanted)?,
            (None, [only]) => *only,
            (None, []) => {
                return Err(sheet.complain(
                    Some(header),
                    "no heading ends in an assignment's number, as \"Homework (4567)\" does; name \
                     the column with --column",
                ));
            }
            // A heading that only mentions the suite may be another assignment's.
            (None, _) => match assignments
                .iter()
                .filter(|&&column| title(header, column) == plain(suite))
                .collect::<Vec<_>>()[..]
            {
                [only] => *only,
                _ => return Err(which_column(&sheet, header, &assignments, suite)),
            },
        };
        let (name, id) = (header.column(&["student"]), header.column(&["id"]).unwrap_or_default());
        let labels = [name, header.column(&["sisloginid"]), header.column(&["sisuserid"])];
        let below = || sheet.rows.iter().enumerate().skip(at + 1);
        // The row of maximums is the one with a label but no id, in any language.
        let maximums = below().find(|(_, row)| {
            row.cell(id).is_empty() && !row.cell(name.unwrap_or_default()).is_empty()
        });
        let maximum = maximums
            .map(|(_, row)| maximum_in(&sheet, row, column))
            .transpose()?
            .filter(|&maximum| maximum > 0.0);
        let people = below()
            .filter(|(_, row)| !row.cell(id).is_empty())
            .map(|(index, row)| person(index, row, row.label(id), &labels))
            .collect();
        Ok(Self { heading: header.cell(column).into(), sheet, column, maximum, people })
    }

    /// Moodle translates its headings, so the columns are found by what they hold.
    fn moodle(sheet: Sheet, wanted: Option<&str>) -> Result<Self, BatchError> {
        let unknown = || {
            sheet.complain(
                None,
                "this is neither a Canvas gradebook nor a Moodle grading worksheet; download one \
                 from the course site",
            )
        };
        let identifier_in = |row: &Line| {
            (0..row.cells.len()).find(|&column| participant_number(row.cell(column)).is_some())
        };
        let is_wide =
            |row: &Line| row.cells.iter().filter(|cell| !cell.trim().is_empty()).count() > 2;
        let at = sheet.rows.iter().position(is_wide).ok_or_else(unknown)?;
        let header = &sheet.rows[at];
        let below =
            || sheet.rows.iter().enumerate().skip(at + 1).filter(|(_, row)| !row.is_blank());
        let identifier = header
            .column(&["identifier"])
            .or_else(|| identifier_in(below().next()?.1))
            .ok_or_else(unknown)?;
        let number_in =
            |row: &Line| participant_number(row.cell(identifier)).unwrap_or_default().to_owned();
        let people = || below().filter(|(_, row)| !number_in(row).is_empty());

        let constant = |column: usize| {
            let mut values = people().map(|(_, row)| number(row.cell(column)));
            let first = values.next()??;
            values
                .all(|value| value == Some(first))
                .then_some(first)
                .filter(|&maximum| maximum > 0.0)
        };
        // The grade stands just before its maximum, which is the same on every row.
        let maximum_at = header.column(&["maximumgrade"]).or_else(|| {
            (identifier + 2..header.cells.len()).rfind(|&column| constant(column).is_some())
        });
        let column = match wanted {
            Some(wanted) => named_column(&sheet, header, wanted)?,
            None => header.column(&["grade"]).or(maximum_at.map(|column| column - 1)).ok_or_else(
                || {
                    sheet.complain(
                        Some(header),
                        "cannot tell which column takes the grade; name it with --column",
                    )
                },
            )?,
        };
        if let Some(column) = maximum_at {
            people().try_for_each(|(_, row)| maximum_in(&sheet, row, column).map(drop))?;
        }
        let maximum = maximum_at.and_then(constant).ok_or_else(|| {
            sheet.complain(
                Some(header),
                "the sheet gives no one maximum grade; set the assignment to be graded in points",
            )
        })?;
        let labels = [
            header.column(&["fullname"]).or(Some(identifier + 1)),
            header.column(&["emailaddress", "email"]),
        ];
        let people =
            people().map(|(index, row)| person(index, row, &number_in(row), &labels)).collect();
        Ok(Self {
            heading: header.cell(column).into(),
            sheet,
            column,
            maximum: Some(maximum),
            people,
        })
    }

    pub fn fill(mut self, class: &Class) -> Result<Filled, Fault> {
        let directory = Directory::new(class.rows.iter().map(|row| &row.student));
        let candidates = |person: &Person| -> Vec<usize> {
            let by_number = class
                .rows
                .iter()
                .position(|row| row.student.number.as_ref() == Some(&person.number));
            // A student with another number is another person, whatever the name.
            let by_name = || {
                let found =
                    directory.find(&person.labels.iter().map(String::as_str).collect::<Vec<_>>());
                found
                    .into_iter()
                    .filter(|&index| {
                        class.rows[index].student.number.is_none()
                            || class.rows[index].status == Status::Missing
                    })
                    .collect()
            };
            by_number.map_or_else(by_name, |index| vec![index])
        };
        let matched: Vec<Vec<usize>> = self.people.iter().map(candidates).collect();
        let claims = |index: usize| matched.iter().filter(|found| found.contains(&index)).count();
        let is_decimal_comma = |cell: &String| cell.contains(',') && number(cell).is_some();
        let uses_comma = self.sheet.rows.iter().flat_map(|row| &row.cells).any(is_decimal_comma);

        let (mut count, mut warnings) = (0, Vec::new());
        for (person, found) in self.people.iter().zip(&matched) {
            let line = &mut self.sheet.rows[person.row];
            let (before, name) = (
                line.cell(self.column).to_owned(),
                escape(person.labels.first().unwrap_or(&person.number)),
            );
            let outcome = match found[..] {
                // Such as Canvas's EX, for a student who is excused.
                _ if before.contains(char::is_alphabetic) => Err(format!("is marked {before:?}")),
                [index] if claims(index) == 1 => self::score(class, index, self.maximum),
                [] => Err("matches no submission".into()),
                _ => Err("shares its name with another student".into()),
            };
            match outcome {
                Ok(score) => {
                    line.cells.resize(line.cells.len().max(self.column + 1), String::new());
                    line.cells[self.column] = if uses_comma {
                        score.to_string().replace('.', ",")
                    } else {
                        score.to_string()
                    };
                    count += 1;
                    if number(&before).is_some_and(|mark| Points::nearest(mark) != score) {
                        warnings.push(format!(
                            "Line {} ({name}) had {before}, and now has {score}.",
                            line.number
                        ));
                    }
                }
                Err(reason) => {
                    warnings.push(format!(
                        "Line {} ({name}) {reason}, and was left as it was.",
                        line.number
                    ));
                }
            }
        }
        let off_the_sheet = class
            .rows
            .iter()
            .enumerate()
            .filter(|&(index, row)| claims(index) == 0 && row.score.is_some());
        warnings.extend(off_the_sheet.map(|(_, row)| {
            format!("{} has a score but no row on the sheet.", escape(&row.student.name))
        }));
        let bytes = self.sheet.to_bytes().map_err(|error| {
            Fault(format!("The grader could not write the gradebook: {error}."))
        })?;
        Ok(Filled { bytes, count, warnings })
    }
}

fn maximum_in(sheet: &Sheet, row: &Line, column: usize) -> Result<f64, BatchError> {
    let cell = row.cell(column);
    number(cell).ok_or_else(|| {
        sheet.complain(
            Some(row),
            format!(
                "the maximum grade {cell:?} is not a number; mend it, or download the sheet again"
            ),
        )
    })
}

/// Scaled to the sheet's maximum and never above it, as Moodle drops such a grade without a word.
fn score(class: &Class, index: usize, maximum: Option<f64>) -> Result<Points, String> {
    let row = &class.rows[index];
    let score = row
        .score
        .filter(|_| row.status != Status::Outdated)
        .ok_or_else(|| format!("has no final score ({})", row.status))?;
    Ok(match maximum {
        Some(maximum) if row.max_score > Points::ZERO => {
            Points::nearest((score.value() / row.max_score.value()).min(1.0) * maximum)
        }
        _ => score,
    })
}

fn plain(text: &str) -> String {
    text.to_lowercase().replace('_', " ")
}

/// A heading without the number that Canvas adds.
fn title(header: &Line, column: usize) -> String {
    plain(header.cell(column).rsplit_once(" (").map_or(header.cell(column), |(title, _)| title))
}

fn named_column(sheet: &Sheet, header: &Line, wanted: &str) -> Result<usize, BatchError> {
    let all: Vec<usize> = (0..header.cells.len()).collect();
    let exact: Vec<_> =
        all.iter().filter(|&&column| title(header, column) == plain(wanted)).collect();
    let partial: Vec<_> =
        all.iter().filter(|&&column| plain(header.cell(column)).contains(&plain(wanted))).collect();
    match (&exact[..], &partial[..]) {
        ([only], _) | ([], [only]) => Ok(**only),
        _ => Err(which_column(sheet, header, &all, wanted)),
    }
}

fn which_column(sheet: &Sheet, header: &Line, among: &[usize], wanted: &str) -> BatchError {
    let headings = among.iter().map(|&column| header.cell(column)).collect::<Vec<_>>().join(", ");
    sheet.complain(
        Some(header),
        format!("no one column is for {wanted:?}; give --column one of: {headings}"),
    )
}

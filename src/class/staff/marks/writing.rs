//! `marks.csv`, for staff to fill in. They may do so where it lies, so it is never written over
//! once they have changed it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{GivenMarks, ManualCase};
use crate::class::entry::{Entry, fingerprint};
use crate::files::save;
use crate::model::{Fault, Marks, Student, some_of};
use crate::report::grades_csv::spreadsheet::{self, cell};

pub const MARKS: &str = "marks.csv";

/// Digests of the sheet as the batch last wrote it, and of the last one that it was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SheetDigests {
    written: String,
    read: String,
}

impl SheetDigests {
    pub fn note_read(&mut self, path: &Path) {
        self.read = fs::read(path).map(|bytes| fingerprint::of_sheet(&bytes)).unwrap_or_default();
    }

    /// Returns a warning if the sheet in `out` holds work that the batch has not been given.
    pub fn write(&mut self, out: &Path, sheet: &[u8]) -> Result<Option<String>, Fault> {
        let (path, digest) = (out.join(MARKS), fingerprint::of_sheet(sheet));
        match fs::read(&path).ok().map(|bytes| fingerprint::of_sheet(&bytes)) {
            Some(present) if present == digest => {}
            Some(present) if present == self.read => return Ok(None),
            Some(present) if present != self.written => {
                return Ok(Some(format!(
                    "{MARKS} in the output folder has changes that do not count yet; give it with \
                     --marks, or delete it for a fresh one"
                )));
            }
            _ => save(&path, sheet)?,
        }
        self.written = digest;
        Ok(None)
    }
}

/// With the marks given so far. A team has one row, unless its members' marks differ.
pub fn render<'a>(
    cases: &[ManualCase],
    given: &BTreeMap<String, GivenMarks>,
    entries: impl Iterator<Item = &'a Entry>,
) -> Result<Vec<u8>, csv::Error> {
    let ids = cases.iter().map(|case| cell(&case.id));
    let first = ["student", "name", "team"].map(String::from);
    let mut rows = vec![first.into_iter().chain(ids).chain(["comment".into()]).collect()];
    let unmarked = Marks::default();
    let marks_of = |student: &Student| given.get(&student.id).map_or(&unmarked, |own| &own.marks);
    for entry in entries {
        let are_alike = entry.students.iter().all(|one| marks_of(one) == marks_of(entry.first()));
        let listed = if are_alike { &entry.students[..1] } else { &entry.students };
        for student in listed {
            let marks = marks_of(student);
            let team = student.team.as_deref().unwrap_or_default();
            let mut row = vec![cell(&student.id), cell(&student.name), cell(team)];
            row.extend(cases.iter().map(|case| match case.mark_in(marks) {
                Some(mark) => mark.points.to_string(),
                None => String::new(),
            }));
            row.push(spreadsheet::guarded(&marks.comment));
            rows.push(row);
        }
    }
    spreadsheet::render(rows)
}

/// Notes which work each student's marks were given for, and warns of those whose work is another
/// now. `handed_in` has a digest of it. Giving the sheet again confirms them, after this warning.
pub fn check_work(
    given: &mut BTreeMap<String, GivenMarks>,
    handed_in: &HashMap<String, String>,
    is_given_again: bool,
) -> Option<String> {
    let mut changed = Vec::new();
    for (id, GivenMarks { made_for, .. }) in given {
        let Some(now) = handed_in.get(id) else { continue };
        if !made_for.is_empty() && made_for != now {
            changed.push(id.clone());
        }
        if made_for.is_empty() || is_given_again {
            made_for.clone_from(now);
        }
    }
    if changed.is_empty() {
        None
    } else {
        Some({
            format!(
                "the manual marks of these students were given for other work than is graded now, and \
             still count: {}; look again, and give --marks to confirm or change them",
                some_of(changed.into_iter(), 10)
            )
        })
    }
}

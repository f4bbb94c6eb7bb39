//! Who is in which team: rows of student and team.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{CommandError, composed};
use crate::sheet::{Sheet, SheetRow};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Membership {
    pub student: String,
    /// From a column beside the id, to check that by.
    #[serde(default)]
    pub name: Option<String>,
    pub team: String,
    /// The file and line, in the run that was given the file.
    #[serde(skip)]
    pub place: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<Membership>, CommandError> {
    let sheet = Sheet::read(path)?;
    sheet.refuse_if_empty("the teams", "student,team")?;
    let columns_of = |row: &SheetRow| {
        let student =
            row.column(&["student", "id", "canvasuserid", "login", "username", "email", "name"])?;
        Some([student, row.column(&["team", "group", "groupname", "teamname"])?])
    };
    let (header, rows) = sheet.header_and_rows(|row| columns_of(row).is_some());
    let [student, team] = header.and_then(columns_of).unwrap_or([0, 1]);
    let name = header
        .and_then(|header| header.column(&["name", "fullname"]))
        .filter(|&name| name != student);
    let width = header.map_or(2, |header| header.cells.len());
    let mut memberships = Vec::new();
    for row in rows {
        if row.is_wider_than(width)
            || row.cell(student).is_empty()
            || header.is_none() && row.cell(team).is_empty()
        {
            return Err(sheet.complain(
                Some(row),
                format!(
                    "cannot read {:?} as student,team; put a name that holds a comma in quotes",
                    row.cells.join(",")
                ),
            ));
        } else if !row.cell(team).is_empty() {
            memberships.push(Membership {
                student: composed(row.label(student)),
                name: name.map(|column| composed(row.cell(column))).filter(|name| !name.is_empty()),
                team: composed(row.label(team)),
                place: Some(sheet.place(Some(row))),
            });
        }
    }
    Ok(memberships)
}

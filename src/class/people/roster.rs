//! The list of who should have handed something in.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use crate::class::entry::site_student;
use crate::class::site::{SiteList, Worksheet, participant};
use crate::model::{CommandError, Student, composed};
use crate::sheet::{Sheet, SheetRow};

// With Moodle's headings in German, French, Spanish, Italian, Portuguese, Dutch and Turkish.
const NAMES: &[&str] = &[
    "student",
    "name",
    "fullname",
    "studentname",
    "vollstandigername",
    "nomcomplet",
    "nombrecompleto",
    "nomecompleto",
    "volledigenaam",
    "tamadi",
    "nom",
    "nombre",
    "nome",
    "naam",
];
const FIRST_NAMES: &[&str] = &[
    "firstname",
    "givenname",
    "first",
    "vorname",
    "prenom",
    "nombre",
    "nome",
    "voornaam",
    "ad",
    "adi",
];
const LAST_NAMES: &[&str] = &[
    "lastname",
    "surname",
    "familyname",
    "last",
    "nachname",
    "nomdefamille",
    "nom",
    "apellidos",
    "apellido",
    "cognome",
    "sobrenome",
    "achternaam",
    "soyad",
    "soyadi",
];
const OTHER_LABELS: &[&str] = &[
    "id",
    "identifier",
    "studentid",
    "userid",
    "idnumber",
    "idnummer",
    "number",
    "login",
    "username",
    "sisloginid",
    "githubusername",
    "github",
    "email",
    "emailaddress",
];

pub struct Roster(Sheet);

impl Roster {
    pub fn read(path: &Path) -> Result<Self, CommandError> {
        Sheet::read(path).map(Self)
    }

    /// The teams and lateness, if the roster is Moodle's worksheet.
    pub fn listing(&self, submissions: &[&str]) -> Option<SiteList> {
        Worksheet::recognise(&self.0)
            .filter(Worksheet::is_certain)
            .map(|worksheet| worksheet.listing(submissions))
    }

    pub fn people(&self) -> Result<Vec<Student>, CommandError> {
        if let Some(listing) = self.listing(&[]) {
            return Ok(listing.people);
        }
        let sheet = &self.0;
        let is_header = |row: &SheetRow| {
            [NAMES, LAST_NAMES, OTHER_LABELS].iter().any(|names| row.column(names).is_some())
        };
        let (header, rows) = sheet.header_and_rows(is_header);
        let rows: Vec<&SheetRow> = rows.collect();
        if header.is_none() && starts_with_headings(&rows) {
            return Err(sheet.complain(
                Some(rows[0]),
                "the grader knows none of these column headings; head the students' column \
                 `name`, or use `first name` and `last name`",
            ));
        }
        let mut seen = HashSet::new();
        let people: Vec<Student> = rows
            .into_iter()
            // Namesakes differ in some cell, where a row that was pasted twice does not.
            .filter(|row| row.cells.len() == 1 || seen.insert(&row.cells))
            .filter_map(|row| {
                person(header.map_or_else(|| bare_labels(row), |header| labels(header, row)))
            })
            .filter(|person| !person.name.eq_ignore_ascii_case("points possible"))
            .collect();
        if people.is_empty() {
            return Err(sheet.complain(
                None,
                "the roster names nobody; give one student a row, under a `name` heading",
            ));
        }
        Ok(people)
    }
}

/// Whether some column holds an address or a number on every row but the first.
fn starts_with_headings(rows: &[&SheetRow]) -> bool {
    let is_data = |cell: &str| cell.contains('@') || cell.parse::<u64>().is_ok();
    let [first, rest @ ..] = rows else { return false };
    let is_heading = |column: usize| {
        !first.cell(column).is_empty()
            && !is_data(first.cell(column))
            && rest.iter().all(|row| is_data(row.cell(column)))
    };
    !rest.is_empty() && (0..first.cells.len()).any(is_heading)
}

/// The name, then whatever else the row knows the student by.
fn labels(header: &SheetRow, row: &SheetRow) -> Vec<String> {
    let cell = |names: &[&str]| header.column(names).map(|column| row.label(column));
    let in_parts =
        cell(FIRST_NAMES).zip(cell(LAST_NAMES)).map(|(first, last)| format!("{first} {last}"));
    let number = cell(&["identifier"]).and_then(participant).map(|(_, number)| number);
    let addresses = row.cells.iter().map(|cell| cell.trim()).filter(|cell| cell.contains('@'));
    let others = number
        .into_iter()
        .chain(OTHER_LABELS.iter().filter_map(|name| cell(&[name])))
        .chain(addresses);
    in_parts.or(cell(NAMES).map(String::from)).into_iter().chain(others.map(String::from)).collect()
}

/// Without a header, "Lovelace, Ada" may be one name or a name and a login.
fn bare_labels(row: &SheetRow) -> Vec<String> {
    let cells = row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    let words: Vec<&str> =
        cells.clone().filter(|cell| !cell.contains('@') && cell.parse::<u64>().is_err()).collect();
    [words.join(", ")].into_iter().chain(cells.map(String::from)).collect()
}

fn person(labels: Vec<String>) -> Option<Student> {
    let mut seen = HashSet::new();
    let mut labels = labels
        .iter()
        .filter(|label| label.contains(char::is_alphanumeric))
        .map(|label| composed(label.trim()))
        .filter(|label| seen.insert(label.clone()));
    let (name, aliases): (String, Vec<String>) = (labels.next()?, labels.collect());
    let number = aliases.iter().find(|label| label.parse::<u64>().is_ok()).cloned();
    Some(Student { aliases, ..site_student(name, number) })
}

/// Reads a stored roster. The first release stored each person as a list of labels.
pub fn stored<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Student>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum StoredPerson {
        Labels(Vec<String>),
        Person(Student),
    }
    let read = |stored| match stored {
        StoredPerson::Labels(labels) => person(labels),
        StoredPerson::Person(person) => Some(person),
    };
    Ok(Vec::deserialize(source)?.into_iter().filter_map(read).collect())
}

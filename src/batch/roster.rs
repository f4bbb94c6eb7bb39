//! The list of who should have handed something in.

use std::path::Path;

use super::names::{Directory, composed, slug};
use super::sheet::{Line, Sheet};
use super::{BatchError, Entry};
use crate::model::Student;

const NAMES: &[&str] = &["student", "name", "fullname", "studentname"];
const FIRST_NAMES: &[&str] = &["firstname", "givenname", "first"];
const LAST_NAMES: &[&str] = &["lastname", "surname", "familyname", "last"];
const OTHER_LABELS: &[&str] = &[
    "id",
    "identifier",
    "studentid",
    "userid",
    "idnumber",
    "number",
    "login",
    "username",
    "sisloginid",
    "githubusername",
    "github",
    "email",
    "emailaddress",
];

/// Each student's name, then whatever else the roster knows them by.
pub fn read(path: &Path) -> Result<Vec<Vec<String>>, BatchError> {
    let sheet = Sheet::read(path)?;
    let is_header = |row: &Line| {
        [NAMES, LAST_NAMES, OTHER_LABELS].iter().any(|names| row.column(names).is_some())
    };
    let (header, rows) = sheet.header_and_rows(is_header);
    let labels = |row: &Line| -> Vec<String> {
        let Some(header) = header else {
            // Without a header, "Lovelace, Ada" may be one name or a name and a login.
            let cells: Vec<&str> =
                row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty()).collect();
            let words: Vec<&str> = cells
                .iter()
                .copied()
                .filter(|cell| !cell.contains('@') && cell.parse::<u64>().is_err())
                .collect();
            return [words.join(", ")]
                .into_iter()
                .chain(cells.into_iter().map(String::from))
                .collect();
        };
        let cell = |names: &[&str]| header.column(names).map(|column| row.label(column));
        let in_parts =
            cell(FIRST_NAMES).zip(cell(LAST_NAMES)).map(|(first, last)| format!("{first} {last}"));
        let others = OTHER_LABELS.iter().filter_map(|name| cell(&[name]));
        let others = cell(&["identifier"])
            .and_then(participant_number)
            .into_iter()
            .chain(others)
            .map(String::from);
        cell(NAMES).map(String::from).or(in_parts).into_iter().chain(others).collect()
    };
    let people: Vec<Vec<String>> = rows
        .map(|row| {
            labels(row)
                .iter()
                .filter(|label| label.contains(char::is_alphanumeric))
                .map(|label| composed(label.trim()))
                .collect::<Vec<_>>()
        })
        .filter(|labels| {
            labels.first().is_some_and(|name| !name.eq_ignore_ascii_case("points possible"))
        })
        .collect();
    if people.is_empty() {
        return Err(sheet.complain(
            None,
            "the roster names nobody; give one student a row, under a `name` heading",
        ));
    }
    Ok(people)
}

/// 44441 from Moodle's "Participant 44441", in any language.
pub fn participant_number(cell: &str) -> Option<&str> {
    let word = cell.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let is_a_word = word.contains(char::is_alphabetic)
        && !word.contains(|letter: char| letter.is_ascii_digit());
    Some(&cell[word.len()..]).filter(|number| is_a_word && !number.is_empty())
}

/// Adds an entry with no sources for each person who has none. Returns the names of those who
/// handed something in but are not on the roster.
pub fn add_missing(entries: &mut Vec<Entry>, roster: &[Vec<String>]) -> Vec<String> {
    let directory = Directory::new(entries.iter().map(|entry| &entry.student));
    let mut candidates: Vec<(bool, Vec<usize>, &Vec<String>)> = Vec::new();
    for labels in roster {
        let found = directory.find(&labels.iter().map(String::as_str).collect::<Vec<_>>());
        let is_sure = found.iter().any(|&index| {
            entries[index].student.number.as_ref().is_some_and(|number| labels.contains(number))
        });
        candidates.push((is_sure, found, labels));
    }
    // Those known by number choose first, so that a namesake cannot take their submission.
    candidates.sort_by_key(|(is_sure, ..)| !is_sure);
    let mut claimed = vec![roster.is_empty(); entries.len()];
    for (_, found, labels) in candidates {
        match found.into_iter().find(|&index| !claimed[index]) {
            Some(index) => claimed[index] = true,
            None => entries.push(absentee(labels, entries)),
        }
    }
    let strangers = entries
        .iter()
        .zip(claimed)
        .filter(|(_, claimed)| !claimed)
        .map(|(entry, _)| entry.student.name.clone())
        .collect();
    entries.sort_by_cached_key(|entry| entry.student.id.to_lowercase());
    strangers
}

fn absentee(labels: &[String], others: &[Entry]) -> Entry {
    let name = labels[0].clone();
    let number = labels[1..].iter().find(|label| label.parse::<u64>().is_ok()).cloned();
    let base =
        number.as_ref().map_or_else(|| slug(&name), |number| format!("{}-{number}", slug(&name)));
    let is_free =
        |id: &String| others.iter().all(|other| !other.student.id.eq_ignore_ascii_case(id));
    let id = [base.clone()]
        .into_iter()
        .chain((2..).map(|count| format!("{base}-{count}")))
        .find(is_free)
        .unwrap_or(base.clone());
    Entry {
        student: Student { id, name, number, late: false },
        sources: Vec::new(),
        damage: None,
        may_be_prebuilt: false,
    }
}

//! The list of who should have handed something in.

use std::collections::HashSet;

use crate::class::entry::site_student;
use crate::class::site::{SiteList, Worksheet, participant};
use crate::model::{CommandError, Student, composed};
use crate::sheet::{HeadedSheet, Heading, Sheet, SheetRow};

#[derive(Default)]
pub struct Roster {
    pub people: Vec<Student>,
    /// The teams and lateness, if the roster is Moodle's worksheet.
    pub listing: Option<SiteList>,
    /// What was not read.
    pub notes: Vec<String>,
}

impl Roster {
    /// `submissions` are the names in the download.
    pub fn read(sheet: &Sheet, submissions: &[&str]) -> Result<Self, CommandError> {
        if let Some(worksheet) = Worksheet::recognise(sheet).filter(Worksheet::is_certain) {
            let (people, listing) = (worksheet.listing(&[]).people, worksheet.listing(submissions));
            return Ok(Self { people, listing: Some(listing), notes: Vec::new() });
        }
        let table = HeadedSheet::new(sheet, &[])?;
        if table.header.is_none() && starts_with_headings(&table.rows) {
            return Err(sheet.complain(
                Some(table.rows[0]),
                "the grader knows none of these column headings; head the students' column \
                 `name`, or use `first name` and `last name`",
            ));
        }
        let (mut people, mut seen) = (Vec::new(), HashSet::new());
        // Namesakes differ in some cell, where a row that was pasted twice does not.
        for &row in table.rows.iter().filter(|row| row.cells.len() == 1 || seen.insert(&row.cells))
        {
            let found = if table.header.is_some() { headed(&table, row) } else { bare(row) };
            let Some(person) = found else {
                return Err(
                    sheet.complain(Some(row), "this row names nobody; fill it in, or delete it")
                );
            };
            if !person.name.eq_ignore_ascii_case("points possible") {
                people.push(person);
            }
        }
        if people.is_empty() {
            return Err(sheet.complain(
                None,
                "the roster names nobody; give one student a row, under a `name` heading",
            ));
        }
        Ok(Self { people, listing: None, notes: table.unread(&[]) })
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

fn headed(table: &HeadedSheet, row: &SheetRow) -> Option<Student> {
    let whom = table.whom(row);
    let numbers = table.labels(row, Heading::Number);
    let of_moodle =
        numbers.iter().filter_map(|it| participant(it)).filter(|it| it.0 == "Participant");
    let of_moodle: Vec<String> = of_moodle.map(|(_, number)| number.into()).collect();
    let addresses =
        row.cells.iter().map(|cell| cell.trim().to_owned()).filter(|it| it.contains('@'));
    let mut login = table.labels(row, Heading::Login).into_iter().next();
    // With no name beside it, the `student` column has the names.
    let own_column = table.labels(row, Heading::Student).into_iter().next();
    if whom.name.is_some() {
        login = login.or(own_column.clone().filter(|it| !it.contains([' ', '@'])));
    }
    let labels = whom.name.or(own_column).into_iter().chain(whom.labels).chain(of_moodle);
    Some(Student { login, ..person(labels.chain(addresses).collect())? })
}

/// Without a header, "Lovelace, Ada" may be one name or a name and a login.
fn bare(row: &SheetRow) -> Option<Student> {
    let cells = row.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    let words: Vec<&str> =
        cells.clone().filter(|cell| !cell.contains('@') && cell.parse::<u64>().is_err()).collect();
    person([words.join(", ")].into_iter().chain(cells.map(String::from)).collect())
}

/// From the name, and then whatever else they are known by.
fn person(labels: Vec<String>) -> Option<Student> {
    let mut seen = HashSet::new();
    let mut labels = labels
        .iter()
        .filter(|label| label.contains(char::is_alphanumeric))
        .map(|label| composed(label.trim()))
        .filter(|label| seen.insert(label.clone()));
    let (name, aliases): (String, Vec<String>) = (labels.next()?, labels.collect());
    let number = aliases.iter().find(|label| label.parse::<u64>().is_ok()).cloned();
    let email = aliases.iter().chain([&name]).find(|label| label.contains('@')).cloned();
    // A roster's numbers need not be the site's.
    Some(Student { aliases, email, number: None, ..site_student(name, number) })
}

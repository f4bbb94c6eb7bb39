//! Finds the person that each row of `--teams` is about.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::Lists;
use crate::class::entry::site_student;
use crate::class::people::directory::{Directory, first_found, is_called, labels_of};
use crate::class::people::teams::Membership;
use crate::model::{CommandError, Student, some_of};

struct Members<'a> {
    people: Vec<Student>,
    listed: Directory,
    roster: &'a [Student],
    on_roster: Directory,
    /// The places of those who are not on the listing, by their id and their aliases.
    added: HashMap<(String, Vec<String>), usize>,
}

/// The listing's people, then those whom only `--teams` names, each with their team.
pub fn people_with_teams(lists: &Lists) -> Result<Vec<Student>, CommandError> {
    let people = lists.listing.people.clone();
    if lists.teams.is_empty() {
        return Ok(people);
    }
    let mut members = Members {
        listed: Directory::new(people.iter()),
        people,
        roster: lists.roster,
        on_roster: Directory::new(lists.roster.iter()),
        added: HashMap::new(),
    };
    let mut placed = HashSet::new();
    let mut first_spellings: HashMap<String, &String> = HashMap::new();
    for row in lists.teams {
        let complain =
            |message: String| CommandError::Unusable(format!("{}: {message}", row.place));
        let spelling: String = row.team.trim_end_matches('.').nfkc().collect();
        let team = *first_spellings.entry(spelling.to_lowercase()).or_insert(&row.team);
        let index = members.find_or_add(row).map_err(complain)?;
        let earlier_team = members.people[index].team.replace(team.clone());
        let has_earlier_row = !placed.insert(index);
        if let Some(other) = earlier_team.filter(|other| has_earlier_row && other != team) {
            return Err(complain(format!(
                "{:?} is in both {other:?} and {team:?}; remove one of the rows",
                row.student
            )));
        }
    }
    Ok(members.people)
}

impl Members<'_> {
    /// The roster may know them by a label that the listing lacks.
    fn find_or_add(&mut self, row: &Membership) -> Result<usize, String> {
        if let Some(index) = the_one(row, self.listed.find(&row.student), &self.people)? {
            return Ok(index);
        }
        let person =
            match (the_one(row, self.on_roster.find(&row.student), self.roster)?, &row.name) {
                (Some(place), _) => self.roster[place].clone(),
                (None, Some(name)) => Student {
                    aliases: vec![row.student.clone()],
                    ..site_student(name.clone(), None)
                },
                (None, None) => site_student(row.student.clone(), None),
            };
        let by_other_labels = first_found(self.listed.by_label(&labels_of(&person)).in_order());
        if let Some(index) = the_one(row, by_other_labels, &self.people)? {
            return Ok(index);
        }
        let key = (person.id.to_lowercase(), person.aliases.clone());
        let index = *self.added.entry(key).or_insert(self.people.len());
        if index == self.people.len() {
            self.people.push(person);
        }
        Ok(index)
    }
}

/// `found` are places `among` these people. Several, or one with another name, is an error.
fn the_one(
    row: &Membership,
    found: Vec<usize>,
    among: &[Student],
) -> Result<Option<usize>, String> {
    let label = &row.student;
    match (&found[..], &row.name) {
        (&[place], Some(name)) if !is_called(&among[place], name) => Err(format!(
            "{label:?} is {}, and not {name}; mend the row, or leave out one of its columns",
            among[place].name
        )),
        ([] | [_], _) => Ok(found.first().copied()),
        _ => {
            let people = found.iter().map(|&place| &among[place]);
            let labels = people.map(|person| person.aliases.last().unwrap_or(&person.id).clone());
            Err(format!(
                "{label:?} fits several students; use one of these: {}",
                some_of(labels, 6)
            ))
        }
    }
}

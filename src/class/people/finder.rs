//! Finds whom a row of one of staff's sheets is about.

use std::collections::{BTreeMap, HashSet};

use super::directory::{Directory, is_called};
use crate::class::entry::{Entry, team_letters};
use crate::load::closest;
use crate::model::{Student, some_of};
use crate::sheet::SheetRow;

/// The columns that say whom a row is about.
#[derive(Clone, Copy, Default)]
pub struct Addressee {
    pub column: usize,
    /// A name beside an id, to check that by.
    name: Option<usize>,
    names_teams: bool,
}

impl Addressee {
    pub fn in_header(header: &SheetRow) -> Option<Self> {
        let column = header.column(&["student", "id", "name", "email", "login", "team"])?;
        Some(Self {
            column,
            name: header.column(&["name", "fullname"]).filter(|&name| name != column),
            names_teams: header.column(&["team"]) == Some(column),
        })
    }

    pub fn label(self, row: &SheetRow) -> &str {
        row.label(self.column)
    }
}

struct List<'a> {
    students: Vec<&'a Student>,
    directory: Directory,
}

impl<'a> List<'a> {
    fn new(students: Vec<&'a Student>) -> Self {
        Self { directory: Directory::new(students.iter().copied()), students }
    }

    fn find(&self, label: &str) -> Vec<&'a Student> {
        self.directory.find(label).into_iter().map(|place| self.students[place]).collect()
    }
}

pub struct Finder<'a> {
    class: List<'a>,
    /// Those on the gradebook alone, who are looked among last.
    bystanders: List<'a>,
    teams: BTreeMap<String, Vec<&'a Student>>,
    handed_in: HashSet<&'a String>,
}

impl<'a> Finder<'a> {
    pub fn new(entries: &'a [Entry], bystanders: Vec<&'a Student>) -> Self {
        let class: Vec<&Student> = entries.iter().flat_map(|entry| &entry.students).collect();
        let mut teams: BTreeMap<String, Vec<&Student>> = BTreeMap::new();
        for &student in &class {
            if let Some(team) = &student.team {
                teams.entry(team_letters(team)).or_default().push(student);
            }
        }
        let with_work = entries.iter().filter(|entry| entry.has_work());
        let handed_in = with_work.flat_map(|entry| &entry.students).map(|student| &student.id);
        Self {
            class: List::new(class),
            bystanders: List::new(bystanders),
            teams,
            handed_in: handed_in.collect(),
        }
    }

    pub fn has_handed_in(&self, student: &Student) -> bool {
        self.handed_in.contains(&student.id)
    }

    /// One student, or one team's members. The error is for the row's line.
    pub fn of_row(&self, row: &SheetRow, addressee: Addressee) -> Result<Vec<&'a Student>, String> {
        let label = addressee.label(row);
        if addressee.names_teams {
            return self.team(label).cloned().ok_or_else(|| {
                format!("no team is called {label:?}; use a name from the remarks in grades.csv")
            });
        }
        let found = self.find(label)?;
        let name = addressee.name.map_or("", |column| row.label(column));
        match found.iter().find(|student| !name.is_empty() && !is_called(student, name)) {
            Some(other) => Err(format!(
                "{label:?} is {}, and not {name}; mend the row, or leave out one of its columns",
                other.name
            )),
            None => Ok(found),
        }
    }

    /// `None` also where two teams' names have the same letters.
    fn team(&self, label: &str) -> Option<&Vec<&'a Student>> {
        let members = self.teams.get(&team_letters(label))?;
        if members.iter().all(|member| member.team == members[0].team) {
            Some(members)
        } else {
            None
        }
    }

    fn find(&self, label: &str) -> Result<Vec<&'a Student>, String> {
        let mut found = self.class.find(label);
        if found.is_empty() {
            found = self.bystanders.find(label);
        }
        let team = self.team(label);
        if found.is_empty() {
            return team.cloned().ok_or_else(|| self.unknown(label));
        }
        if team.is_some_and(|members| found.iter().any(|student| !members.contains(student))) {
            return Err(format!(
                "{label:?} fits both a student and another team; use the student's id, or head the \
                 column `team`"
            ));
        }
        let had_this_id = |student: &&Student| {
            student.team.is_some() && student.former_id.as_deref() == Some(label)
        };
        if found.len() == 1 || Some(&found) == team || found.iter().all(had_this_id) {
            return Ok(found);
        }
        let ids = some_of(found.iter().map(|student| student.id.clone()), 12);
        Err(format!("{label:?} fits several students; use one of these ids: {ids}"))
    }

    fn unknown(&self, label: &str) -> String {
        match closest(label, self.class.students.iter().map(|student| student.name.as_str())) {
            Some(name) => format!("no student is called {label:?}; did you mean {name:?}?"),
            None => format!("no student is called {label:?}; use a name or an id from grades.csv"),
        }
    }
}

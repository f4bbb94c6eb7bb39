//! Everyone who has been in the class: an id for good, and all that they have been known by.

use std::collections::HashSet;

use super::directory::Directory;
use crate::class::entry::{agree, slug, words};
use crate::class::site::{Site, SiteList};
use crate::model::visible::escape;
use crate::model::{CommandError, Student};
use crate::report::grades_csv::spreadsheet;
use crate::sheet::{Sheet, SheetRow};

const HEADER: [&str; 4] = ["id", "numbers", "logins", "names"];

/// In each list, the newest is last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Person {
    pub id: String,
    /// The course site's.
    pub numbers: Vec<String>,
    /// With addresses, and a roster's numbers.
    pub logins: Vec<String>,
    pub names: Vec<String>,
    /// Cells in columns that staff have added.
    own_cells: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Register {
    pub people: Vec<Person>,
    own_headings: Vec<String>,
}

/// As a cell can hold it among others.
pub fn plain(label: &str) -> String {
    escape(label).replace('|', " ").trim().into()
}

pub fn share_a_word(one: &str, other: &str) -> bool {
    let (ours, theirs) = (words(one), words(other));
    ours.iter().any(|word| word.len() > 1 && theirs.contains(word))
}

impl Person {
    pub fn new(id: String) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn of(student: &Student) -> Self {
        let (names, logins) =
            student.aliases.iter().map(|it| plain(it)).partition(|it| it.contains(' '));
        let numbers = Vec::from_iter(student.number.clone());
        let mut person = Self { numbers, logins, names, ..Self::new(student.id.clone()) };
        person.learn_name(&student.name);
        person
    }

    pub fn labels(&self) -> impl Iterator<Item = &String> {
        self.names.iter().chain(&self.logins)
    }

    pub fn learn_name(&mut self, name: &str) {
        if !self.names.contains(&plain(name)) && !plain(name).is_empty() {
            self.names.push(plain(name));
        }
    }

    /// As a directory takes them.
    pub fn as_student(&self) -> Student {
        Student {
            id: self.id.clone(),
            name: self.names.last().unwrap_or(&self.id).clone(),
            number: self.numbers.last().cloned(),
            aliases: self.labels().cloned().collect(),
            ..Student::default()
        }
    }
}

impl Register {
    pub fn read(sheet: &Sheet) -> Result<Self, CommandError> {
        let mut rows = sheet.rows.iter().filter(|row| !row.is_blank());
        let header = rows.next().filter(|row| (0..4).all(|at| row.cell(at) == HEADER[at]));
        let Some(header) = header else {
            let message = format!("the header must start with {}; put it back", HEADER.join(","));
            return Err(sheet.complain(sheet.rows.first(), message));
        };
        let list = |row: &SheetRow, column: usize| {
            let labels = spreadsheet::unguarded(row.cell(column)).split('|').map(str::trim);
            labels.filter(|label| !label.is_empty()).map(String::from).collect()
        };
        let (mut people, mut ids) = (Vec::new(), HashSet::new());
        for row in rows {
            let id = row.cell(0);
            let is_safe = id
                .split('-')
                .all(|part| part.is_empty() || slug(part) == part.trim_start_matches('.'));
            if id.is_empty() || id.starts_with('.') || !is_safe || !ids.insert(id.to_lowercase()) {
                let message = format!(
                    "{id:?} is repeated, or is no id; give each row one of its own, of letters, \
                     figures and dashes"
                );
                return Err(sheet.complain_at(row, 0, message));
            }
            let [numbers, logins, names] = [1, 2, 3].map(|column| list(row, column));
            let own_cells = (4..header.cells.len()).map(|it| row.cell(it).into()).collect();
            people.push(Person { id: id.into(), numbers, logins, names, own_cells });
        }
        Ok(Self { people, own_headings: header.cells[4..].to_vec() })
    }

    pub fn rows(&self) -> Vec<Vec<String>> {
        let header = HEADER.map(String::from).into_iter().chain(self.own_headings.clone());
        let row = |person: &Person| {
            let lists = [&person.numbers, &person.logins, &person.names];
            let mut cells = vec![person.id.clone()];
            cells.extend(lists.map(|list| spreadsheet::guarded(&list.join(" | "))));
            cells.extend_from_slice(&person.own_cells);
            cells.resize(4 + self.own_headings.len(), String::new());
            cells
        };
        [header.collect()].into_iter().chain(self.people.iter().map(row)).collect()
    }

    pub fn directory(&self) -> Directory {
        Directory::new(self.people.iter().map(Person::as_student).collect::<Vec<_>>().iter())
    }

    /// Gives those on a roster the names that they had before, unless one is now another's.
    pub fn remind_roster(&self, roster: &mut [Student]) {
        let directory = self.directory();
        let labels = roster.iter().flat_map(|one| one.aliases.iter().chain([&one.name]));
        let in_use: HashSet<Vec<String>> = labels.map(|label| words(label)).collect();
        for student in roster {
            let mut labels = student.aliases.iter().chain([&student.name]);
            let found = labels.find_map(|label| match directory.find_unnumbered(label)[..] {
                [only] => Some(&self.people[only]),
                _ => None,
            });
            let former = found.iter().flat_map(|person| person.labels());
            let former = former.filter(|label| !in_use.contains(&words(label)));
            student.former_names.extend(former.cloned());
        }
    }

    /// The same for those on a gradebook whose number has had another name, if that looks like
    /// their own: it was hidden, or shares a word, or went with the same address.
    pub fn remind_listing(&self, listing: &mut SiteList) {
        let directory = self.directory();
        for student in listing.people.iter_mut().filter(|one| one.team.is_none()) {
            let [place] = directory.by_number(&Vec::from_iter(student.number.as_deref()))[..]
            else {
                continue;
            };
            let person = &self.people[place];
            let has_same_login = student.aliases.iter().any(|it| person.logins.contains(it));
            let was_theirs = |name: &String| {
                if name.contains(' ') {
                    *name != student.name && (has_same_login || share_a_word(name, &student.name))
                } else {
                    listing.site == Site::Moodle
                }
            };
            let is_anothers = !person.names.iter().any(|name| agree(name, &student.name))
                && !directory.by_label(&[&student.name]).by_name.is_empty();
            if person.names.iter().any(was_theirs) && (has_same_login || !is_anothers) {
                student.former_names.clone_from(&person.names);
            }
        }
    }
}

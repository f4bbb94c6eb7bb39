//! Finds students by whatever a sheet calls them.

use std::collections::{HashMap, HashSet};

use crate::class::entry::{agree, spellings, team_folder_name, team_letters};
use crate::class::site::common_prefix;
use crate::model::Student;
use crate::model::visible::escape;

/// The places of the students under each key, in order.
#[derive(Default)]
struct Index(HashMap<String, Vec<usize>>);

impl Index {
    fn add(&mut self, keys: impl IntoIterator<Item = String>, place: usize) {
        for key in keys.into_iter().filter(|key| !key.is_empty()) {
            let places = self.0.entry(key).or_default();
            if places.last() != Some(&place) {
                places.push(place);
            }
        }
    }

    fn get(&self, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<usize> {
        let mut places: Vec<usize> = keys
            .into_iter()
            .filter_map(|key| self.0.get(key.as_ref()))
            .flatten()
            .copied()
            .collect();
        places.sort_unstable();
        places.dedup();
        places
    }
}

/// The places of those whom some labels fit, in each way.
pub struct Fits {
    by_id: Vec<usize>,
    by_alias: Vec<usize>,
    pub by_name: Vec<usize>,
    by_other_spelling: Vec<usize>,
}

impl Fits {
    pub const WAYS: usize = 4;
    /// The ways from this one on go by spelling, which namesakes share.
    pub const FIRST_BY_SPELLING: usize = 2;

    /// The surest first.
    pub fn in_order(self) -> [Vec<usize>; Self::WAYS] {
        [self.by_id, self.by_alias, self.by_name, self.by_other_spelling]
    }
}

#[derive(Default)]
pub struct Directory {
    numbers: Index,
    ids: Index,
    /// In lower case.
    aliases: Index,
    /// Every label that is all figures, as a spreadsheet leaves it.
    without_zeros: Index,
    spellings: Index,
    folder_names: Index,
    letters: Index,
}

impl Directory {
    pub fn new<'a>(students: impl Iterator<Item = &'a Student> + Clone) -> Self {
        let prefix = common_prefix(students.clone().map(|student| student.name.as_str()));
        let mut directory = Self::default();
        for (place, student) in students.enumerate() {
            let unprefixed =
                if prefix.is_empty() { None } else { student.name.strip_prefix(&prefix) };
            let names = || [student.name.as_str()].into_iter().chain(unprefixed);
            let aliases = student.aliases.iter().chain(&student.former_names);
            let full_names = aliases.clone().map(String::as_str).filter(|it| it.contains(' '));
            let all = aliases.clone().chain([&student.id, &student.name]);
            directory.without_zeros.add(all.filter_map(|it| without_zeros(it)), place);
            let aliases = aliases.flat_map(|alias| with_login(alias)).map(str::to_lowercase);
            directory.numbers.add(student.number.clone(), place);
            directory.ids.add([student.id.clone()], place);
            directory.aliases.add(aliases, place);
            directory.spellings.add(names().chain(full_names).flat_map(spellings), place);
            directory.folder_names.add(names().map(team_folder_name), place);
            directory.letters.add(names().map(team_letters), place);
        }
        directory
    }

    pub fn by_number(&self, labels: &[&str]) -> Vec<usize> {
        self.numbers.get(labels)
    }

    pub fn by_id(&self, id: &str) -> Vec<usize> {
        self.ids.get([id])
    }

    /// The first label is the name.
    pub fn by_label(&self, labels: &[&str]) -> Fits {
        let with_logins = labels.iter().flat_map(|label| with_login(label));
        Fits {
            by_id: self.ids.get(labels),
            by_alias: self.aliases.get(labels.iter().map(|label| label.to_lowercase())),
            by_name: self.spellings.get(labels.iter().take(1).flat_map(|name| spellings(name))),
            by_other_spelling: first_found([
                self.spellings.get(with_logins.flat_map(spellings)),
                self.without_zeros.get(labels.iter().filter_map(|it| without_zeros(it))),
            ]),
        }
    }

    /// Those whom one label fits, in the surest way that there is.
    pub fn find(&self, label: &str) -> Vec<usize> {
        let numbered = self.by_number(&[label]);
        if numbered.is_empty() { self.find_unnumbered(label) } else { numbered }
    }

    /// The same for a label that is not the site's number.
    pub fn find_unnumbered(&self, label: &str) -> Vec<usize> {
        // 412 is what a spreadsheet makes of 00412 too.
        if without_zeros(label).is_some_and(|short| short == label) {
            return self.without_zeros.get([label]);
        }
        let (by_id, by_alias) = (self.by_id(label), || self.aliases.get([label.to_lowercase()]));
        match first_found([by_id, by_alias()]) {
            // A name that one has had is no surer than the same name that another has now.
            found if found.is_empty() || label.contains(' ') => first_found([
                self.spellings.get(spellings(label)),
                found,
                self.by_label(&[label]).by_other_spelling,
            ]),
            found => found,
        }
    }

    /// Under blind marking all have one name, and each search for it would list the whole class.
    pub fn forget_names_of(&mut self, places: &HashSet<usize>) {
        for bearers in self.spellings.0.values_mut() {
            bearers.retain(|place| !places.contains(place));
        }
    }

    /// The submissions that are named after a team.
    pub fn by_team_name(&self, team: &str) -> Vec<usize> {
        first_found([
            self.folder_names.get([team_folder_name(team)]),
            self.ids.get([team]),
            self.letters.get([team_letters(team)]),
            self.aliases.get([team.to_lowercase()]),
        ])
    }
}

pub fn first_found(ways: impl IntoIterator<Item = Vec<usize>>) -> Vec<usize> {
    ways.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

fn without_zeros(label: &str) -> Option<String> {
    let is_number = label.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { Some(label.trim_start_matches('0').into()) } else { None }
}

/// The part of an address before the @ is often the login that names a folder.
fn with_login(label: &str) -> impl Iterator<Item = &str> {
    [label].into_iter().chain(label.split_once('@').map(|(login, _)| login))
}

/// The name first.
pub fn labels_of(person: &Student) -> Vec<&str> {
    let others = person.aliases.iter().chain(&person.former_names);
    [&person.name].into_iter().chain(others).map(String::as_str).collect()
}

/// Whether a name that stands beside an id is that student's. One who is known only by a login or
/// under blind marking has no name to disagree with.
pub fn is_called(student: &Student, name: &str) -> bool {
    let known = labels_of(student);
    known.iter().any(|label| escape(label) == name || agree(label, name))
        || student.number.is_none() && !known.iter().any(|label| label.contains(' '))
        || student.name == "Participant"
}

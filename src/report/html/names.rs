//! How the pages for staff speak of students.

use std::collections::HashMap;

use deunicode::deunicode;

use crate::model::{Status, Student};

#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub name: &'a str,
    pub id: &'a str,
    /// Whether the id must be shown too.
    pub has_namesake: bool,
}

/// Names that differ only in accents or capitals look alike too.
pub fn names<'a>(students: impl Iterator<Item = &'a Student> + Clone) -> Vec<Name<'a>> {
    let plain = Vec::from_iter(students.clone().map(|it| deunicode(&it.name).to_lowercase()));
    let mut bearers: HashMap<&String, usize> = HashMap::new();
    for name in &plain {
        *bearers.entry(name).or_default() += 1;
    }
    let mut names = Vec::new();
    for (Student { name, id, .. }, plain) in students.zip(&plain) {
        names.push(Name { name, id, has_namesake: bearers[plain] > 1 });
    }
    names
}

/// All that a student may be looked up by, as it is written and in plain letters.
pub fn search_words(student: &Student) -> String {
    let all = [&student.name, &student.id].into_iter();
    let all = all.chain(&student.number).chain(&student.aliases).chain(&student.team);
    let mut words: Vec<String> = all.flat_map(|word| [word.clone(), deunicode(word)]).collect();
    words.dedup();
    words.join(" ")
}

/// Why a student has no result of today's work, where the status alone says it.
pub fn absence(status: Status) -> Option<&'static str> {
    match status {
        Status::Missing => Some("Nothing was handed in."),
        Status::NotGraded => Some("Not graded yet. Grade their download, without `--student`."),
        Status::Outdated => Some(
            "What counts now has not been graded, so this result is outdated until the next batch. Run it without `--student`, and name their download if that has moved.",
        ),
        _ => None,
    }
}

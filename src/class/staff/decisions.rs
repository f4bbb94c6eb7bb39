//! Staff's decisions about single students: read from the sheets that are given now, or else
//! carried over from the last run to whoever has those ids today.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::adjustments;
use super::deadline::{LateRule, Remembered, sheets};
use super::marks::{self, GivenMarks};
use super::said::Said;
use crate::class::entry::Entry;
use crate::class::people::{Directory, Finder};
use crate::model::{CommandError, Points, Student, some_of};
use crate::sheet::Moment;

#[derive(Clone, Copy, Default)]
pub struct Decisions<'a> {
    pub adjust: Option<&'a Path>,
    pub marks: Option<&'a Path>,
    pub deadline: Option<&'a Remembered<Moment>>,
    pub late: Option<&'a Remembered<LateRule>>,
    pub extensions: Option<&'a Path>,
    pub commits: Option<&'a Path>,
}

/// Who is in the class now, and who was in the last run.
pub struct Turnout<'a> {
    pub entries: &'a [Entry],
    /// Those on the gradebook alone.
    pub bystanders: Vec<&'a Student>,
    /// For each person on the gradebook, the id of the student that they are.
    pub owners: &'a [Option<String>],
    pub earlier: &'a [Student],
    /// The ids of those who had handed in nothing then.
    pub earlier_missing: &'a BTreeSet<String>,
}

impl Decisions<'_> {
    /// Returns warnings.
    pub fn update(
        self,
        said: &mut Said,
        turnout: &Turnout,
        max_score: Points,
    ) -> Result<Vec<String>, CommandError> {
        let Turnout { entries, bystanders, earlier, .. } = turnout;
        let class: Vec<&Student> = entries.iter().flat_map(|entry| &entry.students).collect();
        let finder = LazyCell::new(|| Finder::new(entries, bystanders.clone()));
        let mut warnings = Vec::new();
        if self.adjust.is_none() {
            warnings.extend(changed_teams(said, earlier, &class));
        }
        follow_latecomers(said, turnout, &class);
        said.follow_new_ids(&class);
        if let Some(path) = self.adjust {
            said.adjustments = adjustments::read(path, &finder, max_score, &mut warnings)?;
        }
        if let Some(path) = self.marks {
            let given = marks::reading::read(path, &said.manual_cases, &finder, entries)?;
            warnings.extend(replace_marks(&mut said.marks, given));
            said.marks_sheet.note_read(path);
        }
        let terms = &mut said.terms;
        if let Some(deadline) = self.deadline {
            terms.deadline = deadline.value();
        }
        if let Some(rule) = self.late {
            terms.rule = rule.value();
        }
        if let Some(path) = self.extensions {
            terms.extensions = sheets::extensions(path, &finder, terms)?;
        }
        if let Some(path) = self.commits {
            terms.commits = sheets::commits(path, &finder)?;
        }
        Ok(warnings)
    }
}

/// A warning for each stored decision whose student is not in the class.
pub fn strays(said: &Said, class: &[Student]) -> Vec<String> {
    let class: HashSet<&String> = class.iter().map(|student| &student.id).collect();
    let listed: HashSet<&String> = said.listing.people.iter().map(|one| &one.id).collect();
    let mut warnings = Vec::new();
    let mut check = |id: &String, what: &str, option: &str| {
        if !class.contains(id) {
            warnings.push(format!(
                "the stored {what} for {id} fits nobody in this class; give {option} again"
            ));
        }
    };
    for id in said.adjustments.keys() {
        check(id, "adjustment", "--adjust");
    }
    for id in said.marks.keys() {
        check(id, "manual mark", "--marks");
    }
    // Someone with more time may well have handed in nothing yet.
    for id in said.terms.extensions.keys().filter(|id| !listed.contains(id)) {
        check(id, "extension", "--extensions");
    }
    for id in said.terms.commits.keys() {
        check(id, "commit", "--commits");
    }
    warnings
}

/// An extension is often given before the work comes, and the work brings another id than the
/// gradebook or the roster gave its student.
fn follow_latecomers(
    Said { terms, listing, .. }: &mut Said,
    turnout: &Turnout,
    class: &[&Student],
) {
    let ids: HashSet<&String> = class.iter().map(|student| &student.id).collect();
    let directory = LazyCell::new(|| Directory::new(class.iter().copied()));
    let mut follow = |old: &String, new: &dyn Fn() -> Option<String>| {
        if !ids.contains(old)
            && let Some(extension) = terms.extensions.get(old).cloned()
            && let Some(new) = new()
        {
            terms.extensions.remove(old);
            terms.extensions.entry(new).or_insert(extension);
        }
    };
    for (person, owner) in listing.people.iter().zip(turnout.owners) {
        follow(&person.id, &|| owner.clone());
    }
    for absentee in
        turnout.earlier.iter().filter(|student| turnout.earlier_missing.contains(&student.id))
    {
        follow(&absentee.id, &|| match directory.find(&absentee.name)[..] {
            [only] => Some(class[only].id.clone()),
            _ => None,
        });
    }
}

/// Returns a warning if the new sheet lacks marks that the last one had.
fn replace_marks(
    stored: &mut BTreeMap<String, GivenMarks>,
    given: BTreeMap<String, GivenMarks>,
) -> Option<String> {
    let mut dropped = Vec::new();
    for (id, old) in std::mem::replace(stored, given) {
        match stored.get_mut(&id) {
            Some(new) if new.marks == old.marks => new.made_for = old.made_for,
            Some(_) => {}
            None => dropped.push(id),
        }
    }
    if dropped.is_empty() {
        None
    } else {
        Some(format!(
            "--marks replaces the last sheet, and has nothing for these students, who had marks: \
             {}",
            some_of(dropped.into_iter(), 10)
        ))
    }
}

/// A row for a team is stored for those who were its members then.
fn changed_teams(said: &Said, earlier: &[Student], class: &[&Student]) -> Option<String> {
    let earlier: BTreeMap<&String, &String> =
        earlier.iter().filter_map(|student| Some((&student.id, student.team.as_ref()?))).collect();
    let adjusted: HashSet<&String> =
        said.adjustments.keys().filter_map(|id| earlier.get(id).copied()).collect();
    let mut moved = Vec::new();
    for student in class {
        let (before, now) = (earlier.get(&student.id).copied(), student.team.as_ref());
        if before != now && before.into_iter().chain(now).any(|team| adjusted.contains(team)) {
            moved.push(student.id.clone());
        }
    }
    if moved.is_empty() {
        None
    } else {
        Some({
            format!(
                "these joined or left a team that has an adjustment, which did not follow them: {}; \
             give --adjust again",
                some_of(moved.into_iter(), 10)
            )
        })
    }
}

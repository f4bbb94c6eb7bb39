//! Staff's decisions about single students: read from the sheets that are given now, or else
//! carried over from the last run to whoever has those ids today.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::adjustments;
use super::deadline::{LateRule, Remembered, sheets};
use super::marks::{self, GivenMarks};
use crate::class::BatchError;
use crate::class::entry::Entry;
use crate::class::people::{Directory, Finder};
use crate::class::store::Manifest;
use crate::model::{Student, some_of};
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

impl Decisions<'_> {
    /// `manifest` still has the earlier class. `owners` has, for each person on its listing, the
    /// id of the student that they are. Returns warnings.
    pub fn update(
        self,
        manifest: &mut Manifest,
        entries: &[Entry],
        bystanders: Vec<&Student>,
        owners: &[Option<String>],
    ) -> Result<Vec<String>, BatchError> {
        let class: Vec<&Student> = entries.iter().flat_map(|entry| &entry.students).collect();
        let finder = LazyCell::new(|| Finder::new(entries, bystanders));
        let mut warnings = Vec::new();
        if let Some(path) = self.adjust {
            let max_score = manifest.max_score;
            manifest.adjustments = adjustments::read(path, &finder, max_score, &mut warnings)?;
        } else {
            warnings.extend(changed_teams(manifest, &class));
            for (id, inherited) in take_inherited(&mut manifest.adjustments, &class) {
                manifest.adjustments.entry(id).or_default().extend(inherited);
            }
        }
        follow_new_ids(&mut manifest.marks, &class);
        if let Some(path) = self.marks {
            let given = marks::reading::read(path, &manifest.manual_cases, &finder, entries)?;
            warnings.extend(replace_marks(&mut manifest.marks, given));
            manifest.marks_sheet.note_read(path);
        }
        follow_latecomers(manifest, &class, owners);
        let terms = &mut manifest.terms;
        if let Some(deadline) = self.deadline {
            terms.deadline = deadline.value();
        }
        if let Some(rule) = self.late {
            terms.rule = rule.value();
        }
        match self.extensions {
            Some(path) => terms.extensions = sheets::extensions(path, &finder, terms)?,
            None => follow_new_ids(&mut terms.extensions, &class),
        }
        match self.commits {
            Some(path) => terms.commits = sheets::commits(path, &finder)?,
            None => follow_new_ids(&mut terms.commits, &class),
        }
        Ok(warnings)
    }
}

/// A warning for each stored decision whose student is not in the class.
pub fn strays(manifest: &Manifest) -> Vec<String> {
    let class: HashSet<&String> = manifest.students.iter().map(|student| &student.id).collect();
    let listed: HashSet<&String> = manifest.listing.people.iter().map(|one| &one.id).collect();
    let mut warnings = Vec::new();
    let mut check = |id: &String, what: &str, option: &str| {
        if !class.contains(id) {
            warnings.push(format!(
                "the stored {what} for {id} fits nobody in this class; give {option} again"
            ));
        }
    };
    for id in manifest.adjustments.keys() {
        check(id, "adjustment", "--adjust");
    }
    for id in manifest.marks.keys() {
        check(id, "manual mark", "--marks");
    }
    // Someone with more time may well have handed in nothing yet.
    for id in manifest.terms.extensions.keys().filter(|id| !listed.contains(id)) {
        check(id, "extension", "--extensions");
    }
    for id in manifest.terms.commits.keys() {
        check(id, "commit", "--commits");
    }
    warnings
}

/// An extension is often given before the work comes, and the work brings another id than the
/// gradebook or the roster gave its student.
fn follow_latecomers(manifest: &mut Manifest, class: &[&Student], owners: &[Option<String>]) {
    let Manifest { terms, listing, students: earlier, missing, .. } = manifest;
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
    for (person, owner) in listing.people.iter().zip(owners) {
        follow(&person.id, &|| owner.clone());
    }
    for absentee in earlier.iter().filter(|student| missing.contains(&student.id)) {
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
    (!dropped.is_empty()).then(|| {
        format!(
            "--marks replaces the last sheet, and has nothing for these students, who had marks: \
             {}",
            some_of(dropped.into_iter(), 10)
        )
    })
}

/// A row for a team is stored for those who were its members then.
fn changed_teams(manifest: &Manifest, class: &[&Student]) -> Option<String> {
    let earlier: BTreeMap<&String, &String> = manifest
        .students
        .iter()
        .filter_map(|student| Some((&student.id, student.team.as_ref()?)))
        .collect();
    let adjusted: HashSet<&String> =
        manifest.adjustments.keys().filter_map(|id| earlier.get(id).copied()).collect();
    let mut moved = Vec::new();
    for student in class {
        let (before, now) = (earlier.get(&student.id).copied(), student.team.as_ref());
        if before != now && before.into_iter().chain(now).any(|team| adjusted.contains(team)) {
            moved.push(student.id.clone());
        }
    }
    (!moved.is_empty()).then(|| {
        format!(
            "these joined or left a team that has an adjustment, which did not follow them: {}; \
             give --adjust again",
            some_of(moved.into_iter(), 10)
        )
    })
}

/// Takes out what was stored for a team, or under a longer id, with the id of each who had that
/// one.
fn take_inherited<T: Clone>(
    stored: &mut BTreeMap<String, T>,
    class: &[&Student],
) -> Vec<(String, T)> {
    let mut inherited = Vec::new();
    for student in class {
        let value = student.former_id.as_ref().and_then(|former| stored.get(former));
        inherited.extend(value.map(|value| (student.id.clone(), value.clone())));
    }
    for former in class.iter().filter_map(|student| student.former_id.as_ref()) {
        stored.remove(former);
    }
    inherited
}

fn follow_new_ids<T: Clone>(stored: &mut BTreeMap<String, T>, class: &[&Student]) {
    for (id, inherited) in take_inherited(stored, class) {
        stored.entry(id).or_insert(inherited);
    }
}

//! All that staff have said about a class. An output folder stores it, and each run may add to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::deadline::Terms;
use super::marks::{GivenMarks, ManualCase, SheetDigests};
use crate::class::people::{Membership, stored_roster};
use crate::class::site::SiteList;
use crate::model::{Adjustment, Student};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Said {
    #[serde(deserialize_with = "stored_roster")]
    pub roster: Vec<Student>,
    pub listing: SiteList,
    pub teams: Vec<Membership>,
    /// By student id.
    pub adjustments: BTreeMap<String, Vec<Adjustment>>,
    pub manual_cases: Vec<ManualCase>,
    /// By student id.
    pub marks: BTreeMap<String, GivenMarks>,
    pub marks_sheet: SheetDigests,
    pub terms: Terms,
}

impl Said {
    pub fn adjustments_of(&self, id: &str) -> &[Adjustment] {
        self.adjustments.get(id).map_or(&[], Vec::as_slice)
    }

    /// With the sheets that `earlier` has, where this has none.
    pub fn remembering(self, earlier: Self) -> Self {
        Self {
            roster: if self.roster.is_empty() { earlier.roster } else { self.roster },
            listing: if self.listing.people.is_empty() { earlier.listing } else { self.listing },
            teams: if self.teams.is_empty() { earlier.teams } else { self.teams },
            adjustments: if self.adjustments.is_empty() {
                earlier.adjustments
            } else {
                self.adjustments
            },
            marks: if self.marks.is_empty() { earlier.marks } else { self.marks },
            marks_sheet: earlier.marks_sheet,
            ..self
        }
    }

    /// Moves what was said of a team's submission, or under a longer id, to each who had that id.
    pub fn follow_new_ids(&mut self, class: &[&Student]) {
        follow(&mut self.adjustments, class, |own, inherited| own.extend(inherited));
        // What was said of the student themselves comes first.
        follow(&mut self.marks, class, |_, _| {});
        follow(&mut self.terms.extensions, class, |_, _| {});
        follow(&mut self.terms.commits, class, |_, _| {});
    }
}

/// `join` is for a student who has something under both ids.
fn follow<T: Clone>(stored: &mut BTreeMap<String, T>, class: &[&Student], join: fn(&mut T, T)) {
    let renamed = || class.iter().filter_map(|one| Some((one.former_id.as_ref()?, &one.id)));
    let inherited: Vec<(&String, T)> =
        renamed().filter_map(|(former, id)| Some((id, stored.get(former)?.clone()))).collect();
    for (former, _) in renamed() {
        stored.remove(former);
    }
    for (id, value) in inherited {
        match stored.get_mut(id) {
            Some(own) => join(own, value),
            None => drop(stored.insert(id.clone(), value)),
        }
    }
}

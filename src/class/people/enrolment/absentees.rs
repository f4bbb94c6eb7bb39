//! Holds the class against the roster, and adds those who handed nothing in.

use std::collections::{HashMap, HashSet};

use super::{Enrolling, Lists, learn_names, unclear_owner};
use crate::class::entry::Entry;
use crate::class::people::ownership::{Ownership, People, assign};
use crate::class::site::{Site, SiteList};
use crate::model::Student;

/// Where a student stands among the entries.
#[derive(Clone, Copy)]
struct Whereabouts {
    entry: usize,
    member: usize,
}

impl Enrolling {
    pub(super) fn add_absentees(&mut self, lists: &Lists) {
        let mut seats = Vec::new();
        for (entry, Entry { students, .. }) in self.entries.iter().enumerate() {
            seats.extend((0..students.len()).map(|member| Whereabouts { entry, member }));
        }
        let students: Vec<&Student> = self.entries.iter().flat_map(|it| &it.students).collect();
        let found = assign(&People::unlisted(lists.roster), &students, lists.site);
        self.note_strangers(&found, &seats);
        self.note_doubts(&found, &seats);

        let guessed = guessed_namesakes(&found, lists.roster);
        let first_absentee = self.entries.len();
        for (index, person) in lists.roster.iter().enumerate() {
            let mut person = person.clone();
            if guessed.contains(&person.name) {
                person = Student { id: person.id, name: person.name, ..Student::default() };
            }
            if let Some(Whereabouts { entry, member }) = found.own[index].map(|place| seats[place])
            {
                let student = &mut self.entries[entry].students[member];
                learn_names(student, &person);
                // A list of logins, or a blind worksheet, has no names to show.
                let is_a_name = person.name.contains(' ') || !student.name.contains(' ');
                if is_a_name && person.name != lists.listing.word && !person.name.contains('@') {
                    self.roster_names.insert(student.id.clone(), person.name);
                }
            } else if !found.claimants.contains(&index) {
                let student = self.with_free_id(Student { late: false, draft: false, ..person });
                self.entries.push(Entry::without_work(vec![student]));
            }
        }
        self.find_on_the_listing(first_absentee, lists.listing);
    }

    fn note_strangers(&mut self, found: &Ownership, seats: &[Whereabouts]) {
        let claimed: HashSet<&usize> =
            found.own.iter().flatten().chain(found.doubts.keys()).collect();
        for (place, seat) in seats.iter().enumerate() {
            let entry = &self.entries[seat.entry];
            if !claimed.contains(&place) && entry.has_work() {
                self.strangers.insert(entry.students[seat.member].id.clone());
            }
        }
    }

    /// The roster casts no doubt on a student whom the listing has already placed.
    fn note_doubts(&mut self, found: &Ownership, seats: &[Whereabouts]) {
        let placed: HashSet<&String> = self.owners.iter().flatten().collect();
        for (&place, reason) in &found.doubts {
            let Whereabouts { entry, member } = seats[place];
            let entry = &mut self.entries[entry];
            if !placed.contains(&entry.students[member].id) {
                entry.doubt.get_or_insert(unclear_owner(reason.clone()));
            }
        }
    }

    /// The roster links more students to the listing: those who are missing, and may yet be given
    /// a score, and those whose folder has a login that the listing lacks.
    fn find_on_the_listing(&mut self, first_absentee: usize, listing: &SiteList) {
        if listing.is_blind {
            return;
        }
        let placed: HashSet<&String> = self.owners.iter().flatten().collect();
        let mut unplaced = Vec::new();
        for (place, entry) in self.entries.iter().enumerate() {
            let student = entry.first();
            let has_no_site_number = place >= first_absentee || student.number.is_none();
            if entry.doubt.is_none() && has_no_site_number && !placed.contains(&student.id) {
                // A roster's numbers need not be the site's.
                unplaced.push(Student { number: None, ..student.clone() });
            }
        }
        let waiting: Vec<usize> =
            (0..listing.people.len()).filter(|&index| self.owners[index].is_none()).collect();
        let people: Vec<Student> = waiting.iter().map(|&at| self.people[at].clone()).collect();
        let found = assign(&People::unlisted(&people), &Vec::from_iter(&unplaced), Site::Plain);
        for (index, own) in waiting.into_iter().zip(found.own) {
            self.owners[index] = own.map(|place| unplaced[place].id.clone());
        }
    }
}

/// Which of two namesakes handed in was a guess, so neither's address may find a student.
fn guessed_namesakes<'a>(found: &Ownership, roster: &'a [Student]) -> HashSet<&'a String> {
    let mut bearers: HashMap<&String, usize> = HashMap::new();
    for person in roster {
        *bearers.entry(&person.name).or_default() += 1;
    }
    found
        .guesses
        .iter()
        .map(|&index| &roster[index].name)
        .filter(|name| bearers[name] > 1)
        .collect()
}

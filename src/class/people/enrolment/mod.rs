//! Makes a class of a download's submissions, the gradebook's people, the teams and the roster.

mod absentees;
mod memberships;
mod team_work;

use std::collections::{HashMap, HashSet};

use super::directory::Directory;
use super::ownership::{Ownership, People, assign};
use super::teams::Membership;
use crate::class::entry::{Entry, free_id};
use crate::class::site::{Site, SiteList};
use crate::model::{CommandError, Review, Student, some_of};

pub struct Lists<'a> {
    pub site: Site,
    pub listing: &'a SiteList,
    pub teams: &'a [Membership],
    pub roster: &'a [Student],
}

pub struct Enrolment {
    pub entries: Vec<Entry>,
    /// For each of the listing's people, the id of the student that they are.
    pub owners: Vec<Option<String>>,
    /// Those of the listing's people who are not in the class, each with their place on it.
    pub bystanders: Vec<(usize, Student)>,
    /// By id, what the roster calls them.
    pub roster_names: HashMap<String, String>,
    /// The ids of those who handed something in, and are not on the roster.
    pub strangers: HashSet<String>,
    /// Those whose submission is unclear, and whose members so have none.
    pub doubtful_teams: Vec<String>,
    /// For each of those, the folders of the submissions that it could be.
    pub rivals: Vec<Vec<String>>,
    /// The ids that are new in this run, to the class or to its roster.
    pub newcomers: HashSet<String>,
    pub warnings: Vec<String>,
}

/// A class while it is put together.
struct Enrolling {
    entries: Vec<Entry>,
    /// Of the submissions, as the download names them.
    directory: Directory,
    /// The listing's, then those whom only `--teams` names.
    people: Vec<Student>,
    ownership: Ownership,
    /// For each of the people, the id of the student that they are.
    owners: Vec<Option<String>>,
    /// In lower case.
    ids_in_use: HashSet<String>,
    roster_names: HashMap<String, String>,
    strangers: HashSet<String>,
    doubtful_teams: Vec<String>,
    rivals: Vec<Vec<String>>,
    warnings: Vec<String>,
}

/// `entries` have one student each. The ids that this gives are those that newcomers would get.
pub fn enrol(entries: Vec<Entry>, lists: &Lists) -> Result<Enrolment, CommandError> {
    let people = memberships::people_with_teams(lists)?;
    let submissions: Vec<&Student> = entries.iter().map(Entry::first).collect();
    let ownership =
        assign(&People::listed(&people, lists.listing, lists.site), &submissions, lists.site);
    let mut class = Enrolling {
        directory: Directory::new(submissions.iter().copied()),
        ids_in_use: submissions.iter().map(|student| student.id.to_lowercase()).collect(),
        owners: vec![None; people.len()],
        roster_names: HashMap::new(),
        strangers: HashSet::new(),
        doubtful_teams: Vec::new(),
        rivals: Vec::new(),
        warnings: Vec::new(),
        entries,
        people,
        ownership,
    };
    class.form_teams(lists);
    class.name_individuals();
    if !lists.teams.is_empty() {
        class.warn_of_outsiders();
    }
    if !lists.roster.is_empty() {
        class.add_absentees(lists);
    }
    class.warn_of_drafts();
    let mut bystanders = Vec::new();
    for index in 0..lists.listing.people.len() {
        if class.owners[index].is_none() {
            bystanders.push((index, class.with_free_id(class.people[index].clone())));
        }
    }
    let Enrolling {
        entries,
        owners,
        roster_names,
        strangers,
        doubtful_teams,
        rivals,
        warnings,
        ..
    } = class;
    Ok(Enrolment {
        entries,
        owners,
        bystanders,
        roster_names,
        strangers,
        doubtful_teams,
        rivals,
        newcomers: HashSet::new(),
        warnings,
    })
}

impl Enrolling {
    fn with_free_id(&mut self, person: Student) -> Student {
        Student { id: free_id(&person.id, &mut self.ids_in_use), ..person }
    }

    /// Gives each submission what the listing knows of its owner, or the doubt about that.
    fn name_individuals(&mut self) {
        for (index, own) in self.ownership.own.iter().enumerate() {
            let Some(place) = *own else { continue };
            let (student, person) = (&mut self.entries[place].students[0], &self.people[index]);
            learn_names(student, person);
            take_lateness(student, person);
            student.draft = person.draft;
            student.team.clone_from(&person.team);
            self.owners[index] = Some(student.id.clone());
        }
        for (place, reason) in std::mem::take(&mut self.ownership.doubts) {
            self.entries[place].doubt = Some(unclear_owner(reason));
        }
        let places = &self.ownership.under_group_names;
        if !places.is_empty() {
            let groups = places.iter().map(|&place| self.entries[place].first().name.clone());
            self.warnings.push(format!(
                "these look like groups, and Canvas names one member of each, who alone gets the \
                 mark: {}; give --teams for the others",
                some_of(groups, 6)
            ));
        }
    }

    fn warn_of_drafts(&mut self) {
        let handed_in = self.entries.iter().filter(|entry| entry.has_work());
        let drafts = handed_in.flat_map(|entry| &entry.students).filter(|student| student.draft);
        let ids: Vec<String> = drafts.map(|student| student.id.clone()).collect();
        if !ids.is_empty() {
            self.warnings.push(format!(
                "these are drafts on the course site, and were graded like the rest: {}",
                some_of(ids.into_iter(), 10)
            ));
        }
    }
}

fn unclear_owner(reason: String) -> Review {
    let next_step = "If it is unclear whose it is, give --teams a row with the student and this \
                     submission's id, or mend the download.";
    Review { reason, next_step: next_step.into() }
}

fn take_lateness(student: &mut Student, listed: &Student) {
    student.late |= listed.late;
    student.delay = listed.delay;
    student.site_time = listed.site_time.clone().or(student.site_time.take());
    student.has_site_extension = listed.has_site_extension;
}

fn learn_names(student: &mut Student, person: &Student) {
    for label in [&person.name].into_iter().chain(&person.aliases) {
        if *label != student.name && !student.aliases.contains(label) {
            student.aliases.push(label.clone());
        }
    }
    student.login = person.login.clone().or(student.login.take());
    student.email = person.email.clone().or(student.email.take());
}

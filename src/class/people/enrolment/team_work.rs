//! Finds each team's submission, and makes it that of all its members.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Enrolling, Lists, take_lateness};
use crate::class::entry::{Entry, agree};
use crate::model::{Student, some_of};

struct Team {
    name: String,
    /// Places among the people.
    members: Vec<usize>,
    /// The places of the submissions that have its name, or are a member's own.
    submissions: Vec<usize>,
}

impl Enrolling {
    pub(super) fn form_teams(&mut self, lists: &Lists) {
        let teams = self.teams();
        let mut claims: HashMap<usize, Vec<&str>> = HashMap::new();
        for team in &teams {
            for &place in &team.submissions {
                claims.entry(place).or_default().push(&team.name);
            }
        }
        for team in &teams {
            if let Some(doubt) = self.doubt_about(team, &claims) {
                self.rivals
                    .push(team.submissions.iter().map(|&it| self.entries[it].folder()).collect());
                self.doubtful_teams.push(team.name.clone());
                let doubts = team.submissions.iter().map(|&place| (place, doubt.clone()));
                self.ownership.doubts.extend(doubts);
                self.ownership.claimants.extend(&team.members);
                for &member in &team.members {
                    self.ownership.own[member] = None;
                }
            } else if let Some(&place) = team.submissions.first() {
                self.share(place, &team.members);
            } else if !lists.teams.is_empty() {
                // The site's own list of teams is no roster, where staff's list is.
                let members = team.members.iter();
                let students = members.map(|&at| self.admit(at, self.people[at].clone())).collect();
                self.entries.push(Entry::without_work(students));
            }
        }
    }

    fn teams(&self) -> Vec<Team> {
        let mut by_name: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (index, person) in self.people.iter().enumerate() {
            if let Some(team) = &person.team {
                by_name.entry(team).or_default().push(index);
            }
        }
        let team = |(name, members): (&String, Vec<usize>)| {
            let mut submissions = self.directory.by_team_name(name);
            submissions.extend(members.iter().filter_map(|&member| self.ownership.own[member]));
            submissions.sort_unstable();
            submissions.dedup();
            Team { name: name.clone(), members, submissions }
        };
        by_name.into_iter().map(team).collect()
    }

    /// `claims` has the teams that each submission fits.
    fn doubt_about(&self, team: &Team, claims: &HashMap<usize, Vec<&str>>) -> Option<String> {
        let mut rivals = team.submissions.iter().map(|place| &claims[place]);
        if let Some(teams) = rivals.find(|teams| teams.len() > 1) {
            return Some(format!("The submission fits several teams: {}.", teams.join(", ")));
        }
        let entries = || team.submissions.iter().map(|&place| &self.entries[place]);
        let origins = entries().filter_map(|entry| entry.origin.as_ref());
        if origins.map(|it| (&it.digest, &it.branches)).collect::<HashSet<_>>().len() < 2 {
            return None;
        }
        let ids = some_of(entries().map(|entry| entry.first().id.clone()), 4);
        Some(format!(
            "The team {} has several different submissions: {ids}. Name a download that has only the one that counts.",
            team.name
        ))
    }

    /// Makes a student of one of the people.
    fn admit(&mut self, member: usize, person: Student) -> Student {
        let student = self.with_free_id(person);
        self.owners[member] = Some(student.id.clone());
        student
    }

    /// Canvas files a group's work under one member's number, but not under their name.
    fn has_own_submission(&self, member: usize) -> bool {
        let Some(place) = self.ownership.own[member] else { return false };
        let (own, person) = (self.entries[place].first(), &self.people[member]);
        own.number.is_none()
            || person.number.is_none()
            || own.name.contains(&person.name)
            || agree(&own.name, &person.name)
    }

    /// Makes the submission at `place` that of every member who has none under their own name.
    fn share(&mut self, place: usize, members: &[usize]) {
        self.ownership.doubts.remove(&place);
        self.ownership.under_group_names.remove(&place);
        let submission = self.entries[place].first().clone();
        let (owners, sharers): (Vec<usize>, Vec<usize>) =
            members.iter().partition(|&&member| self.has_own_submission(member));
        let uploader = owners.into_iter().find(|&owner| self.ownership.own[owner] == Some(place));
        if uploader.is_none() {
            self.entries[place].students.clear();
        }
        for member in sharers {
            let mut person = self.people[member].clone();
            // To the site, a teammate who left the upload to another has handed in nothing.
            if let Some(uploader) = uploader {
                take_lateness(&mut person, &self.people[uploader]);
            }
            person.late |= submission.late;
            person.site_time = person.site_time.or(submission.site_time.clone());
            let student = self.admit(member, person);
            self.ownership.own[member] = None;
            self.entries[place].students.push(student);
        }
        if submission.number.is_none() && submission.name == "Default group" && members.len() > 1 {
            self.warnings.push(format!(
                "{} students are in no group, and all get the mark of the one submission that \
                 Moodle has them share",
                members.len()
            ));
        }
    }

    /// A misspelt row of `--teams` leaves its student outside, and makes up another.
    pub(super) fn warn_of_outsiders(&mut self) {
        let is_outside = |entry: &&Entry| entry.doubt.is_none() && entry.first().team.is_none();
        let outside = self.entries.iter().filter(is_outside);
        let ids: Vec<String> = outside.map(|entry| entry.first().id.clone()).collect();
        if !ids.is_empty() {
            self.warnings.push(format!(
                "these handed something in, but --teams puts them in no team: {}; check its \
                 spelling",
                some_of(ids.into_iter(), 10)
            ));
        }
    }
}

//! Which submission is each listed person's own, and where that cannot be told.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::directory::{Directory, Fits, labels_of};
use crate::class::entry::agree;
use crate::class::site::{Site, SiteList};
use crate::model::{Student, some_of};

/// People from one list.
pub struct People<'a> {
    people: &'a [Student],
    /// How many, from the first, come from a sheet of the download's own site, and so have the
    /// number that the download uses.
    numbered_by_site: usize,
    is_blind: bool,
}

impl<'a> People<'a> {
    /// From a list whose numbers need not be the site's.
    pub fn unlisted(people: &'a [Student]) -> Self {
        Self { people, numbered_by_site: 0, is_blind: false }
    }

    fn has_site_number(&self, index: usize) -> bool {
        index < self.numbered_by_site
    }

    /// `people` starts with the listing's.
    pub fn listed(people: &'a [Student], listing: &SiteList, site: Site) -> Self {
        let is_same_site = site == listing.site || site == Site::Plain;
        Self {
            people,
            numbered_by_site: if is_same_site { listing.people.len() } else { 0 },
            is_blind: listing.is_blind,
        }
    }
}

#[derive(Default)]
pub struct Ownership {
    /// For each person, the place of their submission.
    pub own: Vec<Option<usize>>,
    /// The people who may own a doubtful submission.
    pub claimants: HashSet<usize>,
    /// The people who were given the first free one of the submissions with their name.
    pub guesses: Vec<usize>,
    /// By the submission's place, why its owner is unclear.
    pub doubts: BTreeMap<usize, String>,
    /// The submissions that have a person's number under a group's name.
    pub under_group_names: BTreeSet<usize>,
}

/// `submissions` are the students as the download names them.
pub fn assign(list: &People, submissions: &[&Student], site: Site) -> Ownership {
    let mut search = Matching {
        list,
        submissions,
        site,
        directory: Directory::new(submissions.iter().copied()),
        taken: HashSet::new(),
        found: Ownership { own: vec![None; list.people.len()], ..Ownership::default() },
    };
    let disagreeing = search.match_numbers();
    if !disagreeing.is_empty() {
        search.look_into(disagreeing);
    }
    search.match_labels();
    search.found
}

struct Matching<'a> {
    list: &'a People<'a>,
    submissions: &'a [&'a Student],
    site: Site,
    directory: Directory,
    /// The places of the submissions that have an owner or a doubt.
    taken: HashSet<usize>,
    found: Ownership,
}

/// A person, and a submission that has their number under another name.
struct Disagreement {
    index: usize,
    place: usize,
}

impl Matching<'_> {
    fn give(&mut self, place: usize, index: usize) {
        self.found.own[index] = Some(place);
        self.taken.insert(place);
    }

    /// Under blind marking every folder has one and the same word for a name.
    fn download_hides_names(&self) -> bool {
        let Some(Student { name, .. }) = self.submissions.first() else { return false };
        self.site != Site::Canvas
            && !name.contains(' ')
            && (self.submissions.len() > 1 || name == "Participant")
            && self.submissions.iter().all(|other| other.name == *name)
    }

    fn names_agree(&self, index: usize, place: usize) -> bool {
        let (person, name) = (&self.list.people[index], &self.submissions[place].name);
        let ours = [name].into_iter().chain(&self.submissions[place].former_names);
        let mut pairs = ours.flat_map(|one| {
            [&person.name].into_iter().chain(&person.former_names).map(move |other| (one, other))
        });
        if pairs.any(|(one, other)| agree(one, other)) {
            return true;
        } else if let Some(team) = &person.team {
            // Before 4.1, Moodle gave each member a folder with the team's name in front.
            return agree(name, &format!("{team}-{}", person.name));
        }
        let has_no_name = !person.name.contains(char::is_alphabetic) || person.name.contains('@');
        has_no_name || self.list.is_blind && self.list.has_site_number(index)
    }

    fn match_numbers(&mut self) -> Vec<Disagreement> {
        let hides_names = self.download_hides_names();
        let mut disagreeing = Vec::new();
        for (index, person) in self.list.people.iter().enumerate() {
            let mut labels = Vec::from_iter(person.number.as_deref());
            if !self.list.has_site_number(index) {
                labels.extend(labels_of(person));
            }
            let candidates = self.directory.by_number(&labels);
            match candidates.iter().find(|&&place| hides_names || self.names_agree(index, place)) {
                Some(&place) => self.give(place, index),
                None => disagreeing
                    .extend(candidates.first().map(|&place| Disagreement { index, place })),
            }
        }
        disagreeing.retain(|one| !self.taken.contains(&one.place));
        disagreeing
    }

    fn look_into(&mut self, disagreeing: Vec<Disagreement>) {
        // Canvas files a group's work under the group's name and one member's number.
        let (is_canvas, is_by_groups) =
            (self.site == Site::Canvas, disagreeing.len() > self.taken.len());
        let everyone = Directory::new(self.list.people.iter());
        for Disagreement { index, place } in disagreeing {
            let (person, submission) = (&self.list.people[index], self.submissions[place]);
            let is_a_person = || !everyone.by_label(&[&submission.name]).by_name.is_empty();
            if is_canvas && (is_by_groups || person.team.is_some()) && !is_a_person() {
                self.give(place, index);
                self.found.under_group_names.insert(place);
            } else if self.list.has_site_number(index) && (person.team.is_none() || is_canvas) {
                let doubt = format!(
                    "The download has {} under the number {}, which on the sheet is {}.",
                    submission.name,
                    submission.number.as_deref().unwrap_or_default(),
                    person.name
                );
                self.found.doubts.insert(place, doubt);
                self.found.claimants.insert(index);
                self.taken.insert(place);
            }
        }
    }

    /// A way at a time, so that a surer claim is never lost to a weaker one.
    fn match_labels(&mut self) {
        self.directory.forget_names_of(&self.taken);
        let mut searching = Vec::new();
        for (index, person) in self.list.people.iter().enumerate() {
            let is_nameless = self.list.is_blind && self.list.has_site_number(index);
            if self.found.own[index].is_none() && !is_nameless {
                searching.push((index, self.directory.by_label(&labels_of(person)).in_order()));
            }
        }
        for way in 0..Fits::WAYS {
            let mut claims: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            for (index, ways) in &searching {
                for place in self.claim(*index, &ways[way], way >= Fits::FIRST_BY_SPELLING) {
                    claims.entry(place).or_default().push(*index);
                }
            }
            for (place, claimants) in claims {
                self.decide(place, claimants);
            }
        }
    }

    /// Of the submissions that `fit` a person, those that they have a claim to.
    fn claim(&mut self, index: usize, fit: &[usize], is_by_spelling: bool) -> Vec<usize> {
        if self.found.own[index].is_some() || self.found.claimants.contains(&index) {
            return Vec::new();
        }
        let free = fit.iter().filter(|place| !self.taken.contains(place));
        let (mut numbered, bare): (Vec<usize>, Vec<usize>) =
            free.partition(|&&place| self.submissions[place].number.is_some());
        // On the site's own sheet, another number is another person, whatever the name.
        if self.list.has_site_number(index) {
            numbered.clear();
        }
        let person = &self.list.people[index];
        // The site tells these namesakes apart, so a roster that cannot has nothing to decide.
        let only_counts =
            self.list.numbered_by_site == 0 && person.team.is_none() && is_by_spelling;
        if only_counts
            && bare.is_empty()
            && let Some(&place) = numbered.first()
        {
            self.give(place, index);
            self.found.guesses.push(index);
            return Vec::new();
        }
        let places = [numbered, bare].concat();
        if places.len() > 1 {
            let ids = some_of(places.iter().map(|&place| self.submissions[place].id.clone()), 4);
            let doubt = format!("Several submissions fit {}: {ids}.", person.name);
            self.found.doubts.extend(places.iter().map(|&place| (place, doubt.clone())));
        }
        places
    }

    fn decide(&mut self, place: usize, claimants: Vec<usize>) {
        if claimants.len() > 1 {
            let ids = some_of(claimants.iter().map(|&index| self.list.people[index].id.clone()), 4);
            let doubt = format!("{} fits several people: {ids}.", self.submissions[place].name);
            self.found.doubts.insert(place, doubt);
        }
        if self.found.doubts.contains_key(&place) {
            self.found.claimants.extend(claimants);
            self.taken.insert(place);
        } else {
            self.give(place, claimants[0]);
        }
    }
}

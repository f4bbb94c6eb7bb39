//! Which submission is each listed person's own, and where that cannot be told.

use std::collections::{BTreeMap, HashSet};

use super::directory::{Directory, labels_of};
use super::layout::Listing;
use super::names::agree;
use super::site::Site;
use crate::model::{Student, some_of};

/// People from one list.
pub struct People<'a> {
    pub people: &'a [Student],
    /// How many, from the first, come from a sheet of the download's own site, and so have the
    /// number that the download uses.
    pub numbered_by_site: usize,
    pub is_blind: bool,
}

impl<'a> People<'a> {
    /// `people` starts with the listing's.
    pub fn listed(people: &'a [Student], listing: &Listing, site: Site) -> Self {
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
    pub under_group_names: Vec<usize>,
}

/// `submissions` are the students as the download names them.
pub fn assign(list: &People, submissions: &[&Student], site: Site) -> Ownership {
    let directory = Directory::new(submissions.iter().copied());
    let mut found = Ownership { own: vec![None; list.people.len()], ..Ownership::default() };
    found.match_numbers(list, submissions, &directory, site);
    found.match_labels(list, submissions, &directory);
    found
}

impl Ownership {
    fn match_numbers(
        &mut self,
        list: &People,
        submissions: &[&Student],
        directory: &Directory,
        site: Site,
    ) {
        // Under blind marking every folder has one and the same word for a name.
        let is_blind_name =
            |name: &str| !name.contains(' ') && submissions.iter().all(|other| other.name == name);
        let hides_names = site != Site::Canvas
            && submissions.first().is_some_and(|first| {
                is_blind_name(&first.name) && (submissions.len() > 1 || first.name == "Participant")
            });
        let mut disagreeing = Vec::new();
        for (index, person) in list.people.iter().enumerate() {
            let is_by_site = index < list.numbered_by_site;
            let labels = if is_by_site {
                Vec::from_iter(person.number.as_deref())
            } else {
                labels_of(person)
            };
            let is_nameless = list.is_blind && is_by_site
                || !person.name.contains(char::is_alphabetic)
                || person.name.contains('@');
            let agrees = |&place: &usize| {
                let name = &submissions[place].name;
                // Before 4.1, Moodle gave each member a folder with the team's name in front.
                let with_team = |team: &String| agree(name, &format!("{team}-{}", person.name));
                hides_names
                    || agree(name, &person.name)
                    || person.team.as_ref().map_or(is_nameless, with_team)
            };
            let candidates = directory.by_number(&labels);
            self.own[index] = candidates.iter().copied().find(agrees);
            disagreeing.extend(
                candidates
                    .first()
                    .filter(|_| self.own[index].is_none())
                    .map(|&place| (index, place)),
            );
        }
        let taken: HashSet<usize> = self.own.iter().flatten().copied().collect();
        disagreeing.retain(|(_, place)| !taken.contains(place));
        // Canvas files a group's work under the group's name and one member's number.
        let is_by_groups = disagreeing.len() > taken.len();
        let everyone = Directory::new(list.people.iter());
        for (index, place) in disagreeing {
            let (person, submission) = (&list.people[index], submissions[place]);
            let is_a_person = !everyone.by_label(&[&submission.name])[2].is_empty();
            if site == Site::Canvas && !is_a_person && (is_by_groups || person.team.is_some()) {
                self.own[index] = Some(place);
                self.under_group_names.push(place);
            } else if index < list.numbered_by_site
                && (person.team.is_none() || site == Site::Canvas)
            {
                let number = submission.number.as_deref().unwrap_or_default();
                self.doubts.insert(
                    place,
                    format!(
                        "The download has {} under the number {number}, which on the sheet is {}.",
                        submission.name, person.name
                    ),
                );
                self.claimants.insert(index);
            }
        }
    }

    /// A way at a time, so that a surer claim is never lost to a weaker one.
    fn match_labels(&mut self, list: &People, submissions: &[&Student], directory: &Directory) {
        let mut taken: HashSet<usize> =
            self.own.iter().flatten().chain(self.doubts.keys()).copied().collect();
        let is_searched = |&(index, _): &(usize, &Student)| {
            self.own[index].is_none() && !(list.is_blind && index < list.numbered_by_site)
        };
        let searching: Vec<_> = list
            .people
            .iter()
            .enumerate()
            .filter(is_searched)
            .map(|(index, person)| (index, directory.by_label(&labels_of(person))))
            .collect();
        for way in 0..4 {
            let mut claims: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            for (index, ways) in &searching {
                if self.own[*index].is_some() || self.claimants.contains(index) {
                    continue;
                }
                // On the site's own sheet, another number is another person, whatever the name.
                let may_fit = |place: &usize| {
                    !taken.contains(place)
                        && (*index >= list.numbered_by_site || submissions[*place].number.is_none())
                };
                let (numbered, bare): (Vec<usize>, Vec<usize>) = ways[way]
                    .iter()
                    .copied()
                    .filter(may_fit)
                    .partition(|&place| submissions[place].number.is_some());
                let person = &list.people[*index];
                // The site tells these namesakes apart, so a roster that cannot has nothing to decide.
                let only_counts = list.numbered_by_site == 0 && person.team.is_none() && way >= 2;
                if let Some(&place) = numbered.first().filter(|_| only_counts && bare.is_empty()) {
                    self.own[*index] = Some(place);
                    self.guesses.push(*index);
                    taken.insert(place);
                    continue;
                }
                let places = [numbered, bare].concat();
                for &place in &places {
                    claims.entry(place).or_default().push(*index);
                    if places.len() > 1 {
                        let ids =
                            some_of(places.iter().map(|&place| submissions[place].id.clone()), 4);
                        self.doubts.insert(
                            place,
                            format!("Several submissions fit {}: {ids}.", person.name),
                        );
                    }
                }
            }
            for (place, claimants) in claims {
                taken.insert(place);
                if claimants.len() > 1 {
                    let names =
                        some_of(claimants.iter().map(|&index| list.people[index].id.clone()), 4);
                    self.doubts.insert(
                        place,
                        format!("{} fits several people: {names}.", submissions[place].name),
                    );
                }
                if self.doubts.contains_key(&place) {
                    self.claimants.extend(claimants);
                } else {
                    self.own[claimants[0]] = Some(place);
                }
            }
        }
    }
}

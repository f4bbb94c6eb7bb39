//! Makes a class of a download's submissions, the gradebook's people, the teams and the roster.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::BatchError;
use super::directory::{Directory, is_called, labels_of};
use super::entry::{Entry, Work};
use super::layout::Listing;
use super::names::agree;
use super::ownership::{Ownership, People, assign};
use super::site::Site;
use super::site::moodle::numbered;
use super::teams::Membership;
use crate::model::{Review, Student, some_of};

pub struct Lists<'a> {
    pub site: Site,
    pub listing: &'a Listing,
    pub teams: &'a [Membership],
    pub roster: &'a [Student],
}

pub struct Enrolment {
    pub entries: Vec<Entry>,
    /// For each of the listing's people, the id of the student that they are.
    pub owners: Vec<Option<String>>,
    /// Those of the listing's people who are not in the class, each with their place on it.
    pub bystanders: Vec<(usize, Student)>,
    pub warnings: Vec<String>,
}

fn unclear_owner(reason: String) -> Review {
    let next_step = "Say whose it is with --teams, where a row gives the student and this submission's id, or mend the download.";
    Review { reason, next_step: next_step.into() }
}

/// `entries` have one student each. `digest` is equal for equal work.
pub fn enrol(
    entries: Vec<Entry>,
    lists: &Lists,
    digest: &dyn Fn(&Entry) -> String,
) -> Result<Enrolment, BatchError> {
    let people = with_teams(lists)?;
    let submissions: Vec<&Student> = entries.iter().map(Entry::first).collect();
    let ownership =
        assign(&People::listed(&people, lists.listing, lists.site), &submissions, lists.site);
    let mut class = Forming {
        directory: Directory::new(submissions.iter().copied()),
        ids: submissions.iter().map(|student| student.id.to_lowercase()).collect(),
        owners: vec![None; people.len()],
        warnings: Vec::new(),
        entries,
        people,
        ownership,
    };
    class.form_teams(lists, digest);
    class.name_individuals();
    if !lists.teams.is_empty() {
        class.warn_of_outsiders();
    }
    class.add_missing(lists);
    class.warn_of_drafts();
    let on_the_listing =
        class.people.clone().into_iter().take(lists.listing.people.len()).enumerate();
    let absent: Vec<_> =
        on_the_listing.filter(|&(index, _)| class.owners[index].is_none()).collect();
    let bystanders =
        absent.into_iter().map(|(index, person)| (index, class.newcomer(person))).collect();
    Ok(Enrolment {
        entries: class.entries,
        owners: class.owners,
        bystanders,
        warnings: class.warnings,
    })
}

/// The listing's people, then those whom only `--teams` names, each with their team.
fn with_teams(lists: &Lists) -> Result<Vec<Student>, BatchError> {
    let mut people = lists.listing.people.clone();
    if lists.teams.is_empty() {
        return Ok(people);
    }
    let (listed, on_roster) = (Directory::new(people.iter()), Directory::new(lists.roster.iter()));
    let (mut added, mut placed): (HashMap<String, usize>, HashSet<usize>) = Default::default();
    let mut spellings: HashMap<String, &String> = HashMap::new();
    for Membership { student, name, team, place } in lists.teams {
        let team = *spellings.entry(team.to_lowercase()).or_insert(team);
        let complain = |message: String| {
            BatchError::Unusable(format!(
                "{}: {message}",
                place.as_deref().unwrap_or("the stored --teams")
            ))
        };
        let only = |found: Vec<usize>, among: &[Student]| match found[..] {
            [at] if name.as_ref().is_some_and(|name| !is_called(&among[at], name)) => {
                Err(complain(format!(
                    "{student:?} is {}, and not {}; mend the row, or leave out one of its columns",
                    among[at].name,
                    name.as_deref().unwrap_or_default()
                )))
            }
            [] | [_] => Ok(found.first().copied()),
            _ => Err(complain(format!(
                "{student:?} fits several students; use one of these: {}",
                some_of(
                    found.iter().map(|&at| among[at]
                        .aliases
                        .last()
                        .unwrap_or(&among[at].id)
                        .clone()),
                    6
                )
            ))),
        };
        let mut index = only(listed.find(student), &people)?;
        if index.is_none() {
            let person = only(on_roster.find(student), lists.roster)?.map_or_else(
                || Student {
                    aliases: Vec::from_iter(name.as_ref().map(|_| student.clone())),
                    ..numbered(name.as_ref().unwrap_or(student).clone(), None)
                },
                |at| lists.roster[at].clone(),
            );
            let ways = listed.by_label(&labels_of(&person));
            index = only(
                ways.into_iter().find(|found| !found.is_empty()).unwrap_or_default(),
                &people,
            )?
            .or_else(|| {
                Some(
                    *added
                        .entry(format!("{} {:?}", person.id.to_lowercase(), person.aliases))
                        .or_insert_with(|| {
                            people.push(person);
                            people.len() - 1
                        }),
                )
            });
        }
        for index in index.into_iter() {
            match people[index].team.replace(team.clone()) {
                Some(other) if other != *team && placed.contains(&index) => {
                    return Err(complain(format!(
                        "{student:?} is in both {other:?} and {team:?}; remove one of the rows"
                    )));
                }
                _ => placed.insert(index),
            };
        }
    }
    Ok(people)
}

struct Forming {
    entries: Vec<Entry>,
    /// Of the submissions, as the download names them.
    directory: Directory,
    people: Vec<Student>,
    ownership: Ownership,
    owners: Vec<Option<String>>,
    /// Those in use, in lower case.
    ids: HashSet<String>,
    warnings: Vec<String>,
}

impl Forming {
    /// With an id that nobody has yet.
    fn newcomer(&mut self, person: Student) -> Student {
        let numbered = (2..).map(|count| format!("{}-{count}", person.id));
        let id = [person.id.clone()]
            .into_iter()
            .chain(numbered)
            .find(|id| self.ids.insert(id.to_lowercase()));
        Student { id: id.unwrap_or_default(), ..person }
    }

    fn form_teams(&mut self, lists: &Lists, digest: &dyn Fn(&Entry) -> String) {
        let mut teams: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, person) in self.people.iter().enumerate() {
            person.team.iter().for_each(|team| teams.entry(team.clone()).or_default().push(index));
        }
        let mut claims: HashMap<usize, Vec<String>> = HashMap::new();
        let mut work_of = Vec::new();
        for (team, members) in &teams {
            let mut places = self.directory.by_team_name(team);
            places.extend(members.iter().filter_map(|&member| self.ownership.own[member]));
            places.sort_unstable();
            places.dedup();
            places.iter().for_each(|&place| claims.entry(place).or_default().push(team.clone()));
            work_of.push(places);
        }
        for ((team, members), places) in teams.iter().zip(work_of) {
            let contested = places.iter().map(|place| &claims[place]).find(|teams| teams.len() > 1);
            let differs = places.len() > 1
                && places
                    .iter()
                    .map(|&place| digest(&self.entries[place]))
                    .collect::<HashSet<_>>()
                    .len()
                    > 1;
            let ids =
                || some_of(places.iter().map(|&place| self.entries[place].first().id.clone()), 4);
            let doubt = match contested {
                Some(teams) => {
                    Some(format!("The submission fits several teams: {}.", teams.join(", ")))
                }
                None => differs.then(|| {
                    format!("The team {team} has several different submissions: {}.", ids())
                }),
            };
            if let Some(doubt) = doubt {
                self.ownership.doubts.extend(places.iter().map(|&place| (place, doubt.clone())));
                self.ownership.claimants.extend(members);
                members.iter().for_each(|&member| self.ownership.own[member] = None);
            } else if let Some(&place) = places.first() {
                self.share(place, members);
            } else if !lists.teams.is_empty() {
                // The site's own list of teams is no roster, where staff's list is.
                let students: Vec<Student> = members
                    .iter()
                    .map(|&member| self.newcomer(self.people[member].clone()))
                    .collect();
                members
                    .iter()
                    .zip(&students)
                    .for_each(|(&member, student)| self.owners[member] = Some(student.id.clone()));
                self.entries.push(Entry::of_team(students, Work::Nothing));
            }
        }
    }

    /// A misspelt row of `--teams` leaves its student outside, and makes up another.
    fn warn_of_outsiders(&mut self) {
        let outside: Vec<String> = self
            .entries
            .iter()
            .filter(|entry| entry.doubt.is_none() && entry.first().team.is_none())
            .map(|entry| entry.first().id.clone())
            .collect();
        if !outside.is_empty() {
            self.warnings.push(format!("these handed something in, but --teams puts them in no team: {}; check its spelling", some_of(outside.into_iter(), 10)));
        }
    }

    /// Makes the submission at `place` that of every member who has none under their own name.
    fn share(&mut self, place: usize, members: &[usize]) {
        self.ownership.doubts.remove(&place);
        self.ownership.under_group_names.retain(|&other| other != place);
        let submission = self.entries[place].first().clone();
        let is_own = |forming: &Self, member: usize| {
            let own = forming.ownership.own[member].map(|own| forming.entries[own].first());
            own.is_some_and(|own| {
                own.number.is_none()
                    || own.name.contains(&forming.people[member].name)
                    || agree(&own.name, &forming.people[member].name)
                    || forming.people[member].number.is_none()
            })
        };
        let (owners, sharers): (Vec<usize>, Vec<usize>) =
            members.iter().partition(|&&member| is_own(self, member));
        let is_a_member = owners.iter().any(|&owner| self.ownership.own[owner] == Some(place));
        if !is_a_member {
            self.entries[place].students.clear();
        }
        for member in sharers {
            let person = self.people[member].clone();
            let former_id = (!is_a_member).then(|| submission.id.clone());
            let student = self.newcomer(Student {
                former_id,
                late: person.late || submission.late,
                ..person
            });
            (self.owners[member], self.ownership.own[member]) = (Some(student.id.clone()), None);
            self.entries[place].students.push(student);
        }
        if submission.number.is_none() && submission.name == "Default group" && members.len() > 1 {
            self.warnings.push(format!("{} students are in no group, and all get the mark of the one submission that Moodle has them share", members.len()));
        }
    }

    /// Gives each submission what the listing knows of its owner, or the doubt about that.
    fn name_individuals(&mut self) {
        for (index, own) in self.ownership.own.iter().enumerate() {
            if let Some(student) = own.map(|place| &mut self.entries[place].students[0]) {
                let person = &self.people[index];
                learn_names(student, person);
                (student.late, student.draft) = (student.late || person.late, person.draft);
                (student.delay, student.has_site_extension) =
                    (person.delay, person.has_site_extension);
                student.team.clone_from(&person.team);
                self.owners[index] = Some(student.id.clone());
            }
        }
        for (place, reason) in std::mem::take(&mut self.ownership.doubts) {
            self.entries[place].doubt = Some(unclear_owner(reason));
        }
        let groups = self
            .ownership
            .under_group_names
            .iter()
            .map(|&place| self.entries[place].first().name.clone());
        if groups.len() > 0 {
            self.warnings.push(format!(
                "these look like groups, and Canvas names one member of each, who alone gets the mark: {}; give --teams for the others",
                some_of(groups, 6)
            ));
        }
    }

    fn add_missing(&mut self, lists: &Lists) {
        if lists.roster.is_empty() {
            return;
        }
        let places: Vec<(usize, usize)> = self
            .entries
            .iter()
            .enumerate()
            .flat_map(|(place, entry)| (0..entry.students.len()).map(move |member| (place, member)))
            .collect();
        let students: Vec<&Student> =
            self.entries.iter().flat_map(|entry| &entry.students).collect();
        let found = assign(
            &People { people: lists.roster, numbered_by_site: 0, is_blind: false },
            &students,
            lists.site,
        );
        let claimed: HashSet<usize> =
            found.own.iter().flatten().chain(found.doubts.keys()).copied().collect();
        let strangers = students.iter().enumerate().filter(|(at, _)| {
            !claimed.contains(at) && !matches!(self.entries[places[*at].0].work, Work::Nothing)
        });
        self.warnings.extend(strangers.map(|(_, student)| {
            format!("{} handed something in, but is not on the roster", student.name)
        }));
        let settled: HashSet<&String> = self.owners.iter().flatten().collect();
        for (at, reason) in found.doubts {
            let entry = &mut self.entries[places[at].0];
            if !settled.contains(&entry.students[places[at].1].id) {
                entry.doubt.get_or_insert(unclear_owner(reason));
            }
        }
        // Which of two namesakes handed in was a guess, so neither's address may find a student.
        let guessed: HashSet<&String> =
            found.guesses.iter().map(|&index| &lists.roster[index].name).collect();
        let mut bearers: HashMap<&String, usize> = HashMap::new();
        lists.roster.iter().for_each(|person| *bearers.entry(&person.name).or_default() += 1);
        let first_missing = self.entries.len();
        for (index, (person, own)) in lists.roster.iter().zip(found.own).enumerate() {
            let is_guess = guessed.contains(&person.name) && bearers[&person.name] > 1;
            let person = &Student {
                aliases: if is_guess { Vec::new() } else { person.aliases.clone() },
                ..person.clone()
            };
            match own.map(|at| places[at]) {
                Some((place, member)) => {
                    learn_names(&mut self.entries[place].students[member], person)
                }
                None if found.claimants.contains(&index) => {}
                None => {
                    let student =
                        self.newcomer(Student { late: false, draft: false, ..person.clone() });
                    self.entries.push(Entry::new(student, Work::Nothing));
                }
            }
        }
        self.find_on_the_listing(first_missing, lists.listing);
    }

    /// The roster links more students to the listing: those who are missing, and may yet be given
    /// a score, and those whose folder has a login that the listing lacks.
    fn find_on_the_listing(&mut self, first_missing: usize, listing: &Listing) {
        let placed: HashSet<&String> = self.owners.iter().flatten().collect();
        let is_open = |&(place, entry): &(usize, &Entry)| {
            entry.doubt.is_none()
                && (place >= first_missing || entry.first().number.is_none())
                && !placed.contains(&entry.first().id)
        };
        // A roster's numbers need not be the site's.
        let unnumbered =
            |(_, entry): (usize, &Entry)| Student { number: None, ..entry.first().clone() };
        let open: Vec<Student> =
            self.entries.iter().enumerate().filter(is_open).map(unnumbered).collect();
        let waiting: Vec<usize> = (0..listing.people.len())
            .filter(|&index| self.owners[index].is_none() && !listing.is_blind)
            .collect();
        let people: Vec<Student> =
            waiting.iter().map(|&index| self.people[index].clone()).collect();
        let list = People { people: &people, numbered_by_site: 0, is_blind: false };
        for (index, own) in
            waiting.into_iter().zip(assign(&list, &Vec::from_iter(&open), Site::Plain).own)
        {
            self.owners[index] = own.map(|at| open[at].id.clone());
        }
    }

    fn warn_of_drafts(&mut self) {
        let handed_in = self.entries.iter().filter(|entry| !matches!(entry.work, Work::Nothing));
        let drafts: Vec<String> = handed_in
            .flat_map(|entry| &entry.students)
            .filter(|student| student.draft)
            .map(|student| student.id.clone())
            .collect();
        if !drafts.is_empty() {
            self.warnings.push(format!(
                "these are drafts on the course site, and were graded like the rest: {}",
                some_of(drafts.into_iter(), 10)
            ));
        }
    }
}

fn learn_names(student: &mut Student, person: &Student) {
    for label in labels_of(person) {
        if label != student.name && !student.aliases.iter().any(|known| known == label) {
            student.aliases.push(label.into());
        }
    }
}

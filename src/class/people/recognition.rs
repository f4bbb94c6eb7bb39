//! Gives each student the id that they have had, and keeps in the class whoever has not left it.

use std::collections::{HashMap, HashSet};

use super::enrolment::{Enrolment, Lists};
use super::register::{Person, Register, plain};
use crate::class::entry::{Entry, Handover, agree, free_id, spellings};
use crate::model::Student;

/// A student of this run, under the id that a newcomer would get.
struct Attendee {
    student: Student,
    /// The course site's.
    number: Option<String>,
    /// As the gradebook has it.
    listed_name: Option<String>,
    /// The id that their own submission has had.
    held_id: Option<String>,
    is_in_doubt: bool,
    /// Their place in the register.
    row: Option<usize>,
}

impl Attendee {
    fn logins(&self) -> impl Iterator<Item = &String> {
        self.student.aliases.iter().filter(|alias| !alias.contains(' '))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        let others = self.student.aliases.iter().filter(|alias| alias.contains(' '));
        [&self.student.name].into_iter().chain(others)
    }

    /// Another number on the site, or another login, is another person. Addresses do change.
    fn may_be(&self, person: &Person) -> bool {
        let logins =
            |all: &mut dyn Iterator<Item = &String>| lower(all.filter(|it| !it.contains('@')));
        let ours = logins(&mut self.logins().chain(&self.student.login));
        let theirs = logins(&mut person.logins.iter());
        match &self.number {
            Some(number) if !person.numbers.is_empty() => person.numbers.contains(number),
            _ if self.student.login.is_none() || theirs.is_empty() => true,
            _ => {
                ours.iter().any(|it| theirs.contains(it))
                    || self.student.email.iter().any(|it| person.logins.contains(it))
            }
        }
    }
}

/// Whether the entry's first student is the one that the download names.
fn is_filed_under_first(entry: &Entry) -> bool {
    entry.origin.as_ref().is_some_and(|origin| origin.student.id == entry.first().id)
}

fn sightings(class: &Enrolment, lists: &Lists, register: &Register) -> Vec<Attendee> {
    let rows: HashMap<&String, &Person> = register.people.iter().map(|it| (&it.id, it)).collect();
    let on_the_listing = class.owners.iter().zip(&lists.listing.people);
    let listed: HashMap<&String, &Student> =
        on_the_listing.filter_map(|(owner, person)| Some((owner.as_ref()?, person))).collect();
    let mut all = Vec::new();
    for entry in &class.entries {
        for (member, student) in entry.students.iter().enumerate() {
            // Canvas files a group's work under one member, whom the gradebook may have named before.
            let is_their_row = |origin: &Handover| {
                let row = origin.person.as_ref().and_then(|id| rows.get(id));
                row.is_some_and(|row| {
                    row.names.iter().any(|it| agree(it, &student.name))
                        && student.number.as_ref().is_some_and(|it| row.numbers.contains(it))
                })
            };
            let own = entry
                .origin
                .as_ref()
                .filter(|it| member == 0 && is_filed_under_first(entry) || is_their_row(it));
            let listed = listed.get(&student.id);
            all.push(Attendee {
                student: student.clone(),
                number: student.number.clone().or_else(|| listed?.number.clone()),
                listed_name: listed.filter(|_| !lists.listing.is_blind).map(|it| it.name.clone()),
                held_id: own.and_then(|origin| origin.person.clone()),
                is_in_doubt: entry.doubt.is_some(),
                row: None,
            });
        }
    }
    all
}

type KnownBy = (fn(&Attendee) -> Vec<String>, fn(&Person) -> Vec<String>);

fn lower<'a>(labels: impl Iterator<Item = &'a String>) -> Vec<String> {
    labels.map(|label| label.to_lowercase()).collect()
}

/// The surest first: the site's number, a login or an address, a name, and among namesakes the id.
const WAYS: [KnownBy; 4] = [
    (|seen| Vec::from_iter(seen.number.clone()), |person| person.numbers.clone()),
    (|seen| lower(seen.logins().chain([&seen.student.name])), |it| lower(it.logins.iter())),
    (
        |seen| {
            seen.names().chain(&seen.student.former_names).flat_map(|it| spellings(it)).collect()
        },
        |person| person.names.iter().flat_map(|it| spellings(it)).collect(),
    ),
    (|seen| vec![seen.student.id.clone()], |person| vec![person.id.clone()]),
];

/// Each sighting with the one row among `rows` that fits it in this way, and fits no other.
fn pairs(
    (keys_of, keys_of_person): KnownBy,
    seen: &[(usize, &Attendee)],
    rows: &[(usize, &Person)],
) -> Vec<(usize, usize)> {
    let mut bearers: HashMap<String, Vec<(usize, &Person)>> = HashMap::new();
    for &(row, person) in rows {
        for key in keys_of_person(person) {
            bearers.entry(key).or_default().push((row, person));
        }
    }
    let mut claims: HashMap<usize, Vec<usize>> = HashMap::new();
    for &(place, one) in seen {
        let fitting = keys_of(one).into_iter().filter_map(|key| bearers.get(&key));
        // Under blind marking all have one name, which tells nothing.
        let fitting = fitting.filter(|all| all.len() < 50).flatten();
        let fitting: HashSet<usize> =
            fitting.filter(|(_, person)| one.may_be(person)).map(|(row, _)| *row).collect();
        if fitting.len() == 1 {
            fitting.into_iter().for_each(|row| claims.entry(row).or_default().push(place));
        }
    }
    let sure = claims.into_iter().filter(|(_, claimants)| claimants.len() == 1);
    sure.map(|(row, claimants)| (claimants[0], row)).collect()
}

/// `reserved` are the ids that submissions have, which go to nobody else. The number of one of the
/// `stand_ins` may be a group's.
fn find_rows(
    seen: &mut [Attendee],
    register: &mut Register,
    [reserved, stand_ins]: [&HashSet<String>; 2],
) {
    let by_id: HashMap<&String, usize> =
        register.people.iter().enumerate().map(|(row, person)| (&person.id, row)).collect();
    let mut taken = HashSet::new();
    for one in &mut *seen {
        let row = one.held_id.as_ref().and_then(|id| by_id.get(id).copied());
        one.row = row.filter(|row| taken.insert(*row));
    }
    let free = |taken: &HashSet<usize>| -> Vec<(usize, &Person)> {
        let rows = register.people.iter().enumerate();
        rows.filter(|(row, it)| !taken.contains(row) && !reserved.contains(&it.id)).collect()
    };
    for (index, way) in WAYS.into_iter().enumerate() {
        let unplaced = seen.iter().enumerate().filter(|(_, it)| it.row.is_none());
        // Work whose owner is in doubt takes no row but that of its own id.
        let unplaced: Vec<_> =
            unplaced.filter(|(_, it)| !it.is_in_doubt || index == WAYS.len() - 1).collect();
        let mut rows = free(&taken);
        rows.retain(|(_, it)| index > 0 || !stand_ins.contains(&it.id));
        for (place, row) in pairs(way, &unplaced, &rows) {
            seen[place].row = Some(row);
            taken.insert(row);
        }
    }
    // Someone who was missing turns out to be the one who handed in under another name.
    let placed: Vec<_> =
        seen.iter().enumerate().filter(|(_, it)| it.row.is_some() && !it.is_in_doubt).collect();
    let mut doubles = Vec::new();
    for (index, way) in WAYS.into_iter().enumerate().take(3) {
        let mut rows = free(&taken);
        rows.retain(|(_, it)| !stand_ins.contains(&it.id));
        rows.retain(|(_, it)| index < 2 || it.logins.is_empty() && it.numbers.is_empty());
        for (place, row) in pairs(way, &placed, &rows) {
            doubles.extend(seen[place].row.map(|kept| (kept, row)));
            taken.insert(row);
        }
    }
    for (kept, row) in doubles {
        let double = std::mem::take(&mut register.people[row]);
        let names = &mut register.people[kept].names;
        for name in double.names.into_iter().chain([double.id]) {
            if !names.contains(&name) {
                names.insert(0, name);
            }
        }
    }
}

fn learn(person: &mut Person, seen: &Attendee) {
    seen.student.former_names.iter().for_each(|name| {
        if !person.logins.contains(name) {
            person.learn_name(name);
        }
    });
    seen.names().for_each(|name| person.learn_name(name));
    for login in seen.logins().map(|login| plain(login)) {
        if !person.logins.contains(&login) && !person.names.contains(&login) {
            person.logins.push(login);
        }
    }
    if let Some(number) = &seen.number
        && !seen.is_in_doubt
        && !person.numbers.contains(number)
    {
        person.numbers.push(number.clone());
    }
}

/// Where the download and the gradebook differ, the name that came later.
fn newest_name(person: &Person, seen: &Attendee) -> String {
    let age = |name: &String| person.names.iter().position(|known| *known == plain(name));
    let own = &seen.student.name;
    match &seen.listed_name {
        Some(listed)
            if !agree(listed, own)
                && seen.student.team.is_none()
                && seen.student.number.is_some()
                && age(listed) > age(own) =>
        {
            listed.clone()
        }
        _ => own.clone(),
    }
}

/// `stand_ins` are the ids of submissions that are set apart, and that may be nobody's own.
pub fn recognise(
    class: &mut Enrolment,
    lists: &Lists,
    register: &mut Register,
    stand_ins: &HashSet<String>,
) {
    let mut seen = sightings(class, lists, register);
    let origins = class.entries.iter().filter_map(|entry| entry.origin.as_ref());
    let mut reserved: HashSet<String> = origins.filter_map(|it| it.person.clone()).collect();
    find_rows(&mut seen, register, [&reserved, stand_ins]);
    reserved.extend(stand_ins.iter().cloned());

    let mut in_use: HashSet<String> =
        register.people.iter().map(|it| it.id.to_lowercase()).collect();
    let mut renamed: HashMap<String, (String, String)> = HashMap::new();
    for one in &seen {
        let row = one.row.unwrap_or_else(|| {
            let wanted = one.held_id.as_ref().unwrap_or(&one.student.id);
            let id = free_id(wanted, &mut in_use);
            class.newcomers.insert(id.clone());
            register.people.push(Person::new(id));
            register.people.len() - 1
        });
        let person = &mut register.people[row];
        learn(person, one);
        let name = class.roster_names.get(&one.student.id).cloned();
        let name = name.unwrap_or_else(|| newest_name(person, one));
        renamed.insert(one.student.id.clone(), (person.id.clone(), name));
    }
    forget_what_is_anothers(register, &seen, &renamed);

    let by_id: HashMap<&String, &Person> = register.people.iter().map(|it| (&it.id, it)).collect();
    for entry in &mut class.entries {
        let is_own = is_filed_under_first(entry);
        for student in &mut entry.students {
            (student.id, student.name) = renamed[&student.id].clone();
            let labels = by_id[&student.id].labels().filter(|it| **it != plain(&student.name));
            (student.aliases, student.former_names) = (labels.cloned().collect(), Vec::new());
        }
        if let Some(origin) = &mut entry.origin {
            origin.shared_by = entry.students.iter().map(|student| student.id.clone()).collect();
            origin.team.clone_from(&entry.students[0].team);
            if is_own {
                origin.person = Some(entry.students[0].id.clone());
            }
        }
    }
    for owner in class.owners.iter_mut().flatten() {
        *owner = renamed[&*owner].0.clone();
    }
    let present: HashSet<&String> = renamed.values().map(|(id, _)| id).collect();
    let others = register.people.iter().filter(|person| !present.contains(&person.id));
    let others: Vec<Student> =
        others.filter(|it| !reserved.contains(&it.id)).map(Person::as_student).collect();
    place_others(class, others, lists, &mut in_use);
}

/// A login that a corrected sheet gives to another is no longer this person's.
fn forget_what_is_anothers(
    register: &mut Register,
    seen: &[Attendee],
    renamed: &HashMap<String, (String, String)>,
) {
    let mut holders: HashMap<&String, HashSet<&String>> = HashMap::new();
    for one in seen {
        for login in one.logins() {
            holders.entry(login).or_default().insert(&renamed[&one.student.id].0);
        }
    }
    for Person { id, logins, .. } in &mut register.people {
        logins.retain(|login| holders.get(login).is_none_or(|ids| ids.contains(&*id)));
    }
    register.people.retain(|person| !person.id.is_empty());
    register.people.sort_by_cached_key(|person| person.id.to_lowercase());
}

/// `others` are in the register, and in nothing that this run was given. With no roster they have
/// not left. Those on the gradebook alone keep an id that they have had, too.
fn place_others(
    class: &mut Enrolment,
    others: Vec<Student>,
    lists: &Lists,
    in_use: &mut HashSet<String>,
) {
    let by_number: HashMap<&String, &Student> =
        others.iter().filter_map(|one| Some((one.number.as_ref()?, one))).collect();
    let mut on_the_listing = HashSet::new();
    for (index, mut person) in std::mem::take(&mut class.bystanders) {
        let Some(known) = person.number.as_ref().and_then(|number| by_number.get(number)) else {
            person.id = free_id(&person.id, in_use);
            class.bystanders.push((index, person));
            continue;
        };
        (person.id, person.aliases) = (known.id.clone(), known.aliases.clone());
        on_the_listing.insert(&known.id);
        if lists.roster.is_empty() {
            class.owners[index] = Some(person.id.clone());
            class.entries.push(Entry::without_work(vec![person]));
        } else {
            class.bystanders.push((index, person));
        }
    }
    if lists.roster.is_empty() {
        let rest = others.iter().filter(|one| !on_the_listing.contains(&one.id));
        class.entries.extend(rest.map(|one| Entry::without_work(vec![one.clone()])));
    }
}

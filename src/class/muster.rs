//! Who is in the class in this run, and who has left it.

use std::collections::{HashMap, HashSet};

use super::entry::{Arrival, Entry, Handover, fingerprint, words};
use super::inputs::Inputs;
use super::people::{Enrolment, Lists, Person, Register, enrol, recognise};
use super::staff::{ClassLists, Said};
use super::store::Manifest;
use crate::model::{CommandError, Student};

/// The class, and the submissions of those who have left it.
pub fn muster(
    inputs: &Inputs,
    ClassLists { roster, listing, teams, .. }: &mut ClassLists,
    register: &mut Register,
    has_register: bool,
) -> Result<(Enrolment, Vec<Handover>), CommandError> {
    let rows: HashSet<&String> = register.people.iter().map(|person| &person.id).collect();
    let is_gone = |origin: &Handover| {
        let has_lost_its_rows =
            !origin.shared_by.is_empty() && !origin.shared_by.iter().any(|id| rows.contains(id));
        origin.is_withdrawn || has_register && has_lost_its_rows
    };
    let (gone, present): (Vec<&Arrival>, Vec<&Arrival>) =
        inputs.submissions.iter().partition(|it| is_gone(&it.origin));
    let mut set_apart: Vec<Handover> =
        gone.into_iter().map(|arrival| arrival.origin.clone()).collect();
    register.remind_roster(roster);
    register.remind_listing(listing);
    let lists = Lists { site: inputs.manifest.site, listing, teams, roster };
    let mut entries: Vec<Entry> =
        present.iter().map(|it| Entry::of_handover(it.origin.clone(), it.files.clone())).collect();
    let mut class = enrol(entries.clone(), &lists)?;
    if !class.rivals.is_empty() {
        let news = present.iter().filter(|it| it.is_news).map(|it| &it.origin.folder).collect();
        set_apart.extend(take_replaced(&mut entries, &class.rivals, &news));
        class = enrol(entries, &lists)?;
    }
    set_apart.extend(take_leavers(&mut class, &lists));
    let students = class.entries.iter().flat_map(|entry| &entry.students);
    for Student { name, .. } in students.filter(|it| class.strangers.contains(&it.id)) {
        class.warnings.push(format!("{name} handed something in, but is not on the roster"));
    }
    // Such an id may have stood only for a submission, and not for anyone.
    let stand_ins = set_apart
        .iter()
        .filter(|it| it.is_withdrawn || !it.replaced_by.is_empty() || it.team.is_some());
    recognise(
        &mut class,
        &lists,
        register,
        &stand_ins.filter_map(|it| it.person.clone()).collect(),
    );
    let origins = present.iter().map(|it| &it.origin);
    let enrolled: HashSet<&String> =
        origins.filter(|it| it.was_enrolled).map(|it| &it.folder).collect();
    for Entry { students, origin, .. } in &class.entries {
        if origin.as_ref().is_some_and(|it| it.was_enrolled && !enrolled.contains(&it.folder)) {
            class.newcomers.extend(students.iter().map(|student| student.id.clone()));
        }
    }
    Ok((class, set_apart))
}

/// The work that a teammate's has replaced. Only a download can choose between `rivals`, by
/// bringing one as `news` without the other. The choice lapses while they are not one team's.
fn take_replaced(
    entries: &mut Vec<Entry>,
    rivals: &[Vec<String>],
    news: &HashSet<&String>,
) -> Vec<Handover> {
    let origins = entries.iter_mut().filter_map(|entry| entry.origin.as_mut());
    let mut origins: HashMap<String, &mut Handover> =
        origins.map(|origin| (origin.folder.clone(), origin)).collect();
    let mut replaced = HashSet::new();
    for folders in rivals {
        let mut team: Vec<&mut Handover> =
            folders.iter().filter_map(|folder| origins.remove(folder)).collect();
        for old in team.iter_mut().filter(|it| !it.is_in_last_download) {
            old.replaced_by.extend(folders.iter().filter(|it| news.contains(it)).cloned());
        }
        let is_replaced = |old: &Handover| {
            team.iter()
                .any(|it| old.replaced_by.contains(&it.folder) && it.downloaded > old.downloaded)
        };
        let (old, rest): (Vec<_>, Vec<_>) = team.iter().partition(|it| is_replaced(it));
        if !old.is_empty() && rest.iter().all(|it| it.has_same_work(rest[0])) {
            replaced.extend(old.iter().map(|it| it.folder.clone()));
            team.iter_mut().for_each(|it| it.is_resubmission |= !replaced.contains(&it.folder));
        }
    }
    let taken = entries.extract_if(.., |entry| replaced.contains(&entry.folder()));
    taken.filter_map(|entry| entry.origin).collect()
}

/// Those whom the roster and the last download both lack. One whom no roster has ever had stays, if
/// they could be someone on it whose work was not found.
fn take_leavers(class: &mut Enrolment, lists: &Lists) -> Vec<Handover> {
    let absentees = class.entries.iter().filter(|entry| !entry.has_work());
    let unfound: HashSet<String> = absentees.flat_map(|entry| words(&entry.first().name)).collect();
    let may_be_unfound = |Student { name, number, .. }: &Student| {
        let is_nameless = !name.contains(' ') && (number.is_some() || name.starts_with("anon_"));
        is_nameless && !unfound.is_empty() || words(name).iter().any(|word| unfound.contains(word))
    };
    let has_left = |Entry { students, origin, .. }: &mut Entry| {
        let (Some(origin), false) = (origin, lists.roster.is_empty()) else { return false };
        let are_strangers = students.iter().all(|student| class.strangers.contains(&student.id));
        origin.was_enrolled |= !are_strangers;
        are_strangers
            && !origin.is_in_last_download
            && (origin.was_enrolled || !students.iter().any(may_be_unfound))
    };
    let leavers: Vec<Entry> = class.entries.extract_if(.., has_left).collect();
    let ids: HashSet<&String> =
        leavers.iter().flat_map(|it| &it.students).map(|it| &it.id).collect();
    for owner in &mut class.owners {
        owner.take_if(|id| ids.contains(&*id));
    }
    leavers.iter().filter_map(|entry| entry.origin.clone()).collect()
}

/// Someone on the gradebook alone joins the class once staff give them a score or a fix.
pub fn admit_bystanders(class: &mut Enrolment, register: &mut Register, said: &Said) {
    for (index, student) in std::mem::take(&mut class.bystanders) {
        let has_score = said.adjustments_of(&student.id).iter().any(|one| one.sets_score);
        if has_score || said.fixes.contains_key(&student.id) {
            if register.people.iter().all(|person| person.id != student.id) {
                register.people.push(Person::of(&student));
            }
            class.owners[index] = Some(student.id.clone());
            class.entries.push(Entry::without_work(vec![student]));
        }
    }
    register.people.sort_by_cached_key(|person| person.id.to_lowercase());
}

/// A line for each student who was in the class, and is not now.
pub fn departures(earlier: &Manifest, entries: &[Entry]) -> Vec<String> {
    let stand_ins = entries.iter().filter_map(|entry| entry.origin.as_ref()?.person.as_ref());
    let present: HashSet<&String> =
        entries.iter().flat_map(|it| &it.students).map(|it| &it.id).chain(stand_ins).collect();
    let gone = earlier
        .students
        .iter()
        .filter(|it| !present.contains(&it.id) && !earlier.missing.contains(&it.id));
    gone.map(|Student { name, id, .. }| {
        format!("{name} is no longer in the class, and leaves grades.csv; students/{id} stays")
    })
    .collect()
}

pub fn list_class(manifest: &mut Manifest, entries: &[Entry], set_apart: Vec<Handover>) {
    (manifest.students, manifest.missing, manifest.doubts) = Default::default();
    for entry in entries {
        for student in &entry.students {
            manifest.students.push(student.clone());
            if !entry.has_work() {
                manifest.missing.insert(student.id.clone());
            }
            manifest.doubts.extend(entry.doubt.clone().map(|it| (student.id.clone(), it)));
        }
    }
    manifest.students.sort_by_cached_key(|student| student.id.to_lowercase());
    manifest.submissions = entries.iter().filter_map(|entry| entry.origin.clone()).collect();
    (manifest.set_apart, manifest.finished) = (set_apart, false);
    let here = entries
        .iter()
        .filter(|it| it.has_work() && manifest.shard.is_some_and(|shard| shard.holds(it.first())));
    manifest.graded_here = here.map(Entry::folder).collect();
    manifest.download_fingerprint =
        manifest.shard.and(Some(fingerprint::of_download(manifest.submissions.iter())));
}

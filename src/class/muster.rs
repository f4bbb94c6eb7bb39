//! Who is in the class in this run, and who has left it.

use std::collections::HashSet;

use super::entry::{Arrival, Entry, Handover, fingerprint};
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
    let entries =
        present.into_iter().map(|it| Entry::of_handover(it.origin.clone(), it.files.clone()));
    let mut class = enrol(entries.collect(), &lists)?;

    let is_stranger = |student: &Student| class.strangers.contains(&student.id);
    let has_left = |entry: &mut Entry| {
        entry.students.iter().all(is_stranger)
            && entry.origin.as_ref().is_some_and(|it| !it.is_in_last_download)
    };
    let leavers: Vec<Entry> = class.entries.extract_if(.., has_left).collect();
    let ids: HashSet<&String> =
        leavers.iter().flat_map(|it| &it.students).map(|it| &it.id).collect();
    for owner in &mut class.owners {
        owner.take_if(|id| ids.contains(&*id));
    }
    set_apart.extend(leavers.iter().filter_map(|entry| entry.origin.clone()));
    for student in
        class.entries.iter().flat_map(|entry| &entry.students).filter(|it| is_stranger(it))
    {
        class
            .warnings
            .push(format!("{} handed something in, but is not on the roster", student.name));
    }
    // One whom the sheets list again, or who was only thought to be the owner, is still themselves.
    let stand_ins = set_apart.iter().filter(|it| {
        it.doubt.is_some() || it.person.as_ref().is_some_and(|id| !it.shared_by.contains(id))
    });
    recognise(
        &mut class,
        &lists,
        register,
        &stand_ins.filter_map(|it| it.person.clone()).collect(),
    );
    Ok((class, set_apart))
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

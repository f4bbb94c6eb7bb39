//! What a class keeps from the last run: its ids, and the students whom this download lacks.

use std::collections::{HashMap, HashSet};

use super::entry::{Entry, Handover, Work};
use super::store::{Manifest, Store};
use crate::model::visible::counted;
use crate::model::{CommandError, Fault, Student, some_of};

/// What counts as a shared prefix depends on who else is in the class, and an id must not.
pub fn keep_earlier_ids(entries: &mut [Entry], earlier: &Manifest) {
    let shortened = earlier.students.iter().filter(|student| student.team.is_none());
    let by_former_id: HashMap<&String, &Student> =
        shortened.filter_map(|student| Some((student.former_id.as_ref()?, student))).collect();
    let mut taken: HashSet<String> = entries.iter().map(|entry| entry.first().id.clone()).collect();
    for student in entries.iter_mut().map(|entry| &mut entry.students[0]) {
        if let Some(known) = by_former_id.get(student.former_id.as_ref().unwrap_or(&student.id))
            && taken.insert(known.id.clone())
        {
            (student.id, student.name, student.former_id) =
                (known.id.clone(), known.name.clone(), known.former_id.clone());
        }
    }
}

/// Lets each student whose id has changed keep what is stored.
pub fn rename_folders(store: &Store, manifest: &Manifest) -> Result<(), Fault> {
    for student in manifest.members().filter(|student| student.team.is_none()) {
        if let Some(former) = &student.former_id {
            store.rename_student(former, &student.id)?;
        }
    }
    Ok(())
}

/// A download is only a part of the class if it lacks more submissions than it has, or as many and
/// brings nobody new.
fn is_only_a_part(present: usize, absent: usize, has_newcomers: bool) -> bool {
    absent > present || absent == present && !has_newcomers
}

/// Where the download is only a part of the class, adds the rest, and says so.
pub fn carry_over(entries: &mut Vec<Entry>, earlier: &Manifest) -> Option<String> {
    let origins = earlier.origins();
    let present: HashSet<&String> = entries.iter().flat_map(|entry| entry.first().ids()).collect();
    let is_absent = |origin: &&Handover| !origin.student.ids().any(|id| present.contains(id));
    let absent: Vec<&Handover> = origins.iter().filter(is_absent).collect();
    let handed_in = origins.iter().map(|origin| &origin.student);
    let known: HashSet<&String> =
        earlier.students.iter().chain(handed_in).flat_map(Student::ids).collect();
    let all_known = entries.iter().all(|entry| entry.first().ids().any(|id| known.contains(id)));
    if !is_only_a_part(entries.len(), absent.len(), !all_known) {
        return None;
    }
    entries.extend(absent.iter().map(|origin| origin.entry()));
    Some(format!(
        "{} with results here and nothing in this download keep those results: {}; \
         to leave them out, use a new --out",
        counted(absent.len(), "submission"),
        some_of(absent.iter().map(|origin| origin.student.id.clone()), 6)
    ))
}

/// A result that is carried over lies in one student's folder, and is lost if they change teams.
pub fn check_holders(entries: &[Entry]) -> Result<(), CommandError> {
    for entry in entries {
        if let Work::Stored(holder) = &entry.work
            && !entry.students.iter().flat_map(Student::ids).any(|id| id == holder)
        {
            return Err(CommandError::Unusable(format!(
                "the team of {holder} has changed, and its submission is not in this download; \
                 grade the whole class's download"
            )));
        }
    }
    Ok(())
}

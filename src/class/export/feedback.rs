//! `grader export feedback`: every student's page, in the zip that their course site takes back.

use std::collections::HashSet;
use std::path::Path;

use super::GradedClass;
use crate::class::publishing::GRADEBOOK;
use crate::class::site::{Feedback, MoodleVersion, Parcel, Returns, pack_feedback};
use crate::class::staff::StaffFolder;
use crate::model::CommandError;

/// `out` is where the zip will lie, for the steps to name.
pub fn feedback(
    folder: &Path,
    version: Option<MoodleVersion>,
    out: &Path,
) -> Result<Feedback, CommandError> {
    let class = GradedClass::open(folder)?;
    let GradedClass { store, manifest } = &class;
    let returns = Returns {
        folder,
        submissions: &class.submissions(),
        listing: &manifest.listing,
        doubts: &manifest.doubts,
        result_of: &|student| store.result(&student.id),
    };
    let mut parcel = Parcel::new(&returns);
    if !manifest.finished {
        return Err(parcel.refuse(
            "has students who are not graded or are outdated; run the batch on the whole download \
             first",
        ));
    }
    if !manifest.staff_digest.is_empty()
        && manifest.staff_digest != StaffFolder::read(folder)?.digest()
    {
        return Err(parcel.refuse(
            "has changes by staff that no mark shows yet; run `grader batch --out` on it first",
        ));
    }
    pack_feedback(manifest.site, version, &mut parcel, [&folder.join(GRADEBOOK), out])?;
    if !manifest.has_current_gradebook {
        let step = format!(
            "Run the batch again with --gradebook, as the last run did not write {GRADEBOOK}."
        );
        parcel.steps.insert(0, step);
    }
    let missing = manifest.students.iter().filter(|student| manifest.missing.contains(&student.id));
    parcel.pass_over(&Vec::from_iter(missing), "they handed nothing in");
    let handed_in: HashSet<&String> =
        manifest.submissions.iter().flat_map(|it| &it.shared_by).collect();
    let only_fixed = manifest
        .students
        .iter()
        .filter(|it| !handed_in.contains(&it.id) && !manifest.missing.contains(&it.id));
    parcel
        .pass_over(&Vec::from_iter(only_fixed), "their work did not come through the course site");
    Ok(parcel.finish()?)
}

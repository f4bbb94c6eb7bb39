//! `grader export feedback`: every student's page, in the zip that their course site takes back.

use std::collections::HashSet;
use std::path::Path;

use super::GradedClass;
use crate::class::publishing::GRADEBOOK;
use crate::class::site::{Feedback, MoodleVersion, Parcel, Returns, Site, pack_feedback};
use crate::class::staff::StaffFolder;
use crate::class::store::Manifest;
use crate::model::CommandError;

/// `out` is where the zip will lie, for the steps to name.
pub fn feedback(
    folder: &Path,
    version: Option<MoodleVersion>,
    out: &Path,
) -> Result<Feedback, CommandError> {
    let class = GradedClass::open(folder)?;
    let digest = &class.manifest.staff_digest;
    if class.manifest.finished
        && !digest.is_empty()
        && *digest != StaffFolder::read(folder)?.digest()
    {
        return Err(CommandError::Unusable(format!(
            "{} has changes by staff that no mark shows yet; run `grader batch --out` on it first",
            folder.display()
        )));
    }
    pack(&class, |parcel| for_the_site(&class, parcel, version, out))
}

/// Of marks that were just published. Where no site takes a zip, it has a folder for each student.
pub fn feedback_for_any_class(
    folder: &Path,
    version: Option<MoodleVersion>,
    out: &Path,
) -> Result<Feedback, CommandError> {
    let class = GradedClass::open(folder)?;
    pack(&class, |parcel| match class.manifest.site {
        Site::Moodle | Site::Canvas => for_the_site(&class, parcel, version, out),
        Site::Plain | Site::Blackboard | Site::Brightspace => {
            let Manifest { students, missing, .. } = &class.manifest;
            parcel.add_a_folder_each(students.iter().filter(|it| !missing.contains(&it.id)))
        }
    })
}

fn pack(
    class: &GradedClass,
    fill: impl FnOnce(&mut Parcel) -> Result<(), CommandError>,
) -> Result<Feedback, CommandError> {
    let GradedClass { store, manifest } = class;
    let returns = Returns {
        folder: &store.folder,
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
    fill(&mut parcel)?;
    let missing = manifest.students.iter().filter(|student| manifest.missing.contains(&student.id));
    parcel.pass_over(&Vec::from_iter(missing), "they handed nothing in");
    Ok(parcel.finish()?)
}

fn for_the_site(
    GradedClass { store, manifest }: &GradedClass,
    parcel: &mut Parcel,
    version: Option<MoodleVersion>,
    out: &Path,
) -> Result<(), CommandError> {
    pack_feedback(manifest.site, version, parcel, [&store.folder.join(GRADEBOOK), out])?;
    if !manifest.has_current_gradebook {
        let step = format!(
            "Run the batch again with --gradebook, as the last run did not write {GRADEBOOK}."
        );
        parcel.steps.insert(0, step);
    }
    let handed_in: HashSet<&String> =
        manifest.submissions.iter().flat_map(|it| &it.shared_by).collect();
    let only_fixed = manifest
        .students
        .iter()
        .filter(|it| !handed_in.contains(&it.id) && !manifest.missing.contains(&it.id));
    parcel
        .pass_over(&Vec::from_iter(only_fixed), "their work did not come through the course site");
    Ok(())
}

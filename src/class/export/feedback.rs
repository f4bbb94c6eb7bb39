//! `grader export feedback`: every student's page, in the zip that their course site takes back.

use std::path::Path;

use super::GradedClass;
use crate::class::plan::GRADEBOOK;
use crate::class::site::{Feedback, MoodleVersion, Parcel, Returns, pack_feedback};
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
        listing: &manifest.said.listing,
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
    pack_feedback(manifest.site, version, &mut parcel, [&folder.join(GRADEBOOK), out])?;
    if !manifest.has_current_gradebook {
        let step = format!(
            "Run the batch again with --gradebook, as the last run did not write {GRADEBOOK}."
        );
        parcel.steps.insert(0, step);
    }
    let missing = manifest.students.iter().filter(|student| manifest.missing.contains(&student.id));
    parcel.pass_over(&Vec::from_iter(missing), "they handed nothing in");
    Ok(parcel.finish()?)
}

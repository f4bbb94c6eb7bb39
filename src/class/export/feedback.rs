//! `grader export feedback`: every student's page, in the zip that their course site takes back.

use std::path::Path;

use super::moodle::{self, MoodleVersion};
use super::parcel::Parcel;
use super::{GradedClass, canvas};
use crate::class::BatchError;
use crate::class::plan::GRADEBOOK;
use crate::class::site::Site;

pub struct Feedback {
    pub zip: Vec<u8>,
    pub reached: usize,
    /// A sentence for each student who gets nothing.
    pub unreached: Vec<String>,
    pub warnings: Vec<String>,
    /// How to upload it, in the order that works.
    pub steps: Vec<String>,
}

/// `out` is where the zip will lie, for the steps to name.
pub fn feedback(
    folder: &Path,
    version: Option<MoodleVersion>,
    out: &Path,
) -> Result<Feedback, BatchError> {
    let class = GradedClass::open(folder)?;
    let manifest = &class.manifest;
    let refuse = |reason: &str| Err(BatchError::Unusable(format!("{} {reason}", folder.display())));
    if !manifest.finished {
        return refuse(
            "has students who are not graded or are outdated; run the batch on the whole download \
             first",
        );
    }
    let (mut parcel, mut warnings) = (Parcel::new(&class), Vec::new());
    let gradebook = folder.join(GRADEBOOK);
    let mut steps = match manifest.site {
        Site::Moodle => {
            warnings.extend(moodle::pack(&class, version, &mut parcel)?);
            moodle::steps(&gradebook, out)
        }
        Site::Canvas if version.is_some() => return refuse("is from Canvas; leave out --moodle"),
        Site::Canvas => {
            warnings.extend(canvas::pack(&class, &mut parcel)?);
            canvas::steps(&gradebook, out)
        }
        Site::Plain | Site::Blackboard | Site::Brightspace => {
            return refuse(
                "was not graded from a Moodle or Canvas download, and only those take feedback \
                 back as a zip; each student's page is students/ID/feedback.html",
            );
        }
    };
    if !manifest.has_current_gradebook {
        let step = format!(
            "Run the batch again with --gradebook, as the last run did not write {GRADEBOOK}."
        );
        steps.insert(0, step);
    }
    let missing = manifest.students.iter().filter(|student| manifest.missing.contains(&student.id));
    parcel.pass_over(&Vec::from_iter(missing), "they handed nothing in");
    let (reached, unreached) = (parcel.reached, std::mem::take(&mut parcel.unreached));
    Ok(Feedback { zip: parcel.finish()?, reached, unreached, warnings, steps })
}

//! What is made from a graded class: feedback for its course site, and sources for a copy detector.

mod feedback;
mod sources;

pub use feedback::{feedback, feedback_for_any_class};
pub use sources::sources;

use std::collections::HashMap;
use std::path::Path;

use super::entry::Handover;
use super::migration;
use super::site::Handed;
use super::store::{Manifest, Store};
use crate::model::{CommandError, Student};

/// An output folder, open for reading.
struct GradedClass {
    store: Store,
    manifest: Manifest,
}

impl GradedClass {
    fn open(folder: &Path) -> Result<Self, CommandError> {
        let store = Store::open(folder);
        let refuse =
            |reason: &str| CommandError::Unusable(format!("{} {reason}", folder.display()));
        let manifest = migration::manifest_of(&store)?;
        if manifest.format == 0 {
            return Err(refuse("has no batch.json; name the --out folder of a batch"));
        }
        if manifest.shard.is_some() {
            return Err(refuse("is one shard of a class; join the shards with `grader merge`"));
        }
        Ok(Self { store, manifest })
    }

    fn submissions(&self) -> Vec<Handed<'_>> {
        let by_id: HashMap<&String, &Student> =
            self.manifest.students.iter().map(|it| (&it.id, it)).collect();
        let handed = |origin: &Handover| Handed {
            students: origin.shared_by.iter().filter_map(|id| by_id.get(id).copied()).collect(),
            origin: origin.clone(),
        };
        self.manifest.submissions.iter().map(handed).filter(|it| !it.students.is_empty()).collect()
    }
}

//! What is made from a graded class: feedback for its course site, and sources for a copy detector.

mod feedback;
mod sources;

pub use feedback::feedback;
pub use sources::sources;

use std::collections::{HashMap, HashSet};
use std::path::Path;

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
        let manifest = store
            .manifest()?
            .ok_or_else(|| refuse("has no batch.json; name the --out folder of a batch"))?;
        if manifest.shard.is_some() {
            return Err(refuse("is one shard of a class; join the shards with `grader merge`"));
        }
        Ok(Self { store, manifest })
    }

    /// A member with no submission of their own belongs to their team's first.
    fn submissions(&self) -> Vec<Handed<'_>> {
        let (origins, students) = (self.manifest.origins(), &self.manifest.students);
        let holders: HashSet<String> = origins.iter().map(|origin| origin.holder.clone()).collect();
        let by_id: HashMap<&String, &Student> = students.iter().map(|it| (&it.id, it)).collect();
        let mut sharers: HashMap<&String, Vec<&Student>> = HashMap::new();
        for student in students {
            let shares =
                !holders.contains(&student.id) && !self.manifest.missing.contains(&student.id);
            if shares && let Some(team) = &student.team {
                sharers.entry(team).or_default().push(student);
            }
        }
        let mut submissions = Vec::new();
        for origin in origins {
            let Some(&holder) = by_id.get(&origin.holder) else { continue };
            let mut students = vec![holder];
            students
                .extend(holder.team.as_ref().and_then(|it| sharers.remove(it)).unwrap_or_default());
            submissions.push(Handed { origin, students });
        }
        submissions
    }
}

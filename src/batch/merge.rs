//! Joins the output folders of a batch's shards.

use std::path::{Path, PathBuf};

use super::summary::{Brief, Summary};
use super::{BatchError, Manifest, Store};
use crate::model::{Class, Status};

/// Shards that were checked to make up one whole class.
pub struct Shards {
    parts: Vec<(Store, Manifest)>,
    /// As one run over the class would have written it.
    pub manifest: Manifest,
}

pub fn merge(folders: &[PathBuf]) -> Result<Shards, BatchError> {
    let refuse = |folder: &Path, reason: &str| {
        BatchError::Unusable(format!("cannot merge {}: {reason}", folder.display()))
    };
    let mut parts: Vec<(Store, Manifest)> = Vec::new();
    for folder in folders {
        let store = Store::open(folder);
        let manifest = store.manifest()?.ok_or_else(|| {
            refuse(folder, "it has no batch.json; name the --out folders of the shards")
        })?;
        let shard =
            manifest.shard.ok_or_else(|| refuse(folder, "it was not graded with --shard"))?;
        if !manifest.finished {
            return Err(refuse(folder, "its batch did not finish; run that shard again"));
        }
        for (other, known) in &parts {
            let difference = match known.shard.unwrap_or(shard) {
                _ if known.suite_fingerprint != manifest.suite_fingerprint => {
                    "was graded with a different suite, options or grader version".into()
                }
                theirs if theirs.count != shard.count => {
                    format!("is one of {} shards, and this is one of {}", theirs.count, shard.count)
                }
                theirs if theirs == shard => {
                    format!("is shard {}/{} too, so it is repeated", shard.index, shard.count)
                }
                _ if known.students != manifest.students => {
                    "has other students; give every shard the same class and --roster".into()
                }
                _ if known.adjustments != manifest.adjustments => "has other adjustments; give \
                                                                   every shard the same --adjust, \
                                                                   or give it to merge alone"
                    .into(),
                _ => continue,
            };
            return Err(refuse(folder, &format!("{} {difference}", other.folder.display())));
        }
        parts.push((store, manifest));
    }
    let (_, first) =
        parts.first().ok_or_else(|| BatchError::Unusable("name the shards' folders".into()))?;
    let count = first.shard.map_or(0, |shard| shard.count);
    let is_given = |index: &u64| {
        parts.iter().any(|(_, part)| part.shard.is_some_and(|shard| shard.index == *index))
    };
    let missing: Vec<String> = (1..=count)
        .filter(|index| !is_given(index))
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    if !missing.is_empty() {
        return Err(BatchError::Unusable(format!(
            "cannot merge: missing shards: {}; name every shard's folder",
            missing.join(", ")
        )));
    }
    Ok(Shards { manifest: Manifest { shard: None, finished: false, ..first.clone() }, parts })
}

impl Shards {
    pub fn write(&self, out: &Store) -> Result<Class, BatchError> {
        if self
            .parts
            .iter()
            .any(|(store, _)| store.folder.canonicalize().is_ok_and(|folder| folder == out.folder))
        {
            return Err(BatchError::Unusable(
                "--out is one of the shards; choose a new folder".into(),
            ));
        }
        out.save_manifest(&self.manifest)?;
        let mut summary = Summary::new(&self.manifest);
        for (store, part) in &self.parts {
            for student in part.members() {
                if part.missing.contains(&student.id) {
                    summary.add(Brief::absent(&self.manifest, student, Status::Missing));
                    continue;
                }
                let lost = || {
                    BatchError::Unusable(format!(
                        "cannot merge {}: it has no result for {}; run that shard again",
                        store.folder.display(),
                        student.id
                    ))
                };
                let mut report = store.result(&student.id)?.ok_or_else(lost)?;
                self.manifest.settle(&mut report);
                out.save_result(&student.id, &report)?;
                summary.add(Brief::of(&self.manifest, &report));
            }
        }
        summary.finish(out)
    }
}

//! Joins the output folders of a batch's shards.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::{Entry, Handover, Shard, Work};
use super::ledger::{Collected, Ledger};
use super::plan::{Graded, Plan};
use super::staff::{Decisions, ListPaths, ListSheets, fixes};
use super::store::{Attempt, Grounds, Manifest, Store, Stored};
use crate::model::{CommandError, Marks};
use crate::sys::files;

/// Shards that were checked to make up one whole class.
pub struct Merge {
    shards: Shards,
    plan: Plan,
}

struct Shards {
    /// Never empty.
    parts: Vec<ShardFolder>,
    /// Which part has each student's result.
    homes: HashMap<String, usize>,
}

struct ShardFolder {
    store: Store,
    manifest: Manifest,
}

impl Merge {
    pub fn new(
        folders: &[PathBuf],
        out: &Path,
        lists: ListPaths,
        decisions: Decisions,
    ) -> Result<Self, CommandError> {
        let shards = Shards::open(folders)?;
        let first = &shards.first().manifest;
        let mut sheets = ListSheets::read(lists, &first.suite)?;
        let store = Store::claim(out)?;
        if shards.parts.iter().any(|part| files::resolve(&part.store.folder) == store.folder) {
            return Err(CommandError::Unusable(
                "--out is one of the shards; choose a new folder".into(),
            ));
        }
        let earlier = store.manifest()?.unwrap_or_default();
        // Shards do not say which cases the suite has, so fewer of the same ones are taken as a
        // selection.
        let (stored, merged): (HashSet<String>, HashSet<String>) =
            (earlier.case_ids.iter().cloned().collect(), first.case_ids.iter().cloned().collect());
        let left_out = if merged.is_subset(&stored) { &stored - &merged } else { HashSet::new() };
        earlier.check_same_work(first, &left_out, out)?;
        let entries = first.origins().iter().map(Handover::entry).collect();
        let manifest = Manifest {
            shard: None,
            download_fingerprint: None,
            finished: false,
            said: first.said.clone().remembering(earlier.said.clone()),
            shared_failure: earlier.shared_failure.clone(),
            ..first.clone()
        };
        let digest = |entry: &Entry| {
            shards.home(entry).map(|(store, id)| store.fingerprint(id)).unwrap_or_default()
        };
        let mut plan = Plan::new(store, manifest, entries, &mut sheets, &digest)?;
        plan.decide(decisions)?;
        plan.warnings.extend(earlier.departures(&plan.manifest));
        Ok(Self { shards, plan })
    }

    pub fn warnings(&self) -> &[String] {
        &self.plan.warnings
    }

    /// Writes what one run over the class would have.
    pub fn write(self) -> Result<Graded, CommandError> {
        let Plan { store, manifest, entries, .. } = &self.plan;
        store.save_manifest(manifest)?;
        if let Some(fixes) = fixes::remembered(&self.shards.first().store.folder) {
            fixes::remember(&fixes, &store.folder)?;
        }
        let (ledger, mut collected) = (Ledger { store, manifest }, Collected::default());
        for entry in entries {
            let attempts = self.shards.attempts(entry)?;
            for student in &entry.students {
                let shard = self.shards.holding(&student.id);
                if attempts.is_empty() {
                    collected.add(ledger.enter_missing(student, Some(shard))?.into());
                    continue;
                }
                // The marks that this folder has given out are the ones that a student can appeal.
                let before = store.result(&student.id)?;
                let grounds = match &before {
                    Some(before) => Some(Grounds::of(before)),
                    None => Stored::of_student(shard, student)?.map(|own| Grounds::of(&own.report)),
                };
                collected.add(ledger.enter(student, &attempts, before.as_ref(), grounds)?);
            }
        }
        self.plan.publish(collected)
    }
}

/// Why `known` and `next`, which is this `shard`, are not two parts of one batch. It follows the
/// name of the folder of `known`.
fn difference(known: &Manifest, next: &Manifest, shard: Shard) -> Option<String> {
    let theirs = known.shard.unwrap_or(shard);
    let marks = |manifest: &Manifest| -> Vec<(String, Marks)> {
        manifest.said.marks.iter().map(|(id, given)| (id.clone(), given.marks.clone())).collect()
    };
    let downloads = [known, next].map(|manifest| manifest.download_fingerprint.as_ref());
    let difference = if known.suite_fingerprint != next.suite_fingerprint {
        "was graded with a different suite, options or grader version"
    } else if theirs.count != shard.count {
        &format!("is one of {} shards, and this is one of {}", theirs.count, shard.count)
    } else if theirs == shard {
        &format!("is shard {}/{} too, so it is repeated", shard.index, shard.count)
    } else if known.said.terms != next.said.terms {
        "has other deadlines; give every shard the same --deadline, --late, --extensions and \
         --commits, and the deadline with its zone"
    } else if known.students != next.students {
        "has other students; give every shard the same class, --roster, --teams and --gradebook"
    } else if matches!(&downloads, [Some(one), Some(other)] if one != other) {
        "was graded from another download, so one of the two is out of date; run every shard again on the newest, which grades only what changed"
    } else if known.fixed != next.fixed {
        "has other fixes; give every shard the same --fixes"
    } else if known.said.adjustments != next.said.adjustments {
        "has other adjustments; give every shard the same --adjust, or give it to merge alone"
    } else if marks(known) != marks(next) {
        "has other marks; give every shard the same --marks, or give it to merge alone"
    } else {
        return None;
    };
    Some(difference.into())
}

impl Shards {
    fn open(folders: &[PathBuf]) -> Result<Self, CommandError> {
        let refuse = |folder: &Path, reason: &str| {
            CommandError::Unusable(format!("cannot merge {}: {reason}", folder.display()))
        };
        let mut parts: Vec<ShardFolder> = Vec::new();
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
            for ShardFolder { store: other, manifest: known } in &parts {
                if let Some(difference) = difference(known, &manifest, shard) {
                    return Err(refuse(
                        folder,
                        &format!("{} {difference}", other.folder.display()),
                    ));
                }
            }
            parts.push(ShardFolder { store, manifest });
        }
        let first = parts
            .first()
            .ok_or_else(|| CommandError::Unusable("name the shards' folders".into()))?;
        let count = first.manifest.shard.map_or(0, |shard| shard.count);
        let is_given = |index: &u64| {
            parts.iter().any(|part| part.manifest.shard.is_some_and(|shard| shard.index == *index))
        };
        let missing: Vec<String> = (1..=count)
            .filter(|index| !is_given(index))
            .take(20)
            .map(|index| format!("{index}/{count}"))
            .collect();
        if !missing.is_empty() {
            return Err(CommandError::Unusable(format!(
                "cannot merge: missing shards: {}; name every shard's folder",
                missing.join(", ")
            )));
        }
        let mut homes = HashMap::new();
        for (place, part) in parts.iter().enumerate() {
            homes.extend(part.manifest.members().map(|student| (student.id.clone(), place)));
        }
        Ok(Self { parts, homes })
    }

    fn first(&self) -> &ShardFolder {
        &self.parts[0]
    }

    fn holding(&self, id: &str) -> &Store {
        &self.parts[self.homes.get(id).copied().unwrap_or_default()].store
    }

    /// The shard and the id that an entry's result is stored under.
    fn home<'a>(&self, entry: &'a Entry) -> Option<(&Store, &'a String)> {
        let Work::Stored(id) = &entry.work else { return None };
        Some((self.holding(id), id))
    }

    /// Empty for a student who handed nothing in.
    fn attempts(&self, entry: &Entry) -> Result<Vec<Attempt>, CommandError> {
        let Some((store, id)) = self.home(entry) else { return Ok(Vec::new()) };
        let Some(counted) = Stored::read(store, id)? else {
            return Err(CommandError::Unusable(format!(
                "cannot merge {}: it has no result for {id}; run that shard again",
                store.folder.display()
            )));
        };
        let passed_over = counted.passed_over();
        Ok([counted].into_iter().chain(passed_over).map(Stored::into_attempt).collect())
    }
}

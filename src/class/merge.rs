//! Joins the output folders of a batch's shards.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::class_suite::{Continuity, check_same_assignment};
use super::downloads::{Remembered, has_same_work};
use super::entry::{ALL_FIX, Arrival, Handover, Shard};
use super::inputs::{Inputs, Past};
use super::intake;
use super::migration;
use super::staff::{Options, StaffFolder, Topic};
use super::store::{History, Manifest, Store};
use crate::model::{CommandError, Fault};
use crate::sys::files;

/// The sheets that shards must have alike, each with what staff call it.
const SHEETS: [(Topic, &str); 8] = [
    (Topic::Roster, "--roster"),
    (Topic::Teams, "--teams"),
    (Topic::Gradebook, "--gradebook"),
    (Topic::Extensions, "--extensions"),
    (Topic::Commits, "--commits"),
    (Topic::Adjustments, "--adjust"),
    (Topic::Marks, "--marks"),
    (Topic::Comments, "one"),
];

/// Checked to make up one whole class. Never none.
pub struct Shards(Vec<ShardFolder>);

struct ShardFolder {
    /// As the user wrote it.
    path: PathBuf,
    store: Store,
    manifest: Manifest,
    staff: StaffFolder,
    /// Where it is read from, if an earlier grader wrote it.
    migrated: Option<TempDir>,
}

fn refuse(folder: &Path, reason: &str) -> CommandError {
    CommandError::Unusable(format!("cannot merge {}: {reason}", folder.display()))
}

impl ShardFolder {
    fn open(path: &Path) -> Result<Self, CommandError> {
        let mut migrated = None;
        if let Some(earlier) = migration::EarlierBatch::read(&Store::open(path))? {
            let copy = tempfile::tempdir().map_err(Fault::while_trying("make a scratch folder"))?;
            earlier.migrate(&Store::open(path), &Store::claim(copy.path())?)?;
            migrated = Some(copy);
        }
        let folder = migrated.as_ref().map_or(path, |copy| copy.path());
        let (store, staff) = (Store::open(folder), StaffFolder::read(folder)?);
        let manifest = store.manifest()?;
        if manifest.format == 0 {
            Err(refuse(path, "it has no batch.json; name the --out folders of the shards"))
        } else if manifest.shard.is_none() {
            Err(refuse(path, "it was not graded with --shard"))
        } else if !manifest.finished {
            Err(refuse(path, "its batch did not finish; run that shard again"))
        } else {
            Ok(Self { path: path.into(), store, manifest, staff, migrated })
        }
    }

    fn shard(&self) -> Shard {
        self.manifest.shard.unwrap_or(Shard { index: 1, count: 1 })
    }

    /// Each cell with its row's first and its heading. Only a mark's own shard knows its `work`.
    fn cells(&self, topic: Topic) -> Result<BTreeSet<[String; 3]>, CommandError> {
        let rows = self.staff.sheet(topic)?.map(|sheet| sheet.rows).unwrap_or_default();
        let mut all = BTreeSet::new();
        for row in rows.iter().skip(1) {
            let cells =
                (0..row.cells.len()).map(|at| [row.cell(0), rows[0].cell(at), row.cell(at)]);
            all.extend(
                cells
                    .filter(|[_, heading, text]| *heading != "work" && !text.is_empty())
                    .map(|it| it.map(String::from)),
            );
        }
        Ok(all)
    }

    /// Why this and `next` are not two parts of one batch. It follows this one's name.
    fn difference(&self, next: &Self) -> Result<Option<String>, CommandError> {
        let (ours, theirs, shard) = (&self.manifest, &next.manifest, next.shard());
        let ids = |manifest: &Manifest| {
            Vec::from_iter(manifest.students.iter().map(|it| (it.id.clone(), it.team.clone())))
        };
        let difference = if ours.suite.with_rubrics() != theirs.suite.with_rubrics() {
            "was graded with a different suite, options or grader version"
        } else if self.shard().count != shard.count {
            &format!("is one of {} shards, and this is one of {}", self.shard().count, shard.count)
        } else if self.shard() == shard {
            &format!("is shard {}/{} too, so it is repeated", shard.index, shard.count)
        } else if self.staff.assignment()?.shared != next.staff.assignment()?.shared {
            "has other deadlines; give every shard the same terms, and the deadline with its zone"
        } else if ids(ours) != ids(theirs) {
            "has other students; give every shard the same downloads, --roster, --teams and --gradebook"
        } else if ours.download_fingerprint != theirs.download_fingerprint {
            "was graded from another download, so one of the two is out of date; run every shard again on the newest, which grades only what changed"
        } else if self.staff.fix_digests() != next.staff.fix_digests() {
            "has other fixes; give every shard the same --fixes"
        } else {
            for (topic, option) in SHEETS {
                if self.cells(topic)? != next.cells(topic)? {
                    let file = topic.file();
                    return Ok(Some(format!(
                        "has another staff/{file}; give every shard the same {option}"
                    )));
                }
            }
            return Ok(None);
        };
        Ok(Some(difference.into()))
    }
}

impl Shards {
    pub fn open(folders: &[PathBuf], out: &Path) -> Result<Self, CommandError> {
        let mut parts: Vec<ShardFolder> = Vec::new();
        for folder in folders {
            if files::resolve(folder) == files::resolve(out) {
                return Err(CommandError::Unusable(
                    "--out is one of the shards; choose a new folder".into(),
                ));
            }
            let next = ShardFolder::open(folder)?;
            let twin = parts.iter().find(|part| part.shard() == next.shard());
            if let Some(known) = twin.or(parts.first())
                && let Some(difference) = known.difference(&next)?
            {
                return Err(refuse(folder, &format!("{} {difference}", known.path.display())));
            }
            parts.push(next);
        }
        let count = parts
            .first()
            .ok_or_else(|| CommandError::Unusable("name the shards' folders".into()))?
            .shard()
            .count;
        let is_missing = |index: &u64| parts.iter().all(|part| part.shard().index != *index);
        let missing: Vec<String> = (1..=count)
            .filter(is_missing)
            .take(20)
            .map(|index| format!("{index}/{count}"))
            .collect();
        if !missing.is_empty() {
            return Err(CommandError::Unusable(format!(
                "cannot merge: missing shards: {}; name every shard's folder",
                missing.join(", ")
            )));
        }
        parts.sort_by_key(|part| part.shard().index);
        Ok(Self(parts))
    }

    /// What the shards' staff folders say, to be given as options are.
    fn options(&self) -> Result<Options, CommandError> {
        let staff = &self.0[0].staff;
        let assignment = staff.assignment()?;
        let paths = [("download", &assignment.download), ("suite", &assignment.suite)];
        let paths =
            paths.map(|(key, path)| (key, path.as_ref().map(|it| it.display().to_string())));
        let settings = assignment
            .shared
            .iter()
            .cloned()
            .chain(paths)
            .map(|(key, text)| (key, text.map(Into::into)));
        let mut options = Options {
            settings: settings.chain(assignment.run.settings()).collect(),
            fixes: Some(staff.fixes_path()),
            earlier_listing: staff.bytes(Topic::Listing).map(Into::into),
            is_from_shards: true,
            ..Options::default()
        };
        for topic in SHEETS.map(|(topic, _)| topic).into_iter().chain([Topic::Fixes]) {
            let has_work = matches!(topic, Topic::Marks | Topic::Comments);
            for part in &self.0[..if has_work { self.0.len() } else { 1 }] {
                options.sheets.extend(
                    part.staff
                        .sheet(topic)?
                        .map(|sheet| (topic, part.staff.as_given(topic, sheet))),
                );
            }
        }
        Ok(options)
    }

    pub fn inputs<'a>(
        &self,
        earlier: &Remembered<'a>,
        own: Options,
    ) -> Result<Inputs<'a>, CommandError> {
        let (first, stored) = (&self.0[0], earlier.stored());
        let mut arrivals = Vec::new();
        for part in &self.0 {
            let here = part
                .manifest
                .submissions
                .iter()
                .filter(|it| part.manifest.graded_here.contains(&it.folder));
            for origin in here {
                if let Some(file) = part.store.damaged_attempt(&origin.folder)? {
                    return Err(refuse(
                        &part.path,
                        &format!("{} is damaged; run that shard again", file.display()),
                    ));
                }
                let graded_in = Some(part.store.work_folder(&origin.folder));
                arrivals.push(Arrival {
                    origin: Handover { shared_by: Vec::new(), ..origin.clone() },
                    files: None,
                    graded_in,
                    is_news: false,
                });
            }
        }
        // Work that a teammate has replaced counts again if their team is split.
        for origin in first.manifest.set_apart.iter().filter(|it| !it.replaced_by.is_empty()) {
            let mut places = self.0.iter().map(|part| part.store.work_folder(&origin.folder));
            if let Some(place) = places.find(|place| place.is_dir()) {
                let origin = Handover { shared_by: Vec::new(), ..origin.clone() };
                arrivals.push(Arrival {
                    origin,
                    files: None,
                    graded_in: Some(place),
                    is_news: false,
                });
            }
        }
        let mut inputs = earlier.inputs(vec![self.options()?, own]);
        inputs.submissions =
            intake::take_in(arrivals, stored.clone(), &earlier.register, &earlier.manifest.doubts);
        let (old, new) = (&earlier.manifest.suite, &first.manifest.suite);
        if earlier.manifest.merged_suite.as_ref() == Some(&new.with_rubrics())
            && old.with_rubrics() != new.with_rubrics()
        {
            return Err(refuse(
                &first.path,
                "the suite has changed in --out since these shards were merged; run them again",
            ));
        }
        // Shards do not say which cases the suite has, so fewer of the same ones are taken as a selection.
        let [was, merged] = [old, new].map(|it| HashSet::<String>::from_iter(it.case_ids.clone()));
        let left_out = if merged.is_subset(&was) { &was - &merged } else { HashSet::new() };
        let continuity = Continuity {
            has_same_place: earlier.has_suite_at(first.staff.assignment()?.suite.as_deref()),
            has_same_work: has_same_work(
                inputs.submissions.iter().filter(|it| it.graded_in.is_some()),
                &stored,
            ),
            is_regrade: false,
            is_download_named: true,
        };
        check_same_assignment([old, new], continuity, &left_out, inputs.out)?;
        let Manifest { suite, site, prefix, ignored, .. } = first.manifest.clone();
        inputs.manifest = Manifest { suite, site, prefix, ignored, shard: None, ..inputs.manifest };
        inputs.manifest.merged_suite = Some(new.with_rubrics());
        inputs.manifest.mixed_compilers.clear();
        for (tool, version) in self.0.iter().flat_map(|part| part.manifest.compilers.clone()) {
            let first = inputs.manifest.compilers.entry(tool).or_insert(version.clone()).clone();
            if first != version {
                inputs.manifest.mixed_compilers.extend([first, version]);
            }
        }
        let graded_in = |it: &Arrival| Some((it.origin.folder.clone(), it.graded_in.clone()?));
        inputs.in_shards = inputs.submissions.iter().filter_map(graded_in).collect();
        for ShardFolder { manifest, store, .. } in &self.0 {
            let all_fix = manifest.graded_here.iter().filter(|folder| folder.ends_with(ALL_FIX));
            inputs
                .in_shards
                .extend(all_fix.map(|folder| (folder.clone(), store.work_folder(folder))));
        }
        inputs.pasts = self.pasts()?;
        (inputs.register, inputs.is_download_named) = (first.staff.register()?, true);
        Ok(inputs)
    }

    /// The marks that the merged folder has given out are the ones that a student can appeal. Only
    /// one who has none there brings their shard's.
    fn pasts(&self) -> Result<Vec<Past>, CommandError> {
        let mut all = Vec::new();
        for part in &self.0 {
            let (history, mut publication) =
                (History::read(&part.store)?, part.store.publication()?);
            for student in &part.manifest.students {
                let is_here = part.shard().holds(student) || part.migrated.is_some();
                if is_here && let Some(published) = publication.remove(&student.id) {
                    all.push((student.id.clone(), history.marks(&student.id).to_vec(), published));
                }
            }
        }
        Ok(all)
    }
}

//! `grader batch`: from a download, or from those that a folder remembers, to a workflow.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::ThreadPool;

use super::class_suite::{ClassSuite, Continuity, check_same_assignment};
use super::entry::{Arrival, Handover, Shard};
use super::inputs::Inputs;
use super::intake;
use super::people::Register;
use super::site::{Contents, Download, Site};
use super::staff::{Arrangements, Options, StaffFolder};
use super::store::{FOLDER_FORMAT, Manifest, Store, now};
use crate::model::CommandError;

/// What an output folder holds, before a run adds to it.
pub struct Remembered<'a> {
    store: &'a Store,
    out: &'a Path,
    pub(super) manifest: Manifest,
    pub(super) register: Register,
    pub assignment: Arrangements,
    /// The sheets and fixes that were given, which are no part of a suite or a download.
    pub given: Vec<PathBuf>,
}

impl<'a> Remembered<'a> {
    pub fn read(store: &'a Store, out: &'a Path) -> Result<Self, CommandError> {
        let (staff, mut manifest) = (StaffFolder::read(out)?, store.manifest()?);
        for origin in manifest.submissions.iter_mut().chain(&mut manifest.set_apart) {
            origin.download = origin.download.as_ref().map(|path| staff.moved(path));
        }
        let (register, assignment) = (staff.register()?.unwrap_or_default(), staff.assignment()?);
        let given = staff.given.paths().map(|path| staff.moved(path)).collect();
        Ok(Self { store, out, manifest, register, assignment, given })
    }

    pub(super) fn stored(&self) -> Vec<Handover> {
        [&self.manifest.submissions[..], &self.manifest.set_apart].concat()
    }

    /// Every one that stored work came from.
    pub fn downloads(&self) -> BTreeSet<PathBuf> {
        let paths = self.manifest.submissions.iter().map(|origin| &origin.download);
        paths.chain([&self.assignment.download]).flatten().cloned().collect()
    }

    /// Whether a suite in this place would be the one that was used here, moved or not.
    pub(super) fn has_suite_at(&self, place: Option<&Path>) -> bool {
        let last = self.assignment.suite.as_ref().or(self.manifest.earlier_suite.as_ref());
        last.is_none_or(|last| !last.exists() || Some(&**last) == place)
    }

    /// Stored work, with nothing at hand.
    pub fn inputs(&self, options: Vec<Options>) -> Inputs<'a> {
        Inputs {
            store: self.store,
            out: self.out,
            manifest: Manifest { format: FOLDER_FORMAT, ..self.manifest.clone() },
            submissions: intake::with_files_at_hand(self.stored(), Vec::new()),
            is_download_named: false,
            options,
            register: None,
            in_shards: Default::default(),
            pasts: Vec::new(),
            engine: None,
        }
    }

    /// For a run that names no download. `has_suite` is false if that is gone too.
    pub fn check_rescorable(&self, has_suite: bool) -> Result<(), CommandError> {
        let lack = if self.manifest.submissions.is_empty() && self.manifest.students.is_empty() {
            "holds no results yet; name the download to grade, as in `grader batch download.zip`"
        } else if self.manifest.suite.name.is_empty() && !has_suite {
            "has lost its batch.json, and its suite is gone; name the suite with --suite"
        } else {
            return Ok(());
        };
        Err(CommandError::Unusable(format!("{} {lack}", self.out.display())))
    }
}

/// What `grader batch` is asked to do, once it has a suite.
pub struct Request<'a> {
    pub setting: &'a ClassSuite<'a>,
    /// The one that is named or, if none is, those that are remembered.
    pub downloads: &'a [Download],
    pub is_download_named: bool,
    /// The grader's own files, which may lie among the submissions.
    pub own_files: &'a [PathBuf],
    pub shard: Option<Shard>,
    pub regrade: bool,
}

impl<'a> Request<'a> {
    fn contents(
        &self,
        download: &Download,
        known: &super::site::Known,
        pool: &ThreadPool,
    ) -> Result<Contents, CommandError> {
        pool.install(|| intake::contents(download, self.setting.grader, self.own_files, known))
    }

    /// The inner error says that the suite is another assignment's.
    pub fn inputs(
        &self,
        earlier: &Remembered<'a>,
        options: Vec<Options>,
        pool: &ThreadPool,
    ) -> Result<(Inputs<'a>, Result<(), CommandError>), CommandError> {
        let (grader, stored) = (self.setting.grader, earlier.stored());
        let lists = StaffFolder::read(earlier.out)?.lists(&options, &grader.suite.name, &[])?;
        let listed = [lists.roster, lists.listing.people].concat();
        let known = intake::known(&earlier.manifest, &earlier.register, &listed);
        let mut inputs = earlier.inputs(options);
        let manifest = &mut inputs.manifest;
        if self.is_download_named {
            let Contents { site, mut entries, ignored, prefix } =
                self.contents(&self.downloads[0], &known, pool)?;
            intake::accept_programs(
                &mut entries,
                &earlier.manifest.submissions,
                grader.suite.build.is_some(),
            );
            let received = now();
            entries.iter_mut().for_each(|arrival| arrival.origin.received.clone_from(&received));
            intake::doubt_namesakes(&mut entries, &listed);
            if site == Site::Moodle && intake::is_renumbered(&entries, &stored) {
                return Err(CommandError::Unusable(format!(
                    "{} has these students under other numbers, so this download is of another \
                     assignment; choose another --out",
                    earlier.out.display()
                )));
            }
            inputs.submissions = intake::take_in(
                entries,
                stored.clone(),
                &earlier.register,
                &earlier.manifest.doubts,
            );
            (manifest.ignored, manifest.shard) = (ignored, self.shard);
            if !prefix.is_empty() {
                manifest.prefix = prefix;
            }
            if site != Site::Plain {
                manifest.site = site;
            }
        } else {
            let found = self.downloads.iter().filter_map(|it| self.contents(it, &known, pool).ok());
            inputs.submissions = intake::with_files_at_hand(
                stored.clone(),
                found.flat_map(|it| it.entries).collect(),
            );
            manifest.shard = self.shard.or(manifest.shard);
        }
        manifest.suite =
            self.setting.outline(inputs.submissions.iter().any(|it| !it.origin.may_be_prebuilt));
        let at_hand = inputs.submissions.iter().filter(|arrival| arrival.files.is_some());
        let continuity = Continuity {
            has_same_place: earlier.has_suite_at(grader.suite.folder.as_deref()),
            has_same_work: has_same_work(at_hand, &stored),
            is_regrade: self.regrade,
            is_download_named: self.is_download_named,
        };
        let outlines = [&earlier.manifest.suite, &manifest.suite];
        let is_same =
            check_same_assignment(outlines, continuity, &self.setting.left_out(), earlier.out);
        (inputs.is_download_named, inputs.engine) =
            (self.is_download_named, Some(grader.sandbox.engine()));
        Ok((inputs, is_same))
    }
}

/// Whether at least half of what is given for students who have stored work is that work.
pub(super) fn has_same_work<'a>(
    given: impl Iterator<Item = &'a Arrival>,
    stored: &[Handover],
) -> bool {
    let stored: HashMap<&String, &Handover> = stored.iter().map(|it| (&it.folder, it)).collect();
    let is_same =
        |Arrival { origin, .. }: &Arrival| Some(stored.get(&origin.folder)?.has_same_work(origin));
    let (same, others): (Vec<bool>, Vec<bool>) = given.filter_map(is_same).partition(|it| *it);
    !same.is_empty() && same.len() >= others.len()
}

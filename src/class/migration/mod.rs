//! Brings a folder of format 1 into today's, with every mark, decision and history.
//!
//! `batch.json` is replaced last, and no file of staff's is written twice, so a migration that was
//! killed simply runs again.

mod results;
mod sayings;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;

use super::entry::{Handover, Shard, Upload};
use super::site::{Site, SiteList};
use super::staff::FIXES;
use super::store::{FOLDER_FORMAT, Manifest, SharedFailure, Store, SuiteOutline, format_of, read};
use crate::model::{
    ASSIGNMENT_FILE, BATCH_FILE, CommandError, Fault, ManualCase, Points, Random, Review, Student,
    without_mark,
};
use crate::sys::files;

/// Where the old `batch.json` is kept.
const KEPT: &str = "batch-format-1.json";

/// `batch.json` as format 1 had it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EarlierBatch {
    suite: String,
    suite_fingerprint: String,
    shard: Option<Shard>,
    download_fingerprint: Option<String>,
    finished: bool,
    has_current_gradebook: bool,
    case_ids: Vec<String>,
    max_score: Points,
    manual_cases: Vec<ManualCase>,
    site: Site,
    students: Vec<EarlierStudent>,
    missing: BTreeSet<String>,
    submissions: Vec<EarlierHandover>,
    ignored: Vec<String>,
    listing: SiteList,
    doubts: BTreeMap<String, Review>,
    shared_failure: Option<SharedFailure>,
    #[serde(flatten)]
    said: sayings::EarlierSaid,
    #[serde(skip)]
    bytes: Vec<u8>,
}

#[derive(Clone, Deserialize)]
struct EarlierStudent {
    #[serde(flatten)]
    student: Student,
    /// The id before a prefix was dropped, or that of their team's submission.
    former_id: Option<String>,
}

#[derive(Clone, Deserialize)]
struct EarlierHandover {
    student: EarlierStudent,
    doubt: Option<Review>,
    /// The id under which its result is stored.
    holder: String,
    #[serde(default)]
    uploads: Vec<Upload>,
}

/// For a folder that this run has claimed.
pub fn migrate(store: &Store) -> Result<(), CommandError> {
    EarlierBatch::read(store)?.map_or(Ok(()), |earlier| earlier.migrate(store, store))
}

/// Of a folder in any format, which stays as it is.
pub fn manifest_of(store: &Store) -> Result<Manifest, CommandError> {
    EarlierBatch::read(store)?.map_or_else(|| store.manifest(), |earlier| Ok(earlier.manifest()))
}

impl EarlierBatch {
    /// `None` for a folder that needs no migration.
    pub fn read(store: &Store) -> Result<Option<Self>, CommandError> {
        let path = store.folder.join(BATCH_FILE);
        let Some(bytes) = read(&path)? else { return Ok(None) };
        let has_staff_folder = store.folder.join(ASSIGNMENT_FILE).exists();
        match format_of(&path, &bytes, FOLDER_FORMAT)? {
            Some(FOLDER_FORMAT) => return Ok(None),
            None | Some(0) if has_staff_folder => return Ok(None),
            _ => {}
        }
        let is_safe = |id: &String| !matches!(&**id, "" | "." | "..") && !id.contains('/');
        let is_sound = |it: &Self| {
            it.students
                .iter()
                .map(|it| &it.student.id)
                .chain(it.submissions.iter().map(|it| &it.holder))
                .all(is_safe)
        };
        match serde_json::from_slice(without_mark(&bytes)).ok().filter(is_sound) {
            Some(earlier) => Ok(Some(Self { bytes, ..earlier })),
            None => Err(CommandError::Unusable(format!(
                "{} is damaged, and it alone holds what staff said; restore it. If you cannot, keep \
                 a copy, put {{}} in its place, and give again each of --roster, --teams, \
                 --gradebook, --adjust, --marks, --deadline, --late, --extensions and --commits \
                 that you used",
                path.display()
            ))),
        }
    }

    /// The first release did not list the submissions, and had one for each student.
    fn handovers(&self) -> Vec<Handover> {
        let handed_in = self.students.iter().filter(|it| !self.missing.contains(&it.student.id));
        let own = |it: &EarlierStudent| EarlierHandover {
            student: it.clone(),
            doubt: None,
            holder: it.student.id.clone(),
            uploads: Vec::new(),
        };
        let all = if self.submissions.is_empty() {
            handed_in.clone().map(own).collect()
        } else {
            self.submissions.clone()
        };
        let teams: HashMap<&String, &String> = handed_in
            .clone()
            .filter_map(|it| Some((&it.student.id, it.student.team.as_ref()?)))
            .collect();
        let holders: BTreeSet<&String> = all.iter().map(|it| &it.holder).collect();
        let mut sharers: HashMap<&String, Vec<String>> = HashMap::new();
        for id in handed_in.map(|it| &it.student.id).filter(|id| !holders.contains(id)) {
            teams
                .get(id)
                .into_iter()
                .for_each(|team| sharers.entry(team).or_default().push(id.clone()));
        }
        let one = |EarlierHandover { student, doubt, holder, uploads }: &EarlierHandover| {
            let others =
                teams.get(holder).and_then(|team| sharers.remove(team)).unwrap_or_default();
            let EarlierStudent { mut student, former_id } = student.clone();
            student.aliases.extend(former_id);
            Handover {
                folder: student.id.clone(),
                person: Some(student.id.clone()),
                shared_by: [vec![holder.clone()], others].concat(),
                student,
                doubt: doubt.clone(),
                uploads: uploads.clone(),
                is_in_last_download: true,
                is_from_site: self.site != Site::Plain,
                ..Handover::default()
            }
        };
        all.iter().map(one).collect()
    }

    fn is_member(&self, EarlierStudent { student, former_id }: &EarlierStudent) -> bool {
        let key = student.team.as_ref().or(former_id.as_ref()).unwrap_or(&student.id);
        self.shard.is_none_or(|it| {
            Random::seed_for(key, 0).checked_rem(it.count) == it.index.checked_sub(1)
        })
    }

    fn manifest(&self) -> Manifest {
        let submissions = self.handovers();
        let members: BTreeSet<&String> =
            self.students.iter().filter(|it| self.is_member(it)).map(|it| &it.student.id).collect();
        let here = submissions
            .iter()
            .filter(|it| self.shard.is_some() && members.contains(&it.shared_by[0]));
        let prefix = |it: &EarlierStudent| {
            Some(it.former_id.as_ref()?.strip_suffix(&it.student.id)?.to_owned())
        };
        Manifest {
            format: FOLDER_FORMAT,
            suite: SuiteOutline {
                name: self.suite.clone(),
                fingerprint: self.suite_fingerprint.clone(),
                case_ids: self.case_ids.clone(),
                max_score: self.max_score,
                manual_cases: self.manual_cases.clone(),
                ..SuiteOutline::default()
            },
            shard: self.shard,
            download_fingerprint: self.download_fingerprint.clone(),
            graded_here: here.map(|origin| origin.folder.clone()).collect(),
            finished: self.finished,
            has_current_gradebook: self.has_current_gradebook,
            site: self.site,
            prefix: self
                .students
                .iter()
                .filter(|it| it.student.team.is_none())
                .find_map(prefix)
                .unwrap_or_default(),
            students: self.students.iter().map(|it| it.student.clone()).collect(),
            missing: self.missing.clone(),
            submissions,
            ignored: self.ignored.clone(),
            listing: self.listing.clone(),
            doubts: self.doubts.clone(),
            shared_failure: self.shared_failure.clone(),
            ..Manifest::default()
        }
    }

    /// `from` and `to` may be one folder.
    pub fn migrate(&self, from: &Store, to: &Store) -> Result<(), CommandError> {
        let mut manifest = self.manifest();
        let fixes = sayings::migrate(self, &manifest, from, to)?;
        results::migrate(&mut manifest, &fixes, from, to)?;
        to.update(KEPT, &self.bytes)?;
        let old_fixes = to.folder.join(FIXES);
        if old_fixes.is_dir() {
            files::remove_folder(&old_fixes).map_err(Fault::while_trying("move the fixes"))?;
        }
        if manifest.suite.name.is_empty() {
            manifest = Manifest::default();
        }
        Ok(to.save_manifest(&manifest)?)
    }
}

//! Enters a submission's results for each of its students, and collects them for the class.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::PathBuf;

use super::entry::fingerprint;
use super::identical;
use super::staff::choose_commit;
use super::store::{
    Attempt, Before, Grounds, Manifest, Store, Stored, history, record_of, save_passed_over,
};
use super::summary::{Brief, Summary};
use crate::files::save;
use crate::model::visible::escape;
use crate::model::{CommandError, Fault, MarkChange, Report, Status, Student};
use crate::report::json;
use crate::score::{self, Tally};

/// Within a student's folder: the history of one who has no result to hold it.
const HISTORY: &str = "history.json";

#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    pub store: &'a Store,
    pub manifest: &'a Manifest,
}

/// What the class's files need of one student.
pub struct Entered {
    pub brief: Brief,
    facts: Option<Facts>,
}

struct Facts {
    id: String,
    handed_in: String,
    contents: Option<String>,
    penalty: Option<String>,
}

#[derive(Default)]
pub struct Collected {
    pub summary: Summary,
    /// By student id, a digest of the files as they were handed in.
    pub handed_in: HashMap<String, String>,
    /// The same for their contents alone, once unpacked.
    pub contents: HashMap<String, String>,
    /// By student id, a remark on what lateness cost.
    pub penalties: HashMap<String, String>,
}

impl Collected {
    pub fn add(&mut self, Entered { brief, facts }: Entered) {
        self.summary.add(brief);
        if let Some(Facts { id, handed_in, contents, penalty }) = facts {
            self.penalties.extend(penalty.map(|penalty| (id.clone(), penalty)));
            self.contents.extend(contents.map(|contents| (id.clone(), contents)));
            self.handed_in.insert(id, handed_in);
        }
    }
}

impl From<Brief> for Entered {
    fn from(brief: Brief) -> Self {
        Self { brief, facts: None }
    }
}

impl Ledger<'_> {
    /// `before` is the result that the student had here, and `grounds` what their history goes on
    /// from.
    pub fn enter(
        self,
        student: &Student,
        attempts: &[Attempt],
        before: Option<&Report>,
        grounds: Option<Grounds>,
    ) -> Result<Entered, CommandError> {
        let Self { store, manifest } = self;
        let mut reports: Vec<Report> =
            attempts.iter().map(|attempt| self.concluded_for(student, &attempt.report)).collect();
        let best = choose_commit(&mut reports);
        let mut report = reports.remove(best);
        let without_work = read_history(store, &student.id).map(Grounds::without_work);
        without_work.or(grounds).unwrap_or_default().extend_into(&mut report, &manifest.run_began);

        let folder = store.student_folder(&student.id);
        attempts[best].save_sources(&folder)?;
        save_passed_over(&folder, reports.first().map(|other| (&attempts[1 - best], other)))?;
        store.save_result(&student.id, &report)?;
        let _ = fs::remove_file(history_path(store, &student.id));

        let mut brief = Brief::of(manifest, &report);
        brief.before = before.map(|before| Before::of(before, &report));
        let facts = record_of(&report).map(|record| Facts {
            penalty: penalty_remark(&report),
            id: student.id.clone(),
            handed_in: fingerprint::of_record(&record.files),
            contents: identical::contents_of(record),
        });
        Ok(Entered { brief, facts })
    }

    fn concluded_for(self, student: &Student, report: &Report) -> Report {
        let mut report = Report { target: escape(&student.name), ..report.clone() };
        if let Some(standing) = &mut report.student {
            standing.student = student.clone();
            standing.history.clear();
        }
        self.manifest.decide(&mut report);
        report
    }

    /// For a student whose submission is not graded now. An old result must not go on showing a
    /// case that has since been `hidden`.
    pub fn enter_outdated(
        self,
        student: &Student,
        before: Option<Report>,
        hidden: &HashSet<String>,
    ) -> Result<Brief, CommandError> {
        let Self { store, manifest } = self;
        let Some(mut report) = before else {
            return Ok(Brief::absent(manifest, student, Status::NotGraded));
        };
        for case in &mut report.cases {
            case.hidden |= hidden.contains(&case.id);
        }
        if let Some(standing) = &mut report.student {
            standing.student = student.clone();
        }
        manifest.conclude(&mut report);
        store.save_result(&student.id, &report)?;
        Ok(Brief::of(manifest, &report).outdated())
    }

    /// For a student who handed nothing in. `shard` has their history if this folder has none.
    pub fn enter_missing(
        self,
        student: &Student,
        shard: Option<&Store>,
    ) -> Result<Brief, CommandError> {
        let Self { store, manifest } = self;
        let id = &student.id;
        let stored = read_history(store, id);
        let of_lost_result = || {
            let lost = Stored::read(store, id).ok()??;
            Some(Grounds::of(&lost.report).history)
        };
        let mut history = stored
            .clone()
            .or_else(of_lost_result)
            .or_else(|| read_history(shard?, id))
            .unwrap_or_default();
        let set = manifest.said.adjustments_of(id).iter().find(|adjustment| adjustment.sets_score);
        history::extend_without_work(&mut history, set, manifest.max_score, &manifest.run_began);
        if history != stored.unwrap_or_default() {
            save_history(store, id, &history)?;
        }
        Ok(Brief::absent(manifest, student, Status::Missing))
    }
}

fn penalty_remark(report: &Report) -> Option<String> {
    let standing = report.student.as_ref()?;
    let penalty = standing.timing.as_ref()?.penalty.as_ref()?;
    let cost = -score::worth(penalty, Tally::of(report).scaled);
    if report.score.is_none() || score::set_score(&standing.adjustments).is_some() {
        return None;
    }
    Some(format!("Lateness costs {cost}: {}.", penalty.reason))
}

fn history_path(store: &Store, id: &str) -> PathBuf {
    store.student_folder(id).join(HISTORY)
}

fn read_history(store: &Store, id: &str) -> Option<Vec<MarkChange>> {
    serde_json::from_slice(&fs::read(history_path(store, id)).ok()?).ok()
}

fn save_history(store: &Store, id: &str, history: &Vec<MarkChange>) -> Result<(), Fault> {
    save(&history_path(store, id), json::render(history).as_bytes())
}

//! The marks as the last run that finished gave them out, and what each rested on. A run is
//! compared with these, so one that was killed hides nothing from the next.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Store;
use super::work::{Basis, record_of};
use crate::class::entry::{Entry, fingerprint};
use crate::model::{
    ChangeReason, CommandError, ManualCase, Marks, Points, Report, Student, Verdict,
};

pub const PUBLISHED: &str = "published.json";

/// A score, and what it is out of.
pub type Scored = Option<(Points, Points)>;

/// By student id.
pub type Publication = BTreeMap<String, Published>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Published {
    pub mark: Scored,
    /// How many marks the history had.
    pub lines: usize,
    /// A digest of what was graded. `None` for a student with no result.
    pub work: Option<String>,
    pub basis: Basis,
    /// Whether it is only a shard's, which nobody was given.
    #[serde(skip)]
    pub is_from_shard: bool,
    /// Each case's id, verdict, score and maximum.
    cases: Vec<(String, Verdict, Points, Points)>,
    /// A digest of each other thing that the mark rests on, by the reason that a change to it gives.
    grounds: BTreeMap<ChangeReason, String>,
}

pub struct Movement {
    pub name: String,
    pub marks: [Scored; 2],
    /// Each case that changed, with its verdict before and after.
    pub cases: Vec<(String, Verdict, Verdict)>,
    pub reasons: Vec<ChangeReason>,
}

impl Published {
    /// `report` is concluded for its student.
    pub fn of(report: &Report, basis: Basis) -> Self {
        let Some(standing) = &report.student else { return Self::default() };
        let (timing, record) = (standing.timing.as_ref(), record_of(report));
        let commit = timing.and_then(|timing| timing.commit.as_ref());
        // The deadline matters where it decides which commit counts.
        let lateness = (
            timing.and_then(|it| it.penalty.as_ref()),
            commit.and(timing.and_then(|it| it.due.as_ref())),
        );
        let mut grounds = BTreeMap::from([
            (ChangeReason::OtherCommit, fingerprint::of(commit.map(|commit| &commit.id))),
            (ChangeReason::Fix, fingerprint::of(&report.fixes)),
            (ChangeReason::ManualMarks, marking(&standing.marks)),
            (ChangeReason::Lateness, fingerprint::of(lateness)),
            (ChangeReason::Adjustment, fingerprint::of(&standing.adjustments)),
            (ChangeReason::Review, fingerprint::of(&report.review)),
        ]);
        if let Some(record) = record {
            grounds.insert(ChangeReason::NewGrader, record.grader_version.clone());
            grounds.insert(ChangeReason::NewCompiler, fingerprint::of(&record.compilers));
        }
        let cases =
            report.cases.iter().map(|it| (it.id.clone(), it.verdict, it.score, it.max_score));
        Self {
            mark: report.score.map(|score| (score, report.max_score)),
            lines: standing.history.len(),
            work: Some(
                record.map(|record| fingerprint::of_record(&record.files)).unwrap_or_default(),
            ),
            basis,
            is_from_shard: false,
            cases: cases.collect(),
            grounds,
        }
    }

    /// Work that is in doubt is shared with nobody, whatever the teams are.
    pub fn shared_by(mut self, entry: &Entry) -> Self {
        if entry.doubt.is_none() {
            let ids = BTreeSet::from_iter(entry.students.iter().map(|student| &student.id));
            self.grounds.insert(ChangeReason::Team, fingerprint::of(ids));
        }
        self
    }

    /// A rubric is no part of the suite's fingerprint, since a change to it needs no new run.
    pub fn under_rubrics(mut self, cases: &[ManualCase]) -> Self {
        let items = cases.iter().flat_map(|case| &case.rubric);
        let worth = Vec::from_iter(items.map(|item| (&item.name, item.points)));
        if !worth.is_empty() {
            self.grounds.insert(ChangeReason::ChangedSuite, fingerprint::of(worth));
        }
        self
    }

    /// Of a student with no result.
    pub fn only(mark: Scored) -> Self {
        Self { mark, ..Self::default() }
    }

    /// Why a mark would differ from this one.
    pub fn reasons_for(&self, now: &Self) -> Vec<ChangeReason> {
        use ChangeReason::*;
        let (old_work, new_work) = match (&self.work, &now.work) {
            (Some(old), Some(new)) => (old, new),
            (None, Some(_)) => return vec![NewSubmission],
            (Some(_), None) => return vec![NoSubmission],
            (None, None) => return vec![Adjustment],
        };
        let differs = |reason| {
            self.grounds
                .get(&reason)
                .zip(now.grounds.get(&reason))
                .is_some_and(|(old, new)| old != new)
        };
        let is_other_work = old_work != new_work && !old_work.is_empty();
        let (old, new) = (&self.basis, &now.basis);
        let is_other_suite = if old.read_by == new.read_by {
            old.suite != new.suite
        } else {
            !old.suite_files.is_empty() && old.suite_files != new.suite_files
        };
        let all = [
            (OtherCommit, differs(OtherCommit)),
            (NewSubmission, is_other_work && !differs(OtherCommit) && !differs(Team)),
            (Team, is_other_work && differs(Team)),
            (ChangedSuite, is_other_suite || differs(ChangedSuite)),
            (NewGrader, differs(NewGrader) && self.cases != now.cases),
            (NewCompiler, differs(NewCompiler) && !is_other_work && !differs(Fix)),
            (Fix, differs(Fix)),
            (ManualMarks, differs(ManualMarks)),
            (Lateness, differs(Lateness)),
            (Adjustment, differs(Adjustment)),
        ];
        let reasons: Vec<ChangeReason> = all.into_iter().filter(|it| it.1).map(|it| it.0).collect();
        match (
            reasons.is_empty(),
            differs(Review),
            differs(NewGrader) || old.read_by != new.read_by,
        ) {
            (false, ..) => reasons,
            (true, true, _) => vec![Review],
            (true, false, true) => vec![NewGrader],
            (true, false, false) => vec![Regrade],
        }
    }

    /// `None` if the mark is the same, and for the same reasons.
    pub fn movement_to(&self, now: &Self, student: &Student) -> Option<Movement> {
        let old: HashMap<&String, _> =
            self.cases.iter().map(|it| (&it.0, (it.1, it.2, it.3))).collect();
        let mut cases = Vec::new();
        for (id, verdict, score, max_score) in &now.cases {
            let was =
                old.get(id).copied().unwrap_or((Verdict::Skipped, Points::ZERO, Points::ZERO));
            if (was.1, was.2) != (*score, *max_score) {
                cases.push((id.clone(), was.0, *verdict));
            }
        }
        let kept: HashSet<&String> = now.cases.iter().map(|case| &case.0).collect();
        let removed = self.cases.iter().filter(|it| it.3 > Points::ZERO && !kept.contains(&it.0));
        cases.extend(removed.map(|it| (it.0.clone(), it.1, Verdict::Skipped)));
        if self.work.is_none() || now.work.is_none() {
            cases.clear();
        }
        if self.is_from_shard || self.mark == now.mark && (now.mark.is_none() || cases.is_empty()) {
            return None;
        }
        // Namesakes are told apart by their ids.
        let Student { id, name, .. } = student;
        let name = if id == name { id.clone() } else { format!("{name} ({id})") };
        Some(Movement { name, marks: [self.mark, now.mark], cases, reasons: self.reasons_for(now) })
    }
}

/// A digest of what staff gave, and not of what the rubric makes of that.
fn marking(marks: &Marks) -> String {
    let numbers = BTreeMap::from_iter(marks.cases.iter().filter(|(_, mark)| !mark.is_summed));
    let counted = marks.annotations.iter().filter(|it| it.counts);
    let items = BTreeSet::from_iter(counted.map(|it| (&it.case, &it.item)));
    if items.is_empty() { fingerprint::of(numbers) } else { fingerprint::of((numbers, items)) }
}

impl Store {
    pub fn publication(&self) -> Result<Publication, CommandError> {
        let stored: Option<Vec<(String, Published)>> = self.load(&self.folder.join(PUBLISHED))?;
        Ok(stored.into_iter().flatten().collect())
    }

    pub fn save_publication(&self, publication: &Publication) -> Result<(), CommandError> {
        self.update(
            PUBLISHED,
            &serde_json::to_vec(&Vec::from_iter(publication)).expect("plain data"),
        )
    }
}

//! Reduces each result to a row as it arrives, so that memory does not grow with the evidence.

mod mistakes;

use std::collections::{BTreeSet, HashMap};

use super::store::{Before, Manifest, Movement, SharedFailure, Store, build_failure};
use crate::model::visible::escape;
use crate::model::{
    CaseResult, Class, CommandError, Points, Report, Row, Standing, Status, Student, group_and_name,
};
use crate::report::confinement;
use crate::score::{self, Tally};
use mistakes::Lapse;

/// In a smaller class, most builds can fail alike by chance.
const SMALLEST_TELLING_CLASS: usize = 5;

pub struct Brief {
    row: Row,
    slips: Vec<Lapse>,
    marked_by_hand: Vec<String>,
    confinement: Option<String>,
    /// The cause, if the build failed.
    build_failure: Option<String>,
    pub before: Option<Before>,
}

fn groups(manifest: &Manifest) -> impl Iterator<Item = &[String]> {
    manifest.case_ids.chunk_by(|one, next| group_and_name(one).0 == group_and_name(next).0)
}

impl Brief {
    pub fn absent(manifest: &Manifest, student: &Student, status: Status) -> Self {
        let set = manifest
            .said
            .adjustments_of(&student.id)
            .iter()
            .find(|one| one.sets_score && status == Status::Missing);
        let row = Row {
            student: student.clone(),
            status,
            score: set.map(|set| set.points),
            max_score: manifest.max_score,
            adjustment: set.map_or(Points::ZERO, |set| set.points),
            group_scores: Vec::new(),
            verdicts: Vec::new(),
            remark: set
                .map(|set| format!("Score set by staff: {}", escape(&set.reason)))
                .unwrap_or_default(),
            reason: String::new(),
            adjusted_for: Vec::new(),
            class_remarks: Vec::new(),
        };
        Self {
            row,
            slips: Vec::new(),
            marked_by_hand: Vec::new(),
            confinement: None,
            build_failure: None,
            before: None,
        }
    }

    /// `report` must be a batch's, with its student.
    pub fn of(manifest: &Manifest, report: &Report) -> Self {
        let standing = report.student.as_ref().expect("a batch's report has a student");
        let by_id: HashMap<&str, &CaseResult> =
            report.cases.iter().map(|case| (&*case.id, case)).collect();
        let result = |id: &String| by_id.get(&**id).copied();
        let group_score = |ids: &[String]| score::of_group(ids.iter().filter_map(result));
        let is_set = score::set_score(&standing.adjustments).is_some();
        let in_force = standing.adjustments.iter().filter(|one| one.sets_score == is_set);
        let row = Row {
            score: report.score,
            max_score: report.max_score,
            adjustment: Tally::of(report).adjusted_by,
            group_scores: groups(manifest).map(group_score).collect(),
            verdicts: manifest.case_ids.iter().map(|id| Some(result(id)?.verdict)).collect(),
            remark: remark(report, standing),
            reason: reason(report, standing).unwrap_or_default(),
            adjusted_for: in_force.map(|one| escape(&one.reason)).collect(),
            ..Self::absent(manifest, &standing.student, standing.status).row
        };
        let build_failure = build_failure(report).map(|case| case.evidence.cause.clone());
        let slips = mistakes::slips(report, &manifest.case_ids);
        let marked_by_hand = standing.marks.cases.keys().cloned().collect();
        Self {
            row,
            slips,
            marked_by_hand,
            confinement: Some(confinement(report)),
            build_failure,
            before: None,
        }
    }

    pub fn outdated(mut self) -> Self {
        if self.row.score.is_some() {
            self.row.status = Status::Outdated;
        }
        self
    }
}

/// Why the status is not `graded`.
fn reason(report: &Report, standing: &Standing) -> Option<String> {
    let gravest = report.cases.iter().min_by_key(|case| case.verdict);
    match (&report.review, standing.status) {
        (_, Status::Graded) => None,
        (Some(review), _) => Some(format!("{} {}", review.reason, review.next_step)),
        (None, _) => gravest.map(|case| case.message.clone()),
    }
}

/// The reason, and what else staff should look at.
fn remark(report: &Report, standing: &Standing) -> String {
    let mut all = Vec::from_iter(reason(report, standing));
    if score::set_score(&standing.adjustments).is_some() {
        all.push("Score set by staff.".into());
    }
    if let Some(used) = &report.fallback {
        all.push(format!("Built by a fallback: {}", escape(&used.penalty.reason)));
    }
    if !report.fixes.is_empty() {
        all.push("Graded with staff's fixes.".into());
    }
    all.extend_from_slice(&standing.remarks);
    if let Some(team) = &standing.student.team {
        all.push(format!("Team: {}.", escape(team)));
    }
    if standing.student.draft {
        all.push("A draft, never submitted.".into());
    }
    all.join(" ")
}

#[derive(Default)]
pub struct Summary {
    briefs: Vec<Brief>,
    confinements: BTreeSet<String>,
    marked_by_hand: BTreeSet<String>,
}

impl Summary {
    pub fn add(&mut self, mut brief: Brief) {
        self.confinements.extend(brief.confinement.take());
        self.marked_by_hand.extend(brief.marked_by_hand.drain(..));
        self.briefs.push(brief);
    }

    /// The cause for which most submissions fail to build, if there is one. Those that staff have
    /// fixed still count, or mending a few would turn the rest into zeros.
    fn shared_failure(&self, manifest: &Manifest) -> Option<SharedFailure> {
        let cause_of = |brief: &Brief| {
            let id = &brief.row.student.id;
            let earlier = manifest
                .shared_failure
                .as_ref()
                .filter(|shared| shared.ids.contains(id) && manifest.fixed.contains_key(id));
            earlier.map(|shared| shared.cause.clone()).or(brief.build_failure.clone())
        };
        let graded = self.briefs.iter().filter(|brief| !brief.row.verdicts.is_empty());
        let submissions: HashMap<&String, Option<String>> = graded
            .clone()
            .map(|brief| {
                (brief.row.student.team.as_ref().unwrap_or(&brief.row.student.id), cause_of(brief))
            })
            .collect();
        let mut counts: HashMap<&String, usize> = HashMap::new();
        submissions.values().flatten().for_each(|cause| *counts.entry(cause).or_default() += 1);
        let (cause, _) = counts.into_iter().find(|&(_, count)| {
            count * 2 > submissions.len() && submissions.len() >= SMALLEST_TELLING_CLASS
        })?;
        let ids = graded
            .filter(|brief| cause_of(brief).as_ref() == Some(cause))
            .map(|brief| brief.row.student.id.clone());
        Some(SharedFailure { cause: cause.clone(), ids: ids.collect() })
    }

    /// Only the whole class shows whether a failed build is held, so those results are saved again.
    fn hold_shared_failure(
        &mut self,
        manifest: &mut Manifest,
        store: &Store,
    ) -> Result<(), CommandError> {
        let shared = self.shared_failure(manifest);
        let earlier = std::mem::replace(&mut manifest.shared_failure, shared);
        let causes = [&earlier, &manifest.shared_failure]
            .map(|shared| shared.as_ref().map(|shared| &shared.cause));
        let is_affected = |brief: &&mut Brief| {
            causes[0] != causes[1]
                && brief.build_failure.is_some()
                && causes.contains(&brief.build_failure.as_ref())
        };
        for brief in self.briefs.iter_mut().filter(is_affected) {
            let Some(mut report) = store.result(&brief.row.student.id)? else { continue };
            manifest.conclude(&mut report);
            store.save_result(&brief.row.student.id, &report)?;
            let fresh = Brief::of(manifest, &report);
            brief.row =
                if brief.row.status == Status::Outdated { fresh.outdated() } else { fresh }.row;
        }
        Ok(())
    }

    /// Reads the examples of the common mistakes back from `store`.
    pub fn finish(
        mut self,
        manifest: &mut Manifest,
        store: &Store,
    ) -> Result<(Class, Vec<Movement>), CommandError> {
        self.hold_shared_failure(manifest, store)?;
        self.briefs.sort_by_cached_key(|brief| brief.row.student.id.to_lowercase());
        let moved = self
            .briefs
            .iter_mut()
            .filter_map(|brief| brief.before.take()?.movement_to(&brief.row))
            .collect();
        let (rows, slips): (Vec<Row>, Vec<Vec<Lapse>>) =
            self.briefs.into_iter().map(|brief| (brief.row, brief.slips)).unzip();
        let (mistakes, lesser_mistakes) =
            mistakes::gather(&rows, &slips, &manifest.case_ids, store)?;
        let differ = if self.confinements.len() > 1 {
            "Students were graded under different guards. "
        } else {
            ""
        };
        let class = Class {
            suite: escape(&manifest.suite),
            case_ids: manifest.case_ids.clone(),
            marked_by_hand: self.marked_by_hand,
            groups: groups(manifest).map(|ids| group_and_name(&ids[0]).0.into()).collect(),
            rows,
            mistakes,
            lesser_mistakes,
            ignored: manifest.ignored.clone(),
            confinement: differ.to_owned() + &Vec::from_iter(self.confinements).join(" "),
        };
        Ok((class, moved))
    }
}

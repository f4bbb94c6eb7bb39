//! Reduces each result to a row as it arrives, so that memory does not grow with the evidence.

use std::collections::{BTreeSet, HashMap};

use super::manifest::{Manifest, SharedFailure, build_failure};
use super::movement::{Before, Movement};
use super::store::{FEEDBACK_PAGE, STAFF_PAGE};
use super::{BatchError, Store};
use crate::judge::visible::escape;
use crate::model::{
    CaseResult, Class, Mistake, Points, Report, Row, Standing, Status, Student, Verdict,
    group_and_name,
};
use crate::report::confinement;
use crate::score::{self, Tally};

const MISTAKES_SHOWN: usize = 12;
/// In a smaller class, most builds can fail alike by chance.
const SMALLEST_TELLING_CLASS: usize = 5;

pub struct Brief {
    row: Row,
    /// A digest of each distinct cause of lost points, with the first case that shows it.
    causes: Vec<(blake3::Hash, usize)>,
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
        };
        Self { row, causes: Vec::new(), confinement: None, build_failure: None, before: None }
    }

    /// `report` must be a batch's, with its student.
    pub fn of(manifest: &Manifest, report: &Report) -> Self {
        let standing = report.student.as_ref().expect("a batch's report has a student");
        let by_id: HashMap<&str, &CaseResult> =
            report.cases.iter().map(|case| (&*case.id, case)).collect();
        let result = |id: &String| by_id.get(&**id).copied();
        let group_score = |ids: &[String]| score::of_group(ids.iter().filter_map(result));
        // A case worth nothing may then be what cost the points.
        let has_blocked = report.has(Verdict::Blocked);
        let mut causes: Vec<(blake3::Hash, usize)> = Vec::new();
        for (index, case) in manifest
            .case_ids
            .iter()
            .enumerate()
            .filter_map(|(index, id)| Some((index, result(id)?)))
        {
            if case.verdict.is_failure()
                && !matches!(case.verdict, Verdict::GraderError | Verdict::Blocked)
                && (case.costs_points() || has_blocked)
            {
                let cause =
                    blake3::hash(format!("{} {}", case.verdict, case.evidence.cause).as_bytes());
                causes.extend(
                    causes.iter().all(|(known, _)| *known != cause).then_some((cause, index)),
                );
            }
        }
        let row = Row {
            score: report.score,
            max_score: report.max_score,
            adjustment: Tally::of(report).adjusted_by,
            group_scores: groups(manifest).map(group_score).collect(),
            verdicts: manifest.case_ids.iter().map(|id| Some(result(id)?.verdict)).collect(),
            remark: remark(report, standing),
            ..Self::absent(manifest, &standing.student, standing.status).row
        };
        let build_failure = build_failure(report).map(|case| case.evidence.cause.clone());
        Self { row, causes, confinement: Some(confinement(report)), build_failure, before: None }
    }

    pub fn outdated(mut self) -> Self {
        if self.row.score.is_some() {
            self.row.status = Status::Outdated;
        }
        self
    }
}

/// Why the status is not `graded`, and what else staff should look at.
fn remark(report: &Report, standing: &Standing) -> String {
    let gravest =
        report.cases.iter().min_by_key(|case| case.verdict).map(|case| case.message.clone());
    let status = match (&report.review, standing.status) {
        (_, Status::Graded) => None,
        (Some(review), _) => Some(format!("{} {}", review.reason, review.next_step)),
        (None, _) => gravest,
    };
    let set = score::set_score(&standing.adjustments).map(|_| "Score set by staff.".into());
    let fallback = report
        .fallback
        .iter()
        .map(|used| format!("Built by a fallback: {}", escape(&used.penalty.reason)));
    let fixed = (!report.fixes.is_empty()).then(|| "Graded with staff's fixes.".into());
    let team = standing.student.team.iter().map(|team| format!("Team: {}.", escape(team)));
    let draft = standing.student.draft.then(|| "A draft, never submitted.".into());
    let all = status
        .into_iter()
        .chain(set)
        .chain(fallback)
        .chain(fixed)
        .chain(standing.remarks.iter().cloned())
        .chain(team)
        .chain(draft);
    all.collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
pub struct Summary {
    briefs: Vec<Brief>,
    confinements: BTreeSet<String>,
}

impl Summary {
    pub fn add(&mut self, mut brief: Brief) {
        self.confinements.extend(brief.confinement.take());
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
    ) -> Result<(), BatchError> {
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
    ) -> Result<(Class, Vec<Movement>), BatchError> {
        self.hold_shared_failure(manifest, store)?;
        self.briefs.sort_by_cached_key(|brief| brief.row.student.id.to_lowercase());
        let moved = self
            .briefs
            .iter_mut()
            .filter_map(|brief| brief.before.take()?.movement_to(&brief.row))
            .collect();
        let mut by_cause: HashMap<blake3::Hash, Vec<(usize, usize)>> = HashMap::new();
        for (row, brief) in self.briefs.iter().enumerate() {
            for &(cause, case) in &brief.causes {
                by_cause.entry(cause).or_default().push((row, case));
            }
        }
        let mut common: Vec<_> = by_cause.into_values().collect();
        common
            .sort_by_key(|made_by| (std::cmp::Reverse(made_by.len()), made_by[0].1, made_by[0].0));
        let mut mistakes = Vec::new();
        for made_by in common.into_iter().take(MISTAKES_SHOWN) {
            let (row, case) = made_by[0];
            let cases = store
                .result(&self.briefs[row].row.student.id)?
                .into_iter()
                .flat_map(|report| report.cases);
            let example = cases.into_iter().find(|result| result.id == manifest.case_ids[case]);
            mistakes.extend(example.map(|example| Mistake { example, made_by }));
        }
        let differ = if self.confinements.len() > 1 {
            "Students were graded under different guards. "
        } else {
            ""
        };
        let class = Class {
            suite: escape(&manifest.suite),
            case_ids: manifest.case_ids.clone(),
            groups: groups(manifest).map(|ids| group_and_name(&ids[0]).0.into()).collect(),
            rows: self.briefs.into_iter().map(|brief| brief.row).collect(),
            mistakes,
            ignored: manifest.ignored.clone(),
            confinement: differ.to_owned() + &Vec::from_iter(self.confinements).join(" "),
            staff_page: if manifest.has_hidden_cases { STAFF_PAGE } else { FEEDBACK_PAGE },
        };
        Ok((class, moved))
    }
}

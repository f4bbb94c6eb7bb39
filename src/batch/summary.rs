//! Reduces each result to a row as it arrives, so that memory does not grow with the evidence.

use std::collections::{BTreeSet, HashMap};

use super::store::{FEEDBACK_PAGE, STAFF_PAGE};
use super::{BatchError, Manifest, Store};
use crate::exec::SEVERAL_PROJECTS;
use crate::model::{
    CaseResult, Class, Mistake, Points, Report, Row, Status, Student, Verdict, group_and_name,
};
use crate::report::confinement;

const MISTAKES_SHOWN: usize = 12;

pub struct Brief {
    row: Row,
    /// A digest of each distinct cause of lost points, with the first case that shows it.
    causes: Vec<(blake3::Hash, usize)>,
    confinement: Option<String>,
}

fn groups(manifest: &Manifest) -> impl Iterator<Item = &[String]> {
    manifest.case_ids.chunk_by(|one, next| group_and_name(one).0 == group_and_name(next).0)
}

impl Brief {
    pub fn absent(manifest: &Manifest, student: &Student, status: Status) -> Self {
        let row = Row {
            student: student.clone(),
            status,
            score: None,
            max_score: manifest.max_score,
            adjustment: Points::ZERO,
            group_scores: Vec::new(),
            verdicts: Vec::new(),
            remark: String::new(),
        };
        Self { row, causes: Vec::new(), confinement: None }
    }

    /// `report` must be a batch's, with its student.
    pub fn of(manifest: &Manifest, report: &Report) -> Self {
        let standing = report.student.as_ref().expect("a batch's report has a student");
        let by_id: HashMap<&str, &CaseResult> =
            report.cases.iter().map(|case| (&*case.id, case)).collect();
        let result = |id: &String| by_id.get(&**id).copied();
        let group_score = |ids: &[String]| {
            let mut counted = ids
                .iter()
                .filter_map(result)
                .filter(|case| case.verdict != Verdict::Skipped)
                .peekable();
            counted.peek()?;
            counted.map(|case| (case.verdict != Verdict::GraderError).then_some(case.score)).sum()
        };
        let mut causes: Vec<(blake3::Hash, usize)> = Vec::new();
        for (index, case) in manifest
            .case_ids
            .iter()
            .enumerate()
            .filter_map(|(index, id)| Some((index, result(id)?)))
        {
            if case.costs_points() && case.verdict != Verdict::GraderError {
                let cause =
                    blake3::hash(format!("{} {}", case.verdict, case.evidence.cause).as_bytes());
                causes.extend(
                    causes.iter().all(|(known, _)| *known != cause).then_some((cause, index)),
                );
            }
        }
        let gravest = report
            .cases
            .iter()
            .min_by_key(|case| case.verdict)
            .filter(|_| standing.status != Status::Graded);
        let doubt = report.notes.iter().find(|note| note.starts_with(SEVERAL_PROJECTS));
        let row = Row {
            score: report.score,
            max_score: report.max_score,
            adjustment: standing
                .adjustments
                .iter()
                .map(|adjustment| adjustment.worth(report.earned()))
                .sum(),
            group_scores: groups(manifest).map(group_score).collect(),
            verdicts: manifest.case_ids.iter().map(|id| Some(result(id)?.verdict)).collect(),
            remark: gravest
                .map(|case| case.message.as_str())
                .into_iter()
                .chain(doubt.map(String::as_str))
                .collect::<Vec<_>>()
                .join(" "),
            ..Self::absent(manifest, &standing.student, standing.status).row
        };
        Self { row, causes, confinement: Some(confinement(report)) }
    }

    pub fn outdated(mut self) -> Self {
        if self.row.status != Status::GraderError {
            self.row.status = Status::Outdated;
        }
        self
    }
}

pub struct Summary<'a> {
    manifest: &'a Manifest,
    briefs: Vec<Brief>,
    confinements: BTreeSet<String>,
}

impl<'a> Summary<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        Self { manifest, briefs: Vec::new(), confinements: BTreeSet::new() }
    }

    pub fn add(&mut self, mut brief: Brief) {
        self.confinements.extend(brief.confinement.take());
        self.briefs.push(brief);
    }

    /// Reads the examples of the common mistakes back from `store`.
    pub fn finish(mut self, store: &Store) -> Result<Class, BatchError> {
        self.briefs.sort_by_cached_key(|brief| brief.row.student.id.to_lowercase());
        let mut by_cause: HashMap<blake3::Hash, Vec<(usize, usize)>> = HashMap::new();
        for (row, brief) in self.briefs.iter().enumerate() {
            for &(cause, case) in &brief.causes {
                by_cause.entry(cause).or_default().push((row, case));
            }
        }
        let mut common: Vec<_> = by_cause.into_values().collect();
        common
            .sort_by_key(|made_by| (std::cmp::Reverse(made_by.len()), made_by[0].1, made_by[0].0));
        let (manifest, mut mistakes) = (self.manifest, Vec::new());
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
        Ok(Class {
            suite: crate::judge::visible::escape(&manifest.suite),
            case_ids: manifest.case_ids.clone(),
            groups: groups(manifest).map(|ids| group_and_name(&ids[0]).0.into()).collect(),
            rows: self.briefs.into_iter().map(|brief| brief.row).collect(),
            mistakes,
            ignored: manifest.ignored.clone(),
            confinement: differ.to_owned() + &Vec::from_iter(self.confinements).join(" "),
            staff_page: if manifest.has_hidden_cases { STAFF_PAGE } else { FEEDBACK_PAGE },
        })
    }
}

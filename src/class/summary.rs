//! Reduces each result to a row as it arrives, so that memory does not grow with the evidence.

mod mistakes;

use std::collections::{BTreeSet, HashMap};

use super::conclusion::Assessor;
use super::entry::Entry;
use super::staff::Said;
use super::store::{Manifest, SharedFailure, Store, build_failure};
use crate::model::visible::{counted, escape};
use crate::model::{
    Adjustment, Annotation, CaseResult, Class, CommandError, ItemUse, ManualCase, Points, Report,
    Review, Row, Standing, Status, Student, group_and_name,
};
use crate::report::confinement;
use crate::score::{self, Tally};
use mistakes::Lapse;

/// In a smaller class, most builds can fail alike by chance.
const SMALLEST_TELLING_CLASS: usize = 5;

const BEHIND: &str = "This needs a new run: name its download, without --student.";

#[derive(Clone)]
pub struct Brief {
    pub row: Row,
    slips: Vec<Lapse>,
    marked_by_hand: Vec<String>,
    /// The case, the name and the marker of each rubric item that the student has.
    items: BTreeSet<[String; 3]>,
    confinement: Option<String>,
    /// The cause, if the build failed.
    pub build_failure: Option<String>,
}

fn groups(manifest: &Manifest) -> impl Iterator<Item = &[String]> {
    manifest.suite.case_ids.chunk_by(|one, next| group_and_name(one).0 == group_and_name(next).0)
}

impl Brief {
    pub fn absent(assessor: Assessor, student: &Student, status: Status) -> Self {
        let mut adjustments = assessor.said.adjustments_of(&student.id).iter();
        let set = adjustments.find(|one| one.sets_score);
        let status =
            if set.is_some() && status == Status::NotGraded { Status::Graded } else { status };
        Self::bare(assessor.manifest, student, status, set)
    }

    fn bare(
        manifest: &Manifest,
        student: &Student,
        status: Status,
        set: Option<&Adjustment>,
    ) -> Self {
        let row = Row {
            student: student.clone(),
            status,
            score: set.map(|set| set.points),
            exact: set.map_or(0.0, |set| set.points.value()),
            max_score: manifest.suite.max_score,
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
            items: BTreeSet::new(),
            confinement: None,
            build_failure: None,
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
            exact: Tally::of(report).exact,
            max_score: report.max_score,
            adjustment: Tally::of(report).adjusted_by,
            group_scores: groups(manifest).map(group_score).collect(),
            verdicts: manifest.suite.case_ids.iter().map(|id| Some(result(id)?.verdict)).collect(),
            remark: remark(report, standing),
            reason: reason(report, standing).unwrap_or_default(),
            adjusted_for: in_force.map(|one| escape(&one.reason)).collect(),
            ..Self::bare(manifest, &standing.student, standing.status, None).row
        };
        let build_failure = build_failure(report).map(|case| case.evidence.cause.clone());
        let slips = mistakes::slips(report, &manifest.suite.case_ids);
        let marked_by_hand = standing.marks.cases.keys().cloned().collect();
        let given =
            standing.marks.annotations.iter().filter(|it| it.rubric.is_some() && !it.is_stale);
        let items = given.map(|it| [&it.case, &it.item, &it.marker].map(String::clone)).collect();
        let confinement = Some(confinement(report));
        Self { row, slips, marked_by_hand, items, confinement, build_failure }
    }

    /// For an earlier result, unless staff have set the score.
    pub fn outdated(mut self, assessor: Assessor, entry: &Entry) -> Self {
        let (said, id) = (assessor.said, &self.row.student.id);
        if score::set_score(said.adjustments_of(id)).is_some() {
            return self;
        }
        // What held another commit says nothing of the one that counts now.
        let awaits_a_commit = said.terms.commits.contains_key(id)
            || entry.versions.iter().any(|version| version.timing.is_some());
        if self.row.score.is_some() || awaits_a_commit {
            self.row.status = Status::Outdated;
        }
        self.row.remark = format!("{BEHIND} {}", self.row.remark).trim_end().into();
        self
    }
}

/// Why the status is not `graded`.
fn reason(report: &Report, standing: &Standing) -> Option<String> {
    let gravest = report.cases.iter().min_by_key(|case| case.verdict);
    match (&report.review, standing.status) {
        (_, Status::Graded) => None,
        (Some(Review { reason, next_step }), _) => match build_failure(report) {
            // Staff may want to fix it before they mark.
            Some(failure) if !reason.contains(&failure.message) => {
                Some(format!("{reason} {next_step} The build failed too. {}", failure.message))
            }
            _ => Some(format!("{reason} {next_step}")),
        },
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
    all.extend(stray_comments(report, standing));
    if standing.student.draft {
        all.push("A draft, never submitted.".into());
    }
    if let Some(penalty) = standing.timing.as_ref().and_then(|timing| timing.penalty.as_ref())
        && report.score.is_some()
        && score::set_score(&standing.adjustments).is_none()
    {
        let cost = -score::worth(penalty, Tally::of(report).scaled);
        all.push(format!("Lateness costs {cost}: {}.", penalty.reason));
    }
    all.join(" ")
}

/// A sentence for each way in which comments miss their student or their line.
fn stray_comments(report: &Report, standing: &Standing) -> Vec<String> {
    let sources = standing.record.iter().flat_map(|record| &record.sources);
    let (mut stale, mut caseless, mut fileless) = (0, 0, 0);
    for Annotation { is_stale, case, file, .. } in &standing.marks.annotations {
        if *is_stale {
            stale += 1;
        } else if !case.is_empty() && report.cases.iter().all(|it| it.id != *case) {
            caseless += 1;
        } else if !file.is_empty() && sources.clone().all(|it| it.path != *file) {
            fileless += 1;
        }
    }
    let ways = [
        (stale, "does not see", "given for earlier work"),
        (caseless, "does not see", "in a case that the suite has lost"),
        (fileless, "sees no source beside", "on a file that they lack"),
    ];
    let sentence =
        |(count, verb, which)| format!("The student {verb} {} {which}.", counted(count, "comment"));
    ways.into_iter().filter(|(count, ..)| *count > 0).map(sentence).collect()
}

/// The cause for which most submissions fail to build, if there is one. Those that staff have
/// fixed still count, or mending a few would turn the rest into zeros.
pub fn shared_failure(
    briefs: &[&Brief],
    earlier: Option<&SharedFailure>,
    said: &Said,
) -> Option<SharedFailure> {
    let cause_of = |brief: &Brief| {
        let id = &brief.row.student.id;
        let earlier =
            earlier.filter(|shared| shared.ids.contains(id) && said.fixes.contains_key(id));
        earlier.map(|shared| shared.cause.clone()).or(brief.build_failure.clone())
    };
    let graded = briefs.iter().filter(|brief| !brief.row.verdicts.is_empty());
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

fn item_uses(briefs: &[Brief], cases: &[ManualCase]) -> Vec<ItemUse> {
    let mut all = Vec::new();
    for case in cases {
        for item in &case.rubric {
            let (given_to, markers) = Default::default();
            all.push(ItemUse { case: case.id.clone(), item: item.clone(), given_to, markers });
        }
    }
    for (row, brief) in briefs.iter().enumerate() {
        for [case, name, marker] in &brief.items {
            if let Some(found) = all.iter_mut().find(|it| it.case == *case && it.item.name == *name)
            {
                *found.markers.entry(marker.clone()).or_default() += 1;
                if found.given_to.last() != Some(&row) {
                    found.given_to.push(row);
                }
            }
        }
    }
    all
}

/// Reads the examples of the common mistakes back from `store`.
pub fn class_of(
    briefs: Vec<Brief>,
    manifest: &Manifest,
    store: &Store,
) -> Result<Class, CommandError> {
    let confinements: BTreeSet<String> =
        briefs.iter().filter_map(|it| it.confinement.clone()).collect();
    let marked_by_hand = briefs.iter().flat_map(|brief| brief.marked_by_hand.clone()).collect();
    let rubric = item_uses(&briefs, &manifest.suite.manual_cases);
    let (rows, slips): (Vec<Row>, Vec<Vec<Lapse>>) =
        briefs.into_iter().map(|brief| (brief.row, brief.slips)).unzip();
    let (mistakes, lesser_mistakes) =
        mistakes::gather(&rows, &slips, &manifest.suite.case_ids, store)?;
    let differ =
        if confinements.len() > 1 { "Students were graded under different guards. " } else { "" };
    Ok(Class {
        suite: escape(&manifest.suite.name),
        case_ids: manifest.suite.case_ids.clone(),
        marked_by_hand,
        rubric,
        groups: groups(manifest).map(|ids| group_and_name(&ids[0]).0.into()).collect(),
        rows,
        mistakes,
        lesser_mistakes,
        ignored: manifest.ignored.clone(),
        confinement: differ.to_owned() + &Vec::from_iter(confinements).join(" "),
    })
}

/// Explanations tell mistakes apart that read alike, so these are gathered again from `store`.
pub fn renew_mistakes(class: &mut Class, store: &Store) -> Result<(), CommandError> {
    let mut slips = Vec::new();
    for row in &class.rows {
        let report = if row.verdicts.is_empty() { None } else { store.result(&row.student.id)? };
        slips.push(report.map(|it| mistakes::slips(&it, &class.case_ids)).unwrap_or_default());
    }
    (class.mistakes, class.lesser_mistakes) =
        mistakes::gather(&class.rows, &slips, &class.case_ids, store)?;
    Ok(())
}

//! The suite that a class is graded with, and whether it is the one that an output folder holds.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::entry::fingerprint;
use super::store::SuiteOutline;
use crate::model::{Case, CommandError, ManualCase, Suite};
use crate::runner::{Grader, class_scheme};
use crate::score::{self, Scheme, Stake};

pub struct ClassSuite<'a> {
    pub grader: &'a Grader<'a>,
    pub cases: &'a [&'a Case],
    /// Why this suite was used.
    pub chosen: &'a str,
    pub case_fingerprints: Vec<String>,
    /// By the case's id, also for those that `--case` leaves out.
    all_fingerprints: HashMap<&'a str, String>,
    pub suite_files: String,
}

impl<'a> ClassSuite<'a> {
    /// What lies `apart` is no part of the suite, although it may be in its folder.
    pub fn new(
        grader: &'a Grader<'a>,
        cases: &'a [&'a Case],
        chosen: &'a str,
        apart: &[PathBuf],
    ) -> Self {
        let data = fingerprint::of_referee_data(grader.suite, apart);
        let of_case = |case: &'a Case| (&*case.id, fingerprint::of_case(grader.suite, case, &data));
        let all_fingerprints: HashMap<_, _> = grader.suite.cases.iter().map(of_case).collect();
        let case_fingerprints =
            cases.iter().map(|case| all_fingerprints[&*case.id].clone()).collect();
        Self {
            grader,
            cases,
            chosen,
            case_fingerprints,
            all_fingerprints,
            suite_files: fingerprint::of_suite_files(grader.suite, &data),
        }
    }

    /// Of the whole suite, each with its fingerprint.
    pub fn visible_cases(&self) -> impl Iterator<Item = (&Case, &String)> {
        let visible = self.grader.suite.cases.iter().filter(|case| !case.hidden);
        visible.map(|case| (case, &self.all_fingerprints[&*case.id]))
    }

    /// The ids of the results that `--case` leaves out.
    pub fn left_out(&self) -> HashSet<String> {
        let selected: HashSet<&String> = self.cases.iter().map(|case| &case.id).collect();
        let others = self.grader.suite.cases.iter().filter(|case| !selected.contains(&case.id));
        others.flat_map(Case::result_ids).collect()
    }

    pub fn outline(&self, has_sources: bool) -> SuiteOutline {
        let Self { grader, cases, .. } = self;
        let (suite, total) = (grader.suite, grader.report("", "", cases).total);
        let scheme = class_scheme(suite, cases, suite.build.is_some() && has_sources);
        let (possible, _) = score::offered(scheme.lines());
        let (worth, groups, penalties) = scoring(suite, cases);
        // A case that `--case` leaves out can still choose the program, and show an error in it.
        let whole = if cases.len() < suite.cases.len() { &suite.cases[..] } else { &[] };
        let whole =
            Vec::from_iter(whole.iter().map(|it| (it.hidden, &self.all_fingerprints[&*it.id])));
        SuiteOutline {
            name: suite.name.clone(),
            scoring: fingerprint::of((&worth, &groups, &penalties, suite.total)),
            hidden_cases: cases.iter().filter(|it| it.hidden).map(|it| it.id.clone()).collect(),
            // Shards may run on machines with different guards, and each result says which it had.
            fingerprint: fingerprint::of((
                fingerprint::of_settings(suite, &[]),
                (&self.case_fingerprints, worth),
                groups,
                penalties,
                total,
                whole,
            )),
            read_by: env!("CARGO_PKG_VERSION").into(),
            case_ids: cases.iter().flat_map(|case| case.result_ids()).collect(),
            tasks: tasks(cases),
            max_score: score::maximum(possible, total),
            manual_cases: manual_cases(cases, &scheme),
        }
    }
}

fn tasks(cases: &[&Case]) -> Vec<String> {
    cases.iter().filter(|it| !it.is_manual()).map(|it| fingerprint::of(&it.task)).collect()
}

fn manual_cases(cases: &[&Case], scheme: &Scheme) -> Vec<ManualCase> {
    let manual: HashMap<&String, &&Case> =
        cases.iter().filter(|case| case.is_manual()).map(|case| (&case.id, case)).collect();
    let one = |Stake { id, points, .. }: &Stake| {
        Some(ManualCase { id: id.clone(), points: *points, rubric: manual.get(id)?.rubric.clone() })
    };
    scheme.lines().iter().filter_map(one).collect()
}

/// What the cases are worth, how they are grouped, and what the fallbacks cost.
fn scoring(suite: &Suite, cases: &[&Case]) -> (impl Serialize, impl Serialize, impl Serialize) {
    let worth = cases.iter().map(|it| (it.points, it.weights(), it.hidden, it.bonus, &it.needs));
    let fallbacks = suite.build.iter().flat_map(|build| &build.fallbacks);
    let penalties = fallbacks.map(|fallback| (fallback.penalty.points, fallback.penalty.percent));
    let groups = (&suite.groups, &suite.prerequisites, suite.deducts);
    (Vec::from_iter(worth), groups, Vec::from_iter(penalties))
}

/// Takes the rubrics of `suite`, if these `cases` of it are otherwise those that were graded.
pub fn take_rubrics(outline: &mut SuiteOutline, suite: &Suite, cases: &[&Case]) -> bool {
    let (worth, groups, penalties) = scoring(suite, cases);
    let is_the_same = outline.name == suite.name
        && outline.tasks == tasks(cases)
        && outline.scoring == fingerprint::of((worth, groups, penalties, suite.total))
        && outline.case_ids == Vec::from_iter(cases.iter().flat_map(|case| case.result_ids()));
    if is_the_same {
        for stored in &mut outline.manual_cases {
            let case = cases.iter().find(|case| case.id == stored.id);
            stored.rubric = case.map(|case| case.rubric.clone()).unwrap_or_default();
        }
    }
    is_the_same
}

/// What speaks for a changed suite's being the same assignment, apart from its cases.
pub struct Continuity {
    /// It lies where the last one did, or that one is gone.
    pub has_same_place: bool,
    /// Some of the work that is given is the work that is stored.
    pub has_same_work: bool,
    pub is_regrade: bool,
    pub is_download_named: bool,
}

fn keeps_half(old: &[String], new: &[String]) -> bool {
    let new: HashSet<&String> = new.iter().collect();
    2 * old.iter().filter(|one| new.contains(one)).count() >= old.len()
}

/// Refuses to let `new` replace the stored results with those of another assignment. `left_out`
/// are the suite's cases that it is not run on.
pub fn check_same_assignment(
    [old, new]: [&SuiteOutline; 2],
    Continuity { has_same_place, has_same_work, is_regrade, is_download_named }: Continuity,
    left_out: &HashSet<String>,
    out: &Path,
) -> Result<(), CommandError> {
    let has_same_ids = keeps_half(&old.case_ids, &new.case_ids);
    let has_same_cases = if old.read_by == new.read_by && !old.tasks.is_empty() {
        keeps_half(&old.tasks, &new.tasks)
    } else {
        has_same_ids
    };
    // To mend every one of several cases is rarer than to write next week's in their place.
    let is_all_new = old.tasks.len() > 2 && !old.tasks.iter().any(|task| new.tasks.contains(task));
    let is_mended = has_same_ids && (is_download_named || !is_all_new);
    let is_same = old.fingerprint == new.fingerprint
        || has_same_cases && (has_same_place || has_same_work)
        || has_same_place && has_same_work && (is_mended || is_regrade);
    let (held, step) = match old.case_ids.iter().find(|id| left_out.contains(*id)) {
        _ if old.name.is_empty() => return Ok(()),
        _ if old.name != new.name => (format!("the suite {}", old.name), ""),
        Some(id) => (format!("cases that --case leaves out, such as {id}"), ""),
        None if is_same => return Ok(()),
        None => (
            "what looks like another assignment, with other cases".into(),
            ". If it is the same one, name this suite in staff/assignment.toml there, and grade \
             the earlier download with --regrade",
        ),
    };
    Err(CommandError::Unusable(format!(
        "{} holds results for {held}, which this run would lose; choose another --out{step}",
        out.display()
    )))
}

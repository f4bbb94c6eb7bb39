//! Has a report's failures explained, the costliest first.

use std::collections::{HashMap, HashSet};

use super::by_hand::by_hand;
use super::drive::drive;
use super::observing::catch_up;
use super::{Grader, Submission, first_failure, grade_case, observe};
use crate::exec::{self, Inspection, Probe, Program};
use crate::explain::{CARELESS_MAIN, FailedRun, Inquiry, Repeater};
use crate::judge::causes;
use crate::model::{Case, CaseResult, Finding, Observation, Points, Report, Trial, Verdict};
use crate::score;

/// The ids of the failed runs that could be traced to a line, and that nobody has looked into: those
/// that are fresh, and those of `earlier`.
pub fn unexplained(report: &Report, earlier: &[String]) -> Vec<String> {
    let earlier: HashSet<&String> = earlier.iter().collect();
    let is_open = |it: &&CaseResult| {
        Inquiry::looks_into(it.verdict)
            && (it.evidence.lead.is_some() || it.evidence.has_run && earlier.contains(&it.id))
    };
    report.cases.iter().filter(is_open).map(|result| result.id.clone()).collect()
}

/// A failure that costs nothing is worth no time, unless it blocks others or was asked for.
pub fn worth_explaining(
    grader: &Grader,
    cases: &[&Case],
    report: &Report,
    ids: &[String],
) -> Vec<String> {
    let ids: HashSet<&String> = ids.iter().collect();
    let all_matter = report.has(Verdict::Blocked) || cases.len() < grader.suite.cases.len();
    let matters = |it: &&CaseResult| {
        ids.contains(&it.id) && (all_matter || it.costs_points() || it.bonus > Points::ZERO)
    };
    report.cases.iter().filter(matters).map(|result| result.id.clone()).collect()
}

/// A result that was stored has lost its lead, so the cases of these `ids` are run again. Each must
/// fail as it did.
pub fn regain_leads(
    grader: &Grader,
    submission: &Submission,
    cases: &[&Case],
    report: &mut Report,
    ids: &[String],
) {
    let ids: HashSet<&String> = ids.iter().collect();
    let mut stored: HashMap<String, &mut CaseResult> = HashMap::new();
    for result in &mut report.cases {
        if ids.contains(&result.id) && result.evidence.lead.is_none() {
            stored.insert(result.id.clone(), result);
        }
    }
    for case in cases {
        if !case.result_ids().iter().any(|id| stored.contains_key(id)) {
            continue;
        }
        for CaseResult { id, verdict, evidence, .. } in grade_case(grader, submission, case, None) {
            if let Some(old) = stored.get_mut(&id)
                && (old.verdict, &old.evidence.cause) == (verdict, &evidence.cause)
            {
                (old.evidence.lead, old.evidence.slip) = (evidence.lead, evidence.slip);
            }
        }
    }
}

/// Call once the results have their points.
pub fn explain(grader: &Grader, submission: &Submission, cases: &[&Case], report: &mut Report) {
    let Ok(program) = &submission.program else { return };
    let open = worth_explaining(grader, cases, report, &unexplained(report, &[]));
    let open: HashSet<String> = open.into_iter().collect();
    if !grader.explains || open.is_empty() {
        return;
    }
    let matters = |result: &&CaseResult| open.contains(&result.id);
    let trials: HashMap<String, &Trial> = cases
        .iter()
        .flat_map(|case| case.result_ids().into_iter().filter_map(|id| Some((id, case.trial()?))))
        .collect();
    let mut causes = causes(&report.cases);
    causes.sort_by_cached_key(|cause| -score::lost(cause.cases()));
    let firsts = causes.iter().filter_map(|cause| Some((cause.cases().find(matters)?, true)));
    let others = causes
        .iter()
        .flat_map(|cause| cause.cases().filter(matters).skip(1).map(|result| (result, false)));

    let mut inquiry = Inquiry::new(&grader.sandbox, grader.suite, program, grader, &report.cases);
    let mut found = HashMap::new();
    for (result, is_first) in firsts.chain(others) {
        let Some(lead) = &result.evidence.lead else { continue };
        let trial = &trials[&result.id].varied(&lead.variation);
        let failure = FailedRun { trial, result, is_first };
        found.extend(inquiry.explain(&failure).map(|explanation| (result.id.clone(), explanation)));
    }
    for aside in inquiry.asides() {
        report.asides.retain(|known| !known.is_hidden || known.place() != aside.place());
        if report.asides.iter().all(|known| known.place() != aside.place()) {
            report.asides.push(aside);
        }
    }
    for result in &mut report.cases {
        result.evidence.explanation =
            found.remove(&result.id).or(result.evidence.explanation.take());
        // Each case may end with another code, and yet it is one mistake.
        if result.evidence.explanation.as_ref().is_some_and(|it| it.kind == CARELESS_MAIN) {
            result.evidence.cause = CARELESS_MAIN.into();
        }
    }
}

/// The result of a failure that belongs to no case of the suite.
pub fn conclude_alone(
    grader: &Grader,
    submission: &Submission,
    trial: &Trial,
    finding: Finding,
    seen: &Observation,
) -> CaseResult {
    let mut result = CaseResult::unscored("", finding);
    // Such a failure has no id to give `grader debug`, so a command that only nearly works is better than none.
    result.evidence.replay =
        by_hand(grader.suite, submission, trial, seen).unwrap_or(result.evidence.replay);
    if grader.explains
        && let Ok(program) = &submission.program
    {
        let mut inquiry = Inquiry::new(&grader.sandbox, grader.suite, program, grader, &[]);
        result.evidence.explanation =
            inquiry.explain(&FailedRun { trial, result: &result, is_first: true });
    }
    result
}

impl Repeater for Grader<'_> {
    fn inspect(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
        probe: Probe,
    ) -> Option<Inspection> {
        catch_up(self, program, trial).ok()?;
        exec::inspect(&self.sandbox, program, trial, seed, probe, |dialogue| {
            drive(self, dialogue, trial, seed)
        })
        .ok()
    }

    fn passes(&self, program: &Program, trial: &Trial, seed: u64) -> bool {
        observe(self, program, trial, seed)
            .is_ok_and(|seen| first_failure(self, trial, &seen, "").verdict == Verdict::Pass)
    }
}

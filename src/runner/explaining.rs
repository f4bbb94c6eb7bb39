//! Has a report's failures explained, the costliest first.

use std::collections::HashMap;

use super::{Grader, Submission};
use crate::exec::{Inspection, Probe, Program};
use crate::explain::{Failure, Inquiry, Repeater};
use crate::judge::causes;
use crate::model::{Case, CaseResult, Finding, Observation, Points, Report, Trial, Verdict};
use crate::score;

impl Grader<'_> {
    /// Call once the results have their points.
    pub fn explain(&self, submission: &Submission, cases: &[&Case], report: &mut Report) {
        // A failure that costs nothing is worth no time, unless it blocks others or was asked for.
        let all_matter = report.has(Verdict::Blocked) || cases.len() < self.suite.cases.len();
        let matters = |result: &&CaseResult| {
            result.evidence.lead.is_some()
                && (all_matter || result.costs_points() || result.bonus > Points::ZERO)
        };
        let Ok(program) = &submission.program else { return };
        if !self.explains || !report.cases.iter().any(|result| matters(&result)) {
            return;
        }
        let trials: HashMap<String, &Trial> = cases
            .iter()
            .flat_map(|case| {
                case.result_ids().into_iter().filter_map(|id| Some((id, case.trial()?)))
            })
            .collect();
        let mut causes = causes(&report.cases);
        causes.sort_by_cached_key(|cause| -score::lost(cause.cases()));
        let firsts = causes.iter().filter_map(|cause| Some((cause.cases().find(matters)?, true)));
        let others = causes
            .iter()
            .flat_map(|cause| cause.cases().filter(matters).skip(1).map(|result| (result, false)));

        let mut inquiry = Inquiry::new(&self.sandbox, self.suite, program, self, &report.cases);
        let mut found = HashMap::new();
        for (result, is_first) in firsts.chain(others) {
            let failure = Failure { trial: trials[&result.id], result, is_first };
            found.extend(
                inquiry.explain(&failure).map(|explanation| (result.id.clone(), explanation)),
            );
        }
        for aside in inquiry.asides() {
            if report.asides.iter().all(|known| known.place() != aside.place()) {
                report.asides.push(aside);
            }
        }
        for result in &mut report.cases {
            result.evidence.explanation =
                found.remove(&result.id).or(result.evidence.explanation.take());
        }
    }

    /// The result of a failure that belongs to no case of the suite.
    pub fn conclude_alone(
        &self,
        submission: &Submission,
        trial: &Trial,
        finding: Finding,
        seen: &Observation,
    ) -> CaseResult {
        let mut result = CaseResult::unscored("", finding);
        // Such a failure has no id to give `grader debug`, so a command that only nearly works is better than none.
        result.evidence.replay =
            self.by_hand(submission, trial, seen).unwrap_or(result.evidence.replay);
        if let (Ok(program), true) = (&submission.program, self.explains) {
            let mut inquiry = Inquiry::new(&self.sandbox, self.suite, program, self, &[]);
            result.evidence.explanation =
                inquiry.explain(&Failure { trial, result: &result, is_first: true });
        }
        result
    }
}

impl Repeater for Grader<'_> {
    fn inspect(
        &self,
        program: &Program,
        trial: &Trial,
        seed: u64,
        probe: Probe,
    ) -> Option<Inspection> {
        self.sandbox
            .inspect(program, trial, seed, probe, |dialogue| self.drive(dialogue, trial, seed))
            .ok()
    }

    fn passes(&self, program: &Program, trial: &Trial, seed: u64) -> bool {
        self.observe(program, trial, seed)
            .is_ok_and(|seen| self.judge(trial, &seen, "").verdict == Verdict::Pass)
    }
}

//! Finds the run of a case that fails, and the build to debug it in.

use super::Grader;
use crate::build::Rebuilt;
use crate::exec::{Flavour, Program};
use crate::model::Fault;
use crate::model::{Case, Finding, Observation, Trial};

pub struct Repetition {
    /// From 1.
    pub number: u32,
    pub seen: Observation,
    pub finding: Finding,
}

impl Grader<'_> {
    /// The first run that fails, or else the last.
    pub fn failing_run(
        &self,
        program: &Program,
        case: &Case,
        trial: &Trial,
    ) -> Result<Repetition, Fault> {
        let mut number = 0;
        loop {
            let seen = self.observe(program, trial, trial.seed_for(&case.id, number))?;
            let finding = self.judge(trial, &seen, "");
            number += 1;
            if finding.verdict.is_failure() || number >= trial.runs {
                return Ok(Repetition { number, seen, finding });
            }
        }
    }

    /// Without optimisation, which hides variables, unless the failure is then another.
    pub fn build_for_debugging(
        &self,
        program: &Program,
        trial: &Trial,
        run: &Repetition,
    ) -> Option<Rebuilt> {
        let plain = self.sandbox.rebuild(self.suite, program, Flavour::Unoptimised);
        let fails_alike = |plain: &Rebuilt| {
            self.observe(&plain.program, trial, run.seen.seed).is_ok_and(|seen| {
                let finding = self.judge(trial, &seen, "");
                (finding.verdict, &finding.evidence.cause)
                    == (run.finding.verdict, &run.finding.evidence.cause)
            })
        };
        plain
            .filter(|plain| !plain.optimises() || fails_alike(plain))
            .or_else(|| self.sandbox.rebuild(self.suite, program, Flavour::Faithful))
    }
}

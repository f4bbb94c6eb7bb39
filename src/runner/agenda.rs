//! Which cases of one submission can run now, and which are kept from running by those they need.

use std::collections::HashMap;

use crate::model::visible::escape;
use crate::model::{Case, CaseResult, Finding, Halt, Suite, Verdict, case_id};

pub struct Agenda<'a> {
    suite: &'a Suite,
    cases: &'a [&'a Case],
    /// By the case's place. It may start with what an earlier grading found.
    pub results: Vec<Option<Vec<CaseResult>>>,
    /// The places of the cases not yet dealt out, the earliest stage last.
    undealt: Vec<usize>,
    /// Filled only if some case needs another.
    places: HashMap<&'a str, usize>,
    /// What each of the suite's prerequisites has come to.
    blockers: HashMap<usize, Option<Finding>>,
}

/// A case's place, and what keeps it from running.
pub type Assignment = (usize, Option<Finding>);

impl<'a> Agenda<'a> {
    pub fn new(
        suite: &'a Suite,
        cases: &'a [&'a Case],
        results: Vec<Option<Vec<CaseResult>>>,
    ) -> Self {
        let mut undealt: Vec<usize> = (0..cases.len()).collect();
        undealt.sort_by_key(|&place| std::cmp::Reverse((cases[place].stage, place)));
        let mut places = HashMap::new();
        if !suite.prerequisites.is_empty() {
            places.extend(cases.iter().map(|case| &*case.id).zip(0..));
        }
        Self { suite, cases, results, undealt, places, blockers: HashMap::new() }
    }

    /// The cases to grade next, all at once. Call it again when each has its results; then it is
    /// empty only if all is done.
    pub fn next_wave(&mut self) -> Vec<Assignment> {
        let (mut wave, mut stage) = (Vec::new(), 0);
        while let Some(place) =
            self.undealt.pop_if(|place| wave.is_empty() || self.cases[*place].stage == stage)
        {
            let case = self.cases[place];
            stage = case.stage;
            let first = self.results[place].as_ref().map(|results| &results[0]);
            let known = first.filter(|result| !result.was_kept_back()).map(|result| result.verdict);
            let has_results = first.is_some();
            match (known, self.blocker(case)) {
                (Some(Verdict::Skipped | Verdict::BuildFailed), _) => {}
                (_, Some(blocker)) if has_results => {
                    self.results[place] = Some(CaseResult::for_all(case, &blocker))
                }
                (None, blocker) => {
                    self.results[place] = None;
                    wave.push((place, blocker));
                }
                (Some(_), _) => {}
            }
        }
        wave
    }

    fn blocker(&mut self, case: &Case) -> Option<Finding> {
        let Self { suite, results, places, blockers, .. } = self;
        let of_list = |&list: &usize| {
            let needed = suite.prerequisites[list]
                .iter()
                .filter_map(|&place| places.get(&*suite.cases[place].id));
            let failed = needed
                .flat_map(|&place| results[place].iter().flatten())
                .filter(|result| result.verdict.is_failure());
            blockers
                .entry(list)
                .or_insert_with(|| {
                    failed
                        .min_by_key(|result| result.verdict != Verdict::GraderError)
                        .map(passed_on)
                })
                .clone()
        };
        case.needs.iter().filter_map(of_list).min_by_key(|finding| finding.verdict)
    }
}

fn passed_on(failed: &CaseResult) -> Finding {
    // A test without a result is not known to be the one at fault.
    let id =
        escape(if failed.verdict == Verdict::Blocked { case_id(&failed.id) } else { &failed.id });
    let mut finding = match failed.verdict {
        Verdict::Blocked if failed.was_kept_back() => return failed.finding(),
        Verdict::GraderError => Finding::new(
            Verdict::GraderError,
            format!("This needs {id}, which the grader could not judge."),
        ),
        _ => Finding::new(Verdict::Blocked, format!("Not run until {id} passes: mend that first.")),
    };
    finding.evidence.cause = finding.message.clone();
    if finding.verdict == Verdict::Blocked {
        finding.evidence.halt = Some(Halt::Blocked { blocked_by: failed.id.clone() });
    }
    finding
}

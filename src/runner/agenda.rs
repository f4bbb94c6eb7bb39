//! Which cases of one submission can run now, and which are kept from running by others.

use std::collections::HashMap;

use super::losses::Losses;
use crate::model::visible::escape;
use crate::model::{Case, CaseResult, Finding, Halt, Suite, Verdict, case_id};

pub struct Agenda<'a> {
    suite: &'a Suite,
    cases: &'a [&'a Case],
    /// By the case's place. It may start with what an earlier grading found.
    pub results: Vec<Option<Vec<CaseResult>>>,
    /// The places of the cases not yet dealt out, the earliest wave last.
    undealt: Vec<usize>,
    /// Those of the last wave.
    dealt: Vec<usize>,
    places: HashMap<&'a str, usize>,
    /// What each of the suite's prerequisites has come to.
    blockers: HashMap<usize, Option<Finding>>,
    losses: Losses<'a>,
    /// Which failures end an all-or-nothing group.
    pub ends_a_group: &'a (dyn Fn(Verdict) -> bool + Sync),
}

/// A case's place, and what keeps it from running.
pub type Assignment = (usize, Option<Finding>);

/// Cases that share a folder go one at a time.
fn wave_of(case: &Case) -> (usize, usize) {
    (case.stage, case.turn().map_or(0, |turn| turn.place - turn.first))
}

impl<'a> Agenda<'a> {
    pub fn new(
        suite: &'a Suite,
        cases: &'a [&'a Case],
        results: Vec<Option<Vec<CaseResult>>>,
    ) -> Self {
        let mut undealt: Vec<usize> = (0..cases.len()).collect();
        undealt.sort_by_key(|&place| wave_of(cases[place]));
        let losses = Losses::new(suite, cases, &undealt);
        undealt.reverse();
        let places = cases.iter().map(|case| &*case.id).zip(0..).collect();
        let (dealt, blockers, ends_a_group) = (Vec::new(), HashMap::new(), &|_| true);
        Self { suite, cases, results, undealt, dealt, places, blockers, losses, ends_a_group }
    }

    /// The cases to grade next, all at once. Call it again when each is recorded; then it is
    /// empty only if all is done.
    pub fn next_wave(&mut self) -> Vec<Assignment> {
        for place in std::mem::take(&mut self.dealt) {
            self.settle(place);
        }
        let (mut wave, mut current) = (Vec::new(), (0, 0));
        while let Some(place) =
            self.undealt.pop_if(|place| wave.is_empty() || wave_of(self.cases[*place]) == current)
        {
            let case = self.cases[place];
            current = wave_of(case);
            self.dealt.push(place);
            let first = self.results[place].as_ref().map(|results| &results[0]);
            let known = first.filter(|result| !result.was_kept_back()).map(|result| result.verdict);
            let has_results = first.is_some();
            match (known, self.blocker(case).or_else(|| self.loss(place))) {
                (Some(Verdict::Skipped | Verdict::BuildFailed), _) => {}
                (_, Some(blocker)) if has_results => {
                    self.results[place] = Some(CaseResult::for_all(case, &blocker))
                }
                (None, blocker) => {
                    self.results[place] = None;
                    wave.push((place, blocker));
                }
                (Some(_), _) => self.note_any_loss(place),
            }
        }
        wave
    }

    pub fn record(&mut self, place: usize, results: Vec<CaseResult>) {
        self.results[place] = Some(results);
        self.note_any_loss(place);
    }

    /// What keeps the case from running, if its group is known to be lost. Ask just before it runs.
    pub fn loss(&self, place: usize) -> Option<Finding> {
        self.failure_that_loses(self.losses.culprit(place)?).map(passed_on)
    }

    /// A case's results as they will stay, once every case before it is recorded. It may have run
    /// only because an earlier failure was not yet known.
    pub fn settle(&mut self, place: usize) -> Option<&[CaseResult]> {
        let case = self.cases[place];
        if self.results[place].is_some()
            && let Some(loss) = self.loss(place)
            && self.blocker(case).is_none()
        {
            self.results[place] = Some(CaseResult::for_all(case, &loss));
        }
        self.results[place].as_deref()
    }

    fn note_any_loss(&mut self, place: usize) {
        if self.failure_that_loses(place).is_some() {
            self.losses.note_failure(place);
        }
    }

    fn failure_that_loses(&self, place: usize) -> Option<&CaseResult> {
        self.results[place].iter().flatten().find(|result| {
            result.verdict.is_failure()
                && !matches!(result.verdict, Verdict::GraderError | Verdict::BuildFailed)
                && !result.was_kept_back()
                && (self.ends_a_group)(result.verdict)
        })
    }

    /// A case that could not be judged may not have left in a shared folder what it should have.
    fn fault_before(&self, case: &Case) -> Option<Finding> {
        let previous = &self.suite.cases[case.turn()?.previous?];
        let results = self.results[*self.places.get(&*previous.id)?].as_ref()?;
        results.iter().find(|result| result.verdict == Verdict::GraderError).map(passed_on)
    }

    fn blocker(&mut self, case: &Case) -> Option<Finding> {
        if let Some(fault) = self.fault_before(case) {
            return Some(fault);
        }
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

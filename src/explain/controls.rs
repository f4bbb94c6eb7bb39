//! The errors that passing cases have too. Such an error is not why another case fails.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::defect::{Defect, DefectKind};
use super::sources::Call;
use super::workbench::{Replay, SLOWDOWN, Workbench};
use crate::exec::Inspection;
use crate::model::{Case, CaseResult, Lead, Points, Slip, Verdict};

/// Of the cases that have no result, as after `--case`, this many are tried.
const MOST_GRADED: usize = 12;
/// A passing case is stopped once it has used this much more than twice the failure's time.
const LEAST_TIME: Duration = Duration::from_millis(250);

/// An error of a passing case, and that case's id.
pub type Aside = (Defect, String);

/// The failure that passing cases are compared with.
#[derive(Clone, Copy)]
pub struct Matter<'a> {
    pub run: Replay<'a>,
    pub group: &'a str,
    pub lead: &'a Lead,
    /// Its CPU time. Once it has run with the sanitizers, whose start alone can be slow, that run's.
    pub cpu: Duration,
    pub slip: Option<&'a Slip>,
}

impl Matter<'_> {
    pub fn as_sanitized(self, repeated: Option<&Inspection>) -> Self {
        Self { cpu: repeated.map_or(self.cpu, |it| it.seen.cpu), ..self }
    }
}

/// The same error has the same key in any run.
pub type Key = (DefectKind, Call);

pub fn key(bench: &Workbench, defect: &Defect) -> Option<Key> {
    Some((defect.kind, bench.sources.calls(&defect.stack).into_iter().next()?))
}

/// Where the block was made whose end it passes.
fn overrun_block(bench: &Workbench, defect: &Defect) -> Option<Call> {
    if defect.kind != DefectKind::OutOfBounds {
        return None;
    }
    let (_, made) = defect.related.first()?;
    bench.sources.calls(made).into_iter().next()
}

/// A guess at how much of a program a case goes through: a whole game, or a long session, or what is worth most.
fn reach(case: &Case) -> Option<(bool, usize, Points)> {
    let trial = case.trial()?;
    Some((trial.referee().is_some(), trial.invocation.steps.len(), case.points))
}

/// What one tool sees in passing cases.
pub struct Controls<'a> {
    /// Each case that may pass, and whether it is known to.
    untried: Vec<(&'a Case, bool)>,
    runs_left: usize,
    graded: usize,
    /// With the error as a case that is not hidden shows it.
    seen: HashMap<Key, Option<Aside>>,
    small_blocks: HashSet<Call>,
}

impl<'a> Controls<'a> {
    pub fn new(cases: &'a [Case], results: &[CaseResult], most_runs: usize) -> Self {
        let verdicts: HashMap<&str, Verdict> =
            results.iter().map(|result| (&*result.id, result.verdict)).collect();
        let mut ranked = Vec::new();
        for group in cases.chunk_by(|one, next| one.group() == next.group()) {
            let candidate = |case: &'a Case| {
                let known: Vec<_> =
                    case.result_ids().iter().filter_map(|id| verdicts.get(&**id)).collect();
                let may_pass = known.iter().all(|&&verdict| verdict == Verdict::Pass);
                if case.trial().is_some() && may_pass {
                    Some((case, !known.is_empty()))
                } else {
                    None
                }
            };
            let mut members: Vec<_> = group.iter().filter_map(candidate).collect();
            members.sort_by_key(|&(case, _)| Reverse(reach(case)));
            ranked.extend(members.into_iter().enumerate());
        }
        // One from each group in turn, to cover the most of the program.
        ranked.sort_by_key(|&(rank, (case, _))| (rank, Reverse(reach(case))));
        Self {
            untried: ranked.into_iter().map(|(_, case)| case).collect(),
            runs_left: most_runs,
            graded: 0,
            seen: HashMap::new(),
            small_blocks: HashSet::new(),
        }
    }

    /// Those of `defects` that no passing case shows. The others go to `asides`. `look` runs the tool.
    pub fn suspects(
        &mut self,
        bench: &Workbench,
        defects: Vec<Defect>,
        Matter { group, cpu, .. }: Matter,
        asides: &mut BTreeMap<Call, Aside>,
        look: impl Fn(Replay) -> Vec<Defect>,
    ) -> Vec<Defect> {
        let keyed: Vec<(Key, Defect)> =
            defects.into_iter().filter_map(|defect| Some((key(bench, &defect)?, defect))).collect();
        // Cases of the failure's own group go the most nearly the same way. Each failure gets a share of the runs.
        self.untried.sort_by_key(|(case, _)| case.group() != group);
        let mut share = self.runs_left.div_ceil(2);
        let mut same_group = share.div_ceil(2);
        let time = LEAST_TIME + cpu * 2;
        while share > 0
            && !self.untried.is_empty()
            && keyed.iter().any(|(key, _)| !self.seen.contains_key(key))
        {
            let other = self.untried.iter().position(|(case, _)| case.group() != group);
            let next = if same_group == 0 { other.unwrap_or(0) } else { 0 };
            let (case, is_known) = self.untried.remove(next);
            same_group = same_group.saturating_sub(1);
            if self.try_case(bench, (case, is_known), time, &look) {
                (share, self.runs_left) = (share - 1, self.runs_left - 1);
            }
        }
        let mut suspects = Vec::new();
        for (key, defect) in keyed {
            match self.seen.get(&key) {
                // A block that is too small is read past by whichever line meets its end.
                None if !defect.damages
                    && overrun_block(bench, &defect)
                        .is_some_and(|made| self.small_blocks.contains(&made)) => {}
                None => suspects.push(defect),
                // A program that dies only with its sanitizers has died of an error before that.
                Some(Some(aside @ (shown, _))) if !shown.is_fatal => {
                    // The lines that pass the end of one block share one mistake.
                    let mistake = overrun_block(bench, shown).unwrap_or(key.1);
                    asides.entry(mistake).or_insert_with(|| aside.clone());
                }
                Some(_) => {}
            }
        }
        suspects
    }

    /// False if it turns out not to pass.
    fn try_case(
        &mut self,
        bench: &Workbench,
        (case, is_known): (&Case, bool),
        time: Duration,
        look: &impl Fn(Replay) -> Vec<Defect>,
    ) -> bool {
        let Some(trial) = case.trial() else { return false };
        let time = time.min(trial.invocation.limits.time * SLOWDOWN);
        let run = Replay { trial, seed: trial.seed_for(&case.id, 0), time: Some(time) };
        if !is_known {
            self.graded += 1;
            if self.graded > MOST_GRADED || !bench.repeater.passes(bench.program, trial, run.seed) {
                return false;
            }
        }
        for defect in look(run) {
            self.small_blocks.extend(overrun_block(bench, &defect));
            if let Some(key) = key(bench, &defect) {
                let shown = self.seen.entry(key).or_default();
                if shown.is_none() && !case.hidden {
                    *shown = Some((defect, case.result_ids()[0].clone()));
                }
            }
        }
        true
    }
}

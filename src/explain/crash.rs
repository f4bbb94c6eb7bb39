//! Where a program crashed, and which error that came of.

use std::collections::HashSet;

use super::controls::{Matter, key};
use super::defect::{Defect, DefectKind};
use super::sources::Call;
use super::tools::{Tools, errors_in, valgrind_errors};
use super::trace;
use super::wording::{describe, on_the_way};
use super::workbench::{Replay, Workbench};
use crate::exec::{Flavour, Probe};
use crate::model::Explanation;

/// Valgrind is asked about so many crashes.
const MOST_POINTERS: usize = 4;

#[derive(Default)]
pub struct Crashes {
    /// The calls that led to each crash that valgrind was asked about. Its answer is about one run.
    asked_about: HashSet<Vec<Call>>,
}

fn own_call(bench: &Workbench, defect: &Defect) -> Option<Call> {
    key(bench, defect).map(|(_, call)| call)
}

impl Crashes {
    pub fn explain(
        &mut self,
        bench: &Workbench,
        tools: &mut Tools,
        matter @ Matter { run, lead, .. }: Matter,
    ) -> Option<Explanation> {
        // A program with a sanitizer of its own dies of the first error.
        let as_graded = bench
            .inspect(bench.program, run, Probe::Errors)
            .filter(|repeated| repeated.seen.exchanges.len() == lead.inputs)
            .and_then(|repeated| errors_in(&repeated).into_iter().next());
        let sanitized = bench.sanitized(run, Probe::Errors);
        let mut errors = sanitized.as_ref().map(errors_in).unwrap_or_default();
        // No passing case can have died as this one is known to have.
        let known = as_graded.as_ref().filter(|fault| own_call(bench, fault).is_some());
        let death = errors.pop_if(|last| known.is_some_and(|it| is_same_death(bench, last, it)));
        let mut suspects =
            tools.sanitized_suspects(bench, errors, matter.as_sanitized(sanitized.as_ref()));
        let is_the_death = |fatal: &mut Defect| {
            fatal.is_fatal && known.is_none_or(|fault| is_same_death(bench, fatal, fault))
        };
        let death = death.or_else(|| suspects.extract_if(.., is_the_death).next());
        suspects.retain(|it| !it.is_fatal && it.kind != DefectKind::NumberTooLarge);

        // The sanitizers keep a bad write from doing harm, so it is the cause if the crash has gone.
        // One that remains may come of a pointer that was written over.
        let damaging = suspects.iter().find(|defect| defect.damages);
        if let (None, Some(damaging)) = (&death, damaging) {
            return describe(&bench.sources, damaging);
        }
        let faithful =
            || trace::fault(&bench.inspect(bench.build(Flavour::Faithful)?, run, Probe::Errors)?);
        let Some(death) = death.or_else(faithful).or(as_graded) else {
            return on_the_way(&bench.sources, suspects.first()?);
        };
        let place = own_call(bench, &death);
        let cause = match suspects.iter().find(|defect| own_call(bench, defect) == place) {
            Some(on_the_same_line) => Some(on_the_same_line),
            None if death.kind == DefectKind::WildPointer => damaging,
            None => None,
        };
        let cause = cause.cloned().or_else(|| self.as_unset(bench, run, &death));
        describe(&bench.sources, &cause.unwrap_or(death))
            .or_else(|| on_the_way(&bench.sources, suspects.first()?))
    }

    /// Only once for each chain of calls.
    fn as_unset(&mut self, bench: &Workbench, run: Replay, death: &Defect) -> Option<Defect> {
        death.kind.if_unset()?;
        let calls = bench.sources.calls(&death.stack);
        if calls.is_empty()
            || self.asked_about.len() == MOST_POINTERS
            || !self.asked_about.insert(calls)
        {
            return None;
        }
        unset_behind(bench, run, death)
    }
}

/// What valgrind finds unset in the line where the program died.
pub fn unset_behind(bench: &Workbench, run: Replay, death: &Defect) -> Option<Defect> {
    let (kind, died_in) = (death.kind.if_unset()?, own_call(bench, death)?);
    let is_there = |defect: &Defect| {
        let is_the_place = |call: Call| match (&call.place, &died_in.place) {
            (Some(one), Some(other)) => one == other,
            _ => call.function == died_in.function,
        };
        defect.kind == kind && own_call(bench, defect).is_some_and(is_the_place)
    };
    let mut unset = valgrind_errors(bench, run, false, is_there).into_iter().rfind(is_there)?;
    if kind == DefectKind::UnsetAddress {
        unset.deed = "uses a pointer or an index that was never set".into();
    }
    Some(unset)
}

/// With sanitizers a program may die elsewhere than it did, or not at all.
fn is_same_death(bench: &Workbench, sanitized: &Defect, as_graded: &Defect) -> bool {
    let calls = bench.sources.calls(&sanitized.stack);
    let is_there = own_call(bench, as_graded)
        .is_some_and(|own| calls.iter().any(|call| call.function == own.function));
    let overflows = [sanitized, as_graded].map(|it| it.kind) == [DefectKind::StackOverflow; 2];
    sanitized.is_fatal && (is_there || overflows || sanitized.kind == DefectKind::MissingReturn)
}

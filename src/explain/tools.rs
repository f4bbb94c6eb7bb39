//! Repeats a failing run under the sanitizers and valgrind, and sets apart what passing cases do too.

use std::collections::BTreeMap;

use super::controls::{Aside, Controls, Matter};
use super::defect::Defect;
use super::sources::Call;
use super::workbench::{Replay, Workbench};
use super::{sanitizer, trace, valgrind};
use crate::exec::{Flavour, Inspection, Probe, Program};
use crate::model::{Case, CaseResult};

const MOST_SANITIZED_CONTROLS: usize = 16;
const MOST_VALGRIND_CONTROLS: usize = 3;

pub struct Tools<'a> {
    sanitized_controls: Controls<'a>,
    valgrind_controls: Controls<'a>,
    pub asides: BTreeMap<Call, Aside>,
}

pub fn errors_in(repeated: &Inspection) -> Vec<Defect> {
    sanitizer::defects(&repeated.log).into_iter().chain(trace::fault(repeated)).collect()
}

fn sanitized_errors(bench: &Workbench, run: Replay) -> Vec<Defect> {
    bench.sanitized(run, Probe::Errors).as_ref().map(errors_in).unwrap_or_default()
}

fn under_valgrind(bench: &Workbench, program: &Program, run: Replay, probe: Probe) -> Vec<Defect> {
    let repeated = bench.inspect(program, run, probe);
    repeated.map(|it| valgrind::defects(&bench.sources, &it.log)).unwrap_or_default()
}

/// With their lines and origins. That takes one more build, which is made only if the program as it
/// was graded shows an error that `is_sought`.
pub fn valgrind_errors(
    bench: &Workbench,
    run: Replay,
    finds_leaks: bool,
    is_sought: impl Fn(&Defect) -> bool,
) -> Vec<Defect> {
    let is_direct = run.trial.invocation.run.is_none() && bench.program.interpreter().is_none();
    if !is_direct || !bench.sources.has_c_or_cpp() {
        return Vec::new();
    }
    let probe = |finds_origins| Probe::Valgrind { finds_origins, finds_leaks };
    // An optimiser makes up values for the unset ones.
    if !bench.optimises()
        && !bench.has_unoptimised_build()
        && !under_valgrind(bench, bench.program, run, probe(false)).iter().any(is_sought)
    {
        return Vec::new();
    }
    let Some(program) = bench.build(Flavour::Unoptimised) else { return Vec::new() };
    under_valgrind(bench, program, run, probe(true))
}

impl<'a> Tools<'a> {
    /// `results` tell which cases pass.
    pub fn new(cases: &'a [Case], results: &[CaseResult]) -> Self {
        Self {
            sanitized_controls: Controls::new(cases, results, MOST_SANITIZED_CONTROLS),
            valgrind_controls: Controls::new(cases, results, MOST_VALGRIND_CONTROLS),
            asides: BTreeMap::new(),
        }
    }

    /// Those of the sanitizers' `errors` that no passing case shows.
    pub fn sanitized_suspects(
        &mut self,
        bench: &Workbench,
        errors: Vec<Defect>,
        matter: Matter,
    ) -> Vec<Defect> {
        if matter.run.trial.invocation.memory_check {
            return errors;
        }
        let look = |run: Replay| sanitized_errors(bench, run);
        self.sanitized_controls.suspects(bench, errors, matter, &mut self.asides, look)
    }

    /// The same for valgrind's.
    pub fn valgrind_suspects(
        &mut self,
        bench: &Workbench,
        errors: Vec<Defect>,
        matter: Matter,
    ) -> Vec<Defect> {
        let probe = Probe::Valgrind { finds_origins: false, finds_leaks: false };
        let look = |run: Replay| {
            let program = bench.build(Flavour::Unoptimised);
            program.map(|it| under_valgrind(bench, it, run, probe)).unwrap_or_default()
        };
        self.valgrind_controls.suspects(bench, errors, matter, &mut self.asides, look)
    }
}

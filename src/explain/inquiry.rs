//! Looks into one submission's failures, and decides which error explains each.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::controls::{Controls, key};
use super::defect::{Defect, DefectKind};
use super::hang::{Hang, Hangs};
use super::literal::{self, Piece};
use super::sources::Call;
use super::wording::{add_warnings, describe};
use super::workbench::{Repeater, Replay, Workbench};
use super::{declaration, sanitizer, trace, traceback, valgrind};
use crate::exec::{Flavour, Inspection, Probe, Program, Sandbox};
use crate::model::{Breach, CaseResult, End, Explanation, Lead, Slip, Suite, Trial, Verdict};

// The effort is bounded by counts and not by the clock, so that a report does not depend on the load.
const MOST_CRASHES: usize = 100;
const MOST_HANGS: usize = 30;
const MOST_WRONG_RESULTS: usize = 8;
const MOST_SANITIZED_CONTROLS: usize = 45;
const MOST_VALGRIND_RUNS: usize = 2;
const MOST_VALGRIND_CONTROLS: usize = 3;
const MOST_ASIDES: usize = 3;

/// For an error that was seen before a wrong result, which it need not have caused.
const ON_THE_WAY: &str = "On the way there, ";

pub struct FailedRun<'a> {
    pub trial: &'a Trial,
    pub result: &'a CaseResult,
    /// Whether no other failure has been looked into that reads the same.
    pub is_first: bool,
}

pub struct Inquiry<'a> {
    bench: Workbench<'a>,
    strings: OnceCell<Vec<Piece>>,
    sanitized_controls: Controls<'a>,
    valgrind_controls: Controls<'a>,
    hangs: Hangs,
    asides: BTreeMap<Call, Defect>,
    effort: Effort,
}

/// How many of each have been looked into.
#[derive(Default)]
struct Effort {
    crashes: usize,
    hangs: usize,
    wrong_results: usize,
    valgrind_runs: usize,
}

fn spend(spent: &mut usize, most: usize) -> Option<()> {
    *spent += 1;
    if *spent <= most { Some(()) } else { None }
}

fn errors_in(repeated: &Inspection) -> Vec<Defect> {
    sanitizer::defects(&repeated.log).into_iter().chain(trace::fault(repeated)).collect()
}

impl<'a> Inquiry<'a> {
    /// `results` tell which cases pass.
    pub fn new(
        sandbox: &'a Sandbox<'a>,
        suite: &'a Suite,
        program: &'a Program,
        repeater: &'a dyn Repeater,
        results: &[CaseResult],
    ) -> Self {
        Self {
            bench: Workbench::new(sandbox, suite, program, repeater),
            strings: OnceCell::new(),
            sanitized_controls: Controls::new(&suite.cases, results, MOST_SANITIZED_CONTROLS),
            valgrind_controls: Controls::new(&suite.cases, results, MOST_VALGRIND_CONTROLS),
            hangs: Hangs::default(),
            asides: BTreeMap::new(),
            effort: Effort::default(),
        }
    }

    /// Give it the costliest failures first.
    pub fn explain(&mut self, failure: &FailedRun) -> Option<Explanation> {
        let lead = failure.result.evidence.lead.as_deref()?;
        let (run, group) =
            (Replay { trial: failure.trial, seed: lead.seed }, failure.result.place().0);
        let mut explanation = match failure.result.verdict {
            Verdict::Crash => self.crash(run, group, lead),
            // It ran to its end, so no one line was holding it.
            _ if matches!(
                lead.end,
                End::Exceeded(Breach::Instructions { was_stopped: false, .. })
            ) =>
            {
                None
            }
            Verdict::Blocked if failure.is_first => match lead.end {
                End::Crashed(_) => self.crash(run, group, lead),
                End::Exceeded(Breach::Time { .. } | Breach::Wall { .. }) => {
                    self.hang(run, group, lead)
                }
                _ => None,
            },
            Verdict::Timeout | Verdict::OutputLimit | Verdict::NeedsInput => {
                self.hang(run, group, lead)
            }
            // What a whole run of tests shows need not be about the one that failed.
            _ if failure.trial.results().is_some() => None,
            Verdict::MemoryError if failure.is_first => self.wrong_result(run, group, true),
            Verdict::WrongOutput | Verdict::WrongExit | Verdict::RuleBroken => {
                let found = self.without_a_run(failure, lead);
                let is_layout =
                    failure.result.evidence.slip.as_deref().is_some_and(Slip::is_only_spacing);
                if found.is_some() || !failure.is_first || is_layout {
                    found
                } else {
                    self.wrong_result(run, group, false)
                }
            }
            _ => None,
        }?;
        self.add_warnings(&mut explanation);
        Some(explanation)
    }

    pub fn asides(&self) -> Vec<Explanation> {
        let described =
            self.asides.values().filter_map(|defect| describe(&self.bench.sources, defect, ""));
        let mut asides: Vec<Explanation> = described.take(MOST_ASIDES).collect();
        asides.iter_mut().for_each(|aside| self.add_warnings(aside));
        asides
    }

    fn add_warnings(&self, explanation: &mut Explanation) {
        self.bench.build_logs().for_each(|log| add_warnings(&self.bench.sources, log, explanation));
    }

    fn without_a_run(&self, failure: &FailedRun, lead: &Lead) -> Option<Explanation> {
        let (sources, is_a_call) = (&self.bench.sources, failure.trial.invocation.call.is_some());
        if (is_a_call || matches!(lead.end, End::Exited(1..)))
            && let Some(mut uncaught) = traceback::explain(sources, &lead.stderr)
        {
            // The finding of these has the error and its line already.
            if is_a_call || uncaught.kind == traceback::PYTHONS_SYNTAX {
                uncaught.sentence.clear();
            }
            return Some(uncaught);
        }
        if let (Verdict::WrongExit, End::Exited(code)) = (failure.result.verdict, lead.end) {
            return declaration::explain(&self.bench, code);
        }
        let slip = failure.result.evidence.slip.as_deref()?;
        literal::explain(sources, self.strings.get_or_init(|| literal::pieces(sources)), slip)
    }

    fn crash(&mut self, run: Replay, group: &str, lead: &Lead) -> Option<Explanation> {
        spend(&mut self.effort.crashes, MOST_CRASHES)?;
        let crash_of = |program| {
            let repeated = self
                .bench
                .inspect(program, run, Probe::Errors)
                .filter(|repeated| repeated.seen.exchanges.len() == lead.inputs)?;
            // A program with a sanitizer of its own dies of the first error.
            errors_in(&repeated).into_iter().next()
        };
        let as_graded = crash_of(self.bench.program);
        let suspects = self.sanitized_suspects(run, group);
        let cause = self.cause_of_crash(&suspects, as_graded.as_ref());
        let is_vague = |cause: &&Defect| cause.kind == DefectKind::WildPointer;
        if let Some(cause) = cause.filter(|cause| !is_vague(cause)) {
            return describe(&self.bench.sources, cause, "");
        }
        let unset = self.valgrind_suspects(run, group, false).into_iter().next_back();
        let faithful = || {
            let repeated =
                self.bench.inspect(self.bench.build(Flavour::Faithful)?, run, Probe::Errors)?;
            trace::fault(&repeated)
        };
        let place = cause
            .cloned()
            .or_else(faithful)
            .or(as_graded)
            .and_then(|fault| describe(&self.bench.sources, &fault, ""));
        let unset = unset.and_then(|defect| describe(&self.bench.sources, &defect, ""));
        // An unset value is the reason only if it is used where the crash was.
        match (place, unset) {
            (Some(place), Some(unset)) if place.place() == unset.place() => Some(unset),
            (place, unset) => place.or(unset),
        }
    }

    /// With sanitizers a program may die elsewhere than it did, or not at all.
    fn cause_of_crash<'d>(
        &self,
        suspects: &'d [Defect],
        as_graded: Option<&Defect>,
    ) -> Option<&'d Defect> {
        let calls = |defect: &Defect| self.bench.sources.calls(&defect.stack);
        let died_in = as_graded.and_then(|fault| calls(fault).into_iter().next());
        let is_the_same_death = |fatal: &&Defect| {
            let is_there =
                |own: &Call| calls(fatal).iter().any(|call| call.function == own.function);
            fatal.is_fatal
                && (died_in.as_ref().is_none_or(is_there)
                    || as_graded.is_some_and(|fault| {
                        fault.kind == fatal.kind && fault.kind == DefectKind::StackOverflow
                    })
                    || fatal.kind == DefectKind::MissingReturn)
        };
        let mut earlier = suspects
            .iter()
            .filter(|defect| !defect.is_fatal && defect.kind != DefectKind::NumberTooLarge);
        let damaging = earlier.clone().find(|defect| defect.damages);
        let Some(fatal) = suspects.iter().find(is_the_same_death) else {
            return damaging.or(earlier.next());
        };
        let place = |defect: &Defect| key(&self.bench, defect).map(|(_, call)| call);
        let on_the_same_line = earlier.find(|defect| place(defect) == place(fatal));
        let culprit = if fatal.kind == DefectKind::WildPointer {
            on_the_same_line.or(damaging)
        } else {
            on_the_same_line
        };
        culprit.or(Some(fatal))
    }

    fn hang(&mut self, run: Replay, group: &str, lead: &Lead) -> Option<Explanation> {
        spend(&mut self.effort.hangs, MOST_HANGS)?;
        match self.hangs.explain(&self.bench, run, lead)? {
            Hang::At(explanation) => Some(explanation),
            Hang::GoneWhenSanitized(fallback) => self.wrong_result(run, group, false).or(fallback),
        }
    }

    fn wrong_result(
        &mut self,
        run: Replay,
        group: &str,
        is_memory_check: bool,
    ) -> Option<Explanation> {
        spend(&mut self.effort.wrong_results, MOST_WRONG_RESULTS)?;
        self.bench.build(Flavour::Sanitized)?;
        // A sanitizer's frames are larger, so its stack may overflow where the program's did not.
        let is_real = |defect: &Defect| defect.kind != DefectKind::StackOverflow;
        let found = self.sanitized_suspects(run, group).into_iter().find(is_real);
        let found = found
            .or_else(|| self.valgrind_suspects(run, group, is_memory_check).into_iter().next())?;
        describe(&self.bench.sources, &found, if is_memory_check { "" } else { ON_THE_WAY })
    }

    fn sanitized_suspects(&mut self, run: Replay, group: &str) -> Vec<Defect> {
        let look = |run: Replay| {
            self.bench
                .sanitized(run, Probe::Errors, None)
                .as_ref()
                .map(errors_in)
                .unwrap_or_default()
        };
        if run.trial.invocation.memory_check {
            return look(run);
        }
        self.sanitized_controls.suspects(&self.bench, look(run), group, &mut self.asides, look)
    }

    fn valgrind_suspects(&mut self, run: Replay, group: &str, finds_leaks: bool) -> Vec<Defect> {
        let is_direct =
            run.trial.invocation.run.is_none() && self.bench.program.interpreter().is_none();
        if !is_direct
            || !self.bench.sources.has_c_or_cpp()
            || spend(&mut self.effort.valgrind_runs, MOST_VALGRIND_RUNS).is_none()
        {
            return Vec::new();
        }
        let look = |program, run: Replay, finds_origins| {
            let repeated =
                self.bench.inspect(program, run, Probe::Valgrind { finds_origins, finds_leaks });
            repeated.map(|repeated| valgrind::defects(&repeated.log)).unwrap_or_default()
        };
        // The program as it was graded shows whether one more build is worth making, unless an
        // optimiser has made up values for the unset ones.
        if !self.bench.optimises() && look(self.bench.program, run, false).is_empty() {
            return Vec::new();
        }
        let Some(program) = self.bench.build(Flavour::Unoptimised) else { return Vec::new() };
        let found = look(program, run, true);
        if finds_leaks {
            return found;
        }
        self.valgrind_controls
            .suspects(&self.bench, found, group, &mut self.asides, |run| look(program, run, false))
    }
}

//! Looks into one submission's failures, and decides which error explains each.

use std::cell::OnceCell;

use super::controls::Matter;
use super::crash::{Crashes, unset_behind};
use super::defect::{Defect, DefectKind};
use super::hang::{Hang, Hangs};
use super::literal::{self, Piece};
use super::tools::{Tools, errors_in, valgrind_errors};
use super::wording::{add_warnings, describe, on_the_way};
use super::workbench::{Repeater, Replay, Workbench};
use super::{declaration, traceback};
use crate::exec::{Flavour, Probe, Program, Sandbox};
use crate::model::{Breach, CaseResult, End, Explanation, Lead, Slip, Suite, Trial, Verdict};

// The effort is bounded by counts and not by the clock, so that a report does not depend on the load.
const MOST_CRASHES: usize = 100;
const MOST_HANGS: usize = 30;
const MOST_WRONG_RESULTS: usize = 8;
const MOST_VALGRIND_RUNS: usize = 2;
/// Where the run itself points to a value that was never set.
const MOST_VALGRIND_RUNS_ON_EVIDENCE: usize = 4;
/// Those of the sanitized build alone, that valgrind is asked about.
const MOST_SECOND_DEATHS: usize = 4;
const MOST_ASIDES: usize = 3;

pub struct FailedRun<'a> {
    pub trial: &'a Trial,
    pub result: &'a CaseResult,
    /// Whether no other failure has been looked into that reads the same.
    pub is_first: bool,
}

pub struct Inquiry<'a> {
    bench: Workbench<'a>,
    strings: OnceCell<Vec<Piece>>,
    tools: Tools<'a>,
    crashes: Crashes,
    hangs: Hangs,
    effort: Effort,
}

/// How many of each have been looked into.
#[derive(Default)]
struct Effort {
    crashes: usize,
    hangs: usize,
    wrong_results: usize,
    valgrind_runs: usize,
    second_deaths: usize,
}

fn spend(spent: &mut usize, most: usize) -> Option<()> {
    if *spent >= most {
        return None;
    }
    *spent += 1;
    Some(())
}

/// For a `death` that the graded build did not have: an unset value can be why the two differ.
fn reword_if_unset(bench: &Workbench, effort: &mut Effort, run: Replay, death: &mut Defect) {
    if death.kind == DefectKind::DivisionByZero {
        // Valgrind does not look at a divisor, and an optimiser may have moved the division.
        if !bench.optimises() {
            death.deed = "divides by zero in a second build, though not in the graded one: check \
                          that the divisor is set, and is not zero"
                .into();
        }
    } else if death.kind.if_unset().is_some()
        && spend(&mut effort.second_deaths, MOST_SECOND_DEATHS).is_some()
        && let Some(unset) = unset_behind(bench, run, death)
    {
        *death = unset;
    }
}

impl<'a> Inquiry<'a> {
    /// Whether a failure with this verdict can ever be traced to a line.
    pub fn looks_into(verdict: Verdict) -> bool {
        use Verdict::{DiskLimit, GoalMissed, GraderError, MemoryLimit, ProcessLimit};
        !matches!(verdict, GraderError | MemoryLimit | ProcessLimit | DiskLimit | GoalMissed)
    }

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
            tools: Tools::new(&suite.cases, results),
            crashes: Crashes::default(),
            hangs: Hangs::default(),
            effort: Effort::default(),
        }
    }

    /// Give it the costliest failures first.
    pub fn explain(&mut self, failure: &FailedRun) -> Option<Explanation> {
        let lead = failure.result.evidence.lead.as_deref()?;
        let run = Replay { trial: failure.trial, seed: lead.seed, time: None };
        let matter = Matter {
            run,
            group: failure.result.place().0,
            lead,
            cpu: lead.cpu,
            slip: failure.result.evidence.slip.as_deref(),
        };
        let mut explanation = match failure.result.verdict {
            Verdict::Crash => self.crash(matter),
            // It ran to its end, so no one line was holding it.
            _ if matches!(
                lead.end,
                End::Exceeded(Breach::Instructions { was_stopped: false, .. })
            ) =>
            {
                None
            }
            Verdict::Blocked if failure.is_first => match lead.end {
                End::Crashed(_) => self.crash(matter),
                End::Exceeded(Breach::Time { .. } | Breach::Wall { .. }) => self.hang(matter),
                _ => None,
            },
            Verdict::Timeout | Verdict::OutputLimit | Verdict::NeedsInput => self.hang(matter),
            // What a whole run of tests shows need not be about the one that failed.
            _ if failure.trial.results().is_some() => None,
            Verdict::MemoryError if failure.is_first => {
                self.wrong_result(matter, Verdict::MemoryError)
            }
            Verdict::WrongOutput | Verdict::WrongExit | Verdict::RuleBroken => {
                let found = self.without_a_run(failure, lead);
                let is_layout =
                    failure.result.evidence.slip.as_deref().is_some_and(Slip::is_only_spacing);
                if found.is_some() || !failure.is_first || is_layout {
                    found
                } else {
                    self.wrong_result(matter, failure.result.verdict)
                }
            }
            _ => None,
        }?;
        self.add_warnings(&mut explanation);
        Some(explanation)
    }

    pub fn asides(&self) -> Vec<Explanation> {
        let described = self.tools.asides.values().filter_map(|(defect, case)| {
            Some(Explanation { seen_in: case.clone(), ..describe(&self.bench.sources, defect)? })
        });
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

    fn crash(&mut self, matter: Matter) -> Option<Explanation> {
        spend(&mut self.effort.crashes, MOST_CRASHES)?;
        self.crashes.explain(&self.bench, &mut self.tools, matter)
    }

    fn hang(&mut self, matter: Matter) -> Option<Explanation> {
        spend(&mut self.effort.hangs, MOST_HANGS)?;
        let stop = match self.hangs.explain(&self.bench, matter.run, matter.lead)? {
            Hang::At(explanation) => return Some(explanation),
            Hang::GoneWhenSanitized(stop) => stop,
        };
        match (stop, self.wrong_result(matter, Verdict::Timeout)) {
            (Some(mut stop), Some(error)) => {
                stop.sentence += &format!(" Before that, {}", error.sentence);
                stop.listings.extend(error.listings.into_iter().take(1));
                Some(stop)
            }
            (stop, error) => stop.or(error),
        }
    }

    fn wrong_result(&mut self, matter: Matter, verdict: Verdict) -> Option<Explanation> {
        spend(&mut self.effort.wrong_results, MOST_WRONG_RESULTS)?;
        let Self { bench, tools, effort, .. } = self;
        bench.build(Flavour::Sanitized)?;
        let is_memory_check = verdict == Verdict::MemoryError;
        let repeated = bench.sanitized(matter.run, Probe::Errors);
        let repeated = repeated.as_ref();
        let mut errors = repeated.map(errors_in).unwrap_or_default();
        // A wrong line that another build does not print comes of what happened to lie in memory.
        let is_by_chance = matter.slip.zip(repeated).is_some_and(|(slip, repeated)| {
            errors.iter().all(|error| !error.is_fatal)
                && !String::from_utf8_lossy(&repeated.seen.both_streams())
                    .contains(slip.actual.trim_end())
        });
        // A sanitizer's frames are larger, so its stack may overflow where the program's did not.
        errors.retain(|defect| defect.kind != DefectKind::StackOverflow);
        let mut suspects = tools.sanitized_suspects(bench, errors, matter.as_sanitized(repeated));
        if let Some(death) = suspects.first_mut().filter(|first| first.is_fatal)
            && repeated.is_some_and(|repeated| repeated.seen.end != matter.lead.end)
        {
            reword_if_unset(bench, effort, matter.run, death);
        }
        if suspects.is_empty() {
            let most =
                if is_by_chance { MOST_VALGRIND_RUNS_ON_EVIDENCE } else { MOST_VALGRIND_RUNS };
            spend(&mut effort.valgrind_runs, most)?;
            suspects = valgrind_errors(bench, matter.run, is_memory_check, |_| true);
            if !is_memory_check {
                suspects = tools.valgrind_suspects(bench, suspects, matter);
            }
        }
        let is_what_failed = |defect: &&Defect| match verdict {
            Verdict::WrongOutput => is_by_chance && defect.kind.is_unset(),
            Verdict::WrongExit => defect.kind == DefectKind::UnsetExitCode,
            _ => is_memory_check,
        };
        match suspects.iter().find(is_what_failed) {
            Some(cause) => describe(&bench.sources, cause),
            None => on_the_way(&bench.sources, suspects.first()?),
        }
    }
}

//! Turns one case and one submission into results.

use std::cell::LazyCell;
use std::time::{Duration, Instant};

use super::annotating::annotate;
use super::by_hand::by_hand;
use super::host_blame::{self, undisturbed};
use super::observing::observe;
use super::project::check_project;
use super::scope::skip;
use super::{Grader, Submission, grader_error, libraries};
use crate::exec::{Program, check_commands, shortfall};
use crate::judge::excerpt::{COMMAND, head};
use crate::judge::{judge, replay};
use crate::model::{
    CallOutcome, Case, CaseResult, CommandLine, Excerpt, Fault, Finding, Lead, Observation,
    ProjectCheck, Shortfall, Task, Trial, Variation, Verdict,
};
use crate::sys::halt_if_interrupted;

/// With no points yet. `blocker` is what keeps it from running, if a case that it needs does.
pub fn grade_case(
    grader: &Grader,
    submission: &Submission,
    case: &Case,
    blocker: Option<Finding>,
) -> Vec<CaseResult> {
    if let (Some(passed), None) = (submission.passed.get(&case.id), &blocker) {
        return passed.clone();
    }
    let started = Instant::now();
    let (mut input_guessed, mut cpu) = (false, Duration::ZERO);
    let mut note = |seen: &Observation| {
        (input_guessed, cpu) = (input_guessed || seen.guessed, cpu.max(seen.cpu))
    };
    let mut attempt = |program| match &case.task {
        Task::Project(check) => vec![check_project(grader, program, check)],
        Task::Manual => unreachable!("a manual case is always skipped"),
        Task::Run(trial) => Sitting { grader, program, submission, case, note: &mut note }
            .every_run(trial)
            .unwrap_or_else(|for_all| vec![*for_all]),
    };
    let gravest = |findings: &Vec<Finding>| {
        findings.iter().map(|finding| finding.verdict).min().unwrap_or_default()
    };
    let findings =
        match (skip(grader.suite, case, submission.is_project), &submission.program, blocker) {
            (Some(skipped), ..) => vec![skipped],
            (None, Err(failure), _) => vec![failure.clone()],
            (None, Ok(_), Some(blocker)) => vec![blocker],
            (None, Ok(program), None) => match out_of_reach(grader, case) {
                Some(reason) => vec![grader.beyond_the_host(case, reason)],
                None => undisturbed(|| attempt(program), gravest)
                    .unwrap_or_else(|fault| vec![grader_error(fault)]),
            },
        };
    halt_if_interrupted();
    let ids = case.result_ids();
    let elapsed = started.elapsed() / ids.len() as u32;
    // A lone finding stands for every test.
    let result = |(id, finding): (&String, &Finding)| CaseResult {
        input_guessed,
        cpu,
        elapsed,
        ..CaseResult::new(case, id, finding.clone())
    };
    ids.iter().zip(findings.iter().cycle()).map(result).collect()
}

/// Why this host cannot judge the case, where that is known beforehand.
fn out_of_reach(grader: &Grader, case: &Case) -> Option<String> {
    let engine = grader.sandbox.engine();
    match &case.task {
        Task::Run(trial) => {
            shortfall::beyond_the_host(engine, grader.suite.access.has_loopback, trial)
        }
        Task::Project(ProjectCheck::AllowedFunctions(_)) if !engine.abilities().reads_calls => {
            Some("Only on Linux can the grader tell which functions a program calls.".into())
        }
        Task::Project(_) | Task::Manual => None,
    }
}

/// One case on one program. An error is a finding that stands for all its results.
struct Sitting<'a, N> {
    grader: &'a Grader<'a>,
    program: &'a Program,
    submission: &'a Submission,
    case: &'a Case,
    note: N,
}

impl<N: FnMut(&Observation)> Sitting<'_, N> {
    /// Each result is that of its worst run.
    fn every_run(&mut self, trial: &Trial) -> Result<Vec<Finding>, Box<Finding>> {
        let mut worst: Vec<Finding> = Vec::new();
        for run in 0..trial.runs {
            let mut findings = self.with_each_test(trial, trial.seed_for(&self.case.id, run))?;
            for finding in
                findings.iter_mut().filter(|it| it.verdict.is_failure() && trial.runs > 1)
            {
                let rule = if finding.credit > 0.0 { "the worst counts" } else { "all must pass" };
                finding.evidence.notes.push(format!(
                    "This was run {} of {}; {rule}.",
                    run + 1,
                    trial.runs
                ));
            }
            if worst.is_empty() {
                worst = findings;
            } else {
                let pairs = worst.iter_mut().zip(findings);
                pairs
                    .filter(|(old, new)| standing(new) < standing(old))
                    .for_each(|(old, new)| *old = new);
            }
            if worst.iter().all(|finding| standing(finding) == 0.0) {
                break;
            }
        }
        Ok(worst)
    }

    /// The tests that the whole run leaves without a result are run alone.
    fn with_each_test(&mut self, trial: &Trial, seed: u64) -> Result<Vec<Finding>, Box<Finding>> {
        let Some(results) = trial.results().filter(|results| results.alone.is_some()) else {
            return self.one_run(trial, seed);
        };
        let mut findings = if results.is_only_alone() {
            vec![Finding::new(Verdict::Blocked, ""); results.tests.len()]
        } else {
            self.one_run(trial, seed)?
        };
        for (test, finding) in results.tests.iter().zip(&mut findings) {
            if finding.verdict == Verdict::Blocked {
                *finding = self.one_run(&trial.alone(test), seed)?.swap_remove(0);
            }
        }
        Ok(findings)
    }

    fn one_run(&mut self, trial: &Trial, seed: u64) -> Result<Vec<Finding>, Box<Finding>> {
        let Self { grader, program, submission, case, .. } = *self;
        let given = &trial.invocation;
        let seen = observe(grader, program, trial, seed).map_err(grader_error)?;
        (self.note)(&seen);
        let by_hand = || by_hand(grader.suite, submission, trial, &seen);
        let mut findings = judge_each(grader, trial, &seen, &by_hand);
        let has_failed = findings.iter().any(|finding| finding.verdict.is_failure());
        if (has_failed || given.call.is_some())
            && let Some(held) = libraries::lacking(program, given, &seen)
        {
            return Err(held.into());
        }
        if has_failed {
            match seen.shortfall.clone() {
                Some(Shortfall::BeyondTheHost(reason)) => {
                    return Err(grader.beyond_the_host(case, reason).into());
                }
                Some(Shortfall::Denied(reason)) => return Err(grader_error(Fault(reason)).into()),
                None => {}
            }
            host_blame::check_host_limits(&given.limits, Some(&seen)).map_err(grader_error)?;
            check_commands(given, &seen).map_err(grader_error)?;
        }
        // An interpreter's trace quotes each line on the way.
        if has_failed
            && let Some(origin) = &program.provenance
            && let Some(stderr) =
                grader.staff_lines().taken_out_of(&seen.stderr, &origin.site.sources)
        {
            let shown =
                judge_each(grader, trial, &Observation { stderr, ..seen.clone() }, &by_hand);
            for (real, shown) in findings.iter_mut().zip(shown) {
                if (real.verdict, real.credit) == (shown.verdict, shown.credit) {
                    *real = shown;
                } else {
                    let message =
                        "What went wrong cannot be shown, as it quotes a file of staff's.";
                    *real = Finding { credit: real.credit, ..Finding::new(real.verdict, message) };
                }
            }
        }
        Ok(findings.into_iter().map(|finding| annotate(finding, program, given, &seen)).collect())
    }
}

/// The lower, the worse.
fn standing(finding: &Finding) -> f64 {
    if finding.verdict.is_failure() { finding.credit } else { f64::INFINITY }
}

/// The first failure among a run's results, or else a pass.
pub fn first_failure(grader: &Grader, trial: &Trial, seen: &Observation, command: &str) -> Finding {
    let mut findings =
        judge_each(grader, trial, seen, &|| replay(trial, seen, command)).into_iter();
    findings.find(|finding| finding.verdict.is_failure()).unwrap_or_else(Finding::pass)
}

fn judge_each(
    grader: &Grader,
    trial: &Trial,
    seen: &Observation,
    by_hand: &dyn Fn() -> Option<String>,
) -> Vec<Finding> {
    let mut findings = judge(trial, seen);
    let by_hand = LazyCell::new(by_hand);
    let denial = LazyCell::new(|| {
        [&seen.stderr, &seen.stdout]
            .into_iter()
            .find_map(|output| host_blame::denial(&grader.sandbox, output))
    });
    for Finding { message, evidence, .. } in
        findings.iter_mut().filter(|finding| finding.verdict.is_failure())
    {
        let shown = evidence.excerpts.iter_mut().flat_map(|excerpt| &mut excerpt.lines).flatten();
        for text in shown.map(|span| &mut span.text).chain([message, &mut evidence.cause]) {
            *text = grader.sandbox.shorten_text(text);
        }
        evidence.notes.extend(denial.clone());
        evidence.replay = by_hand.clone().unwrap_or_default();
        if evidence.replay.is_empty() {
            evidence.excerpts.splice(..0, command(grader, trial));
        }
        evidence.has_run = true;
        evidence.lead = Some(lead(grader, trial, seen).into());
    }
    findings
}

/// What the case starts, if it is more than the program alone.
fn command(grader: &Grader, trial: &Trial) -> Option<Excerpt> {
    let given = &trial.invocation;
    let text = match &given.run {
        Some(command) => command.text(),
        None if given.args.is_empty() => return None,
        None => {
            let program = format!("./{}", grader.suite.binary.as_deref().unwrap_or("program"));
            let arguments = CommandLine::Words(given.args.clone()).text();
            format!("{} {arguments}", grader.command_for(&program))
        }
    };
    head(COMMAND, text.as_bytes(), 20)
}

fn lead(grader: &Grader, trial: &Trial, seen: &Observation) -> Lead {
    /// Java's trace starts with the line at fault, and Python's ends with it.
    const KEPT_AT_EACH_END: usize = 4096;
    let said = match seen.call_outcome() {
        Some(CallOutcome::Raised(raised)) => &raised.traceback().into_bytes(),
        _ => &seen.stderr,
    };
    let (start, rest) = said.split_at(said.len().min(KEPT_AT_EACH_END));
    let stderr = [start, &rest[rest.len().saturating_sub(KEPT_AT_EACH_END)..]].concat();
    let stderr = String::from_utf8_lossy(&grader.sandbox.shorten_paths(&stderr)).into();
    let variation = match trial.results() {
        Some(results) if results.is_alone() => Variation::Alone(results.tests[0].clone()),
        _ if seen.call.as_ref().is_some_and(|call| call.is_lean) => Variation::Lean,
        _ => Variation::None,
    };
    let Observation { seed, end, cpu, .. } = *seen;
    Lead { seed, end, cpu, inputs: seen.exchanges.len(), stderr, variation }
}

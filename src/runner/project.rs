//! Findings about a project rather than a run: its build, its make rules, its imports.

use super::host_blame::grader_error;
use super::{Grader, host_blame};
use crate::build::{BuildFailure, CommandRun, try_make};
use crate::exec::Program;
use crate::judge::project::{
    build_log, error_without_place, first_error, judge_absence, judge_imports, make_fault,
};
use crate::judge::{abnormal_end, lacks_memory};
use crate::model::visible::{clipped, escape};
use crate::model::{End, Finding, MakeRule, ProjectCheck, Review, Verdict};
use crate::sys::executable;

pub fn build_finding(grader: &Grader, failure: BuildFailure) -> Finding {
    match failure {
        BuildFailure::Fault(fault) => grader_error(fault),
        BuildFailure::Doubtful(Review { reason, next_step }, run) => {
            Finding::held(Review { reason: clipped(reason.as_bytes(), 1000), next_step })
                .showing(run.and_then(|run| build_log(&run.log)))
        }
        BuildFailure::Lacks { name, found } => judge_absence(&name, &found),
        BuildFailure::Unusable(reason) => {
            Finding::new(Verdict::BuildFailed, clipped(reason.as_bytes(), 1000))
        }
        BuildFailure::Command(run) => {
            // Any build fits well inside its generous limits, so the host's matter only where the log says so.
            if meets_a_limit(&run.log)
                && let Some(build) = &grader.suite.build
                && let Err(fault) = host_blame::check_host_limits(&build.limits, None)
            {
                return grader_error(fault);
            }
            let binary = escape(grader.suite.binary.as_deref().unwrap_or_default());
            let made_nothing =
                || format!("`{}` succeeded, but did not make {binary}.", escape(&run.command));
            let mut finding = Finding::new(
                Verdict::BuildFailed,
                command_failure(&run).unwrap_or_else(made_nothing),
            );
            if run.end != End::Exited(0)
                && let Some(cause) = error_without_place(&run.log)
            {
                finding.evidence.cause = cause;
            }
            finding
                .showing(build_log(&run.log))
                .noting(host_blame::denial(&grader.sandbox, &run.log))
        }
    }
}

fn meets_a_limit(log: &[u8]) -> bool {
    lacks_memory(log)
        || [&b"limit exceeded"[..], b"File too large", b"virtual memory exhausted", b"Killed"]
            .iter()
            .any(|sign| memchr::memmem::find(log, sign).is_some())
}

fn command_failure(run: &CommandRun) -> Option<String> {
    let command = format!("`{}`", escape(&run.command));
    match run.end {
        End::Exited(0) => None,
        End::Exited(code) => Some(first_error(&run.log).map_or_else(
            || format!("{command} failed with exit code {code}."),
            |error| format!("{command} failed: {error}"),
        )),
        _ => abnormal_end(&command, &run.end).map(|finding| finding.message),
    }
}

pub fn check_project(grader: &Grader, program: &Program, check: &ProjectCheck) -> Finding {
    let (rule, product) = match check {
        ProjectCheck::AllowedFunctions(allowed) => {
            let called = executable::called_functions(&program.file);
            return judge_imports(called.as_deref(), allowed);
        }
        ProjectCheck::Make { rule, product } => {
            (*rule, product.as_deref().or(grader.suite.binary.as_deref()).unwrap_or_default())
        }
    };
    let command = match rule {
        MakeRule::Re => "make re",
        MakeRule::Clean => "make clean",
        MakeRule::Fclean => "make fclean",
        MakeRule::NoRelink => "make",
    };
    let (run, effect) = match try_make(&grader.sandbox, grader.suite, program, command, product) {
        Ok(tried) => tried,
        Err(failure) => return build_finding(grader, failure),
    };
    match command_failure(&run).or_else(|| make_fault(rule, &effect, &escape(product))) {
        Some(message) => Finding::new(Verdict::RuleBroken, message).showing(build_log(&run.log)),
        None => Finding::pass(),
    }
}

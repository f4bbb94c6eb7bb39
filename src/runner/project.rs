//! Findings about a project rather than a run: its build, its make rules, its imports.

use regex::bytes::Regex;

use super::host_blame::grader_error;
use super::{Grader, host_blame};
use crate::build::{BuildFailure, CommandRun, Rebuilt, has_built_with_make, rebuild, try_make};
use crate::exec::{Flavour, Program};
use crate::files::own_files;
use crate::judge::project::{
    build_log, error_without_place, first_error, judge_absence, judge_imports, make_fault,
    removal_fault,
};
use crate::judge::{abnormal_end, lacks_memory};
use crate::model::visible::{clipped, escape};
use crate::model::{
    CommandLine, End, Fault, Finding, Language, MakeRule, ProjectCheck, Review, Verdict,
    fixed_pattern, is_header,
};
use crate::sys::{executable, files};

pub fn build_finding(grader: &Grader, failure: BuildFailure) -> Finding {
    match failure {
        BuildFailure::Fault(fault) => grader_error(fault),
        BuildFailure::Doubtful(Review { reason, next_step }, run) => {
            Finding::held(Review { reason: clipped(reason.as_bytes(), 1000), next_step })
                .showing(run.and_then(|run| build_log(&shown_log(grader, &run))))
        }
        BuildFailure::Untried => grader_error(Fault("This program was not built.".into())),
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
            let run = CommandRun { log: shown_log(grader, &run), ..run };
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

fn shown_log(grader: &Grader, run: &CommandRun) -> Vec<u8> {
    grader.staff_lines().taken_out_of(&run.log, &run.handed_in).unwrap_or_else(|| run.log.clone())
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

/// A call that a compiler put in place of an allowed one breaks no rule.
fn check_functions(grader: &Grader, program: &Program, allowed: &[String]) -> Finding {
    let is_allowed = |name: &str| allowed.iter().any(|function| function == name);
    let may_be_put_in = |name: &String| {
        !is_allowed(name) && executable::may_stand_for(name).iter().any(|it| is_allowed(it))
    };
    let Some(called) = executable::called_functions(&program.file) else {
        return judge_imports(None, allowed);
    };
    let (mut doubtful, mut certain): (Vec<_>, Vec<_>) = called.into_iter().partition(may_be_put_in);
    doubtful.retain(|name| is_in_the_sources(program, name));
    if !doubtful.is_empty() {
        // Built so that the compiler changes no call, it shows which of these the student wrote.
        let literal = rebuild(&grader.sandbox, grader.suite, program, Flavour::Literal);
        match literal.filter(Rebuilt::is_literal) {
            Some(literal) => {
                let written = executable::called_functions(&literal.program.file);
                certain.extend(written.into_iter().flatten().filter(|it| doubtful.contains(it)));
            }
            None if judge_imports(Some(&certain), allowed).verdict == Verdict::Pass => {
                return Finding::held(Review {
                    reason: format!(
                        "The program uses {}. That is not allowed, but the compiler may have put it in.",
                        escape(doubtful.join(", "))
                    ),
                    next_step: "Have the build name its compiler without a path; staff can use \
                                --fixes, or set a score with --adjust."
                        .into(),
                });
            }
            None => {}
        }
    }
    judge_imports(Some(&certain), allowed)
}

fn is_in_the_sources(program: &Program, function: &str) -> bool {
    let word: Regex = fixed_pattern(&format!(r"(?-u)\b{}\b", regex::escape(function)));
    let all = program.sources().into_iter().flat_map(|(top, _)| own_files(top));
    let sources = all.filter(|it| Language::of_file(it.path()).is_some() || is_header(it.path()));
    sources
        .filter(|it| it.file_type().is_file())
        .any(|it| files::head(it.path(), 4 << 20).is_ok_and(|text| word.is_match(&text)))
}

/// For a project whose make does not build it. A fallback has charged for that, so a rule that
/// would build is asked only to be there.
fn check_rule_is_there(grader: &Grader, program: &Program, command: &str) -> Option<Finding> {
    let dry = format!("{command} --dry-run");
    let (run, _) = try_make(&grader.sandbox, grader.suite, program, &dry, "").ok()?;
    if run.end == End::Exited(0) { Some(Finding::pass()) } else { None }
}

pub fn check_project(grader: &Grader, program: &Program, check: &ProjectCheck) -> Finding {
    let (rule, product) = match check {
        ProjectCheck::AllowedFunctions(allowed) => {
            return check_functions(grader, program, allowed);
        }
        ProjectCheck::Removes { target, patterns } => {
            return check_removal(grader, program, target, patterns);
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
    let is_by_fallback = program.provenance.as_ref().is_some_and(|origin| origin.is_fallback);
    if is_by_fallback
        && matches!(rule, MakeRule::Re | MakeRule::NoRelink)
        && !has_built_with_make(program)
        && let Some(finding) = check_rule_is_there(grader, program, command)
    {
        return finding;
    }
    make_finding(grader, run, make_fault(rule, &effect, &escape(product)))
}

fn check_removal(grader: &Grader, program: &Program, target: &str, patterns: &[String]) -> Finding {
    let command = CommandLine::Words(vec!["make".into(), target.into()]).text();
    match try_make(&grader.sandbox, grader.suite, program, &command, "") {
        Ok((run, effect)) => make_finding(grader, run, removal_fault(&command, patterns, &effect)),
        Err(failure) => build_finding(grader, failure),
    }
}

fn make_finding(grader: &Grader, run: CommandRun, fault: Option<String>) -> Finding {
    let run = CommandRun { log: shown_log(grader, &run), ..run };
    match command_failure(&run).or(fault) {
        Some(message) => Finding::new(Verdict::RuleBroken, message).showing(build_log(&run.log)),
        None => Finding::pass(),
    }
}

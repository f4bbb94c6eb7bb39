//! Judges one run of a case.

use super::call::{interruption, value_fault};
use super::diff::lines;
use super::ending::{abnormal_end, accepts_end, with_circumstances};
use super::excerpt::{head, tail, transcript};
use super::python_error::{syntax_fault, uncaught};
use super::sanitizer::{LEAK, sanitizer_fault};
use super::session::{last_screen, session_fault};
use super::streams::stream_fault;
use super::unit_tests::judge_each_test;
use crate::model::visible::{clipped, escape};
use crate::model::{CommandLine, End, Excerpt, Exit, Finding, Observation, Ruling, Trial, Verdict};

const INPUT_LINES: usize = 20;
const OUTPUT_LINES: usize = 10;

/// A finding for each of the case's results, in the order of their ids.
pub fn judge(trial: &Trial, seen: &Observation) -> Vec<Finding> {
    // The input and the output say nothing about a program that Python would not start.
    let shown = |finding| match syntax_fault(seen) {
        Some(fault) => fault,
        None => with_evidence(finding, trial, seen),
    };
    let Some(results) = trial.results().filter(|results| !results.tests.is_empty()) else {
        return vec![first_fault(trial, seen).map_or_else(Finding::pass, shown)];
    };
    judge_each_test((trial, results), seen, first_fault(trial, seen), &shown)
}

fn with_evidence(mut finding: Finding, trial: &Trial, seen: &Observation) -> Finding {
    blame_early_exit(&mut finding, trial, seen);
    let shows_output = !finding.evidence.diff.is_empty() || trial.is_dialogue();
    // A test runner sums up at the end.
    let part_of_stdout = if trial.results().is_some() { tail } else { head };
    let dialogue = if trial.has_screen() {
        last_screen(seen)
    } else if trial.is_dialogue() {
        Vec::from_iter(transcript(seen))
    } else {
        Vec::new()
    };
    finding.evidence.notes.extend(
        seen.ended_by
            .map(|signal| format!("The program was ended by the {signal} that this case sends.")),
    );
    if trial.invocation.call.is_some()
        && seen.call.is_none()
        && matches!(seen.end, End::Exceeded(_))
    {
        let note = "That happened before the call, in the lines outside every function.";
        finding.evidence.notes.push(note.into());
    }
    let call = trial
        .invocation
        .call
        .as_ref()
        .filter(|call| !finding.message.contains(&format!("`{}`", call.text)));
    finding =
        finding.showing(call.and_then(|call| head("call", call.text.as_bytes(), INPUT_LINES)));
    finding = finding.showing(inputs(trial, seen)).showing(dialogue);
    if !shows_output {
        finding = finding.showing(part_of_stdout("stdout", &seen.stdout, OUTPUT_LINES));
    }
    if finding.verdict != Verdict::MemoryError {
        finding = finding.showing(tail("stderr", &seen.stderr, OUTPUT_LINES));
    }
    finding
}

/// Output that is wrong because the program gave up, as with an uncaught exception, has that for
/// its cause.
fn blame_early_exit(finding: &mut Finding, trial: &Trial, seen: &Observation) {
    let last_words =
        lines(&seen.stderr).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).last();
    let (End::Exited(code @ 1..), Some(said), None) = (seen.end, last_words, trial.referee())
    else {
        return;
    };
    let is_wrong_output = finding.verdict == Verdict::WrongOutput;
    if let Some(error) = uncaught(&seen.stderr)
        && (is_wrong_output || finding.verdict == Verdict::WrongExit)
    {
        // It may have gone wrong long before it ran out of input.
        if error.starts_with("EOFError") {
            finding.message += " The program asked for more input than this case gives.";
        } else {
            finding.evidence.cause = format!("The program stopped with an error: \"{error}\".");
            finding.message = format!("{} {}", finding.evidence.cause, finding.message);
        }
    } else if is_wrong_output && !accepts_end(&trial.exit(), &seen.end) {
        let gave_up = format!(
            "The program exited with {code}, and its last line on stderr is \"{}\".",
            clipped(said, 120)
        );
        finding.message = format!("{} {gave_up}", finding.message);
        finding.evidence.cause = gave_up;
    }
}

fn first_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let was_ruled_first = seen.ruling.as_ref().is_some_and(|ruling| ruling.came_first);
    if !was_ruled_first && let Some(finding) = abnormal_end("The program", &seen.end) {
        return Some(with_circumstances(finding, trial, seen));
    }
    // What a program does once it has been rejected is of no account.
    let is_rejection = |ruling: &Ruling| ruling.came_first && ruling.verdict != Verdict::Pass;
    if !seen.ruling.as_ref().is_some_and(is_rejection)
        && let Some(finding) =
            seen.memory_report.as_deref().map(memory_fault).or_else(|| sanitizer_fault(trial, seen))
    {
        return Some(finding);
    }
    let ruling =
        seen.ruling.as_ref().filter(|ruling| ruling.verdict != Verdict::Pass).map(|ruling| {
            let said = clipped(ruling.message.as_bytes(), 1000);
            let said = if said.is_empty() { "The referee gave no reason.".into() } else { said };
            Finding { credit: ruling.credit, ..Finding::new(ruling.verdict, said) }
        });
    let fault = interruption(trial, seen)
        .or_else(|| session_fault(trial, seen))
        .or_else(|| value_fault(trial, seen))
        .or_else(|| stream_fault(trial, seen))
        .or_else(|| end_fault(trial, seen));
    ruling.into_iter().chain(fault).min_by_key(|finding| finding.verdict)
}

fn memory_fault(report: &str) -> Finding {
    let message = if report.contains(" lost in loss record") && !report.contains("Invalid ")
        || report.contains("LeakSanitizer")
    {
        LEAK
    } else {
        "The program used memory that was not its own, was freed or was never set."
    };
    Finding::new(Verdict::MemoryError, message).showing(head(
        "memory checker",
        report.as_bytes(),
        16,
    ))
}

fn end_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    if trial.referee().is_some() || accepts_end(&trial.exit(), &seen.end) {
        return None;
    }
    let wanted = match &trial.exit() {
        Exit::OneOf(codes) => format!(
            "exit with {}",
            codes.iter().map(i32::to_string).collect::<Vec<_>>().join(" or ")
        ),
        Exit::Nonzero => "exit with a code other than 0".into(),
        Exit::Waiting | Exit::Any => "still be asking for input".into(),
    };
    let End::Exited(code) = seen.end else {
        let message =
            format!("The program is waiting for more input, but should {wanted} at this point.");
        return Some(Finding::new(Verdict::NeedsInput, message));
    };
    let mut finding = Finding::new(
        Verdict::WrongExit,
        format!("The program exited with {code}, but should {wanted}."),
    );
    finding.evidence.cause = finding.message.clone();
    Some(finding)
}

fn inputs(trial: &Trial, seen: &Observation) -> Vec<Excerpt> {
    let given = &trial.invocation;
    let command = given
        .run
        .iter()
        .map(CommandLine::text)
        .chain(given.args.clone())
        .chain(given.call.iter().map(|call| call.text.clone()))
        .collect::<Vec<_>>()
        .join(" ");
    let mut files: Vec<_> =
        given.files.iter().filter_map(|(name, fixture)| Some((name, fixture.content()?))).collect();
    if let Some(call) = &seen.call {
        files.retain(|(name, _)| call.may_depend_on(name) || command.contains(*name));
    }
    // Of many files, or a test runner's, only those that the command names tell much.
    if files.len() > 3 && files.iter().any(|(name, _)| command.contains(*name))
        || files.len() > 10
        || trial.results().is_some()
    {
        files.retain(|(name, _)| command.contains(*name) && trial.results().is_none());
    }
    let files = files
        .into_iter()
        .take(3)
        .map(|(name, content)| (format!("file {}", escape(name)), content));
    let named = files.chain(given.stdin.iter().map(|content| ("stdin".into(), content)));
    named.filter_map(|(title, content)| head(&title, &content.bytes(), INPUT_LINES)).collect()
}

//! Judges one run of a case.

use super::diff::lines;
use super::ending::abnormal_end;
use super::excerpt::{head, tail, transcript};
use super::matching::matches;
use super::mismatch::explain;
use super::replay::replay;
use super::visible::{clipped, escape, quoted};
use crate::model::{
    End, Excerpt, Exit, Finding, LeftFile, Matcher, Observation, Reply, Rule, Trial, Verdict, size,
};

const INPUT_LINES: usize = 20;
const OUTPUT_LINES: usize = 10;

/// `program` is what the student would type to start it.
pub fn judge(trial: &Trial, seen: &Observation, program: &str) -> Finding {
    let Some(mut finding) = first_fault(trial, seen) else { return Finding::pass() };
    blame_early_exit(&mut finding, trial, seen);
    let shows_output = !finding.evidence.diff.is_empty() || trial.is_dialogue();
    match replay(trial, seen, program) {
        Some(command) => finding.evidence.replay = command,
        None => finding
            .evidence
            .notes
            .push("The input is too long to show; `grader run --keep DIR` saves it.".into()),
    }
    finding
        .showing(inputs(trial))
        .showing(trial.is_dialogue().then(|| transcript(seen)).flatten())
        .showing(head("stdout", &seen.stdout, OUTPUT_LINES).filter(|_| !shows_output))
        .showing(
            tail("stderr", &seen.stderr, OUTPUT_LINES).filter(|_| seen.memory_report.is_none()),
        )
}

/// Output that is wrong because the program gave up, as with an uncaught exception, has that for
/// its cause.
fn blame_early_exit(finding: &mut Finding, trial: &Trial, seen: &Observation) {
    let last_words =
        lines(&seen.stderr).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).last();
    if let (Verdict::WrongOutput, End::Exited(code @ 1..), Some(said)) =
        (finding.verdict, &seen.end, last_words)
        && trial.referee.is_none()
        && !accepts_end(&trial.exit, &seen.end)
    {
        let gave_up = format!(
            "The program exited with {code}, and its last line on stderr is \"{}\".",
            clipped(said, 120)
        );
        finding.message = format!("{} {gave_up}", finding.message);
        finding.evidence.cause = gave_up;
    }
}

pub fn accepts_end(exit: &Exit, end: &End) -> bool {
    match (exit, end) {
        (Exit::OneOf(codes), End::Exited(code)) => codes.contains(code),
        (Exit::Nonzero, End::Exited(code)) => *code != 0,
        (Exit::Waiting | Exit::Any, End::Waiting) | (Exit::Any, End::Exited(_)) => true,
        _ => false,
    }
}

fn first_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    if let Some(finding) = abnormal_end("The program", &seen.end) {
        let note = "Output that was still in the program's own buffer, not yet flushed, is lost \
                    in a crash.";
        let crashed = finding.verdict == Verdict::Crash;
        return Some(finding.noting(crashed.then(|| note.into())));
    }
    if let Some(report) = &seen.memory_report {
        return Some(memory_fault(report));
    }
    let ruling =
        seen.ruling.as_ref().filter(|ruling| ruling.verdict != Verdict::Pass).map(|ruling| {
            let said = clipped(ruling.message.as_bytes(), 1000);
            Finding::new(
                ruling.verdict,
                if said.is_empty() { "The referee gave no reason.".into() } else { said },
            )
        });
    let fault = session_fault(trial, seen)
        .or_else(|| stream_fault(trial, seen))
        .or_else(|| end_fault(trial, seen));
    ruling.into_iter().chain(fault).min_by_key(|finding| finding.verdict)
}

fn memory_fault(report: &str) -> Finding {
    let message = if report.contains(" lost in loss record") && !report.contains("Invalid ")
        || report.contains("LeakSanitizer")
    {
        "The program leaks memory: it lost track of blocks that it never freed."
    } else {
        "The program used memory that was not its own, was freed or was never set."
    };
    Finding::new(Verdict::MemoryError, message).showing(head(
        "memory checker",
        report.as_bytes(),
        16,
    ))
}

/// Whether the program was stopped while asking for input that the case never meant to give.
fn is_starved(trial: &Trial, seen: &Observation) -> bool {
    let replies = trial.session.iter().filter(|step| step.reply.is_some()).count();
    seen.end == End::Waiting
        && !trial.exit.allows_waiting()
        && trial.referee.is_none()
        && seen.exchanges.len() == replies
}

/// A starved program that has printed nothing wrong so far has not given a wrong answer.
fn may_be_unfinished(matcher: &Matcher, text: &[u8]) -> bool {
    matcher.whole_text().map_or(text.is_empty(), |expected| expected.starts_with(text))
}

fn session_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    for (index, step) in trial.session.iter().enumerate() {
        let text = seen.segment(index)?;
        let subject = match index.checked_sub(1).map(|previous| &seen.exchanges[previous].reply) {
            None => "the first output".into(),
            Some(Reply::Line(line)) => format!("the output after typing {}", quoted(line)),
            Some(Reply::EndOfInput) => "the output after end of input".into(),
        };
        if let Some(matcher) = step.expect.as_ref().filter(|matcher| !matches(matcher, text)) {
            if step.reply.is_none() && is_starved(trial, seen) && may_be_unfinished(matcher, text) {
                return None;
            }
            let note = match trial.terminal {
                true => "The program printed no more, because it was already waiting for input.",
                false => {
                    "The program was already waiting for input. It writes to a pipe here, so a \
                     prompt shows only once it is flushed."
                }
            };
            let is_early = seen.end == End::Waiting && may_be_unfinished(matcher, text);
            return Some(
                stdout_fault(&subject, matcher, text, seen).noting(is_early.then(|| note.into())),
            );
        }
        if let (Some(reply), End::Exited(code), None) =
            (&step.reply, &seen.end, seen.exchanges.get(index))
        {
            let input = match reply {
                Reply::Line(line) => quoted(line),
                Reply::EndOfInput => "the end of input".into(),
            };
            let message =
                format!("The program exited with {code} when it should have waited for {input}.");
            let mut finding = Finding::new(Verdict::WrongOutput, message);
            finding.evidence.cause = format!("exited early with {code}");
            return Some(finding);
        }
    }
    None
}

fn stdout_fault(subject: &str, matcher: &Matcher, text: &[u8], seen: &Observation) -> Finding {
    let mut finding = explain(subject, matcher, text);
    if seen.stderr.is_empty() {
        return finding;
    }
    if matches(matcher, &seen.stderr) {
        finding.message = "The expected text went to stderr, but belongs on stdout.".into();
        finding.evidence.cause = finding.message.clone();
    } else if matches(matcher, &[&seen.stderr[..], text].concat())
        || starts_on_stderr(matcher, &seen.stderr)
    {
        finding.message += " Part of the expected text went to stderr.";
    }
    finding
}

fn starts_on_stderr(matcher: &Matcher, stderr: &[u8]) -> bool {
    /// Enough of a text not to be there by chance.
    const TELLING: usize = 16;
    let expected = match &matcher.rule {
        Rule::StartsWith(text) | Rule::EndsWith(text) | Rule::Contains(text) => {
            Some(text.as_bytes())
        }
        _ => matcher.whole_text(),
    };
    expected
        .and_then(|text| text.get(..TELLING))
        .is_some_and(|start| memchr::memmem::find(stderr, start).is_some())
}

fn stream_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let starved = is_starved(trial, seen);
    let fails = |matcher: &&Matcher, text: &[u8]| {
        !(matches(matcher, text) || starved && may_be_unfinished(matcher, text))
    };
    if let Some(matcher) = trial.stdout.as_ref().filter(|matcher| fails(matcher, &seen.stdout)) {
        return Some(stdout_fault("the output", matcher, &seen.stdout, seen));
    }
    if let Some(matcher) = trial.stderr.as_ref().filter(|matcher| fails(matcher, &seen.stderr)) {
        return Some(if seen.stderr.is_empty() && matches(matcher, &seen.stdout) {
            Finding::new(
                Verdict::WrongOutput,
                "The expected text went to stdout, but belongs on stderr.",
            )
        } else {
            explain("stderr", matcher, &seen.stderr)
        });
    }
    if let Some(matcher) =
        trial.output.as_ref().filter(|matcher| fails(matcher, &seen.both_streams()))
    {
        return Some(explain("the text on stdout and stderr", matcher, &seen.both_streams()));
    }
    trial
        .output_files
        .iter()
        .filter(|_| !starved)
        .find_map(|(name, matcher)| file_fault(&escape(name), matcher, seen.files.get(name)?))
}

fn file_fault(name: &str, matcher: &Matcher, left: &LeftFile) -> Option<Finding> {
    let (verdict, message) = match left {
        LeftFile::Bytes(bytes) => {
            return (!matches(matcher, bytes))
                .then(|| explain(&format!("the file {name}"), matcher, bytes));
        }
        LeftFile::Missing(others) if others.is_empty() => {
            (Verdict::WrongOutput, format!("The program did not make the file {name}."))
        }
        LeftFile::Missing(others) => {
            let others = clipped(others.join(", ").as_bytes(), 200);
            (
                Verdict::WrongOutput,
                format!("The program did not make the file {name}; its folder holds {others}."),
            )
        }
        LeftFile::NotAFile => {
            (Verdict::WrongOutput, format!("{name} is not an ordinary file in the working folder."))
        }
        LeftFile::TooLarge(bytes) => (
            Verdict::OutputLimit,
            format!("The file {name} has {}, more than the output limit.", size(*bytes)),
        ),
    };
    Some(Finding::new(verdict, message))
}

fn end_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    if trial.referee.is_some() || accepts_end(&trial.exit, &seen.end) {
        return None;
    }
    let End::Exited(code) = seen.end else {
        let message = "The program is waiting for more input, but it should have ended by now.";
        return Some(Finding::new(Verdict::NeedsInput, message));
    };
    let wanted = match &trial.exit {
        Exit::OneOf(codes) => format!(
            "exit with {}",
            codes.iter().map(i32::to_string).collect::<Vec<_>>().join(" or ")
        ),
        Exit::Nonzero => "exit with a code other than 0".into(),
        Exit::Waiting | Exit::Any => "still be asking for input".into(),
    };
    let mut finding = Finding::new(
        Verdict::WrongExit,
        format!("The program exited with {code}, but should {wanted}."),
    );
    finding.evidence.cause = finding.message.clone();
    Some(finding)
}

fn inputs(trial: &Trial) -> Vec<Excerpt> {
    let files = trial
        .files
        .iter()
        .take(3)
        .map(|(name, content)| (format!("file {}", escape(name)), content));
    let named = files.chain(trial.stdin.iter().map(|content| ("stdin".into(), content)));
    named.filter_map(|(title, content)| head(&title, &content.bytes(), INPUT_LINES)).collect()
}

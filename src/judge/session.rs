//! Judges the steps of a session.

use super::excerpt::head;
use super::matching::matches;
use super::mismatch::explain;
use super::screen::screens;
use super::streams::{is_starved, may_be_unfinished, stdout_fault};
use crate::model::visible::quoted;
use crate::model::{End, Excerpt, Finding, Observation, Reply, Slot, Trial, Verdict};

/// Completes "after".
fn deed(reply: &Reply) -> String {
    match reply {
        Reply::Line(line) => format!("typing {}", quoted(line)),
        Reply::EndOfInput => "end of input".into(),
        Reply::Keys(keys) => format!("pressing {}", quoted(&keys.source)),
        Reply::Signal(signal) => signal.to_string(),
    }
}

/// The last screen, and what was done to come to it.
pub fn last_screen(seen: &Observation) -> Vec<Excerpt> {
    let deeds: String =
        seen.exchanges.iter().map(|exchange| deed(&exchange.reply) + "\n").collect();
    let screen = screens(seen).pop().unwrap_or_default();
    let screen = if screen.is_empty() { b"\n".into() } else { screen };
    [head("screen", &screen, 24), super::excerpt::tail("after", deeds.as_bytes(), 10)]
        .into_iter()
        .flatten()
        .collect()
}

pub fn session_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let screens = if trial.has_screen() { screens(seen) } else { Vec::new() };
    for (index, reply) in trial.invocation.steps.iter().enumerate() {
        let text = seen.segment(index)?;
        let subject = |noun: &str| match index.checked_sub(1) {
            None => format!("the first {noun}"),
            Some(previous) => format!("the {noun} after {}", deed(&seen.exchanges[previous].reply)),
        };
        if let Some(matcher) =
            trial.matcher(&Slot::Screen(index)).filter(|matcher| !matches(matcher, &screens[index]))
        {
            return Some(explain(&subject("screen"), matcher, &screens[index]));
        }
        if let Some(matcher) =
            trial.matcher(&Slot::Step(index)).filter(|matcher| !matches(matcher, text))
        {
            if reply.is_none() && is_starved(trial, seen) && may_be_unfinished(matcher, text) {
                return None;
            }
            let note = if trial.invocation.terminal {
                "The program printed no more, because it was already waiting for input."
            } else {
                "The program was already waiting for input. It writes to a pipe here, so a \
                 prompt shows only once it is flushed."
            };
            let is_early = seen.end == End::Waiting && may_be_unfinished(matcher, text);
            let finding = stdout_fault(&subject("output"), matcher, text, seen);
            return Some(if is_early { finding.noting([note.into()]) } else { finding });
        }
        if let (Some(reply), End::Exited(code), None) =
            (reply, &seen.end, seen.exchanges.get(index))
        {
            let input = match reply {
                Reply::Line(line) => quoted(line),
                Reply::EndOfInput => "the end of input".into(),
                Reply::Keys(keys) => quoted(&keys.source),
                Reply::Signal(signal) => signal.to_string(),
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

//! Where a program was looping or blocked when it was stopped.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use super::sources::Call;
use super::wording::{explanation, runaway};
use super::workbench::{Replay, Workbench};
use super::{loops, trace, traceback};
use crate::exec::{Flavour, Inspection, Probe};
use crate::model::visible::quoted;
use crate::model::{Breach, End, Explanation, Lead, Observation, Place, Reply};

/// Most endless loops are reached at once, so a short run finds a candidate.
const SHORT_RUN: Duration = Duration::from_millis(150);
/// Each of these takes as long as the case did.
const MOST_FULL_RUNS: usize = 3;

/// A loop that kept a run busy.
struct Loop {
    /// Its own line first.
    calls: Vec<Call>,
    lines: RangeInclusive<usize>,
    /// Ends a sentence.
    last_input: String,
}

impl Loop {
    fn place(&self) -> Option<&Place> {
        self.calls.first()?.place.as_ref()
    }

    fn holds(&self, call: &Call) -> bool {
        match (&call.place, self.place()) {
            (Some(place), Some(own)) => place.file == own.file && self.lines.contains(&place.line),
            _ => call.function == self.calls[0].function,
        }
    }
}

#[derive(Default)]
pub struct Hangs {
    full_runs: usize,
    /// The loops and recursions that a full run was seen to end in.
    confirmed: Vec<Place>,
}

pub enum Hang {
    At(Explanation),
    /// An error may then be what made it hang. With where it was, if that is known.
    GoneWhenSanitized(Option<Explanation>),
}

impl Hangs {
    pub fn explain(&mut self, bench: &Workbench, run: Replay, lead: &Lead) -> Option<Hang> {
        if is_busy(lead) {
            return self.explain_busy(bench, run, lead);
        }
        if lead.end != End::Waiting {
            self.take_full_run()?;
        }
        let repeated = bench
            .sanitized(run, Probe::Whereabouts)
            .or_else(|| bench.inspect(bench.program, run, Probe::Whereabouts))?;
        if !is_alike(&repeated, lead) {
            return Some(Hang::GoneWhenSanitized(None));
        }
        describe_stop(bench, &repeated, lead).map(Hang::At)
    }

    fn take_full_run(&mut self) -> Option<()> {
        self.full_runs += 1;
        if self.full_runs <= MOST_FULL_RUNS { Some(()) } else { None }
    }

    fn explain_busy(&mut self, bench: &Workbench, run: Replay, lead: &Lead) -> Option<Hang> {
        let sanitized = |time| bench.sanitized(run.cut_at(time), Probe::Whereabouts);
        let loop_in = |repeated: Inspection| {
            if is_alike(&repeated, lead) { busy_loop(bench, &repeated) } else { None }
        };
        let short = sanitized(SHORT_RUN);
        let has_ended =
            short.as_ref().is_some_and(|short| !matches!(short.seen.end, End::Exceeded(_)));
        let short_stop = short
            .as_ref()
            .filter(|short| is_alike(short, lead))
            .and_then(|short| describe_stop(bench, short, lead));
        let candidate = short.and_then(loop_in);
        let likely =
            candidate.as_ref().map(|found| describe_loop(bench, found, lead)).or(short_stop);
        if let Some(known) = likely
            .filter(|likely| likely.place().is_some_and(|place| self.confirmed.contains(place)))
        {
            return Some(Hang::At(known));
        }
        self.take_full_run()?;
        if has_ended {
            // The sanitized run has ended in less time, so a loop that is still running is the one.
            let traced = bench.build(Flavour::Traced).and_then(|program| {
                bench.inspect(program, run.cut_at(SHORT_RUN * 2), Probe::Whereabouts)
            });
            if let Some(found) = traced.and_then(loop_in) {
                return Some(Hang::GoneWhenSanitized(Some(describe_loop(bench, &found, lead))));
            }
        }
        // A slower build may still be in an earlier, harmless loop. The code that was graded is not.
        let faithful = bench.build(Flavour::Faithful).unwrap_or(bench.program);
        let exact =
            bench.inspect(faithful, run, Probe::Whereabouts).filter(|exact| is_alike(exact, lead));
        let stop = exact.as_ref().and_then(|exact| describe_stop(bench, exact, lead));
        if has_ended {
            return Some(Hang::GoneWhenSanitized(stop));
        }
        let calls = stacks(bench, &exact?).concat();
        if candidate.is_none() && runaway(&calls).is_some() {
            self.confirmed.extend(stop.as_ref().and_then(Explanation::place).cloned());
            return stop.map(Hang::At);
        }
        let is_confirmed = |found: &Loop| calls.iter().any(|call| found.holds(call));
        let longer = || {
            sanitized(run.trial.invocation.limits.time * 2).and_then(loop_in).filter(is_confirmed)
        };
        let Some(found) = candidate.filter(is_confirmed).or_else(longer) else {
            return stop.map(Hang::At);
        };
        self.confirmed.extend(found.place().cloned());
        Some(Hang::At(describe_loop(bench, &found, lead)))
    }
}

fn is_busy(lead: &Lead) -> bool {
    matches!(
        lead.end,
        End::Exceeded(Breach::Time { .. } | Breach::Output { .. } | Breach::Instructions { .. })
    )
}

/// Whether it had to be stopped too, and after as many inputs.
fn is_alike(repeated: &Inspection, lead: &Lead) -> bool {
    let is_stopped = match repeated.seen.end {
        End::Exceeded(_) => lead.end != End::Waiting,
        other => other == lead.end,
    };
    is_stopped && repeated.seen.exchanges.len() == lead.inputs
}

/// Of each thread that was in the student's code.
fn stacks(bench: &Workbench, repeated: &Inspection) -> Vec<Vec<Call>> {
    let mut stacks = trace::whereabouts(&repeated.log);
    stacks.push(traceback::main_thread(&String::from_utf8_lossy(
        &bench.sandbox.shorten_paths(&repeated.seen.both_streams()),
    )));
    stacks
        .iter()
        .map(|stack| bench.sources.calls(stack))
        .filter(|calls| !calls.is_empty())
        .collect()
}

fn busy_loop(bench: &Workbench, repeated: &Inspection) -> Option<Loop> {
    let blocks = bench.sources.calls(&trace::repeating(&repeated.log)?);
    let Call { place, function } = blocks.first()?.clone();
    let file = place?.file;
    let places = blocks.iter().flat_map(|block| &block.place).filter(|place| place.file == file);
    let numbers = BTreeSet::from_iter(places.map(|place| place.line));
    let (source, last) = (bench.sources.text(&file)?, *numbers.last()?);
    // A compiler may give a block with no code of its own the line of the statement before.
    let lines =
        numbers.iter().take(2).find_map(|&first| loops::around(&source, &(first..=last)))?;
    let within = |stack: &Vec<Call>| {
        Some(stack[stack.iter().rposition(|call| call.function == function)? + 1..].to_vec())
    };
    let callers = stacks(bench, repeated).iter().find_map(within).unwrap_or_default();
    let own = Call { place: Some(Place { file, line: *lines.start() }), function };
    Some(Loop {
        calls: [vec![own], callers].concat(),
        lines,
        last_input: last_input(&repeated.seen),
    })
}

fn describe_loop(bench: &Workbench, found: &Loop, lead: &Lead) -> Explanation {
    let when = match lead.end {
        End::Exceeded(Breach::Output { .. }) => "the program was stopped",
        _ => "time ran out",
    };
    let sentence = format!(
        "The loop at {} was still going round when {when}{}.",
        found.calls[0].subject(),
        found.last_input
    );
    explanation(&bench.sources, "a loop that goes on too long", &sentence, &found.calls)
}

fn describe_stop(bench: &Workbench, repeated: &Inspection, lead: &Lead) -> Option<Explanation> {
    // The older threads and processes are mostly waiting for the youngest.
    let calls = stacks(bench, repeated).pop()?;
    if is_busy(lead)
        && let Some(call) = runaway(&calls)
    {
        let sentence = format!(
            "{} makes a call that leads back to itself, and that was still going on when the program was stopped{}.",
            call.subject(),
            last_input(&repeated.seen)
        );
        return Some(explanation(
            &bench.sources,
            "a recursion that goes on too long",
            &sentence,
            std::slice::from_ref(call),
        ));
    }
    let (kind, doing) = match lead.end {
        End::Waiting => ("a read too many", "It was waiting for input"),
        End::Exceeded(Breach::Wall { .. }) => {
            ("a wait that does not end", "When time ran out it was asleep or blocked")
        }
        _ => ("work that goes on too long", "When it was stopped it was working"),
    };
    let preposition = if calls[0].place.is_some() { "at" } else { "in" };
    let mut sentence =
        format!("{doing} {preposition} {}{}.", calls[0].subject(), last_input(&repeated.seen));
    if is_busy(lead) && calls.len() > 1 {
        sentence += " What goes on too long may be a loop in one of its callers.";
    }
    Some(explanation(&bench.sources, kind, &sentence, &calls))
}

fn last_input(seen: &Observation) -> String {
    match seen.exchanges.last().map(|exchange| &exchange.reply) {
        Some(Reply::Line(line)) => format!(", after {} was typed", quoted(line)),
        Some(Reply::Keys(keys)) => format!(", after {} was pressed", quoted(&keys.source)),
        Some(Reply::Signal(signal)) => format!(", after {signal}"),
        Some(Reply::EndOfInput) => ", after the end of input".into(),
        None => String::new(),
    }
}

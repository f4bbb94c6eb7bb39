//! Judges what a call returned or raised, in the words that a teacher would use.

use std::sync::LazyLock;

use regex::Regex;

use super::matching::matches;
use super::mismatch::explain;
use super::sentence::look_alikes;
use super::values::{
    ValueDifference, ValueFlaw, brief, difference, is_in_another_order, side_by_side,
    string_matcher,
};
use crate::model::visible::{clipped, quoted};
use crate::model::{
    CallEnding, CallOutcome, End, Finding, GivenUp, Leniency, Observation, PythonValue, Raised,
    Rule, Trial, UnknownName, Verdict, closest, fixed_pattern,
};

/// Up to this length, two values are told apart at a glance.
const SHORT: usize = 40;

/// As Python says that a call does not fit what is called.
static BAD_CALL: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"(?<hidden>object is not callable)|^\S+\(\) (?:(?<class>takes no arguments)|takes (?<taken>\d+) \D+(?<given>\d+)|takes|missing|got)",
    )
});

/// "returned" and "return", unless the call ends with a value to look at, as in `account.balance`.
fn verbs(trial: &Trial) -> [&'static str; 2] {
    match &trial.invocation.call {
        Some(call)
            if !call.text.split('#').next().unwrap_or_default().trim_end().ends_with(')') =>
        {
            ["is", "be"]
        }
        _ => ["returned", "return"],
    }
}

fn code(text: &str) -> String {
    format!("`{}`", clipped(text.as_bytes(), 100))
}

fn wrong(message: String, cause: String) -> Finding {
    let mut finding = Finding::new(Verdict::WrongOutput, message);
    finding.evidence.cause = cause;
    finding
}

/// Completes a sentence about what the call did.
fn but_should(trial: &Trial) -> String {
    match trial.call_ending() {
        Some(CallEnding::Returns(Some(value))) => {
            format!(", but should {} {}", verbs(trial)[1], brief(value))
        }
        Some(CallEnding::Raises(kind)) => {
            format!(", but should raise {}", clipped(kind.as_bytes(), 80))
        }
        Some(CallEnding::Returns(None)) | None => String::new(),
    }
}

/// For a call that never came to its end, unless it was meant to raise that.
pub fn interruption(trial: &Trial, seen: &Observation) -> Option<Finding> {
    trial.invocation.call.as_ref()?;
    let raised = match (seen.call.as_ref().map(|call| (&call.outcome, &call.last)), seen.end) {
        (Some((Some(CallOutcome::Raised(raised)), _)), _) => raised,
        (Some((Some(CallOutcome::Invalid(reason)), _)), _) => {
            let reason = clipped(reason.as_bytes(), 200);
            let message = format!("The case's `call` cannot be run: {reason}.");
            return Some(Finding::new(Verdict::GraderError, message));
        }
        (Some((None, last)), End::Exited(_)) => {
            let message = format!("{} ended the program{}.", code(last), but_should(trial));
            return Some(Finding::new(Verdict::WrongOutput, message));
        }
        (None, End::Exited(code)) => {
            let message = format!("The program exited with {code} before the call could be made.");
            return Some(Finding::new(Verdict::WrongOutput, message));
        }
        _ => return None,
    };
    if let Some(CallEnding::Raises(kind)) = trial.call_ending()
        && raised.kinds.iter().any(|own| Some(&**own) == kind.rsplit('.').next())
        && raised.is_last
        && !never_ran(raised, kind)
    {
        return None;
    }
    Some(match &raised.lack {
        Some(lack) if raised.frames.is_empty() => {
            let message = absence(lack);
            wrong(message.clone(), message)
        }
        _ => exception(trial, raised),
    })
}

/// Whether the exception only says that the function is missing, or takes other arguments.
fn never_ran(raised: &Raised, wanted: &str) -> bool {
    let is_asked_for = raised.kind() == wanted;
    match raised.kind() {
        "NameError" => raised.frames.is_empty() || !is_asked_for,
        "AttributeError" => raised.frames.is_empty() && !is_asked_for,
        "TypeError" => raised.frames.is_empty() && BAD_CALL.is_match(&raised.message),
        _ => false,
    }
}

/// What Python's own words leave a beginner to guess.
fn likely_slip(raised: &Raised) -> Option<&'static str> {
    if !raised.frames.is_empty() {
        return None;
    }
    let found = BAD_CALL.captures(&raised.message)?;
    let count = |name| found.name(name)?.as_str().parse::<u64>().ok();
    if found.name("hidden").is_some() {
        Some("A variable with the same name as a function or a method hides it.")
    } else if found.name("class").is_some() {
        Some("The class has no `__init__`, with two underscores on each side.")
    } else if count("given")?.checked_sub(1) == count("taken") && found[0].contains('.') {
        Some("A method's first parameter must be `self`.")
    } else {
        None
    }
}

fn absence(lack: &UnknownName) -> String {
    let name = code(&lack.name);
    let lacks = match &lack.class {
        Some(class) => format!("The class {} has no {name}", code(class)),
        None => format!("The program does not define {name}"),
    };
    if let Some(given_up) = &lack.given_up {
        format!("{lacks}, because {}.", why_unset(given_up))
    } else if let Some(line) = lack.defined_at {
        let place = if lack.class.is_some() {
            "is not directly inside it"
        } else {
            "is inside something else"
        };
        format!("{lacks}: the one on line {line} {place}. Check its indentation.")
    } else if let Some(nearest) = closest(&lack.name, lack.known.iter().map(String::as_str)) {
        format!("{lacks}, but has {}. Check the spelling.", code(nearest))
    } else {
        format!("{lacks}.")
    }
}

fn why_unset(GivenUp { line, kind, message }: &GivenUp) -> String {
    match kind.as_deref() {
        None => format!("line {line} asks for input, and so is not run for a call"),
        Some("SystemExit") => format!("line {line} exits"),
        Some(kind) => format!("line {line} fails with {}", described(kind, message)),
    }
}

fn described(kind: &str, message: &str) -> String {
    let kind = clipped(kind.as_bytes(), 80);
    if message.is_empty() { kind } else { format!("{kind} ({})", clipped(message.as_bytes(), 200)) }
}

fn exception(trial: &Trial, raised: &Raised) -> Finding {
    let place = raised.frames.last().map_or(String::new(), |frame| {
        let file = frame.path.rsplit('/').next().unwrap_or_default();
        format!(" on line {} of {}", frame.line, clipped(file.as_bytes(), 100))
    });
    let has_input = trial.is_dialogue() || trial.invocation.stdin.is_some();
    let deed = match raised.kind() {
        "SystemExit" => "ended the program".into(),
        "EOFError" if has_input => "asked for more input than there is".into(),
        "EOFError" => "asked for input".into(),
        kind => format!("raised {}", described(kind, &raised.message)),
    };
    let due = match trial.call_ending() {
        _ if !raised.is_last => String::new(),
        Some(CallEnding::Raises(kind)) if kind == raised.kind() => {
            ", before the function could start".into()
        }
        _ => but_should(trial),
    };
    let slip = likely_slip(raised).map(|words| format!(" {words}")).unwrap_or_default();
    let message = format!("{} {deed}{place}{due}.{slip}", code(&raised.statement));
    let cause =
        if place.is_empty() { deed } else { format!("{}{place}", described(raised.kind(), "")) };
    let mut notes = Vec::new();
    if raised.kind() == "EOFError" && !has_input {
        notes.push("Nothing is typed here: a function gets its values as arguments.".into());
    }
    if let Some(UnknownName { name, given_up: Some(given_up), .. }) = &raised.lack {
        notes.push(format!("{} is not set, because {}.", code(name), why_unset(given_up)));
    }
    wrong(message, cause).noting(notes)
}

pub fn value_fault(trial: &Trial, seen: &Observation) -> Option<Finding> {
    let report = seen.call.as_ref()?;
    if report.outcome.is_none() && trial.call_ending().is_some() {
        let message =
            format!("{} is waiting for more input{}.", code(&report.last), but_should(trial));
        return Some(Finding::new(Verdict::NeedsInput, message));
    }
    let CallOutcome::Returned(actual) = report.outcome.as_ref()? else { return None };
    let (call, function) = (code(&report.last), code(report.last.split('(').next()?));
    let [returned, should] = verbs(trial);
    let plain = format!("{call} {returned} {}{}.", brief(actual), but_should(trial));
    let CallEnding::Returns(Some(expected)) = trial.call_ending()? else {
        return Some(wrong(plain, format!("{function} raises nothing")));
    };
    let ValueDifference { path, flaw } = difference(expected, actual, &trial.leniency)?;
    let is_short = [expected, actual].iter().all(|value| value.to_string().len() <= SHORT);
    let whose = if path.is_empty() { "that".into() } else { format!("whose {path}") };
    let looks_alike = matches!(
        flaw,
        ValueFlaw::Other { expected: PythonValue::Str(due), actual: PythonValue::Str(own) }
            if look_alikes(own.as_bytes(), due.as_bytes(), false).is_some()
    );
    let message = match flaw {
        _ if *actual == PythonValue::None && should == "return" => {
            let advice = why_nothing(expected, &seen.stdout, &trial.leniency);
            return Some(wrong(format!("{plain} {advice}"), format!("{function} returns None")));
        }
        ValueFlaw::Other { expected: due, actual: own } if due.kind() != own.kind() => {
            let cause = format!("{function} gives {} for {}", own.kind(), due.kind());
            let [own, due] = side_by_side(own, due);
            let message = if path.is_empty() {
                format!("{call} {returned} {own}, but should {should} {due}.")
            } else {
                format!(
                    "{call} {returned} a {} {whose} is {own}, but should be {due}.",
                    actual.kind()
                )
            };
            return Some(wrong(message, cause));
        }
        _ if is_short && !looks_alike => plain,
        ValueFlaw::Other { expected: PythonValue::Str(due), actual: PythonValue::Str(own) }
            if path.is_empty() || looks_alike || due.len().max(own.len()) > SHORT =>
        {
            let part = if path.is_empty() {
                "the string".into()
            } else {
                format!("{path} of the {}", actual.kind())
            };
            let subject = format!("{part} that {call} returned");
            return Some(explain(&subject, &string_matcher(due, &trial.leniency), own.as_bytes()));
        }
        ValueFlaw::Other { .. } if path.is_empty() => plain,
        ValueFlaw::Other { expected: due, actual: own } => {
            let [own, due] = side_by_side(own, due);
            format!("{call} {returned} a {} {whose} is {own}, but should be {due}.", actual.kind())
        }
        ValueFlaw::Contents(words) => {
            format!("{call} {returned} a {} {whose} {words}.", actual.kind())
        }
    };
    let mut finding = wrong(message.clone(), message);
    if is_in_another_order(expected, actual) {
        finding.message += " The items are right, but their order is not.";
    }
    Some(finding)
}

fn why_nothing(expected: &PythonValue, printed: &[u8], leniency: &Leniency) -> String {
    let text = match expected {
        PythonValue::Str(text) => text.clone(),
        other => other.to_string(),
    };
    let mut matcher = leniency.matcher(Rule::Contains(text.clone()));
    // So that numbers are read whole, and by their value.
    matcher.tolerance.absolute.get_or_insert(0.0);
    if printed.trim_ascii().is_empty() {
        "A function gives None when it ends without returning a value.".into()
    } else if !text.trim().is_empty() && matches(&matcher, printed) {
        let kind = if expected.kind() == "bool" { "value" } else { expected.kind() };
        format!("It printed that {kind}: return it.")
    } else {
        format!("It printed {}, but to print is not to return.", quoted(printed.trim_ascii()))
    }
}

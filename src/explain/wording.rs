//! Puts what was found into a sentence, with the source and the calls beside it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::defect::{Defect, DefectKind};
use super::sources::{Call, OwnSources};
use crate::model::visible::clipped;
use crate::model::{Explanation, fixed_pattern};

const MOST_CALLS: usize = 6;
const MOST_WARNINGS: usize = 3;
/// This many calls from one line are taken for a recursion that has run away.
const RUNAWAY: usize = 4;

impl Call {
    /// What a sentence calls it.
    pub fn subject(&self) -> String {
        match &self.place {
            Some(place) => place.to_string(),
            None => format!("the function `{}`", self.function),
        }
    }
}

/// `calls` start with the one that the sentence is about.
pub fn explanation(
    sources: &OwnSources,
    kind: &str,
    sentence: &str,
    calls: &[Call],
) -> Explanation {
    let sentence = match sentence.strip_prefix("the ") {
        Some(rest) => format!("The {rest}"),
        None => sentence.into(),
    };
    let mut calls = calls.to_vec();
    calls.dedup();
    let name = |call: &Call| match (&call.place, &*call.function) {
        (Some(place), "") => place.to_string(),
        (Some(place), function) => format!("{function} at {place}"),
        (None, function) => function.into(),
    };
    // A lone call is in the sentence already.
    let chain = if calls.len() > 1 { &calls[..] } else { &[] };
    Explanation {
        kind: clipped(kind.as_bytes(), 80),
        sentence: clipped(sentence.as_bytes(), 600),
        listings: calls
            .iter()
            .take(1)
            .flat_map(|call| &call.place)
            .map(|place| sources.listing(place, true))
            .collect(),
        calls: chain
            .iter()
            .take(MOST_CALLS)
            .map(|call| clipped(name(call).as_bytes(), 200))
            .collect(),
        ..Explanation::default()
    }
}

/// For an error that was seen before a failure, which it need not have caused.
pub fn on_the_way(sources: &OwnSources, defect: &Defect) -> Option<Explanation> {
    Some(Explanation { is_on_the_way: true, ..describe(sources, defect)? })
}

/// `None` if no frame of it is the student's.
pub fn describe(sources: &OwnSources, defect: &Defect) -> Option<Explanation> {
    let calls = sources.calls(&defect.stack);
    if defect.kind == DefectKind::StackOverflow
        && let Some(call) = runaway(&calls)
    {
        let sentence = format!(
            "{} makes a call that leads back to itself, until the stack overflows.",
            call.subject()
        );
        return Some(explanation(
            sources,
            &defect.kind.to_string(),
            &sentence,
            std::slice::from_ref(call),
        ));
    }
    let own = calls.first()?;
    let mut sentence = own.subject();
    if let Some(function) = library_call(sources, defect, own) {
        sentence += &format!(" calls `{function}`, which");
    }
    sentence += &format!(" {}", defect.deed);
    let mut related = Vec::new();
    for (words, stack) in &defect.related {
        if let Some(place) = sources.calls(stack).into_iter().next().and_then(|call| call.place) {
            sentence +=
                &format!("{} {words} {place}", if related.is_empty() { "," } else { " and" });
            related.push(place);
        }
    }
    related.dedup();
    let mut explained = explanation(sources, &defect.kind.to_string(), &(sentence + "."), &calls);
    related.retain(|place| !explained.listings.iter().any(|listing| listing.shows(place)));
    if own.place.is_some() {
        explained.listings.extend(related.iter().map(|place| sources.listing(place, false)));
    }
    Some(explained)
}

/// Where the stack happens to run out varies, but the call that fills it does not.
pub fn runaway(calls: &[Call]) -> Option<&Call> {
    let mut counts = BTreeMap::new();
    calls.iter().for_each(|call| *counts.entry(call).or_insert(0) += 1);
    counts.into_iter().find(|&(_, count)| count >= RUNAWAY).map(|(call, _)| call)
}

/// The library function in which it happened, if the student's line is seen to call that.
fn library_call(sources: &OwnSources, defect: &Defect, own: &Call) -> Option<String> {
    if matches!(
        defect.kind,
        DefectKind::BadFree
            | DefectKind::Leak
            | DefectKind::Assertion
            | DefectKind::Abort
            | DefectKind::StackOverflow
            | DefectKind::UnsetOutput
            | DefectKind::UnsetExitCode
    ) {
        return None;
    }
    let line = sources.line(own.place.as_ref()?)?;
    let inner = defect.stack.iter().take_while(|frame| sources.call(frame).is_none()).last()?;
    // Such as `__interceptor_strlen`, `__strlen_avx2` or `std::vector::at`.
    let mut words = inner.function.split(['_', ':']).filter(|word| !word.is_empty());
    words.find(|word| calls_function(&line, word)).map(Into::into)
}

pub fn calls_function(line: &str, name: &str) -> bool {
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    line.match_indices(name).any(|(at, _)| {
        !line[..at].ends_with(is_in_a_name) && line[at + name.len()..].trim_start().starts_with('(')
    })
}

/// Adds what the compiler said, in `log`, of the lines that the explanation is about.
pub fn add_warnings(sources: &OwnSources, log: &str, explanation: &mut Explanation) {
    static WARNING: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r"(?m)^(.+?):(\d+):\d+: warning: (.*?)(?: \[-W[^\]]*\])?$"));
    for found in WARNING
        .captures_iter(log)
        .filter(|found| !found[3].contains("unused") && !found[3].contains("signedness"))
    {
        let places = explanation.listings.iter().map(|listing| &listing.place);
        let mut on_that_line = places.filter(|place| place.line.to_string() == found[2]);
        let path = found[1].trim_start_matches("../");
        let Some(place) =
            on_that_line.find(|place| sources.find(path).as_ref() == Some(&place.file))
        else {
            continue;
        };
        let warning = format!("{place}: {}", clipped(found[3].as_bytes(), 200));
        if explanation.warnings.len() < MOST_WARNINGS && !explanation.warnings.contains(&warning) {
            explanation.warnings.push(warning);
        }
    }
}

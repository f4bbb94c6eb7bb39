//! The cards of the common mistakes.

use std::collections::HashSet;

use super::statistics::{has_failed, verdicts_on};
use crate::model::{Class, DiffLine, Excerpt, Mistake, Toll, Verdict};
use crate::report::html::names::Name;
use crate::report::html::text::{Prose, anchor, prose, quoting_prose};
use crate::report::phrases::is_about_the_case;

const EXCERPT_LINES: usize = 12;

pub struct Mistakes<'a> {
    pub cards: Vec<MistakeCard<'a>>,
    pub lesser: Vec<MistakeHeading<'a>>,
    /// Why there is no card, if there is none.
    pub why_none: &'static str,
}

pub struct MistakeHeading<'a> {
    pub title: &'a str,
    /// What to search the grid for, to find all who failed there.
    pub search: &'a str,
    pub toll: Toll,
}

pub struct MistakeCard<'a> {
    pub heading: MistakeHeading<'a>,
    pub anchor: String,
    pub description: Option<Prose>,
    pub ways: Vec<WayView<'a>>,
    /// These two are of the first way.
    pub diff: &'a [DiffLine],
    pub excerpt: Option<Excerpt>,
    /// Those who failed in none of the ways that are shown.
    pub others: Vec<Name<'a>>,
    /// How many fail the case too, through a mistake that is counted at another.
    pub counted_elsewhere: usize,
}

pub struct WayView<'a> {
    pub verdict: Verdict,
    pub message: Prose,
    pub kind: &'a str,
    pub students: Vec<Name<'a>>,
}

impl<'a> Mistakes<'a> {
    pub fn new(class: &'a Class, names: &[Name<'a>]) -> Self {
        Self {
            cards: class.mistakes.iter().map(|one| MistakeCard::new(class, one, names)).collect(),
            lesser: class
                .lesser_mistakes
                .iter()
                .map(|&toll| MistakeHeading::new(class, toll))
                .collect(),
            why_none: why_none(class),
        }
    }
}

fn why_none(class: &Class) -> &'static str {
    let verdicts: HashSet<Verdict> =
        class.rows.iter().flat_map(|row| row.verdicts.iter().flatten().copied()).collect();
    let has_failure = verdicts.iter().any(|&verdict| has_failed(verdict));
    if !has_failure && !verdicts.contains(&Verdict::Pass) {
        "No case has been judged, so nothing is known of the class's mistakes."
    } else if verdicts.contains(&Verdict::GraderError) {
        "No points were lost on the cases that were judged, but some were not judged."
    } else if has_failure {
        "Nobody lost points on a case that the grader runs."
    } else {
        "Nobody failed a case."
    }
}

impl<'a> MistakeHeading<'a> {
    fn new(class: &'a Class, toll: Toll) -> Self {
        match toll.case.map(|case| &class.case_ids[case]) {
            Some(id) => Self { title: id, search: id, toll },
            None => Self { title: "The build", search: "build-failed", toll },
        }
    }
}

impl<'a> MistakeCard<'a> {
    fn new(class: &'a Class, mistake: &'a Mistake, names: &[Name<'a>]) -> Self {
        let Mistake { example, made_by, ways, toll } = mistake;
        let way = |way: &'a crate::model::Way| WayView {
            verdict: way.verdict,
            message: quoting_prose(&way.message),
            kind: &way.kind,
            students: way.made_by.iter().map(|&row| names[row]).collect(),
        };
        let in_a_way: HashSet<&usize> = ways.iter().flat_map(|way| &way.made_by).collect();
        let others = made_by.iter().filter(|row| !in_a_way.contains(row));
        let verdicts = toll.case.into_iter().flat_map(|case| verdicts_on(class, case));
        let failed = verdicts.filter(|&verdict| has_failed(verdict)).count();
        let has_description = is_about_the_case(example) && !example.description.is_empty();
        let diff = &example.evidence.diff;
        Self {
            heading: MistakeHeading::new(class, *toll),
            anchor: anchor(&example.id),
            description: if has_description { Some(prose(&example.description)) } else { None },
            ways: ways.iter().map(way).collect(),
            diff,
            excerpt: if diff.is_empty() {
                example.evidence.excerpts.first().map(shortened)
            } else {
                None
            },
            others: others.map(|&row| names[row]).collect(),
            counted_elsewhere: failed.saturating_sub(made_by.len()),
        }
    }
}

/// A log starts with its error, and a transcript ends with its fault.
fn shortened(Excerpt { title, lines }: &Excerpt) -> Excerpt {
    if lines.len() <= EXCERPT_LINES {
        return Excerpt { title: title.clone(), lines: lines.clone() };
    }
    let is_transcript = lines.iter().flatten().any(|span| span.marked);
    let (from, part) =
        if is_transcript { (lines.len() - EXCERPT_LINES, "end") } else { (0, "start") };
    Excerpt { title: format!("{title} (its {part})"), lines: lines[from..][..EXCERPT_LINES].into() }
}

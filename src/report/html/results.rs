//! What the feedback page and the staff page both say of a report.

use super::failure::{Explained, FailureView};
use super::sources::Sources;
use super::text::{Prose, anchor, quoting_prose};
use crate::model::{CaseResult, FileChange, Report, Verdict};
use crate::report::annotations::{Thread, threads};
use crate::report::priority::{Ranked, ranked};
use crate::report::{phrases, remarks};
use crate::score;

pub struct ResultsView<'a> {
    pub score: String,
    pub is_final: bool,
    pub tally: String,
    pub remarks: Vec<Prose>,
    pub groups: Vec<GroupView<'a>>,
    pub fixes: &'a [FileChange],
    /// The costliest first.
    pub cards: Vec<CauseCard<'a>>,
    pub asides: Vec<Explained<'a>>,
    pub threads: Vec<Thread<'a>>,
    pub footer: String,
}

impl<'a> ResultsView<'a> {
    pub fn new(report: &'a Report, sources: &Sources) -> Self {
        let card =
            |one: &Ranked<'a>| CauseCard::new(one, phrases::command(report, &one.cause), sources);
        Self {
            score: phrases::score(report),
            is_final: score::is_final(report) && report.score.is_some(),
            tally: phrases::tally(&report.cases),
            remarks: remarks::remarks(report).map(|remark| quoting_prose(&remark)).collect(),
            groups: report.groups().map(GroupView::new).collect(),
            fixes: &report.fixes,
            cards: ranked(report).iter().map(card).collect(),
            asides: report.asides.iter().map(|aside| Explained::new(aside, sources)).collect(),
            threads: threads(report),
            footer: format!("{} {}", phrases::suite_choice(report), phrases::confinement(report)),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Passed,
    Failed,
    Skipped,
    Unjudged,
}

impl Mark {
    fn of(case: &CaseResult) -> Self {
        match case.verdict {
            Verdict::Pass => Self::Passed,
            Verdict::Skipped => Self::Skipped,
            Verdict::GraderError => Self::Unjudged,
            _ => Self::Failed,
        }
    }
}

pub struct GroupView<'a> {
    pub name: &'a str,
    pub mark: Mark,
    pub tally: String,
    pub fraction: String,
    pub cases: Vec<CaseLine<'a>>,
}

pub struct CaseLine<'a> {
    pub case: &'a CaseResult,
    pub mark: Mark,
    pub anchor: String,
    /// Why it was skipped.
    pub reason: Prose,
    pub fraction: String,
}

impl<'a> GroupView<'a> {
    fn new(cases: &'a [CaseResult]) -> Self {
        let is_lost = |case: &CaseResult| case.costs_points() && Mark::of(case) == Mark::Failed;
        let mark = if cases.iter().any(is_lost) {
            Mark::Failed
        } else if cases.iter().any(|case| Mark::of(case) == Mark::Unjudged) {
            Mark::Unjudged
        } else if cases.iter().all(|case| Mark::of(case) == Mark::Skipped) {
            Mark::Skipped
        } else {
            Mark::Passed
        };
        let line = |case: &'a CaseResult| CaseLine {
            case,
            mark: Mark::of(case),
            anchor: anchor(&case.id),
            reason: quoting_prose(if case.verdict.is_failure() { "" } else { &case.message }),
            fraction: phrases::case_fraction(case),
        };
        Self {
            name: cases[0].place().0,
            mark,
            tally: phrases::tally(cases),
            fraction: phrases::group_fraction(cases),
            cases: cases.iter().map(line).collect(),
        }
    }
}

/// The failures that read alike.
pub struct CauseCard<'a> {
    pub verdict: Verdict,
    pub cost: String,
    pub example: FailureView<'a>,
    pub likeness: String,
    /// Each keeps its own evidence, folded away, as each mark must be defensible.
    pub others: Vec<FailureView<'a>>,
    /// The anchors of the other cases, where none of them ran and so none has evidence.
    pub unrun: Vec<String>,
}

impl<'a> CauseCard<'a> {
    fn new(one @ Ranked { cause, .. }: &Ranked<'a>, command: &str, sources: &Sources) -> Self {
        let mut card = Self {
            verdict: cause.example.verdict,
            cost: phrases::cost(one),
            likeness: phrases::likeness(cause),
            example: FailureView::new(cause.example, command, sources),
            others: Vec::new(),
            unrun: Vec::new(),
        };
        for case in &cause.others {
            if phrases::is_about_the_case(case) {
                card.others.push(FailureView::new(case, command, sources));
            } else {
                card.unrun.push(anchor(&case.id));
            }
        }
        card
    }
}

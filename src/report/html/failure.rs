//! One failure, ready for a template.

use super::sources::Sources;
use super::text::{Prose, anchor, prose, quoting_prose};
use crate::model::{CaseResult, DiffLine, Excerpt, Explanation, Listing};
use crate::report::phrases::{advice, commands, hint, is_about_the_case, message};

pub struct FailureView<'a> {
    pub id: &'a str,
    pub anchor: String,
    /// Whether this shows what the student cannot see.
    pub is_hidden: bool,
    pub description: Option<Prose>,
    pub message: Prose,
    pub explanation: Option<Explained<'a>>,
    pub side_finding: Option<Explained<'a>>,
    pub diff: &'a [DiffLine],
    pub excerpts: &'a [Excerpt],
    pub advice: Vec<Prose>,
    pub hint: Option<Prose>,
    /// Each with its label.
    pub commands: Vec<(&'static str, String)>,
}

impl<'a> FailureView<'a> {
    /// `command` grades the target again, or is empty.
    pub fn new(case: &'a CaseResult, command: &str, sources: &Sources) -> Self {
        let evidence = &case.evidence;
        let own = |text: &str| {
            if is_about_the_case(case) && !text.is_empty() { Some(prose(text)) } else { None }
        };
        Self {
            id: &case.id,
            anchor: anchor(&case.id),
            is_hidden: case.hidden && is_about_the_case(case) && !case.message.is_empty(),
            description: own(&case.description),
            message: quoting_prose(message(case)),
            explanation: case.traced_cause().map(|one| Explained::new(one, sources)),
            side_finding: case.side_finding().map(|one| Explained::new(one, sources)),
            diff: &evidence.diff,
            excerpts: &evidence.excerpts,
            advice: advice(case).iter().map(|note| quoting_prose(note)).collect(),
            hint: own(&hint(case)),
            commands: commands(command, case),
        }
    }
}

pub struct Explained<'a> {
    pub sentence: Option<Prose>,
    pub listings: Vec<Quotation<'a>>,
    pub calls: Option<Prose>,
    pub warnings: Vec<Prose>,
    pub is_hidden: bool,
}

pub struct Quotation<'a> {
    pub listing: &'a Listing,
    /// Of the same line in the whole source, where the page has that.
    pub anchor: Option<String>,
}

impl<'a> Explained<'a> {
    pub fn new(explanation: &'a Explanation, sources: &Sources) -> Self {
        let calls = &explanation.calls;
        let quote = |listing| Quotation { listing, anchor: sources.anchor(listing) };
        Self {
            sentence: Some(&*explanation.sentence).filter(|it| !it.is_empty()).map(quoting_prose),
            listings: explanation.listings.iter().map(quote).collect(),
            is_hidden: explanation.is_hidden,
            calls: if calls.is_empty() {
                None
            } else {
                Some(quoting_prose(&calls.join(", called by ")))
            },
            warnings: explanation.warnings.iter().map(|warning| quoting_prose(warning)).collect(),
        }
    }
}

//! What a piece of output must be.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use regex::bytes::Regex;

#[derive(Clone, Debug)]
pub struct Matcher {
    pub rule: Rule,
    /// What a student is told to expect, in place of the rule.
    pub shown: Option<String>,
    pub tolerance: Option<f64>,
    pub ignore: Vec<Ignore>,
}

#[derive(Clone, Debug, Hash)]
pub enum Rule {
    Equals(Arc<[u8]>),
    /// The path is from the suite's folder.
    File {
        path: String,
        bytes: Arc<[u8]>,
    },
    StartsWith(String),
    EndsWith(String),
    Contains(String),
    Regex(Pattern),
    Search(Pattern),
    OneOf(Vec<Matcher>),
    Any,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    /// As the teacher wrote it, before any anchors were added.
    pub source: String,
    pub compiled: Regex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ignore {
    TrailingSpace,
    BlankLines,
    SpaceAmount,
    AllSpace,
    Case,
    Control,
    NonNumbers,
}

impl Ignore {
    pub const NAMES: [(&str, Self); 7] = [
        ("trailing-space", Self::TrailingSpace),
        ("blank-lines", Self::BlankLines),
        ("space-amount", Self::SpaceAmount),
        ("all-space", Self::AllSpace),
        ("case", Self::Case),
        ("control", Self::Control),
        ("non-numbers", Self::NonNumbers),
    ];
}

impl Matcher {
    pub fn new(rule: Rule) -> Self {
        Self { rule, shown: None, tolerance: None, ignore: Vec::new() }
    }

    /// The whole expected text, if the rule gives one.
    pub fn whole_text(&self) -> Option<&[u8]> {
        match &self.rule {
            Rule::Equals(bytes) | Rule::File { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    /// The same options, for another whole text.
    pub fn expecting(&self, text: &[u8]) -> Self {
        Self { rule: Rule::Equals(text.into()), ..self.clone() }
    }
}

impl Hash for Matcher {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.rule, &self.shown, self.tolerance.map(f64::to_bits), &self.ignore).hash(state);
    }
}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.source.hash(state);
    }
}

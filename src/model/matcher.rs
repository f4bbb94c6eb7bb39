//! What a piece of output must be.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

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
    builder: RegexBuilder,
    /// A pattern as short as `\w{20}` takes a megabyte, so a large one waits until it is used.
    compiled: Arc<OnceLock<Option<Regex>>>,
}

impl Pattern {
    /// `anchored` is what is compiled for `source`.
    pub fn new(source: &str, anchored: &str, ignore_case: bool) -> Result<Self, regex::Error> {
        const LARGEST_KEPT: usize = 32 << 10;
        let mut builder = RegexBuilder::new(anchored);
        builder.case_insensitive(ignore_case);
        let compiled = match builder.clone().size_limit(LARGEST_KEPT).build() {
            Ok(small) => OnceLock::from(Some(small)),
            Err(_) => builder.build().map(|_| OnceLock::new())?,
        };
        Ok(Self { source: source.into(), builder, compiled: compiled.into() })
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        let compiled = self.compiled.get_or_init(|| self.builder.build().ok());
        compiled.as_ref().expect("it was compiled once when it was loaded").is_match(text)
    }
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

    /// Whether the expected text has this in it.
    pub fn mentions(&self, part: &str) -> bool {
        match &self.rule {
            Rule::Equals(bytes) | Rule::File { bytes, .. } => {
                memchr::memmem::find(bytes, part.as_bytes()).is_some()
            }
            Rule::StartsWith(text) | Rule::EndsWith(text) | Rule::Contains(text) => {
                text.contains(part)
            }
            Rule::Regex(pattern) | Rule::Search(pattern) => {
                pattern.source.replace('\\', "").contains(part)
            }
            Rule::OneOf(choices) => choices.iter().any(|choice| choice.mentions(part)),
            Rule::Any => false,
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

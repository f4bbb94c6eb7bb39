//! What a piece of output must be.

use std::sync::{Arc, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;

use super::{TokenRules, Tolerance};

#[derive(Clone, Debug, Serialize)]
pub struct Matcher {
    pub rule: Rule,
    /// What a student is told to expect, in place of the rule.
    pub shown: Option<String>,
    pub tolerance: Tolerance,
    pub ignore: Vec<Ignore>,
    pub drop_lines: Option<Pattern>,
    /// In place of those three, for a whole text.
    pub kattis: Option<TokenRules>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Rule {
    Equals(#[serde(serialize_with = "super::content::as_bytes")] Arc<[u8]>),
    /// The path is from the suite's folder.
    File {
        path: String,
        #[serde(serialize_with = "super::content::as_bytes")]
        bytes: Arc<[u8]>,
        /// Its CR LF may then have been meant, and passes too.
        is_from_windows: bool,
    },
    StartsWith(String),
    EndsWith(String),
    Contains(String),
    Regex(Pattern),
    Search(Pattern),
    /// JavaScript's pattern is found in the trimmed text. It is compiled for `in_units`.
    ClassroomRegex(Pattern),
    OneOf(Vec<Matcher>),
    AllOf(Vec<Matcher>),
    Not(Box<Matcher>),
    /// In lower-case hexadecimal.
    Sha256(String),
    /// The text ends with these words, whatever their case and whatever lies between them.
    LastWords(String),
    /// The text's numbers are these, read and compared as Moodle's VPL does.
    VplNumbers(String),
    /// There is no such file.
    Absent,
    Any,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pattern {
    /// As the teacher wrote it, before any anchors were added.
    pub source: String,
    /// Set where the suite's `compare` gives the options, which the pattern was not written for.
    pub may_match_as_printed: bool,
    #[serde(skip)]
    builder: Arc<RegexBuilder>,
    /// A pattern as short as `\w{20}` takes a megabyte, so a large one waits until it is used.
    #[serde(skip)]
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
        let (builder, compiled) = (builder.into(), compiled.into());
        Ok(Self { source: source.into(), may_match_as_printed: false, builder, compiled })
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        let compiled = self.compiled.get_or_init(|| self.builder.build().ok());
        compiled.as_ref().expect("it was compiled once when it was loaded").is_match(text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Ignore {
    TrailingSpace,
    BlankLines,
    SpaceAmount,
    AllSpace,
    Case,
    Control,
    NonNumbers,
    LineOrder,
    Punctuation,
    OuterSpace,
}

impl Matcher {
    pub fn new(rule: Rule) -> Self {
        Self {
            rule,
            shown: None,
            tolerance: Tolerance::default(),
            ignore: Vec::new(),
            drop_lines: None,
            kattis: None,
        }
    }

    /// The whole expected text, if the rule gives one.
    pub fn whole_text(&self) -> Option<&[u8]> {
        match &self.rule {
            Rule::Equals(bytes) | Rule::File { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    /// Whether a line may differ from the expected one.
    pub fn is_lenient(&self) -> bool {
        !self.ignore.is_empty() || self.tolerance.is_given() || self.kattis.is_some()
    }

    /// Whether it is sure that no text which starts so will pass.
    pub fn rules_out(&self, start: &[u8]) -> bool {
        let is_strict = !self.is_lenient() && self.drop_lines.is_none();
        // An escape may be a question to the terminal, which is taken out of the text.
        is_strict
            && !start.contains(&0x1b)
            && !matches!(self.rule, Rule::File { is_from_windows: true, .. })
            && self.whole_text().is_some_and(|text| !text.starts_with(start))
    }

    /// Whether one text alone passes, give or take the options, so that `bless` can bring it up to date.
    pub fn is_exact(&self) -> bool {
        matches!(self.rule, Rule::Equals(_) | Rule::File { .. } | Rule::Sha256(_))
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
            Rule::Regex(pattern) | Rule::Search(pattern) | Rule::ClassroomRegex(pattern) => {
                pattern.source.replace('\\', "").contains(part)
            }
            Rule::OneOf(choices) | Rule::AllOf(choices) => {
                choices.iter().any(|choice| choice.mentions(part))
            }
            _ => false,
        }
    }

    /// The same options, for another whole text.
    pub fn expecting(&self, text: &[u8]) -> Self {
        Self { rule: Rule::Equals(text.into()), ..self.clone() }
    }
}

//! The options that `compare` gives, and which of them each rule can take.

use serde::Serialize;

use super::{Ignore, Matcher, Pattern, Rule, Tolerance};

/// What is `None` has not been said, and so may come from further out.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Leniency {
    pub tolerance: Tolerance,
    pub ignore: Option<Vec<Ignore>>,
    pub drop_lines: Option<Pattern>,
}

impl Leniency {
    pub fn ignores(&self, option: Ignore) -> bool {
        self.ignore.as_ref().is_some_and(|all| all.contains(&option))
    }

    /// With what it leaves unsaid taken from `outer`.
    pub fn over(&self, mut outer: Self) -> Self {
        if self.ignore.as_ref().is_some_and(Vec::is_empty) {
            // That is how one asks for an exact comparison.
            outer = Self::default();
        } else if self.ignores(Ignore::LineOrder) {
            // Lines cannot be sorted when their numbers may be off.
            outer.tolerance = Tolerance::default();
        } else if self.tolerance.is_given() {
            outer.heed(Ignore::LineOrder);
        }
        Self {
            tolerance: Tolerance {
                absolute: self.tolerance.absolute.or(outer.tolerance.absolute),
                relative: self.tolerance.relative.or(outer.tolerance.relative),
            },
            ignore: self.ignore.clone().or(outer.ignore),
            drop_lines: self.drop_lines.clone().or(outer.drop_lines),
        }
    }

    /// Stops ignoring this.
    pub fn heed(&mut self, option: Ignore) {
        if let Some(all) = &mut self.ignore {
            all.retain(|&other| other != option);
        }
    }

    /// Without what the rule cannot take, or what would leave nothing of its text.
    pub fn suited_to(&self, rule: &Rule) -> Self {
        let mut suited = self.clone();
        let text = match rule {
            Rule::Equals(bytes) | Rule::File { bytes, .. } => &**bytes,
            Rule::StartsWith(part) | Rule::EndsWith(part) | Rule::Contains(part) => {
                suited.heed(Ignore::LineOrder);
                if !part.contains(|letter: char| letter.is_ascii_digit()) {
                    suited.heed(Ignore::NonNumbers);
                }
                if !part.contains(char::is_alphanumeric) {
                    suited.ignore = None;
                }
                part.as_bytes()
            }
            Rule::Regex(_) | Rule::Search(_) | Rule::ClassroomRegex(_) | Rule::Sha256(_) => {
                return Self { tolerance: Tolerance::default(), ..suited };
            }
            // The first two are lenient in their own way, and the parts of others take their own.
            Rule::LastWords(_)
            | Rule::VplNumbers(_)
            | Rule::OneOf(_)
            | Rule::AllOf(_)
            | Rule::Not(_)
            | Rule::Absent
            | Rule::Any => return Self { drop_lines: suited.drop_lines, ..Self::default() },
        };
        let is_a_sign = |byte: &u8| byte.is_ascii_punctuation() || byte.is_ascii_whitespace();
        if !text.is_empty() && text.iter().all(is_a_sign) {
            suited.heed(Ignore::Punctuation);
        }
        suited
    }

    /// For text that must not be there, which more leniency would find where it is not.
    pub fn negated(&self) -> Self {
        let mut ignore = self.ignore.clone();
        if let Some(all) = &mut ignore {
            all.retain(|option| {
                matches!(option, Ignore::Case | Ignore::Control | Ignore::TrailingSpace)
            });
        }
        Self { tolerance: Tolerance::default(), ignore, drop_lines: self.drop_lines.clone() }
    }

    /// For a rule that has no options of its own.
    pub fn matcher(&self, rule: Rule) -> Matcher {
        self.suited_to(&rule).applied_to(rule)
    }

    pub fn applied_to(self, rule: Rule) -> Matcher {
        let Self { tolerance, ignore, drop_lines } = self;
        Matcher { tolerance, ignore: ignore.unwrap_or_default(), drop_lines, ..Matcher::new(rule) }
    }
}

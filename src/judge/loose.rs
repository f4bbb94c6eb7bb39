//! The two loose comparisons of Moodle's VPL, oddities and all, so that its cases keep their marks.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::model::fixed_pattern;

static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"(?-u)[-+.0-9][-+.0-9eE]*"));
/// A sign with no digits is 0 there, and so is an exponent with none.
static WHOLE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"(?-u)\A[-+]?[0-9]*\z"));
static FRACTION: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(r"(?-u)\A(?:[-+]\.|[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]*)?)\z")
});
const CLOSE_ENOUGH: f64 = 1e-4;

#[derive(Clone, Copy)]
enum VplNumber {
    Whole(i64),
    Fraction(f64),
}

impl VplNumber {
    fn read(bytes: &[u8]) -> Option<Self> {
        let value = || str::from_utf8(bytes).ok()?.parse::<f64>().ok();
        if WHOLE.is_match(bytes) {
            let exact = str::from_utf8(bytes).ok()?.parse().ok();
            Some(Self::Whole(exact.unwrap_or_else(|| value().unwrap_or(0.0) as i64)))
        } else if FRACTION.is_match(bytes) {
            Some(Self::Fraction(value().unwrap_or(0.0).clamp(f64::MIN, f64::MAX)))
        } else {
            None
        }
    }

    fn accepts(self, found: Self) -> bool {
        match (self, found) {
            (Self::Whole(wanted), Self::Whole(found)) => wanted == found,
            (Self::Whole(_), Self::Fraction(_)) => false,
            (_, Self::Whole(found)) => self.accepts(Self::Fraction(found as f64)),
            (Self::Fraction(0.0), Self::Fraction(found)) => found.abs() < CLOSE_ENOUGH,
            (Self::Fraction(wanted), Self::Fraction(found)) => {
                ((wanted - found) / wanted).abs() < CLOSE_ENOUGH
            }
        }
    }
}

fn numbers(text: &[u8]) -> Vec<VplNumber> {
    CANDIDATE.find_iter(text).filter_map(|found| VplNumber::read(found.as_bytes())).collect()
}

/// After a leading `*`, only the last numbers count.
pub fn has_numbers(expected: &str, text: &[u8]) -> bool {
    let (wanted, found) = (numbers(expected.as_bytes()), numbers(text));
    (found.len() == wanted.len()
        || found.len() > wanted.len() && expected.trim_start().starts_with('*'))
        && wanted.iter().rev().zip(found.iter().rev()).all(|(wanted, &found)| wanted.accepts(found))
}

/// Whether VPL would take this expected text for a list of numbers.
pub fn is_only_numbers(text: &str) -> bool {
    let mut words = text.split(|letter: char| letter.is_ascii_whitespace() || letter == '*');
    words.all(|word| VplNumber::read(word.as_bytes()).is_some())
}

pub fn ends_with_words(expected: &str, text: &[u8]) -> bool {
    fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
        text.rsplit(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
    }
    let mut found = words(text);
    words(expected.as_bytes())
        .all(|wanted| found.next().is_some_and(|word| word.eq_ignore_ascii_case(wanted)))
}

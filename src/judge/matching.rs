//! Decides whether a text passes a matcher.

use memchr::memmem;

use super::normalize::{NUMBER, normalize};
use crate::model::{Matcher, Rule};

pub fn matches(matcher: &Matcher, text: &[u8]) -> bool {
    let actual = || normalize(text, &matcher.ignore);
    let literal = |expected: &[u8], place: Place| {
        let (expected, actual) = (normalize(expected, &matcher.ignore), actual());
        match (matcher.tolerance, place) {
            (Some(tolerance), _) => matches_within(&expected, &actual, place, tolerance),
            (None, Place::Whole) => actual == expected,
            (None, Place::Start) => actual.starts_with(&expected),
            (None, Place::End) => actual.ends_with(&expected),
            (None, Place::Anywhere) => memmem::find(&actual, &expected).is_some(),
        }
    };
    match &matcher.rule {
        Rule::Equals(bytes) | Rule::File { bytes, .. } => literal(bytes, Place::Whole),
        Rule::StartsWith(expected) => literal(expected.as_bytes(), Place::Start),
        Rule::EndsWith(expected) => literal(expected.as_bytes(), Place::End),
        Rule::Contains(expected) => literal(expected.as_bytes(), Place::Anywhere),
        Rule::Regex(pattern) | Rule::Search(pattern) => pattern.compiled.is_match(&actual()),
        Rule::OneOf(choices) => choices.iter().any(|choice| matches(choice, text)),
        Rule::Any => true,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Whole,
    Start,
    End,
    Anywhere,
}

/// A text cut at its numbers: there is one more piece of `between` than there are numbers.
struct Pieces<'a> {
    between: Vec<&'a [u8]>,
    numbers: Vec<&'a [u8]>,
}

impl<'a> Pieces<'a> {
    fn of(text: &'a [u8]) -> Self {
        let numbers = NUMBER.find_iter(text).map(|found| found.as_bytes()).collect();
        Self { between: NUMBER.split(text).collect(), numbers }
    }
}

fn matches_within(expected: &[u8], actual: &[u8], place: Place, tolerance: f64) -> bool {
    let (expected, actual) = (Pieces::of(expected), Pieces::of(actual));
    let count = expected.numbers.len();
    let Some(spare) = actual.numbers.len().checked_sub(count) else { return false };
    let open_start = matches!(place, Place::End | Place::Anywhere);
    let open_end = matches!(place, Place::Start | Place::Anywhere);
    let fits_at = |offset: usize| {
        let text_fits = |(index, &wanted): (usize, &&[u8])| {
            let found = actual.between[offset + index];
            match (index == 0 && open_start, index == count && open_end) {
                (true, true) => memmem::find(found, wanted).is_some(),
                (true, false) => found.ends_with(wanted),
                (false, true) => found.starts_with(wanted),
                (false, false) => found == wanted,
            }
        };
        let mut pairs = expected.numbers.iter().zip(&actual.numbers[offset..]);
        pairs.all(|(wanted, found)| is_close(wanted, found, tolerance))
            && expected.between.iter().enumerate().all(text_fits)
    };
    (0..=spare).any(|offset| {
        (open_start || offset == 0) && (open_end || offset == spare) && fits_at(offset)
    })
}

fn is_close(expected: &[u8], actual: &[u8], tolerance: f64) -> bool {
    fn parse<T: std::str::FromStr>(number: &[u8]) -> Option<T> {
        str::from_utf8(number).ok()?.parse().ok()
    }
    // Large whole numbers would round to the same float.
    if let (Some(wanted), Some(found)) = (parse::<i128>(expected), parse::<i128>(actual)) {
        return wanted.abs_diff(found) as f64 <= tolerance;
    }
    let finite = |number| parse::<f64>(number).filter(|value| value.is_finite());
    expected == actual
        || finite(expected).zip(finite(actual)).is_some_and(|(wanted, found)| {
            // 1.1 - 1.0 is a little more than 0.1 in binary.
            let rounding = 2.0 * f64::EPSILON * wanted.abs().max(found.abs()).max(tolerance);
            (wanted - found).abs() <= tolerance + rounding
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Ignore, Random};

    fn equals(text: &[u8]) -> Matcher {
        Matcher::new(Rule::Equals(text.into()))
    }

    fn random_text(random: &mut Random) -> Vec<u8> {
        (0..random.below(9)).map(|_| *random.pick(b"aA 1.-\n\r\t\0\xff*").unwrap()).collect()
    }

    #[test]
    fn plain_text_matches_only_itself_and_options_only_loosen() {
        let mut random = Random::new(1);
        for _ in 0..5000 {
            let (one, other) = (random_text(&mut random), random_text(&mut random));
            assert_eq!(matches(&equals(&one), &other), one == other);
            let ignore = Ignore::NAMES
                .iter()
                .filter(|_| random.below(3) == 0)
                .map(|named| named.1)
                .collect();
            let tolerance = (random.below(2) == 0).then_some(0.0);
            assert!(matches(&Matcher { ignore, tolerance, ..equals(&one) }, &one), "{one:?}");
        }
    }

    #[test]
    fn each_option_ignores_its_own_difference_and_no_more() {
        for (option, expected, same, different) in [
            (Ignore::TrailingSpace, "a\nb\n", "a \r\nb", " a\nb\n"),
            (Ignore::TrailingSpace, "a\n", "a\n ", "a\n\n"),
            (Ignore::BlankLines, "a\nb\n", "\na\n \nb\n\n", "a b\n"),
            (Ignore::SpaceAmount, "a b\n", " a\n\tb", "ab\n"),
            (Ignore::AllSpace, "a b\n", "ab", "ba"),
            (Ignore::Case, "été", "ÉTÉ", "ete"),
            (Ignore::Control, "a\n", "\x1b[31ma\0\r\n", "a"),
            (Ignore::NonNumbers, "3\n", "Bin: 3.", "-3\n"),
        ] {
            let matcher = Matcher { ignore: vec![option], ..equals(expected.as_bytes()) };
            assert!(matches(&matcher, same.as_bytes()), "{option:?}");
            assert!(!matches(&matcher, different.as_bytes()), "{option:?}");
        }
    }

    #[test]
    fn tolerance_is_inclusive_and_applies_to_numbers_alone() {
        let within = |rule, text: &str| {
            matches(&Matcher { tolerance: Some(0.1), ..Matcher::new(rule) }, text.as_bytes())
        };
        let whole = |expected: &str, text| within(Rule::Equals(expected.as_bytes().into()), text);
        assert!(
            whole("x=1.0\n", "x=1.1\n") && whole("x=1.0\n", "x=9e-1\n") && whole("1\n", "1.05\n")
        );
        for wrong in ["x=1.11\n", "x=nan\n", "x=1e999\n", "y=1.0\n", "x=1.0", "x=1.0\n1"] {
            assert!(!whole("x=1.0\n", wrong), "{wrong}");
        }
        assert!(!whole("9007199254740993", "9007199254740992"));
        assert!(within(Rule::Contains("b 2 c".into()), "1 ab 2.05 cd 3"));
        assert!(within(Rule::EndsWith("is 2".into()), "7 is 2.05"));
        assert!(!within(Rule::StartsWith("is 2".into()), "7 is 2.05"));
        assert!(!within(Rule::Contains("3".into()), "13"));
    }
}

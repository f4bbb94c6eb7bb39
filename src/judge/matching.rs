//! Decides whether a text passes a matcher.

use sha2::{Digest, Sha256};

use super::loose;
use super::normalize::{normalize, without_lines};
use super::search::{Anchor, Search};
use super::tokens::has_same_tokens;
use crate::model::{
    Matcher, Rule, in_units, is_windows_text, trimmed_as_in_javascript, with_plain_line_ends,
};

pub fn matches(matcher: &Matcher, text: &[u8]) -> bool {
    let kept = || without_lines(text, matcher.drop_lines.as_ref());
    let literal = |expected: &[u8], place: Anchor| {
        Search::new(expected, &kept(), place, &matcher.ignore).succeeds(matcher.tolerance)
    };
    match &matcher.rule {
        Rule::File { is_from_windows: true, bytes, .. } if is_windows_text(text) => {
            matches(&matcher.expecting(bytes), &with_plain_line_ends(text))
        }
        Rule::Equals(bytes) | Rule::File { bytes, .. } => match &matcher.kattis {
            Some(rules) => has_same_tokens(rules, bytes, text),
            None => literal(&without_lines(bytes, matcher.drop_lines.as_ref()), Anchor::Whole),
        },
        Rule::StartsWith(expected) => literal(expected.as_bytes(), Anchor::Start),
        Rule::EndsWith(expected) => literal(expected.as_bytes(), Anchor::End),
        Rule::Contains(expected) => literal(expected.as_bytes(), Anchor::Anywhere),
        Rule::Regex(pattern) | Rule::Search(pattern) => {
            let kept = kept();
            let text = normalize(&kept, &matcher.ignore);
            pattern.is_match(&text) || pattern.may_match_as_printed && pattern.is_match(&kept)
        }
        Rule::ClassroomRegex(pattern) => {
            let text = String::from_utf8_lossy(&normalize(&kept(), &matcher.ignore)).into_owned();
            pattern.is_match(in_units(trimmed_as_in_javascript(&text)).as_bytes())
        }
        Rule::OneOf(choices) => choices.iter().any(|choice| matches(choice, text)),
        Rule::AllOf(parts) => parts.iter().all(|part| matches(part, text)),
        Rule::Not(inner) => !matches(inner, text),
        Rule::Sha256(expected) => digest(matcher, text) == *expected,
        Rule::LastWords(expected) => {
            loose::ends_with_words(expected, &normalize(&kept(), &matcher.ignore))
        }
        Rule::VplNumbers(expected) => {
            loose::has_numbers(expected, &normalize(&kept(), &matcher.ignore))
        }
        Rule::Absent => false,
        Rule::Any => true,
    }
}

/// The SHA-256 of what the matcher's options leave of the text.
pub fn digest(matcher: &Matcher, text: &[u8]) -> String {
    let kept = without_lines(text, matcher.drop_lines.as_ref());
    hex::encode(Sha256::digest(normalize(&kept, &matcher.ignore)))
}

/// For a file with no text to read: whether its being there or not decides, and how.
pub fn matches_unread(matcher: &Matcher, exists: bool) -> Option<bool> {
    let each = |parts: &[Matcher], decisive: bool| {
        let answers: Vec<_> = parts.iter().map(|part| matches_unread(part, exists)).collect();
        if answers.contains(&Some(decisive)) {
            Some(decisive)
        } else if answers.contains(&None) {
            None
        } else {
            Some(!decisive)
        }
    };
    match &matcher.rule {
        Rule::Absent => Some(!exists),
        Rule::Not(inner) => matches_unread(inner, exists).map(|answer| !answer),
        Rule::OneOf(choices) => each(choices, true),
        Rule::AllOf(parts) => each(parts, false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::model::{Ignore, Random, Tolerance};

    fn absolute(amount: Option<f64>) -> Tolerance {
        Tolerance { absolute: amount, relative: None }
    }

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
            let ignore =
                Ignore::VARIANTS.iter().filter(|_| random.below(3) == 0).copied().collect();
            let tolerance = absolute(if random.below(2) == 0 { Some(0.0) } else { None });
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
            (Ignore::Control, "12", "1\x1b[0m2", "1\r2"),
            (Ignore::NonNumbers, "3\n", "Bin: 3.", "-3\n"),
            (Ignore::LineOrder, "a\nb\nb\n", "b\na\nb", "a\na\nb\n"),
            (Ignore::Punctuation, "Sum: -7.5!", "Sum -7.5", "Sum 7.5"),
            (Ignore::OuterSpace, "a\nb", "\n a\r\nb \n", "a \nb"),
            (Ignore::Punctuation, "$5", "5.", "-$5"),
            (Ignore::Punctuation, "(1,2)", "[1,2]", "12"),
            (Ignore::Punctuation, "12", "(12)", "(1)(2)"),
            (Ignore::Punctuation, "1.2", "1.2.", "1..2"),
            (Ignore::Punctuation, "Wait 5", "Wait ...5", "Wait .5"),
            (Ignore::Punctuation, "-£5", "£-5!", "£5"),
            (Ignore::Punctuation, "-$.50", "-.50", "$.50"),
            (Ignore::NonNumbers, "-$5.00", "-5.00", "$5.00"),
            (Ignore::NonNumbers, "-5", "-€ 5", "€ 5"),
            (Ignore::NonNumbers, "R$ 5", "5", "-R$ 5"),
            (Ignore::NonNumbers, "5", "Total - $5", "−5"),
            (Ignore::AllSpace, "1 2 + 3", "1\n 2+3", "12 + 3"),
            (Ignore::AllSpace, "1.5", " 1.5", "1. 5"),
        ] {
            let matcher = Matcher { ignore: vec![option], ..equals(expected.as_bytes()) };
            assert!(matches(&matcher, same.as_bytes()), "{option:?}");
            assert!(!matches(&matcher, different.as_bytes()), "{option:?}");
        }
    }

    #[test]
    fn no_option_lets_another_number_or_word_pass() {
        let mut random = Random::new(7);
        for _ in 0..20_000 {
            let ignore: Vec<Ignore> = Ignore::VARIANTS
                .iter()
                .filter(|&&option| option != Ignore::LineOrder && random.below(3) == 0)
                .copied()
                .collect();
            let tokens: &[&str] = if ignore.contains(&Ignore::NonNumbers) {
                &["5", "42", "7.5"]
            } else {
                &["5", "42", "7.5", "yes", "été"]
            };
            let [first, last] = [(); 2].map(|()| *random.pick(tokens).unwrap());
            let [before, between, after] = [(); 3].map(|()| {
                *random.pick(&["\n", " ", " \n", "\r\n", "\n\n", "\t", "\n \n"]).unwrap()
            });
            let is_number = |token: &str| token.starts_with(|letter: char| letter.is_ascii_digit());
            let (longer_first, longer_last) = (
                format!(
                    "{}{first}",
                    random
                        .pick(if is_number(first) { &["9", "-", "1"] } else { &["x", "9", "é"] })
                        .unwrap()
                ),
                format!(
                    "{last}{}",
                    random
                        .pick(if last == "7.5" {
                            &["9", "1"]
                        } else if is_number(last) {
                            &["9", ".5"]
                        } else {
                            &["x", "é"]
                        })
                        .unwrap()
                ),
            );
            let text = |first: &str, last: &str| format!("{before}{first}{between}{last}{after}");
            let (right, tolerance) =
                (text(first, last), absolute(if random.below(3) == 0 { Some(0.0) } else { None }));
            let rules = [
                Rule::Contains(right.clone()),
                Rule::StartsWith(right.clone()),
                Rule::EndsWith(right.clone()),
                Rule::Equals(right.as_bytes().into()),
            ];
            for rule in rules {
                let matcher = Matcher { ignore: ignore.clone(), tolerance, ..Matcher::new(rule) };
                assert!(matches(&matcher, right.as_bytes()), "{matcher:?}");
                for wrong in [text(&longer_first, last), text(first, &longer_last)] {
                    assert!(!matches(&matcher, wrong.as_bytes()), "{matcher:?} accepts {wrong:?}");
                }
            }
        }
    }

    #[test]
    fn a_part_is_still_found_among_other_text() {
        for (option, part, text, is_there) in [
            (Ignore::TrailingSpace, "Total: 5\n", "Total: 59\nTotal: 5 \nbye", true),
            (Ignore::TrailingSpace, "Total: 5\n", "Total: 5 apples\n", false),
            (Ignore::TrailingSpace, "Name: ", "Name: Ada", true),
            (Ignore::TrailingSpace, "Total: 5", "Total: 599", true),
            (Ignore::AllSpace, "Total: 5\n", "Total:5\n99", true),
            (Ignore::AllSpace, "Name: ", "Name:Ada", true),
            (Ignore::AllSpace, " yes ", "1 2 3 yes sir", true),
            (Ignore::AllSpace, " $5\n", "-$5\n", false),
            (Ignore::NonNumbers, "1 1", "11, 1 and 1.", true),
            (Ignore::BlankLines, "\n5\n", "15\n\n5\n", true),
            (Ignore::Control, "5\r", "599", false),
        ] {
            let matcher =
                Matcher { ignore: vec![option], ..Matcher::new(Rule::Contains(part.into())) };
            assert_eq!(matches(&matcher, text.as_bytes()), is_there, "{part:?} in {text:?}");
        }
    }

    #[test]
    fn tolerance_is_inclusive_and_applies_to_numbers_alone() {
        let within = |rule, text: &str| {
            matches(
                &Matcher { tolerance: absolute(Some(0.1)), ..Matcher::new(rule) },
                text.as_bytes(),
            )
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

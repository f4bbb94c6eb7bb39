//! Compares two texts word by word, as a problem package's default validator does.

use crate::model::TokenRules;

/// As in C, which also counts the vertical tab.
fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}

/// Its words, and the runs of whitespace too if they count.
fn pieces<'a>(text: &'a [u8], rules: &TokenRules) -> impl Iterator<Item = &'a [u8]> {
    let runs = text.chunk_by(|one, next| is_space(one) == is_space(next));
    runs.filter(|run| rules.heeds_space || !is_space(&run[0]))
}

fn number(word: &[u8]) -> Option<f64> {
    str::from_utf8(word).ok()?.parse().ok().filter(|value: &f64| value.is_finite())
}

pub fn has_same_tokens(rules: &TokenRules, expected: &[u8], text: &[u8]) -> bool {
    let mut found = pieces(text, rules);
    pieces(expected, rules).all(|wanted| found.next().is_some_and(|it| accepts(rules, wanted, it)))
        && found.next().is_none()
}

fn accepts(rules: &TokenRules, wanted: &[u8], found: &[u8]) -> bool {
    if rules.tolerance.is_given()
        && let Some(wanted) = number(wanted)
    {
        // Unlike `Tolerance::allows`, the judge leaves no room for rounding.
        let allowed = rules.tolerance.around(wanted);
        number(found).is_some_and(|found| (wanted - found).abs() <= allowed)
    } else if rules.heeds_case {
        wanted == found
    } else {
        wanted.eq_ignore_ascii_case(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_passes_just_where_the_judge_passes_it() {
        for (flags, expected, same, different) in [
            ("", "Yes 1\n", " yES\x0b\r\n1", "Yes 1.0\n"),
            ("", "é", "é\n", "É"),
            ("", "a b", "a\tb", "a\u{a0}b"),
            ("", "", " \n", "a"),
            ("case_sensitive", "Yes", "Yes\n", "yes"),
            ("space_change_sensitive", "a b\n", "A B\n", "a b"),
            ("float_tolerance 0.01", "x=1.5", "X=1.5", "x=1.50"),
            ("float_tolerance 0.01", "5.0", "5.", "5,"),
            ("float_tolerance 0.01", "500", "+.504e3", "inf"),
            ("float_tolerance 0.01", "nan", "NaN", "0"),
            ("float_absolute_tolerance 0.1", "1.0", "1.09", "1.1"),
            ("float_relative_tolerance 0.1", "0", "-0.0", "1e-30"),
            ("float_tolerance 0.1 space_change_sensitive", "1 2", "1.0 2.0", "1  2"),
        ] {
            let words: Vec<String> = flags.split_whitespace().map(Into::into).collect();
            let rules = TokenRules::from_flags(&words).unwrap();
            let passes = |text: &str| has_same_tokens(&rules, expected.as_bytes(), text.as_bytes());
            assert!(passes(same) && !passes(different), "{flags} {expected:?}");
        }
    }
}

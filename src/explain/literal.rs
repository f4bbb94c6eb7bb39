//! Finds the string in the source that holds a wrong text.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::sources::{Call, OwnSources};
use super::wording::explanation;
use crate::model::{Explanation, Language, Place, Slip, fixed_pattern};

/// A line less like the expected one is probably another message, printed at the wrong time.
const LEAST_LIKENESS: f64 = 0.6;
const FEWEST_LETTERS: usize = 3;

/// The stretches of a string that are printed as they are, each at most one line.
pub struct Piece {
    text: String,
    place: Place,
}

pub fn pieces(sources: &OwnSources) -> Vec<Piece> {
    // Comments are matched only to be passed over.
    static C_LIKE: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r#"//.*|(?s:/\*.*?\*/)|(?m:^\s*#\s*include.*)|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|`((?:[^`\\\n]|\\.)*)`"#,
        )
    });
    static SCRIPT: LazyLock<Regex> =
        LazyLock::new(|| fixed_pattern(r#"#.*|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'"#));
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(r"%[-+#0-9.*]*(?:hh|ll|[hlzj])?[a-zA-Z]|\$?\{[^{}]*\}|\$\w+")
    });
    let mut pieces = Vec::new();
    for file in sources.files() {
        let source = sources.text(file).unwrap_or_default();
        let has_hash_comments =
            matches!(Language::of_file(file.as_ref()), Some(Language::Python | Language::Shell));
        let (mut line, mut counted_to) = (1, 0);
        for found in if has_hash_comments { &SCRIPT } else { &C_LIKE }.captures_iter(&source) {
            let Some(literal) = found.iter().skip(1).flatten().next() else { continue };
            line += source[counted_to..literal.start()].matches('\n').count();
            counted_to = literal.start();
            let text = unescaped(literal.as_str());
            let stretches =
                PLACEHOLDER.split(&text).flat_map(|stretch| stretch.split_inclusive('\n'));
            let telling = stretches.filter(|text| {
                text.chars().filter(|letter| letter.is_alphanumeric()).count() >= FEWEST_LETTERS
            });
            pieces.extend(telling.map(|text| Piece {
                text: text.into(),
                place: Place { file: file.clone(), line },
            }));
        }
    }
    pieces
}

fn unescaped(literal: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| fixed_pattern(r"\\(.)"));
    let meaning = |found: &regex::Captures| match &found[1] {
        "n" => "\n".to_owned(),
        "t" => "\t".into(),
        "r" => "\r".into(),
        other => other.into(),
    };
    ESCAPE.replace_all(literal, meaning).into()
}

pub fn explain(sources: &OwnSources, pieces: &[Piece], slip: &Slip) -> Option<Explanation> {
    let place = culprit(pieces, slip)?;
    let call = Call { place: Some(place.clone()), function: String::new() };
    Some(explanation(
        sources,
        "a wrong string",
        &format!("The wrong text is in the string at {place}."),
        &[call],
    ))
}

/// The one line with a string that spans all that differs.
fn culprit<'a>(pieces: &'a [Piece], Slip { expected, actual }: &Slip) -> Option<&'a Place> {
    if strsim::normalized_levenshtein(expected, actual) < LEAST_LIKENESS {
        return None;
    }
    let (expected, printed) = (expected.as_bytes(), actual.as_bytes());
    let same_start = expected.iter().zip(printed).take_while(|(one, other)| one == other).count();
    let same_end = expected[same_start..]
        .iter()
        .rev()
        .zip(printed[same_start..].iter().rev())
        .take_while(|(one, other)| one == other)
        .count();
    let texts: HashSet<&[u8]> = pieces.iter().map(|piece| piece.text.as_bytes()).collect();
    let mut places = Vec::new();
    for piece in pieces {
        let spans = |&(start, text): &(usize, &str)| {
            start <= same_start && start + text.len() >= printed.len() - same_end
        };
        let Some((start, text)) = actual.match_indices(&piece.text).find(spans) else { continue };
        let mended = &expected[start..expected.len() - (printed.len() - start - text.len())];
        // A program that has the right string too has chosen the wrong one, which is another mistake.
        if texts.contains(mended) {
            return None;
        }
        places.push(&piece.place);
    }
    places.dedup();
    if let [only] = places[..] { Some(only) } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn line_at_fault(strings: &[&str], expected: &str, actual: &str) -> Option<usize> {
        let piece = |(line, text): (usize, &&str)| Piece {
            text: (*text).into(),
            place: Place { file: "a.c".into(), line },
        };
        let pieces: Vec<Piece> = (1..).zip(strings).map(piece).collect();
        culprit(&pieces, &Slip { expected: expected.into(), actual: actual.into() })
            .map(|place| place.line)
    }

    #[test]
    fn only_a_lone_string_around_the_difference_is_named() {
        let (right, wrong) = ("AI removed 2 from line 3\n", "AI removed 2 frome line 3\n");
        assert_eq!(line_at_fault(&["AI removed ", " frome line "], right, wrong), Some(2));
        assert_eq!(line_at_fault(&[" frome line ", " frome line "], right, wrong), None);
        assert_eq!(line_at_fault(&[" frome line ", " from line "], right, wrong), None);
        assert_eq!(line_at_fault(&["AI removed "], right, "AI removed 5 from line 4\n"), None);
        assert_eq!(line_at_fault(&["Matches: "], "Error: no such line\n", "Matches: "), None);
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]
        #[test]
        fn a_string_that_is_named_is_in_the_output(strings in prop::collection::vec("[aéb ]{1,5}", 0..4), expected in "[aéb ]{0,9}", actual in "[aéb ]{0,9}") {
            let strings: Vec<&str> = strings.iter().map(String::as_str).collect();
            let named = line_at_fault(&strings, &expected, &actual);
            prop_assert!(named.is_none_or(|line| actual.contains(strings[line - 1])));
        }
    }
}

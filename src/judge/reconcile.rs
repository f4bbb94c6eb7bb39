//! Rewrites an expected text to agree with the output wherever a matcher lets the two differ, so that
//! every difference which a plain comparison then finds is one that counts.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::matching::matches;
use super::normalize::{AFTER_A_SIGN, NUMBER, normalize};
use crate::model::{Ignore, Matcher, fixed_pattern};

/// More than a diff shows.
const MOST_DIFFERENCES: usize = 40;

/// Returns the expected text and the actual one, to be compared byte for byte. The first still passes.
pub fn reconciled(matcher: &Matcher, expected: &[u8], actual: &[u8]) -> [Vec<u8>; 2] {
    let as_they_are = [expected.to_vec(), actual.to_vec()];
    if !matcher.is_lenient() {
        return as_they_are;
    }
    let options = matcher.expecting(b"");
    let is_last_newline_free = matches(&options.expecting(b"0\n"), b"0");
    let [wanted, found] = as_they_are.clone().map(|mut text| {
        if is_last_newline_free && text.last().is_some_and(|&last| last != b'\n') {
            text.push(b'\n');
        }
        text
    });
    let written = if matcher.ignore.contains(&Ignore::NonNumbers) {
        with_numbers_of(&options, &wanted, &found)
    } else {
        let is_space_free = matches(&options.expecting(b"a b"), b"ab");
        Walk::over(&options, &wanted, &found).finish(is_space_free)
    };
    if written != found && matches(&options.expecting(expected), &written) {
        [written, found]
    } else {
        as_they_are
    }
}

/// The actual text, with each number that is wrong replaced by the one that is due in its turn.
fn with_numbers_of(options: &Matcher, expected: &[u8], actual: &[u8]) -> Vec<u8> {
    static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(&format!(
            r"(?<minus>(?:[-−–][ \t]*)?)(?<symbol>{AFTER_A_SIGN})(?:{})",
            *NUMBER
        ))
    });
    let numbers = normalize(expected, &[Ignore::NonNumbers]);
    let mut due = NUMBER.find_iter(&numbers).map(|number| number.as_bytes());
    let mended = AMOUNT.replace_all(actual, |own: &Captures| match due.next() {
        Some(due) if !matches(&options.expecting(due), &own[0]) => {
            // A minus that stands apart is no sign, unless one is due.
            let is_apart = own["minus"].last().is_some_and(u8::is_ascii_whitespace);
            // With a space after it, it may belong to the amount before.
            let is_a_bare_symbol = !String::from_utf8_lossy(&own["symbol"])
                .contains(|it: char| it == '(' || it.is_ascii_alphabetic() || it.is_whitespace());
            match due.strip_prefix(b"-") {
                Some(digits) if !own["minus"].is_empty() || is_a_bare_symbol => {
                    [b"-", &own["symbol"], digits].concat()
                }
                _ => [if is_apart { &own["minus"] } else { b"" }, &own["symbol"], due].concat(),
            }
        }
        _ => own[0].to_vec(),
    });
    mended.into()
}

struct Walk<'a> {
    options: &'a Matcher,
    /// What is left of each text.
    expected: &'a [u8],
    actual: &'a [u8],
    /// How much white space each text ends with.
    blank_ends: [usize; 2],
    written: Vec<u8>,
    has_written_a_word: bool,
}

fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1)]
}

/// With the white space after it.
fn first_word(text: &[u8]) -> &[u8] {
    let letters = text.iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
    &text[..text.len() - text[letters..].trim_ascii_start().len()]
}

fn first_byte(text: &[u8]) -> &[u8] {
    &text[..text.len().min(1)]
}

impl<'a> Walk<'a> {
    fn over(options: &'a Matcher, expected: &'a [u8], actual: &'a [u8]) -> Self {
        let blank_ends = [expected, actual].map(|text| text.len() - text.trim_ascii_end().len());
        Self {
            options,
            expected,
            actual,
            blank_ends,
            written: Vec::new(),
            has_written_a_word: false,
        }
    }

    /// Where all space is free, the two texts need not have the same words.
    fn finish(mut self, is_space_free: bool) -> Vec<u8> {
        for _ in 0..MOST_DIFFERENCES {
            self.pass_what_agrees(first_line);
            self.pass_what_agrees(first_word);
            if is_space_free {
                self.pass_what_agrees(first_byte);
            }
            self.pass_a_difference();
        }
        [&self.written, self.expected].concat()
    }

    /// Either text may have a piece that counts for nothing, such as a blank line.
    fn pass_what_agrees(&mut self, first_piece: fn(&[u8]) -> &[u8]) {
        loop {
            let (wanted, found) = (first_piece(self.expected), first_piece(self.actual));
            let agreeing = [(wanted, found), (wanted, &[][..]), (&[][..], found)]
                .into_iter()
                .find(|(one, other)| one.len() + other.len() > 0 && self.agree(one, other));
            let Some((wanted, found)) = agreeing else { return };
            self.advance(wanted.len(), found.len(), found);
        }
    }

    /// One word, if the next ones agree again, and otherwise the rest of the line.
    fn pass_a_difference(&mut self) {
        let (wanted, found) = (first_word(self.expected), first_word(self.actual));
        let next_wanted = first_word(&self.expected[wanted.len()..]);
        let next_found = first_word(&self.actual[found.len()..]);
        let respaced = [wanted.trim_ascii_end(), &found[found.trim_ascii_end().len()..]].concat();
        if !next_wanted.is_empty()
            && self.agree(wanted, &respaced)
            && self.agree(next_wanted, next_found)
        {
            self.advance(wanted.len(), found.len(), &respaced);
        } else {
            let wanted = first_line(self.expected);
            self.advance(wanted.len(), first_line(self.actual).len(), wanted);
        }
    }

    fn advance(&mut self, in_expected: usize, in_actual: usize, written: &[u8]) {
        (self.expected, self.actual) = (&self.expected[in_expected..], &self.actual[in_actual..]);
        self.written.extend(written);
        self.has_written_a_word |= !written.trim_ascii_start().is_empty();
    }

    /// Some options treat the ends of a text apart, so a piece from its middle is given neighbours.
    fn agree(&self, wanted: &[u8], found: &[u8]) -> bool {
        if wanted == found {
            return true;
        }
        let is_last = self.expected.len() <= wanted.len() + self.blank_ends[0]
            && self.actual.len() <= found.len() + self.blank_ends[1];
        let neighbour = |is_absent: bool| if is_absent { &b""[..] } else { b"0\n" };
        let before = neighbour(!self.has_written_a_word);
        let after = neighbour(is_last);
        let [wanted, found] = [wanted, found].map(|piece| [before, piece, after].concat());
        matches(&self.options.expecting(&wanted), &found)
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::model::{Random, Rule, Tolerance};

    fn ignoring(ignore: &[Ignore], expected: &[u8]) -> Matcher {
        Matcher { ignore: ignore.into(), ..Matcher::new(Rule::Equals(expected.into())) }
    }

    #[test]
    fn only_what_counts_is_left_to_differ() {
        use Ignore::{
            AllSpace, BlankLines, Case, NonNumbers, OuterSpace, SpaceAmount, TrailingSpace,
        };
        for (ignore, expected, actual, written) in [
            (&[BlankLines][..], "\ntotal 0\n", "total 1\n", "total 0\n"),
            (&[BlankLines], "a\nb\n", "\na\n\nc\n", "\na\n\nb\n"),
            (&[SpaceAmount], "1 2\n3\n", "1\n2 4\n", "1\n2 3\n"),
            (&[SpaceAmount], "1 2 3 4\n", "1\n5\n3\n4\n", "1\n2\n3\n4\n"),
            (&[Case], "Sum is 5 now\n", "SUM is 6 NOW\n", "SUM is 5 NOW\n"),
            (&[NonNumbers], "Area: 12.5\n", "The area is 12\n", "The area is 12.5\n"),
            (&[NonNumbers], "Min 1 Max 9\n", "min=2\nmax=9\n", "min=1\nmax=9\n"),
            (&[NonNumbers], "-5\n", "x = - 5\n", "x = -5\n"),
            (&[NonNumbers], "-5\n", "x = − 5\n", "x = -5\n"),
            (&[NonNumbers], "-$5 -$3\n", "-$6 and -$3\n", "-$5 and -$3\n"),
            (&[NonNumbers], "5\n", "x = -$5\n", "x = $5\n"),
            (&[NonNumbers], "-5 4\n", "-US$5 and 3\n", "-US$5 and 4\n"),
            (&[NonNumbers], "-5 -1\n", "-(6) f(2)\n", "-(5) f(-1)\n"),
            (&[NonNumbers], "-5 -1\n", "$6 Total$2\n", "-$5 Total$-1\n"),
            (&[NonNumbers], "10 -5\n", "10 €\n20 €\n", "10 €\n-5 €\n"),
            (&[NonNumbers], "10 -5\n", "10 €\u{a0}20 €\n", "10 €\u{a0}-5 €\n"),
            (&[NonNumbers], "9 6\n", "9 - 5\n", "9 - 6\n"),
            (&[Case, AllSpace], "Heat: 23\n", "heat :20\n", "heat :23\n"),
            (&[OuterSpace], "a\nb\nc\n", "\n a\n b\nc", "\n a\nb\nc\n"),
            (&[TrailingSpace], "a\nb\n", "a ", "a \nb\n"),
            (&[TrailingSpace], "a\n\nb\n", "a\nb\n", "a\n\nb\n"),
        ] {
            let (expected, actual) = (expected.as_bytes(), actual.as_bytes());
            let [shown, _] = reconciled(&ignoring(ignore, expected), expected, actual);
            assert_eq!(String::from_utf8_lossy(&shown), written, "{ignore:?}");
        }
        let tolerance = Tolerance { absolute: Some(0.1), relative: None };
        let near = Matcher { tolerance, ..ignoring(&[], b"") };
        assert_eq!(reconciled(&near, b"1.0 2.0 3.0\n", b"1.05 2.05 4\n")[0], b"1.05 2.05 3.0\n");
    }

    #[test]
    fn the_text_that_is_shown_as_expected_passes_and_is_not_the_output() {
        let mut random = Random::new(3);
        for _ in 0..5000 {
            let [expected, actual] = [(); 2].map(|()| -> Vec<u8> {
                (0..random.below(10)).map(|_| *random.pick(b"aA  1.-\n\n\r\xff").unwrap()).collect()
            });
            let ignore = Ignore::VARIANTS.iter().copied().filter(|_| random.below(4) == 0);
            let matcher = ignoring(&Vec::from_iter(ignore), &expected);
            if !matches(&matcher, &actual) {
                let [wanted, found] = reconciled(&matcher, &expected, &actual);
                assert!(matches(&matcher, &wanted) && wanted != found, "{matcher:?} {actual:?}");
            }
        }
    }
}

//! How text gets onto a page.

use std::fmt;

use askama::filters::Escaper;

use crate::model::Span;
use crate::model::visible::escape_lines;

/// Every value in a template goes through this: markup stays text, and control characters show.
#[derive(Clone, Copy)]
pub struct Visible;

impl Escaper for Visible {
    fn write_escaped_str<W: fmt::Write>(&self, mut page: W, text: &str) -> fmt::Result {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return page.write_str(&quick_xml::escape::escape(text));
        }
        page.write_str(&quick_xml::escape::escape(escape_lines(text)))
    }
}

/// The fragment that leads to a case on a student's page. It needs no escaping in a link.
pub fn anchor(case_id: &str) -> String {
    let letter = |byte: u8| match byte {
        b'/' | b'-' | b'_' | b'.' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("~{byte:02x}"),
    };
    case_id.bytes().map(letter).collect()
}

/// A sentence in which what stood between backticks is marked, to be set as code.
pub type Prose = Vec<Span>;

/// For what staff wrote, such as a hint.
pub fn prose(text: &str) -> Prose {
    with_code(text, false)
}

/// For a sentence that may quote a program. Its backticks are evidence, and stay as they are.
pub fn quoting_prose(text: &str) -> Prose {
    with_code(text, true)
}

fn with_code(text: &str, may_quote: bool) -> Prose {
    let mut spans = Vec::new();
    let (mut plain_from, mut next) = (0, 0);
    while let Some(offset) = text[next..].find(['`', '"']) {
        let at = next + offset;
        next = at + 1;
        if text[at..].starts_with('"') {
            // Quotes within the quotation are not escaped, so only the last one surely ends it.
            if may_quote {
                next = text.rfind('"').map_or(next, |last| last + 1);
            }
        } else if let Some(code) = code_at(text, at) {
            spans.push(Span::plain(&text[plain_from..at]));
            spans.push(Span { text: code.into(), marked: true });
            next += code.len() + 1;
            plain_from = next;
        }
    }
    spans.push(Span::plain(&text[plain_from..]));
    spans
}

/// What the backtick at `at` opens, if anything. Linkers open a name with one and close it with `'`.
fn code_at(text: &str, at: usize) -> Option<&str> {
    let (code, after) = text[at + 1..].split_once('`')?;
    let is_in_a_word =
        text[..at].ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
    let is_code = !is_in_a_word && !code.is_empty() && code == code.trim() && !code.contains('\n');
    if is_code { Some(code) } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn shown(spans: &[Span], [open, close]: [&str; 2]) -> String {
        let one = |span: &Span| {
            if span.marked { format!("{open}{}{close}", span.text) } else { span.text.clone() }
        };
        spans.iter().map(one).collect()
    }

    #[test]
    fn backticks_mark_code_but_not_in_what_a_program_or_a_linker_said() {
        for (text, expected) in [
            ("`make re` leaves no game.", "[make re] leaves no game."),
            (
                "`cc \"a\"` is \"`x`\", not \"y\": see `z`",
                "[cc \"a\"] is \"`x`\", not \"y\": see [z]",
            ),
            ("in `main': no `half'", "in `main': no `half'"),
            ("one ` alone, and `` empty", "one ` alone, and `` empty"),
        ] {
            assert_eq!(shown(&quoting_prose(text), ["[", "]"]), expected);
        }
        assert_eq!(shown(&prose("\"a\" `b` \"c\""), ["[", "]"]), "\"a\" [b] \"c\"");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn marking_code_loses_no_text(text in "[`\" aé\n]{0,12}", may_quote: bool) {
            prop_assert_eq!(shown(&with_code(&text, may_quote), ["`", "`"]), text);
        }
    }
}

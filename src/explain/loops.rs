//! Finds the loop statement around some lines of C or C++.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::fixed_pattern;

/// Of the nested statements that are followed.
const DEEPEST: usize = 200;

struct Token<'a> {
    text: &'a str,
    line: usize,
}

/// The lines of the innermost loop that holds all of `lines`.
pub fn around(source: &str, lines: &RangeInclusive<usize>) -> Option<RangeInclusive<usize>> {
    let tokens = tokens(source);
    let starts = (0..tokens.len()).rev().filter(|&at| {
        tokens[at].line <= *lines.start() && ["for", "while", "do"].contains(&tokens[at].text)
    });
    let mut loops = starts
        .take(DEEPEST)
        .filter_map(|at| Some(tokens[at].line..=tokens[statement_end(&tokens, at, 0)?].line));
    loops.find(|whole| whole.contains(lines.end()))
}

/// The keywords and the punctuation that give statements their shape.
fn tokens(source: &str) -> Vec<Token<'_>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        fixed_pattern(
            r#"//.*|(?s:/\*.*?\*/)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(\b(?:for|while|do|if|else|switch)\b|[(){};])"#,
        )
    });
    let (mut tokens, mut line, mut counted_to) = (Vec::new(), 1, 0);
    for found in TOKEN.captures_iter(source).filter_map(|found| found.get(1)) {
        line += source[counted_to..found.start()].matches('\n').count();
        counted_to = found.start();
        tokens.push(Token { text: found.as_str(), line });
    }
    tokens
}

/// The place of the last token of the statement that starts `at`.
fn statement_end(tokens: &[Token], at: usize, depth: usize) -> Option<usize> {
    let inner = |at| statement_end(tokens, at, depth + 1);
    if depth >= DEEPEST {
        return None;
    }
    match tokens.get(at)?.text {
        "{" => closing(tokens, at),
        "for" | "while" | "switch" => inner(closing(tokens, at + 1)? + 1),
        "do" => inner(inner(at + 1)? + 1),
        "if" => {
            let end = inner(closing(tokens, at + 1)? + 1)?;
            if tokens.get(end + 1).is_some_and(|next| next.text == "else") {
                inner(end + 2)
            } else {
                Some(end)
            }
        }
        _ => (at..tokens.len()).find(|&at| tokens[at].text == ";"),
    }
}

fn closing(tokens: &[Token], opening: usize) -> Option<usize> {
    let mut depth = 0;
    (opening..tokens.len()).find(|&at| {
        match tokens[at].text {
            "(" | "{" => depth += 1,
            ")" | "}" => depth -= 1,
            _ => {}
        }
        depth <= 0
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_innermost_loop_around_all_the_lines_is_found() {
        let source = "while (1) { // for }\n for (;;)\n  if (a) b(\"}\");\n  else c();\n d();\n}\ndo {\n e();\n} while (f);\ng();";
        assert_eq!(around(source, &(3..=4)), Some(2..=4));
        assert_eq!(around(source, &(2..=5)), Some(1..=6));
        assert_eq!(around(source, &(8..=9)), Some(7..=9));
        assert_eq!(around(source, &(10..=10)), None);
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]
        #[test]
        fn a_loop_found_in_any_text_holds_the_lines(source in r"(for |while |do |if |else |[(){};\n]){0,40}", first in 1..5_usize) {
            prop_assert!(around(&source, &(first..=first + 1)).is_none_or(|found| found.contains(&first) && found.contains(&(first + 1))));
        }
    }
}

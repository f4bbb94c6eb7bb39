//! Colours a source by its syntax tree.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::model::visible::as_source;
use crate::model::{Language, is_header};

/// A file that is far from valid can take long to parse. It is then shown plain.
const LONGEST_PARSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Ink {
    Comment,
    Quoted,
    Constant,
    Keyword,
    Type,
    Function,
}

pub struct Inked {
    /// Safe to show.
    pub text: String,
    pub ink: Option<Ink>,
}

pub fn plain_lines(text: &str) -> Vec<Vec<Inked>> {
    text.lines().map(|line| vec![Inked { text: as_source(line), ink: None }]).collect()
}

pub fn coloured_lines(path: &str, text: &str) -> Vec<Vec<Inked>> {
    let Some(tree) = parse(path.as_ref(), text) else { return plain_lines(text) };
    let (inks, mut start, mut lines) = (inks(&tree, text.len()), 0, Vec::new());
    for (line, with_end) in text.lines().zip(text.split_inclusive('\n')) {
        let letters = Vec::from_iter(line.char_indices().map(|(at, it)| (inks[start + at], it)));
        let piece = |run: &[(Option<Ink>, char)]| Inked {
            text: as_source(&String::from_iter(run.iter().map(|it| it.1))),
            ink: run[0].0,
        };
        lines.push(letters.chunk_by(|one, next| one.0 == next.0).map(piece).collect());
        start += with_end.len();
    }
    lines
}

fn parse(path: &Path, text: &str) -> Option<Tree> {
    let language = if is_header(path) { Language::Cpp } else { Language::of_file(path)? };
    let (mut parser, started) = (Parser::new(), Instant::now());
    parser.set_language(&language.grammar()?).ok()?;
    let mut is_late = |_: &ParseState| {
        if started.elapsed() > LONGEST_PARSE {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut is_late);
    parser.parse_with_options(
        &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(options),
    )
}

/// One for each byte.
fn inks(tree: &Tree, length: usize) -> Vec<Option<Ink>> {
    let (mut inks, mut cursor, mut parents) = (vec![None; length], tree.walk(), vec![""]);
    loop {
        let node = cursor.node();
        let ink = ink_of(node, parents.last().unwrap_or(&""), cursor.field_name().unwrap_or(""));
        if ink.is_some()
            && let Some(bytes) = inks.get_mut(node.byte_range())
        {
            bytes.fill(ink);
        } else if cursor.goto_first_child() {
            parents.push(node.kind());
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return inks;
            }
            parents.pop();
        }
    }
}

/// The six grammars name their nodes much alike.
fn ink_of(node: Node, parent: &str, field: &str) -> Option<Ink> {
    let kind = node.kind();
    let has = |words: &[&str], name: &str| words.iter().any(|word| name.contains(word));
    let is_a_word = kind.starts_with(|it: char| it.is_ascii_alphabetic() || it == '#');
    let names_a_function = ["name", "function", "declarator", "macro"].contains(&field)
        && has(&["function", "method", "call", "macro"], parent);
    match kind {
        _ if !node.is_named() => {
            if is_a_word {
                Some(Ink::Keyword)
            } else {
                None
            }
        }
        _ if kind.ends_with("comment") => Some(Ink::Comment),
        _ if has(&["string", "char_literal", "character_literal"], kind) => Some(Ink::Quoted),
        _ if node.child_count() > 0 => None,
        "true" | "false" | "null" | "none" | "null_literal" | "float" | "float_literal" => {
            Some(Ink::Constant)
        }
        _ if has(&["number", "integer", "point_literal"], kind) => Some(Ink::Constant),
        "auto" => Some(Ink::Keyword),
        _ if kind == "type_identifier" || kind.ends_with("_type") => Some(Ink::Type),
        "identifier" if names_a_function => Some(Ink::Function),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(path: &str, text: &str) -> String {
        let one =
            |Inked { text, ink }: &Inked| ink.map_or(text.clone(), |ink| format!("[{ink} {text}]"));
        let line = |pieces: &Vec<Inked>| String::from_iter(pieces.iter().map(one));
        Vec::from_iter(coloured_lines(path, text).iter().map(line)).join("\n")
    }

    #[test]
    fn each_language_is_coloured_and_a_comment_over_all_its_lines() {
        for (path, text, expected) in [
            ("a.c", "/* a\r\nif */ int f;", "[comment /* a]\n[comment if */] [type int] f;"),
            ("a.h", "#include <a.h>\n", "[keyword #include] [quoted <a.h>]"),
            (
                "a.cpp",
                "auto x = g('if', 1);",
                "[keyword auto] x = [function g]([quoted 'if'], [constant 1]);",
            ),
            (
                "a.py",
                "def f(): return None",
                "[keyword def] [function f](): [keyword return] [constant None]",
            ),
            (
                "A.java",
                "class A { B b = 1.5; }",
                "[keyword class] A { [type B] b = [constant 1.5]; }",
            ),
            ("a.js", "let é = `if`; // x", "[keyword let] é = [quoted `if`]; [comment // x]"),
            ("a.rs", "fn f(a: u8) {}", "[keyword fn] [function f](a: [type u8]) {}"),
            ("a.txt", "if\t1", "if    1"),
        ] {
            assert_eq!(shown(path, text), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::model::property_tests())]

        #[test]
        fn colours_change_no_text(text in "[a-f0-9 \"'/*#é\u{202e}(){};\r\n\t\0]{0,60}", path in "a\\.(c|py|js|rs)") {
            let texts = |lines: Vec<Vec<Inked>>| {
                Vec::from_iter(lines.into_iter().map(|line| String::from_iter(line.into_iter().map(|it| it.text))))
            };
            prop_assert_eq!(texts(coloured_lines(&path, &text)), texts(plain_lines(&text)));
        }
    }
}

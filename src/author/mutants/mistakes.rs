//! The small mistakes that can be made in a source, going by its syntax tree.

use std::ops::Range;

use tree_sitter::{Node, Parser};

use crate::model::Language;

pub struct Mutation {
    /// In bytes.
    pub range: Range<usize>,
    pub replacement: String,
    pub drops_a_statement: bool,
}

impl Mutation {
    pub fn apply(&self, source: &[u8]) -> Vec<u8> {
        let Range { start, end } = self.range;
        [&source[..start], self.replacement.as_bytes(), &source[end..]].concat()
    }
}

/// Each operator, and what it may be mistaken for.
const CONFUSIONS: [(&str, &[&str]); 36] = [
    ("<", &["<=", ">"]),
    ("<=", &["<", ">="]),
    (">", &[">=", "<"]),
    (">=", &[">", "<="]),
    ("==", &["!="]),
    ("!=", &["=="]),
    ("===", &["!=="]),
    ("!==", &["==="]),
    ("in", &["not in"]),
    ("not in", &["in"]),
    ("is", &["is not"]),
    ("is not", &["is"]),
    ("&&", &["||"]),
    ("||", &["&&"]),
    ("and", &["or"]),
    ("or", &["and"]),
    ("+", &["-"]),
    ("-", &["+"]),
    ("*", &["+"]),
    ("/", &["*"]),
    ("//", &["*", "/"]),
    ("%", &["/"]),
    ("**", &["*"]),
    ("+=", &["-=", "="]),
    ("-=", &["+="]),
    ("*=", &["+="]),
    ("/=", &["*="]),
    ("//=", &["*="]),
    ("++", &["--"]),
    ("--", &["++"]),
    ("<<", &[">>"]),
    (">>", &["<<"]),
    ("&", &["|"]),
    ("|", &["&"]),
    ("..", &["..="]),
    ("..=", &[".."]),
];

/// The grammars' names for what has an operator. Rust's leaves a macro's arguments as tokens.
const OPERATIONS: [&str; 11] = [
    "binary_expression",
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "assignment_expression",
    "augmented_assignment",
    "augmented_assignment_expression",
    "compound_assignment_expr",
    "update_expression",
    "range_expression",
    "token_tree",
];
const NEGATIONS: [&str; 3] = ["unary_expression", "unary_operator", "not_operator"];
const NUMBERS: [&str; 10] = [
    "number_literal",
    "preproc_arg",
    "decimal_integer_literal",
    "decimal_floating_point_literal",
    "hex_integer_literal",
    "integer",
    "float",
    "number",
    "integer_literal",
    "float_literal",
];
const TEXTS: [&str; 4] = ["string", "string_literal", "template_string", "concatenated_string"];
/// A mistake in one of these changes nothing that a right program shows.
const UNSEEN: [&str; 4] =
    ["assert_statement", "attribute_item", "annotation", "static_assert_declaration"];

/// In the order of the text.
pub fn mistakes_in(source: &[u8], language: Language) -> Vec<Mutation> {
    let mut parser = Parser::new();
    let Some(Ok(())) = language.grammar().map(|grammar| parser.set_language(&grammar)) else {
        return Vec::new();
    };
    let Some(tree) = parser.parse(source, None) else { return Vec::new() };
    let mut finder = MistakeFinder { source, language, found: Vec::new() };
    // No recursion, since a long sum is as deep as it is long.
    let mut unvisited = vec![tree.root_node()];
    while let Some(parent) = unvisited.pop() {
        let mut is_a_test = false;
        for node in parent.children(&mut parent.walk()) {
            if node.kind() == "attribute_item" {
                is_a_test |= matches!(finder.text(node), "#[test]" | "#[cfg(test)]");
            } else if !std::mem::take(&mut is_a_test) && !finder.is_passed_over(node, parent) {
                finder.visit(node, parent);
                unvisited.push(node);
            }
        }
    }
    finder.found.sort_by_key(|mistake| mistake.range.start);
    finder.found
}

struct MistakeFinder<'a> {
    source: &'a [u8],
    language: Language,
    found: Vec<Mutation>,
}

impl<'a> MistakeFinder<'a> {
    fn text(&self, node: Node) -> &'a str {
        node.utf8_text(self.source).unwrap_or_default()
    }

    /// An array that is one longer does no harm, and one shorter mostly does none that shows.
    fn is_passed_over(&self, node: Node, parent: Node) -> bool {
        let is_a_size =
            parent.kind() == "array_declarator" && parent.child_by_field_name("size") == Some(node);
        is_a_size || UNSEEN.contains(&node.kind())
    }

    fn replace(&mut self, node: Node, replacement: impl Into<String>) {
        let (range, replacement) = (node.byte_range(), replacement.into());
        self.found.push(Mutation { range, replacement, drops_a_statement: false });
    }

    fn visit(&mut self, node: Node, parent: Node) {
        let (kind, text) = (node.kind(), self.text(node));
        match text {
            "true" | "false" if node.child_count() == 0 && kind == text => {
                self.replace(node, if text == "true" { "false" } else { "true" })
            }
            "True" if kind == "true" => self.replace(node, "False"),
            "False" if kind == "false" => self.replace(node, "True"),
            "!" | "not" | "-" if NEGATIONS.contains(&parent.kind()) => self.replace(node, ""),
            _ if !node.is_named() && OPERATIONS.contains(&parent.kind()) => {
                self.confuse(node, parent)
            }
            _ if node.is_named()
                && NUMBERS.contains(&kind)
                && parent.kind() != "field_expression" =>
            {
                // A macro's text runs to the end of its line, carriage return and all.
                let (number, start) = (text.trim_end(), node.start_byte());
                for replacement in neighbours(number) {
                    let range = start..start + number.len();
                    self.found.push(Mutation { range, replacement, drops_a_statement: false });
                }
            }
            _ if self.may_be_forgotten(node) => {
                let nothing = if self.language == Language::Python { "pass" } else { ";" };
                let (range, replacement) = (node.byte_range(), nothing.into());
                self.found.push(Mutation { range, replacement, drops_a_statement: true });
            }
            _ => {}
        }
    }

    fn confuse(&mut self, operator: Node, operation: Node) {
        let right = operation.child_by_field_name("right").map_or("", |node| node.kind());
        // Nobody subtracts a text, or reads from a stream that is for writing.
        let is_never_confused = match operator.kind() {
            "+" | "%" => joins_text(operation),
            "<<" | ">>" => self.language == Language::Cpp && !NUMBERS.contains(&right),
            _ => false,
        };
        let confusion = CONFUSIONS.iter().find(|(own, _)| *own == operator.kind());
        if !is_never_confused && let Some((_, others)) = confusion {
            others.iter().for_each(|&other| self.replace(operator, other));
        }
    }

    fn may_be_forgotten(&self, node: Node) -> bool {
        let only_child = node.named_child(0).map_or("", |child| child.kind());
        match node.kind() {
            "expression_statement" if self.language == Language::Rust => {
                self.text(node).ends_with(';')
            }
            "expression_statement" => !only_child.is_empty() && !TEXTS.contains(&only_child),
            "break_statement" | "continue_statement" | "raise_statement" | "throw_statement" => {
                true
            }
            // Without its value, compiled code is refused or does anything.
            "return_statement" => only_child.is_empty() || self.language.is_interpreted(),
            _ => false,
        }
    }
}

fn joins_text(operation: Node) -> bool {
    /// How far back a text is looked for, in a chain such as `"x" + a + b`.
    const LONGEST_CHAIN: usize = 16;
    let chain = std::iter::successors(Some(operation), |node| node.child_by_field_name("left"));
    chain.take(LONGEST_CHAIN).any(|node| {
        let right = node.child_by_field_name("right");
        [Some(node), right].into_iter().flatten().any(|it| TEXTS.contains(&it.kind()))
    })
}

/// One more and one less, with the literal's own sign, base and ending.
fn neighbours(literal: &str) -> Vec<String> {
    let unsigned = literal.trim_start_matches(['-', '+']);
    let (radix, rest) = match unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
        Some(rest) => (16, rest),
        None => (10, unsigned),
    };
    let is_digit = |letter: char| letter.is_digit(radix) || "_'".contains(letter);
    let (digits, ending) = rest.split_at(rest.find(|it| !is_digit(it)).unwrap_or(rest.len()));
    let is_in_another_base = radix == 10
        && digits.starts_with('0')
        && (digits.len() > 1 || ending.starts_with(['b', 'B', 'o', 'O']));
    let Ok(value) = u64::from_str_radix(&digits.replace(['_', '\''], ""), radix) else {
        return Vec::new();
    };
    if is_in_another_base || !rest.starts_with(|letter: char| letter.is_digit(radix)) {
        return Vec::new();
    }
    let start = &literal[..literal.len() - rest.len()];
    let written = |other: u64| {
        if radix == 16 {
            format!("{start}{other:x}{ending}")
        } else {
            format!("{start}{other}{ending}")
        }
    };
    [value.checked_add(1), value.checked_sub(1)].into_iter().flatten().map(written).collect()
}

#[cfg(test)]
mod tests;

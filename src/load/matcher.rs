//! Matchers: a string, or a table with one rule and its options.

use super::content::side_file;
use super::node::Node;
use super::{DEEPEST_NESTING, Gaps};
use crate::model::{Ignore, Matcher, Pattern, Rule};

const RULES: [&str; 9] =
    ["equals", "file", "starts_with", "ends_with", "contains", "regex", "search", "one_of", "any"];
const OPTIONS: [&str; 3] = ["shown", "tolerance", "ignore"];

pub fn read(node: &Node) -> Option<Matcher> {
    read_within(node, &Matcher::new(Rule::Any), 0)
}

/// The choices of a `one_of` inherit its options.
fn read_within(node: &Node, outer: &Matcher, depth: usize) -> Option<Matcher> {
    let mut matcher = Matcher { shown: None, ..outer.clone() };
    if let Some(text) = node.value().as_str() {
        return Some(matcher.expecting(text.as_bytes()));
    } else if !node.value().is_table() {
        return node.mistyped("a string, or a table such as { contains = \"text\" }");
    } else if depth > DEEPEST_NESTING {
        return node.refuse(
            format!("`one_of` is nested more than {DEEPEST_NESTING} deep"),
            "put the choices in one list",
        );
    }
    let table = node.table(&[&RULES[..], &OPTIONS].concat())?;
    matcher.shown = table.read("shown", Node::text).map(Into::into);
    matcher.tolerance = table.read("tolerance", Node::amount).or(outer.tolerance);
    matcher.ignore.extend(
        table
            .read("ignore", |list| list.list(|item| item.choice(&Ignore::NAMES)))
            .unwrap_or_default(),
    );

    let rule = table.one_of(&RULES)?;
    if let (Some(tolerance), "regex" | "search" | "any") = (table.get("tolerance"), rule.key) {
        tolerance.complain(
            format!("`tolerance` does nothing with `{}`", rule.key),
            "use it with a literal text, or remove it",
        );
    }
    let ignore_case = matcher.ignore.contains(&Ignore::Case);
    matcher.rule = match rule.key {
        "equals" => Rule::Equals(rule.text()?.as_bytes().into()),
        "file" => {
            let (path, bytes, _) = side_file(&rule, node.file.context.gaps == Gaps::Allow)?;
            Rule::File { path, bytes }
        }
        "starts_with" => Rule::StartsWith(rule.text()?.into()),
        "ends_with" => Rule::EndsWith(rule.text()?.into()),
        "contains" => Rule::Contains(rule.text()?.into()),
        "regex" => Rule::Regex(pattern(&rule, true, ignore_case)?),
        "search" => Rule::Search(pattern(&rule, false, ignore_case)?),
        "one_of" => match rule.list(|choice| read_within(&choice, &matcher, depth + 1))? {
            choices if choices.is_empty() => {
                return rule.mistyped("a list of at least one matcher");
            }
            choices => Rule::OneOf(choices),
        },
        _ if rule.flag()? => Rule::Any,
        _ => return rule.mistyped("true; to check the text, use another rule"),
    };
    Some(matcher)
}

fn pattern(node: &Node, whole: bool, ignore_case: bool) -> Option<Pattern> {
    let source = node.text()?;
    let compile = |text: &str| Pattern::new(source, text, ignore_case);
    // Compiled bare first, so that an error speaks of what the teacher wrote. The newline ends
    // a comment that a verbose pattern may finish with.
    let anchored = |bare| match whole {
        true => compile(&format!(r"\A(?:{source})\z"))
            .or_else(|_| compile(&format!("\\A(?:{source}\n)\\z"))),
        false => Ok(bare),
    };
    match compile(source).and_then(anchored) {
        Ok(pattern) => Some(pattern),
        Err(error) => {
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            node.refuse(
                format!("invalid pattern: {reason}"),
                "mend it, or use `equals` or `contains` for literal text",
            )
        }
    }
}

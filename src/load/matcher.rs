//! Matchers: a string, or a table with one rule and its options.

use strum::VariantArray;

use super::content::side_file;
use super::dialect::{Dialect, translate};
use super::node::Node;
use super::shapes;
use super::table::Table;
use super::{DEEPEST_NESTING, Gaps};
use crate::model::{Ignore, Leniency, Matcher, Pattern, Rule, TokenRules, Tolerance};

/// What a matcher has from around it.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    /// From `compare`.
    usual: &'a Leniency,
    /// From the matchers that it lies in.
    outer: &'a Leniency,
    depth: usize,
    is_file: bool,
}

pub fn read(node: &Node, usual: &Leniency) -> Option<Matcher> {
    read_within(node, Surroundings { usual, outer: &Leniency::default(), depth: 0, is_file: false })
}

pub fn read_for_file(node: &Node, usual: &Leniency) -> Option<Matcher> {
    read_within(node, Surroundings { usual, outer: &Leniency::default(), depth: 0, is_file: true })
}

/// A `compare` table, over the one further out.
pub fn compare(node: Option<Node>, outer: Leniency) -> Leniency {
    match node.and_then(|node| node.table(&shapes::COMPARE)) {
        Some(table) => options(&table, &Leniency::default()).over(outer),
        None => outer,
    }
}

/// A matcher inside another adds to its options.
fn options(table: &Table, outer: &Leniency) -> Leniency {
    let ignore = table.read("ignore", |list| list.list(|item| item.variant(Ignore::VARIANTS)));
    let options = Leniency {
        tolerance: Tolerance {
            absolute: table.read("tolerance", Node::amount).or(outer.tolerance.absolute),
            relative: table.read("relative_tolerance", Node::amount).or(outer.tolerance.relative),
        },
        ignore: outer.ignore.clone().into_iter().chain(ignore).reduce(|a, b| [a, b].concat()),
        drop_lines: table
            .read("drop_lines", |node| pattern(node, false, false))
            .or_else(|| outer.drop_lines.clone()),
    };
    if options.ignores(Ignore::LineOrder) && options.tolerance.is_given() {
        table.node.complain(
            "lines cannot be sorted when their numbers may be off",
            "remove the tolerance or \"line-order\"",
        );
    }
    options
}

fn read_within(node: &Node, around: Surroundings) -> Option<Matcher> {
    let Surroundings { usual, outer, depth, is_file } = around;
    let matcher = |own: &Leniency, rule: Rule| own.over(usual.suited_to(&rule)).applied_to(rule);
    if let Some(text) = node.value().as_str() {
        return Some(matcher(outer, Rule::Equals(text.as_bytes().into())));
    } else if !node.value().is_table() {
        return node.mistyped("a string, or a table such as { contains = \"text\" }");
    } else if depth > DEEPEST_NESTING {
        return node.refuse(
            format!("`{}` is nested more than {DEEPEST_NESTING} deep", node.key),
            "put the choices in one list",
        );
    }
    let table = node.table(&shapes::MATCHER)?;
    let shown = table.read("shown", Node::text).map(Into::into);
    let own = options(&table, outer);

    let rule = table.one_of(&Vec::from_iter(shapes::names(&shapes::RULES)))?;
    let tolerance = table.get("tolerance").or(table.get("relative_tolerance"));
    if let (
        Some(tolerance),
        "regex" | "search" | "classroom_regex" | "sha256" | "last_words" | "vpl_numbers" | "absent"
        | "any",
    ) = (tolerance, rule.key)
    {
        tolerance.complain(
            format!("`{}` does nothing with `{}`", tolerance.key, rule.key),
            "use it with a literal text, or remove it",
        );
    }
    if own.ignores(Ignore::LineOrder)
        && matches!(rule.key, "starts_with" | "ends_with" | "contains")
    {
        rule.complain(
            format!("\"line-order\" cannot go with `{}`", rule.key),
            "use `equals`, or `all_of` with a `contains` for each line",
        );
    }
    let inner =
        |node: Node| read_within(&node, Surroundings { outer: &own, depth: depth + 1, ..around });
    let several = || match rule.list(inner)? {
        none if none.is_empty() => rule.mistyped("a list of at least one matcher"),
        some => Some(some),
    };
    let compiled = |is_whole| {
        let ignores_case = own.over(usual.clone()).ignores(Ignore::Case);
        let mut compiled = pattern(&rule, is_whole, ignores_case)?;
        compiled.may_match_as_printed = own.ignore.is_none() && usual.ignore.is_some();
        Some(compiled)
    };
    let kattis = table.read("kattis", |flags| token_rules(flags, rule.key, &own));
    let rule = match rule.key {
        "equals" => Rule::Equals(rule.text()?.as_bytes().into()),
        "file" => {
            let (path, bytes, _) = side_file(&rule, node.file.context.gaps == Gaps::Allow)?;
            let is_from_windows = node.file.context.converted.borrow().contains(&path);
            Rule::File { path, bytes, is_from_windows }
        }
        "starts_with" => Rule::StartsWith(rule.text()?.into()),
        "ends_with" => Rule::EndsWith(rule.text()?.into()),
        "contains" => Rule::Contains(rule.text()?.into()),
        "regex" => Rule::Regex(compiled(true)?),
        "search" => Rule::Search(compiled(false)?),
        "classroom_regex" => {
            let ignores_case = own.over(usual.clone()).ignores(Ignore::Case);
            Rule::ClassroomRegex(javascript_pattern(&rule, ignores_case)?)
        }
        "one_of" => Rule::OneOf(several()?),
        "all_of" => Rule::AllOf(several()?),
        "not" => {
            let around =
                Surroundings { usual: &usual.negated(), outer: &own, depth: depth + 1, is_file };
            Rule::Not(read_within(&rule, around)?.into())
        }
        "last_words" => Rule::LastWords(rule.text()?.into()),
        "vpl_numbers" => Rule::VplNumbers(rule.text()?.into()),
        "sha256" => Rule::Sha256(digest(&rule)?),
        "absent" if !is_file => {
            return rule.refuse(
                "only a file can be `absent`",
                "use it under `output_files`; for no output, write \"\"",
            );
        }
        "absent" if rule.flag()? => Rule::Absent,
        "any" if rule.flag()? => Rule::Any,
        _ => return rule.mistyped("true; to check the text, use another rule"),
    };
    let plain = if kattis.is_some() { Matcher::new(rule) } else { matcher(&own, rule) };
    Some(Matcher { shown, kattis, ..plain })
}

fn token_rules(flags: &Node, rule: &str, own: &Leniency) -> Option<TokenRules> {
    if !matches!(rule, "equals" | "file") {
        return flags.refuse(format!("`kattis` cannot go with `{rule}`"), "use `equals` or `file`");
    } else if own.ignore.is_some() || own.tolerance.is_given() || own.drop_lines.is_some() {
        return flags.refuse("`kattis` cannot go with other options", "keep one or the other");
    }
    match TokenRules::from_flags(&flags.list(|item| item.word())?) {
        Ok(rules) => Some(rules),
        Err(reason) => flags.refuse(reason, "mend or remove it"),
    }
}

fn javascript_pattern(node: &Node, ignore_case: bool) -> Option<Pattern> {
    let source = node.text()?;
    let compile = |translated: String| Ok(Pattern::new(source, &translated, ignore_case)?);
    match translate(source, Dialect::JavaScript).and_then(compile) {
        Ok(pattern) => Some(pattern),
        Err(reason) => node.refuse(format!("invalid pattern: {reason}"), "mend it"),
    }
}

fn pattern(node: &Node, whole: bool, ignore_case: bool) -> Option<Pattern> {
    let source = node.text()?;
    let compile = |text: &str| Pattern::new(source, text, ignore_case);
    // Compiled bare first, so that an error speaks of what the teacher wrote. The newline ends
    // a comment that a verbose pattern may finish with.
    let anchored = |bare| {
        if !whole {
            return Ok(bare);
        }
        compile(&format!(r"\A(?:{source})\z"))
            .or_else(|_| compile(&format!("\\A(?:{source}\n)\\z")))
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

fn digest(node: &Node) -> Option<String> {
    let text = node.text()?;
    let is_blank = text.is_empty() && node.file.context.gaps == Gaps::Allow;
    if is_blank || text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Some(text.to_ascii_lowercase())
    } else if text.is_empty() {
        node.refuse("`sha256` is still empty", "run `grader bless` to fill it in")
    } else {
        node.mistyped("64 hexadecimal digits, or \"\" for `grader bless` to fill in")
    }
}

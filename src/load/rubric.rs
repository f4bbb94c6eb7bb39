//! The items that staff can give in a case that they mark by hand.

use super::node::Node;
use super::shapes;
use crate::model::{Points, RubricItem, folded};

/// In the order in which they are written.
pub fn read(rubric: &Node, is_manual: bool) -> Vec<RubricItem> {
    if !is_manual {
        rubric.complain("only a case that staff mark has a `rubric`", "add `manual = true`");
    }
    let (mut entries, mut items) = (rubric.entries(), Vec::<RubricItem>::new());
    entries.sort_by_key(|entry| entry.spanned().span().start);
    for entry in entries {
        if let Some(other) = items.iter().find(|it| folded(&it.name) == folded(entry.key)) {
            let message = format!("the items `{}` and `{}` read alike", other.name, entry.key);
            entry.complain(message, "rename one");
        }
        items.extend(item(&entry));
    }
    items
}

fn item(entry: &Node) -> Option<RubricItem> {
    // A spreadsheet would turn a name such as 1-2 into a date.
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    if !entry.key.starts_with(char::is_alphabetic) || !entry.key.chars().all(is_in_a_name) {
        return entry.refuse(
            format!("an item cannot be called {:?}", entry.key),
            "start its name with a letter, and use only letters, digits, `-` and `_`",
        );
    }
    let table = entry.table(&shapes::RUBRIC_ITEM)?;
    let points = table.require("points", "-2").and_then(|node| {
        let points = node.number().and_then(Points::exactly);
        points.or_else(|| node.mistyped("a number such as -2 or 0.5, with at most two decimals"))
    });
    let text = table.require("text", "\"What the student reads\"").and_then(|node| node.text());
    Some(RubricItem { name: entry.key.into(), points: points?, text: text?.trim().into() })
}

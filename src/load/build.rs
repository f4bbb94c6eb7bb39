//! `[build]`, with its fallbacks.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::node::Node;
use super::shapes;
use super::table::Table;
use super::{content, limits};
use crate::model::{Adjustment, Build, Fallback, Language, Method, Points};

pub fn project_folder(build: &Node) -> Option<String> {
    let node = build.peek("folder")?;
    content::inner_path(&node, node.text()?.trim_end_matches('/'))
}

pub fn read(node: &Node) -> Option<Build> {
    let table = node.table(&shapes::BUILD)?;
    // A suite of scripts has a folder to name too, and nothing to build.
    if matches!(&node.entries()[..], [only] if only.key == "folder") {
        return None;
    }
    let (mut files, mut env) = (BTreeMap::new(), BTreeMap::new());
    super::fixture::add_all(&mut files, table.get("files"));
    content::add_variables(&mut env, table.get("env"));
    let required = |list: &Node| list.list(|item| content::inner_path(&item, item.text()?));
    let require = table.read("require", required).unwrap_or_default();
    let limits = limits::of_a_build(table.get("limits"));
    let fallbacks = table.read("fallback", fallbacks).unwrap_or_default();
    super::origins::note_build(node);
    Some(Build { method: method(&table)?, require, files, env, limits, fallbacks })
}

fn method(table: &Table) -> Option<Method> {
    let node = table.one_of(&["command", "language"])?;
    if node.key == "language" {
        languages(&node).map(Method::Languages)
    } else if node.value().is_array() {
        shlex::try_join(node.words()?.iter().map(String::as_str)).ok().map(Method::Command)
    } else {
        node.word().map(Method::Command)
    }
}

fn languages(node: &Node) -> Option<Vec<Language>> {
    match node.value().as_str() {
        Some("auto") => Some(Language::VARIANTS.into()),
        Some(_) => node.variant(Language::VARIANTS).map(|only| vec![only]),
        None => match node.list(|item| item.variant(Language::VARIANTS))? {
            none if none.is_empty() => {
                node.mistyped("\"auto\", or a list such as [\"c\", \"java\"]")
            }
            languages => Some(languages),
        },
    }
}

fn fallbacks(list: &Node) -> Option<Vec<Fallback>> {
    if !list.value().is_array() {
        return list.refuse(
            "`fallback` must be a list",
            "start each with [[build.fallback]], in double brackets",
        );
    }
    list.list(|item| {
        let table = item.table(&shapes::FALLBACK)?;
        let (points, percent) = table.read("penalty", penalty).unwrap_or_default();
        let reason =
            table.read("reason", Node::text).unwrap_or("The usual build failed.").trim().into();
        let penalty = Adjustment { points: -points, percent, sets_score: false, reason };
        Some(Fallback { method: method(&table)?, penalty })
    })
}

/// The amount, and whether it is a percentage.
fn penalty(node: &Node) -> Option<(Points, bool)> {
    let Some(text) = node.value().as_str() else { return Some((node.points()?, false)) };
    let share = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    match share.filter(|share| (0.0..=100.0).contains(share)).and_then(Points::exactly) {
        Some(share) => Some((share, true)),
        None => node.mistyped("points such as 2, or a share from \"0%\" to \"100%\""),
    }
}

//! A case file: its `[defaults]` and its cases.

use std::collections::HashMap;

use super::node::{Context, Node, Table};
use super::{Gaps, MOST_CASES, trial};
use crate::model::{Case, MakeRule, Origin, Points, ProjectCheck, Suite, Task, Trial};

const LABELS: [&str; 6] = ["description", "hint", "points", "hidden", "pinned", "probe"];
const MAKE_RULES: [(&str, MakeRule); 4] = [
    ("re", MakeRule::Re),
    ("clean", MakeRule::Clean),
    ("fclean", MakeRule::Fclean),
    ("no-relink", MakeRule::NoRelink),
];

/// Adds the file's cases to the suite.
pub fn read(context: &Context, path: &str, suite: &mut Suite) {
    context.read_toml(path, |top| {
        let top = top.table(&["defaults", "limits", "case"])?;
        let shared_keys = [&LABELS[..], &trial::KEYS].concat();
        let case_keys = [&shared_keys[..], &["name", "check"]].concat();
        let defaults = top.read("defaults", |node| node.table(&shared_keys));
        let base = Trial::new(super::limits::read(top.get("limits"), suite.limits), suite.clock);
        let base = defaults.map(|table| trial::overlay(&base, &table)).unwrap_or(base);

        suite.defaults.insert(path.into(), base.clone());
        let list = top.get("case")?;
        let Some(count) = list.value().as_array().map(|cases| cases.len()) else {
            return list.refuse(
                "`case` must be a list",
                "start each case with [[case]], in double brackets",
            );
        };
        if suite.cases.len() + count > MOST_CASES {
            return list.refuse(
                format!("the suite has more than {MOST_CASES} cases"),
                "split it into several suites",
            );
        }
        let mut names: HashMap<String, Node> = HashMap::new();
        let mut index = 0;
        list.list(|item| {
            index += 1;
            let table = item.table(&case_keys)?;
            let name = table
                .require("name", "\"adds-two-numbers\"")
                .and_then(|node| unique_name(node, &mut names));
            let id = format!(
                "{}/{}",
                path.strip_suffix(".toml").unwrap_or(path),
                name.unwrap_or_default()
            );
            suite.cases.push(case(id, index - 1, &table, defaults, &base)?);
            Some(())
        })
    });
}

fn unique_name<'a>(node: Node<'a>, taken: &mut HashMap<String, Node<'a>>) -> Option<&'a str> {
    let name = node.text()?;
    if name.trim().is_empty() || name.contains(|letter: char| letter == '/' || letter.is_control())
    {
        return node.mistyped("a name without `/` or control characters, such as \"empty-list\"");
    }
    if let Some(first) = taken.get(name) {
        return node.refuse(
            format!("duplicate name: line {} has a case named {name:?} too", first.line()),
            "rename one of them",
        );
    }
    taken.insert(name.into(), node);
    Some(name)
}

fn case(
    id: String,
    index: usize,
    table: &Table,
    defaults: Option<Table>,
    base: &Trial,
) -> Option<Case> {
    let label = |key| table.get(key).or_else(|| defaults?.get(key));
    let text = |key| label(key).and_then(|node| node.text()).unwrap_or_default().trim().to_owned();
    let flag = |key| label(key).and_then(|node| node.flag()).unwrap_or(false);
    let points = label("points").and_then(|node| node.points());
    let file = table.node.file;
    let has_expectation =
        trial::EXPECTATIONS.iter().chain(&["check"]).any(|key| table.get(key).is_some());
    if !has_expectation && file.context.gaps == Gaps::Refuse {
        let help =
            "run `grader bless` to fill it in from the reference, or write `stdout` or `exit`";
        table.lacks::<()>(format!("the case {id} states no expectation of its own"), help);
    }
    Some(Case {
        id,
        description: text("description"),
        hint: text("hint"),
        points: points.unwrap_or(Points::ONE),
        hidden: flag("hidden"),
        pinned: flag("pinned"),
        probe: flag("probe"),
        origin: Origin { file: file.path.into(), index, has_expectation },
        task: task(table, base)?,
    })
}

fn task(table: &Table, base: &Trial) -> Option<Task> {
    let Some(check) = table.get("check") else {
        let trial = trial::overlay(base, table);
        trial::validate(&trial, table);
        return Some(Task::Run(Box::new(trial)));
    };
    for other in trial::KEYS.iter().filter_map(|key| table.get(key)) {
        other.complain(
            format!("`{}` does nothing in a project check", other.key),
            "remove it, or make it a case of its own",
        );
    }
    let kinds = ["make", "allowed_functions"];
    let kind = check.table(&kinds)?.one_of(&kinds)?;
    Some(Task::Project(match kind.key {
        "make" => ProjectCheck::Make(kind.choice(&MAKE_RULES)?),
        _ => ProjectCheck::AllowedFunctions(kind.words()?),
    }))
}

//! `check`: a case about the project rather than a run.

use globset::Glob;

use super::content;
use super::node::Node;
use super::shapes;
use super::table::Table;
use crate::model::{MakeRule, ProjectCheck};

const MAKE_RULES: [(&str, MakeRule); 4] = [
    ("re", MakeRule::Re),
    ("clean", MakeRule::Clean),
    ("fclean", MakeRule::Fclean),
    ("no-relink", MakeRule::NoRelink),
];

pub fn read(node: &Node, case: &Table) -> Option<ProjectCheck> {
    for other in shapes::of_a_run().filter_map(|key| case.get(key)) {
        other.complain(
            format!("`{}` does nothing in a project check", other.key),
            "remove it, or make it a case of its own",
        );
    }
    let check = node.table(&shapes::PROJECT_CHECK)?;
    let kind = check.one_of(&["make", "allowed_functions"])?;
    match (kind.key, check.get("product"), check.get("removes")) {
        ("make", Some(product), Some(_)) => product
            .refuse("`product` cannot go with `removes`", "list it in `removes` if it must go"),
        ("make", None, Some(list)) => {
            Some(ProjectCheck::Removes { target: target(&kind)?, patterns: patterns(&list)? })
        }
        ("make", product, None) => Some(ProjectCheck::Make {
            rule: rule(&kind)?,
            product: product.and_then(|node| content::inner_path(&node, node.text()?)),
        }),
        (_, None, None) => kind.words().map(ProjectCheck::AllowedFunctions),
        (_, Some(stray), _) | (_, _, Some(stray)) => stray.refuse(
            format!("only a make rule has `{}`", stray.key),
            "remove it; the suite's `binary` is what is checked",
        ),
    }
}

fn rule(node: &Node) -> Option<MakeRule> {
    let text = node.text()?;
    MAKE_RULES.iter().find(|(name, _)| *name == text).map(|&(_, rule)| rule).or_else(|| {
        let advice = super::problem::suggest(text, &MAKE_RULES.map(|(name, _)| name));
        node.refuse(
            format!("`make` cannot be {text:?}"),
            format!("{advice} (any other target needs a list such as removes = [\"*.o\"])"),
        )
    })
}

fn target(node: &Node) -> Option<String> {
    match node.word()? {
        word if word.is_empty() || word.starts_with('-') => {
            node.mistyped("a target of make, such as \"clean\"")
        }
        word => Some(word),
    }
}

fn patterns(list: &Node) -> Option<Vec<String>> {
    let pattern = |item: Node| {
        let path = content::inner_path(&item, item.text()?.trim_end_matches('/'))?;
        match Glob::new(&path) {
            Ok(_) => Some(path),
            Err(error) => item.refuse(error.to_string(), "mend the pattern"),
        }
    };
    match list.list(pattern)? {
        none if none.is_empty() => list.mistyped("a list of files, such as [\"*.o\", \"marks\"]"),
        some => Some(some),
    }
}

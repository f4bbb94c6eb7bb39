//! `results`: a runner's report, and the tests in it that count.

use std::collections::HashSet;

use super::node::Node;
use super::{Gaps, content, shapes};
use crate::model::{Check, Points, ResultSource, Results, RunScope, Slot, TEST_PLACE, Trial};

pub fn read(node: &Node) -> Option<Results> {
    let table = node.table(&shapes::RESULTS)?;
    let form = table.one_of(&["junit", "tap", "passes"])?;
    let mut results = Results::new(source(&form)?);
    if let Some(node) = table.get("alone") {
        results.alone = node.command_line();
        if !results.alone.as_ref()?.text().contains(TEST_PLACE) {
            return node
                .refuse("`alone` does not say where the test's name goes", "write {test} there");
        }
    } else if matches!(&results.source, ResultSource::Passes(text) if !text.contains(TEST_PLACE)) {
        return form.refuse(
            "`passes` cannot tell one test from another",
            "put {test} in it, or add `alone` to run each test by itself",
        );
    }
    if let Some(list) = table.get("tests") {
        (results.tests, results.weights) = tests(&list)?;
    }
    if results.tests.is_empty() && node.file.context.gaps == Gaps::Refuse {
        return table.lacks(
            "`results` lists no `tests`",
            "run `grader bless` to fill them in from the reference, or write tests = [\"NAME\"]",
        );
    }
    Some(results)
}

/// With `alone` and no other way to start, that command stands for the case's.
pub fn settle(trial: &mut Trial) {
    if let Some(results) = trial.results()
        && results.alone.is_some()
        && trial.invocation.run.is_none()
        && trial.invocation.args.is_empty()
    {
        let results = Results { scope: RunScope::EachAlone, ..results.clone() };
        trial.invocation.run.clone_from(&results.alone);
        trial.set(Check::Results(results));
    }
}

fn source(form: &Node) -> Option<ResultSource> {
    let files = |written| {
        let path = content::inner_path(form, written)?;
        match globset::Glob::new(&path) {
            Ok(_) => Some(path),
            Err(error) => form.refuse(error.to_string(), "mend the pattern"),
        }
    };
    Some(match (form.key, form.text()?) {
        ("passes", "") => return form.mistyped("what a test prints when it passes"),
        ("passes", text) => ResultSource::Passes(text.into()),
        ("tap", "stdout") => ResultSource::Tap(Slot::Stdout),
        ("tap", "stderr") => ResultSource::Tap(Slot::Stderr),
        ("tap", path) => ResultSource::Tap(Slot::File(files(path)?)),
        (_, "stdout" | "stderr") => {
            return form.mistyped("the name of a file, such as \"report.xml\"");
        }
        (_, path) => ResultSource::Junit(files(path)?),
    })
}

/// A list of names, or a table of their weights.
fn tests(node: &Node) -> Option<(Vec<String>, Option<Vec<Points>>)> {
    let mut listed = HashSet::new();
    let mut name = |item: &Node, name: &str| {
        if name.trim().is_empty() || name.contains(char::is_control) {
            item.refuse(format!("{name:?} cannot name a test"), "write it as the runner does")
        } else if !listed.insert(name.to_owned()) {
            item.refuse(format!("the test {name:?} is listed twice"), "remove one")
        } else {
            Some(name.to_owned())
        }
    };
    if !node.value().is_table() {
        return Some((node.list(|item| name(&item, item.text()?))?, None));
    }
    let mut weighted = |entry: &Node| {
        if entry.value().is_table() {
            return entry.refuse(
                format!("`{}` has a table where its weight belongs", entry.key),
                "put a name that has dots in quotes, as in \"Stack.pop\" = 2",
            );
        }
        Some((name(entry, entry.key)?, entry.points()?))
    };
    let entries: Vec<_> = node.entries().iter().map(&mut weighted).collect();
    let (names, weights): (Vec<_>, Vec<_>) =
        entries.into_iter().collect::<Option<Vec<_>>>()?.into_iter().unzip();
    if !weights.is_empty() && weights.iter().all(|&weight| weight == Points::ZERO) {
        return node.refuse("every test has a weight of 0", "give the case `points = 0` instead");
    }
    Some((names, Some(weights)))
}

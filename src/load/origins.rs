//! Records what went into each case, going by what was loaded and not by rules of its own.

use toml::Spanned;
use toml::de::DeValue;

use super::context::NamedPath;
use super::key;
use super::node::Node;
use super::recorded::Ingredients;
use super::shapes;
use super::source::resolve;
use super::table::Table;
use crate::model::{CallEnding, Case};

/// The defaults whose entries a case adds to, where it replaces any other.
const MERGED: [&str; 4] = [key::FILES, key::ENV, key::LIMITS, key::COMPARE];
const SPOKEN: [&str; 8] =
    [key::RUN, key::ARGS, key::CALL, key::SETUP, key::ENV, key::STDIN, key::SESSION, key::RESULTS];

pub fn note_build(build: &Node) {
    if let Some(origins) = &build.file.context.origins {
        add_value(&mut origins.borrow_mut().build, build, build.spanned());
    }
}

/// Call once the case has been read from `own`, before the next.
pub fn note_case(case: &Case, own: &Table, defaults: Option<Table>) {
    let Some(origins) = &own.node.file.context.origins else { return };
    let mut found = Ingredients::default();
    found.files.extend(case.origin.each_file.iter().map(|path| resolve(&case.origin.file, path)));
    for node in own.node.entries() {
        add_value(&mut found, &node, node.spanned());
    }
    for node in defaults.iter().flat_map(|defaults| defaults.node.entries()) {
        let own_value = own.get(node.key);
        if !has_a_use_for(case, node.key) {
            continue;
        } else if MERGED.contains(&node.key) {
            for entry in node.entries() {
                if keeps_entry(case, node.key, entry.key, own_value) {
                    found.defaults.insert((node.key.into(), Some(entry.key.into())));
                    add_value(&mut found, &node, entry.spanned());
                }
            }
        } else if own_value.is_none() {
            found.defaults.insert((node.key.into(), None));
            add_value(&mut found, &node, node.spanned());
        }
    }
    origins.borrow_mut().cases.push(found);
}

/// False where another key of the case has taken this one's place.
fn has_a_use_for(case: &Case, name: &str) -> bool {
    let Some(trial) = case.trial() else {
        return shapes::of_a_run().all(|key| key != name);
    };
    match name {
        key::RUN => trial.invocation.run.is_some(),
        key::ARGS => trial.invocation.run.is_none() && trial.invocation.call.is_none(),
        key::CALL => trial.invocation.call.is_some(),
        key::RETURNS => matches!(trial.call_ending(), Some(CallEnding::Returns(_))),
        key::RAISES => matches!(trial.call_ending(), Some(CallEnding::Raises(_))),
        key::STDIN => trial.invocation.stdin.is_some(),
        key::SESSION => trial.has_session(),
        key::REFEREE => trial.referee().is_some(),
        _ => true,
    }
}

fn keeps_entry(case: &Case, name: &str, entry: &str, own: Option<Node>) -> bool {
    let own = own.map(|own| own.entries()).unwrap_or_default();
    if name != key::FILES {
        return own.iter().all(|own| own.key != entry);
    }
    let file = entry.trim_start_matches("./");
    own.iter().all(|own| own.key.trim_start_matches("./") != file)
        && case.trial().is_some_and(|trial| trial.invocation.files.contains_key(file))
}

/// `value` is `under`, or lies within it.
fn add_value(found: &mut Ingredients, under: &Node, value: &Spanned<DeValue>) {
    match value.get_ref() {
        DeValue::Array(items) => items.iter().for_each(|item| add_value(found, under, item)),
        DeValue::Table(table) => table.values().for_each(|item| add_value(found, under, item)),
        DeValue::String(text) => {
            if SPOKEN.contains(&under.key) {
                found.spoken.insert(text.to_string());
            }
            match under.file.paths.borrow().get(&value.span().start) {
                Some(NamedPath::File(path)) => drop(found.files.insert(path.clone())),
                Some(NamedPath::Folder { path, work_name }) => {
                    found.folders.entry(path.clone()).or_default().insert(work_name.clone());
                }
                None => {}
            }
        }
        _ => {}
    }
}

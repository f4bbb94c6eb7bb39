//! Cuts a case file's values down to those of its visible cases.

use std::collections::HashSet;

use toml::{Table, Value};

use crate::load::{Ingredients, Origins};
use crate::model::{Case, Suite};

/// A default that every visible case overrides is the hidden cases' own input or hint.
pub fn prune_defaults(file: &mut Table, visible: &[&Ingredients]) {
    let in_use: HashSet<_> = visible.iter().flat_map(|case| &case.defaults).collect();
    let Some(Value::Table(defaults)) = file.get_mut("defaults") else { return };
    defaults.retain(|name, value| {
        if in_use.contains(&(name.into(), None)) {
            return true;
        }
        let Value::Table(entries) = value else { return false };
        entries.retain(|entry, _| in_use.contains(&(name.into(), Some(entry.into()))));
        !entries.is_empty()
    });
    if defaults.is_empty() {
        file.remove("defaults");
    }
}

pub fn keep_only(file: &mut Table, visible: &[&Case]) {
    let kept: HashSet<usize> = visible.iter().map(|case| case.origin.index).collect();
    if let Some(Value::Array(tables)) = file.get_mut("case") {
        let all = std::mem::take(tables).into_iter().enumerate();
        tables.extend(all.filter(|(index, _)| kept.contains(index)).map(|(_, table)| table));
    }
}

/// `[group]`, `[defaults]` and each case.
pub fn tables_in(file: &mut Table) -> Vec<&mut Table> {
    let mut tables = Vec::new();
    for (_, value) in file.iter_mut() {
        match value {
            Value::Table(table) => tables.push(table),
            Value::Array(cases) => tables.extend(cases.iter_mut().filter_map(Value::as_table_mut)),
            _ => {}
        }
    }
    tables
}

/// Drops the entries of `needs` that name only hidden cases.
pub fn drop_hidden_needs(file: &mut Table, group: &str, suite: &Suite, origins: &Origins) {
    let names_visible = |need: &Value| {
        let entry = (group.into(), need.as_str().unwrap_or_default().into());
        let mut named =
            origins.needs.get(&entry).into_iter().flat_map(|&list| &suite.prerequisites[list]);
        named.any(|&place| !suite.cases[place].hidden)
    };
    for table in tables_in(file) {
        // An empty list stays, since it overrides the one in `[defaults]`.
        if let Some(Value::Array(needs)) = table.get_mut("needs") {
            needs.retain(names_visible);
        }
    }
}

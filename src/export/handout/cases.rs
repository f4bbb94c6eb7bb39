//! Cuts a case file's values down to those of its visible cases.

use std::collections::{HashMap, HashSet};

use globset::Glob;
use toml::{Table, Value};

use crate::load::key;
use crate::model::{Case, Suite};

/// The defaults whose entries a case adds to, where it replaces any other.
const MERGED: [&str; 3] = [key::FILES, key::ENV, key::LIMITS];

/// The table that the case was written in.
pub fn table_of<'a>(file: &'a Table, case: &Case) -> Option<&'a Table> {
    file.get("case")?.get(case.origin.index)?.as_table()
}

/// The defaults that the case, written as `own`, does not override.
pub fn inherited(file: &Table, case: &Case, own: &Table) -> Table {
    let mut defaults = file.get("defaults").and_then(Value::as_table).cloned().unwrap_or_default();
    defaults.retain(|name, value| {
        let is_for_a_run = key::INVOCATION.contains(&name) || key::EXPECTATIONS.contains(&name);
        if is_for_a_run && case.trial().is_none() {
            return false;
        }
        if let (true, Value::Table(entries), Some(own)) =
            (MERGED.contains(&name), value, own.get(name))
        {
            entries.retain(|entry, _| own.get(entry).is_none());
            return !entries.is_empty();
        }
        !own.contains_key(name) && !rivals(name).iter().any(|rival| own.contains_key(*rival))
    });
    defaults
}

/// The keys that take the place of this one.
fn rivals(name: &str) -> &'static [&'static str] {
    match name {
        key::RUN => &[key::ARGS],
        key::ARGS => &[key::RUN],
        key::SESSION => &[key::STDIN, key::REFEREE],
        key::STDIN | key::REFEREE => &[key::SESSION],
        _ => &[],
    }
}

/// A default that every visible case overrides is the hidden cases' own input or hint.
pub fn prune_defaults(file: &mut Table, visible: &[&Case]) {
    let in_use: Vec<Table> = visible
        .chunk_by(|one, next| one.origin.index == next.origin.index)
        .filter_map(|cases| Some(inherited(file, cases[0], table_of(file, cases[0])?)))
        .collect();
    let Some(Value::Table(defaults)) = file.get_mut("defaults") else { return };
    defaults.retain(|name, value| {
        let uses: Vec<&Value> = in_use.iter().filter_map(|table| table.get(name)).collect();
        if let (true, Value::Table(entries)) = (MERGED.contains(&name), value) {
            entries.retain(|entry, _| uses.iter().any(|used| used.get(entry).is_some()));
        }
        !uses.is_empty()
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

/// Tells the entries of `needs` that still name a case from those that named only hidden ones.
pub struct Needs<'a> {
    suite: &'a Suite,
    by_id: HashMap<&'a str, &'a Case>,
    /// The visible cases' ids, and each folder and group above them.
    visible_names: HashSet<&'a str>,
    known_globs: HashMap<String, bool>,
}

impl<'a> Needs<'a> {
    pub fn new(suite: &'a Suite) -> Self {
        let mut visible_names = HashSet::new();
        for case in suite.cases.iter().filter(|case| !case.hidden) {
            visible_names.insert(case.id.as_str());
            visible_names.extend(case.id.match_indices('/').map(|(at, _)| &case.id[..at]));
        }
        let by_id = suite.cases.iter().map(|case| (case.id.as_str(), case)).collect();
        Self { suite, by_id, visible_names, known_globs: HashMap::new() }
    }

    pub fn drop_hidden(&mut self, file: &mut Table, group: &str) {
        for table in tables_in(file) {
            // An empty list stays, since it overrides the one in `[defaults]`.
            if let Some(Value::Array(needs)) = table.get_mut("needs") {
                needs.retain(|need| self.names_visible(need.as_str().unwrap_or_default(), group));
            }
        }
    }

    fn names_visible(&mut self, pattern: &str, group: &str) -> bool {
        let is_a_group = self.suite.groups.contains_key(pattern);
        let sibling = self.by_id.get(format!("{group}/{pattern}").as_str()).filter(|_| !is_a_group);
        if let Some(case) = sibling.or(self.by_id.get(pattern)) {
            return !case.hidden;
        }
        let names = &self.visible_names;
        let matches_any = || {
            let glob = Glob::new(pattern).map(|glob| glob.compile_matcher());
            glob.is_ok_and(|glob| names.iter().any(|name| glob.is_match(name)))
        };
        names.contains(pattern)
            || *self.known_globs.entry(pattern.into()).or_insert_with(matches_any)
    }
}

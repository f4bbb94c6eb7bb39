//! Where a suite's values came from, for whoever must cut it down to some of its cases.

use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Default)]
pub struct Origins {
    /// Whether `suite.toml` has them, which says how its side files are read.
    pub has_windows_line_ends: bool,
    /// Each TOML file as it was read, by its path.
    pub values: HashMap<String, toml::Table>,
    /// In the order of the suite's cases.
    pub cases: Vec<Ingredients>,
    pub build: Ingredients,
    /// For a group and an entry of `needs` in its file, the place among the suite's prerequisites.
    pub needs: HashMap<(String, String), usize>,
}

/// What went into a case. Every path is from the suite's folder.
#[derive(Clone, Default)]
pub struct Ingredients {
    /// The keys of `[defaults]` that are in force. Of those that a case adds to, each entry.
    pub defaults: BTreeSet<(String, Option<String>)>,
    /// Input, expected output and answers.
    pub files: BTreeSet<String>,
    /// The folders that are copied whole, each with the names that it gets in a working folder.
    pub folders: BTreeMap<String, BTreeSet<String>>,
    /// The texts that a program is given, which may name a file for it to open.
    pub spoken: BTreeSet<String>,
}

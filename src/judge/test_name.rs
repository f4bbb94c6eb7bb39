//! One test of a runner's report, and the names that a suite may list it by.

use std::collections::HashMap;

/// What runners and teachers put between the parts of a path. The longer come first.
const SEPARATORS: [&str; 8] = [".py::", " > ", "::", ".", "/", "#", "$", " "];

#[derive(Default)]
pub struct Test {
    /// The suites and blocks around it, the outermost first, and then the parts of its class.
    pub path: Vec<String>,
    /// Where in `path` the class starts, if it has one.
    pub class_from: Option<usize>,
    pub name: String,
    /// Another name that its runner's report gives it, and that a suite may have.
    pub alias: Option<String>,
    /// It only holds other tests.
    pub is_block: bool,
    /// Its runner does not expect it to pass yet.
    pub is_todo: bool,
    pub failure: Option<TestFailure>,
}

#[derive(Clone, Default)]
pub struct TestFailure {
    pub is_skip: bool,
    pub message: String,
    pub details: String,
}

/// How well a name fits a test, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Block,
    Part,
    Whole,
}

/// As a suite can write it.
pub fn tidy(name: &str) -> String {
    name.replace(char::is_control, " ").trim().into()
}

impl Test {
    pub fn has_run(&self) -> bool {
        !self.is_block && !self.failure.as_ref().is_some_and(|failure| failure.is_skip)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.path, &self.name) == (&other.path, &other.name)
    }

    pub fn full_name(&self) -> String {
        self.spelt(self.path.len() - self.class_from.unwrap_or(0), self.separator(), None)
    }

    fn separator(&self) -> &'static str {
        if self.class_from.is_some() { "." } else { " > " }
    }

    /// With the last `depth` parts of its path. `last` stands before the name, if another sign does.
    fn spelt(&self, depth: usize, between: &str, last: Option<&str>) -> String {
        match self.path[self.path.len() - depth..].join(between) {
            _ if depth == 0 => self.name.clone(),
            path => format!("{path}{}{}", last.unwrap_or(between), self.name),
        }
    }

    /// The shortest first.
    pub fn usual_names(&self) -> impl Iterator<Item = String> {
        (0..=self.path.len()).map(|depth| self.spelt(depth, self.separator(), None))
    }

    /// Each way in which some runner selects a test. A way has the same number for every test.
    pub fn selectors(&self) -> Vec<(usize, String)> {
        let class = &self.path[self.class_from.unwrap_or(0)..];
        let bare = Self {
            path: class.into(),
            name: self.name.trim_end_matches("()").into(),
            ..Self::default()
        };
        let mut names = Vec::new();
        for depth in 0..=class.len() {
            names.extend(["::", ".", "/", " "].map(|between| bare.spelt(depth, between, None)));
            names.push(bare.spelt(depth, ".", Some("#")));
            // Pytest's, where this many parts lead to the file.
            let (file, classes) = class.split_at(depth);
            let inner = classes.iter().chain([&self.name]).cloned().collect::<Vec<_>>().join("::");
            names.push(if depth == 0 { inner } else { format!("{}.py::{inner}", file.join("/")) });
        }
        names.into_iter().enumerate().collect()
    }

    /// `start` is what a listed name has before this test's own.
    fn fit(&self, start: &str) -> Option<Fit> {
        fn unused_parts(start: &str, path: &[String]) -> Option<usize> {
            if start.is_empty() {
                return Some(path.len());
            }
            let (part, outer) = path.split_last()?;
            let before = |separator| start.strip_suffix(separator)?.strip_suffix(&**part);
            SEPARATORS.into_iter().find_map(|separator| unused_parts(before(separator)?, outer))
        }
        let unused = unused_parts(start, &self.path)?;
        Some(if self.is_block {
            Fit::Block
        } else if unused == 0 || Some(unused) == self.class_from {
            Fit::Whole
        } else {
            Fit::Part
        })
    }
}

/// Finds tests by the names that a suite lists.
pub struct TestIndex<'a> {
    by_name: HashMap<&'a str, Vec<&'a Test>>,
}

impl<'a> TestIndex<'a> {
    pub fn new(tests: &'a [Test]) -> Self {
        let mut by_name: HashMap<&str, Vec<&Test>> = HashMap::new();
        for test in tests {
            let others = test.name.strip_suffix("()").into_iter().chain(test.alias.as_deref());
            for name in others.chain([&*test.name]) {
                by_name.entry(name).or_default().push(test);
            }
        }
        Self { by_name }
    }

    /// Those that the name fits best.
    pub fn find(&self, listed: &str) -> Option<(Fit, Vec<&'a Test>)> {
        let mut fitting = Vec::new();
        for (at, _) in listed.char_indices() {
            let (start, name) = listed.split_at(at);
            let namesakes = self.by_name.get(name).into_iter().flatten();
            fitting.extend(namesakes.filter_map(|&test| Some((test.fit(start)?, test))));
        }
        let best = fitting.iter().map(|&(fit, _)| fit).max()?;
        Some((
            best,
            fitting.into_iter().filter(|&(fit, _)| fit == best).map(|(_, it)| it).collect(),
        ))
    }

    /// Whether all else that the name fits lies deeper, as a method does beside a function.
    pub fn is_nearest(&self, listed: &str, test: &Test) -> bool {
        let is_behind = |other: &&Test| other.is_same(test) || other.path.len() > test.path.len();
        self.find(listed).is_some_and(|(_, found)| {
            found.iter().any(|other| other.is_same(test)) && found.iter().all(is_behind)
        })
    }

    pub fn means_only(&self, listed: &str, test: &Test) -> bool {
        self.find(listed).is_some_and(|(_, found)| found.iter().all(|other| other.is_same(test)))
    }
}

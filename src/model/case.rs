//! One case of a suite.

use serde::Serialize;

use super::{FolderTurn, Points, RubricItem, Trial};

/// Stands between a case's id and the name of one of its tests.
const TEST_MARK: &str = "::";

#[derive(Clone, Debug)]
pub struct Case {
    /// The group, a slash and the name.
    pub id: String,
    pub description: String,
    pub hint: String,
    /// Shown even if the case is hidden.
    pub public_hint: String,
    /// Its own. A group's points are shared in proportion to these.
    pub points: Points,
    pub bonus: bool,
    /// Empty unless staff mark it by hand.
    pub rubric: Vec<RubricItem>,
    /// Places among the suite's prerequisites.
    pub needs: Vec<usize>,
    /// One more than that of the latest case that it needs; 0 if it needs none.
    pub stage: usize,
    pub hidden: bool,
    pub pinned: bool,
    pub probe: bool,
    pub origin: Origin,
    pub task: Task,
}

/// What a case file's `[group]` says of its cases together.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Group {
    pub points: Option<Points>,
    pub is_all_or_nothing: bool,
    pub bonus: bool,
}

/// Where a case was written.
#[derive(Clone, Debug)]
pub struct Origin {
    /// From the suite's folder.
    pub file: String,
    /// The place of its table in that file.
    pub index: usize,
    /// Whether the table has `each`, and so is other cases' too.
    pub is_shared: bool,
    /// With `each`, the file that it was made from, from the case file's folder.
    pub each_file: Option<String>,
    /// False if the case states no expectation, and waits for `bless` to give it some.
    pub has_expectation: bool,
}

/// Everything that decides a case's verdict, and nothing that only decides its worth.
#[derive(Clone, Debug, Serialize)]
pub enum Task {
    Run(Box<Trial>),
    Project(ProjectCheck),
    /// Marked by staff.
    Manual,
}

#[derive(Clone, Debug, Serialize)]
pub enum ProjectCheck {
    /// Without a product, the rule is about the suite's binary.
    Make {
        rule: MakeRule,
        product: Option<String>,
    },
    /// A target of make must leave no file that one of these globs fits.
    Removes {
        target: String,
        patterns: Vec<String>,
    },
    AllowedFunctions(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum MakeRule {
    Re,
    Clean,
    Fclean,
    NoRelink,
}

/// The two parts of a result's id. A group may hold slashes, and so may a test; a name may not.
pub fn group_and_name(id: &str) -> (&str, &str) {
    case_id(id).rfind('/').or(id.rfind('/')).map_or(("", id), |at| (&id[..at], &id[at + 1..]))
}

/// A result's id, without the name of its test.
pub fn case_id(id: &str) -> &str {
    id.split(TEST_MARK).next().unwrap_or(id)
}

impl Case {
    pub fn trial(&self) -> Option<&Trial> {
        match &self.task {
            Task::Run(trial) => Some(trial),
            Task::Project(_) | Task::Manual => None,
        }
    }

    pub fn turn(&self) -> Option<&FolderTurn> {
        self.trial()?.invocation.turn.as_ref()
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.task, Task::Manual)
    }

    pub fn group(&self) -> &str {
        group_and_name(&self.id).0
    }

    pub fn name(&self) -> &str {
        group_and_name(&self.id).1
    }

    pub fn tests(&self) -> &[String] {
        self.trial().and_then(Trial::results).map_or(&[], |results| &results.tests)
    }

    /// Of its tests, if the suite gives them as a table.
    pub fn weights(&self) -> Option<&[Points]> {
        self.trial()?.results()?.weights.as_deref()
    }

    /// Of its results, each one's part of these points.
    pub fn shares_of(&self, points: Points) -> Vec<Points> {
        match self.weights() {
            Some(weights) if !weights.is_empty() => points.shared(weights),
            _ => points.shared(&vec![Points::ONE; self.tests().len().max(1)]),
        }
    }

    /// Its own id or, if it has tests, one for each.
    pub fn result_ids(&self) -> Vec<String> {
        match self.tests() {
            [] => vec![self.id.clone()],
            tests => tests.iter().map(|test| format!("{}{TEST_MARK}{test}", self.id)).collect(),
        }
    }
}

//! Marking by hand: what there is to give, and what was given. A stored format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::outcome::is_default;
use crate::model::{Listing, Points};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ManualCase {
    pub id: String,
    pub points: Points,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rubric: Vec<RubricItem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RubricItem {
    pub name: String,
    pub points: Points,
    pub text: String,
}

/// What staff gave a student for the cases that they mark by hand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    /// By the case's id.
    pub cases: BTreeMap<String, ManualMark>,
    /// As the marker wrote it, perhaps on several lines.
    #[serde(skip_serializing_if = "is_default")]
    pub comment: String,
    /// In the order of the source, after those that have no place in it.
    #[serde(skip_serializing_if = "is_default")]
    pub annotations: Vec<Annotation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ManualMark {
    pub points: Points,
    /// What the case was worth when it was marked.
    pub out_of: Points,
    /// Whether rubric items make it up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_summed: bool,
}

/// A rubric item, a comment or both, with or without a line. Its texts are as staff wrote them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotation {
    pub case: String,
    /// The item's name, or empty.
    pub item: String,
    pub file: String,
    pub line: Option<usize>,
    pub text: String,
    pub marker: String,
    /// The item as the suite has it today.
    #[serde(skip_serializing_if = "is_default")]
    pub rubric: Option<RubricItem>,
    /// Whether the item's points come in here, and not at another line or under a number.
    #[serde(skip_serializing_if = "is_default")]
    pub counts: bool,
    /// Whether it was given for other work than is graded.
    #[serde(skip_serializing_if = "is_default")]
    pub is_stale: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub is_hidden: bool,
    /// Its line of the student's source, and those just before.
    #[serde(skip_serializing_if = "is_default")]
    pub listing: Option<Listing>,
}

impl ManualCase {
    pub fn item(&self, name: &str) -> Option<&RubricItem> {
        self.rubric.iter().find(|item| item.name == name)
    }
}

impl Annotation {
    /// Sorts by place. It is the same for two that say the same, whoever wrote them.
    pub fn order(&self) -> (&str, Option<usize>, &str, &str, &str) {
        (&self.file, self.line, &self.case, &self.item, &self.text)
    }

    /// Such as `main.c:12`. Empty if it is about the whole submission.
    pub fn place(&self) -> String {
        self.line.map_or(self.file.clone(), |line| format!("{}:{line}", self.file))
    }
}

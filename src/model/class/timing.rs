//! When work was handed in, and what being late costs.

use serde::{Deserialize, Serialize};

use super::Adjustment;
use crate::model::outcome::is_default;
use crate::model::{Points, Review};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// The one that was graded, if the submission is a git repository.
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<Commit>,
    /// How many commits follow it on the default branch.
    #[serde(skip_serializing_if = "is_default")]
    pub later_commits: usize,
    /// This student's deadline, written with its zone.
    #[serde(skip_serializing_if = "is_default")]
    pub due: Option<String>,
    /// Whether staff gave this student more time.
    #[serde(skip_serializing_if = "is_default")]
    pub is_extended: bool,
    pub delay: Delay,
    /// Negative. Its reason is the rule and how often it applied.
    #[serde(skip_serializing_if = "is_default")]
    pub penalty: Option<Adjustment>,
    /// The best of the other commits that were graded, whose mark was no better.
    #[serde(skip_serializing_if = "is_default")]
    pub passed_over: Option<PassedOver>,
    /// Every other commit that could have counted.
    #[serde(skip_serializing_if = "is_default")]
    pub candidates: Vec<PassedOver>,
    /// Why it is unclear which work was in time.
    #[serde(skip_serializing_if = "is_default")]
    pub doubt: Option<Review>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// The committer's date, written in the deadline's zone.
    pub at: String,
    pub choice: CommitChoice,
}

impl Commit {
    pub fn short_id(&self) -> &str {
        self.id.get(..10).unwrap_or(&self.id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CommitChoice {
    LastInTime,
    Newest,
    /// The last of a late day or hour.
    LastOfItsStep,
    /// Made in time, but no part of the commit that the branch had then.
    OtherBranch,
    /// By staff.
    Named,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassedOver {
    pub commit: Commit,
    /// After any penalty, and before adjustments. Empty if it could not be told.
    pub score: Option<Points>,
    /// Why it does not count.
    #[serde(default)]
    pub why: String,
}

/// How late work is, in seconds. Course sites round it, or say only that it is late.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delay {
    pub least: u64,
    /// Empty if nothing bounds it.
    pub most: Option<u64>,
}

impl Default for Delay {
    fn default() -> Self {
        Self::NONE
    }
}

impl Delay {
    pub const NONE: Self = Self::exactly(0);
    /// Late, by an unknown time.
    pub const SOME: Self = Self { least: 1, most: None };
    /// Perhaps in time, perhaps not.
    pub const UNKNOWN: Self = Self { least: 0, most: None };

    pub const fn exactly(seconds: u64) -> Self {
        Self { least: seconds, most: Some(seconds) }
    }

    /// Counted from a deadline that is this much later.
    pub fn less(self, seconds: u64) -> Self {
        let shortened = |delay: u64| delay.saturating_sub(seconds);
        Self { least: shortened(self.least), most: self.most.map(shortened) }
    }

    /// All that either allows.
    pub fn or(self, other: Self) -> Self {
        let most = self.most.zip(other.most).map(|(one, other)| one.max(other));
        Self { least: self.least.min(other.least), most }
    }

    /// Whether it is late for certain.
    pub fn is_late(self) -> bool {
        self.least > 0
    }
}

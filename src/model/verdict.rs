//! How a case came out.

use serde::{Deserialize, Serialize};

/// Where several apply, the first in this order is given.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    #[default]
    GraderError,
    BuildFailed,
    OutputLimit,
    MemoryLimit,
    ProcessLimit,
    DiskLimit,
    Timeout,
    Crash,
    MemoryError,
    RuleBroken,
    WrongOutput,
    NeedsInput,
    WrongExit,
    GoalMissed,
    /// Not run, because a case that it needs has failed; or a test whose run left no result.
    Blocked,
    Skipped,
    Pass,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        self < Self::Skipped
    }
}

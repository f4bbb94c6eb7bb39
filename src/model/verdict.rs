//! How a case came out.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where several apply, the first in this order is given.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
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
    /// Not run, because a case that it needs has failed.
    Blocked,
    Skipped,
    Pass,
}

impl Verdict {
    /// In the order of the variants.
    pub const NAMES: [(&str, Self); 17] = [
        ("grader-error", Self::GraderError),
        ("build-failed", Self::BuildFailed),
        ("output-limit", Self::OutputLimit),
        ("memory-limit", Self::MemoryLimit),
        ("process-limit", Self::ProcessLimit),
        ("disk-limit", Self::DiskLimit),
        ("timeout", Self::Timeout),
        ("crash", Self::Crash),
        ("memory-error", Self::MemoryError),
        ("rule-broken", Self::RuleBroken),
        ("wrong-output", Self::WrongOutput),
        ("needs-input", Self::NeedsInput),
        ("wrong-exit", Self::WrongExit),
        ("goal-missed", Self::GoalMissed),
        ("blocked", Self::Blocked),
        ("skipped", Self::Skipped),
        ("pass", Self::Pass),
    ];

    pub fn is_failure(self) -> bool {
        self < Self::Skipped
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(Self::NAMES[*self as usize].0)
    }
}

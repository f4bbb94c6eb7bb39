//! Follows the suite's rubrics. Any other change to a suite takes a batch.

use crate::class::class_suite::take_rubrics;
use crate::class::downloads::Remembered;
use crate::load::{self, Gaps, SUITE_FILE, SuiteOptions};
use crate::model::{BuiltIn, Case, case_id};

/// How the suite differs from the one that the class was graded with.
#[derive(Clone, Copy, PartialEq)]
pub enum SuiteChange {
    Unreadable,
    /// Students' pages still show a case that they may no longer see.
    HidesMore,
    Other,
}

impl SuiteChange {
    pub fn sentence(self) -> &'static str {
        match self {
            Self::Unreadable => {
                "The suite has an error, which `grader list` shows. Until it is mended, the rubric \
                 stays as it was."
            }
            Self::HidesMore => {
                "A case has been made hidden since the last batch. Run `grader batch --out` on this \
                 folder before students get their feedback."
            }
            Self::Other => {
                "The suite or the grader has changed since the last batch. No mark shows that until \
                 you run `grader batch --out` on this folder."
            }
        }
    }
}

/// Gives the stored outline the rubrics that the suite has now, unless something else has changed.
pub fn follow_the_suite(earlier: &mut Remembered, built_ins: &[BuiltIn]) -> Option<SuiteChange> {
    let named =
        Some(earlier.assignment.suite.as_deref().filter(|it| it.join(SUITE_FILE).is_file())?);
    let options = SuiteOptions { named, memory_check: false, allow: &[], built_ins };
    let Ok(chosen) = options.required(Gaps::Refuse) else { return Some(SuiteChange::Unreadable) };
    let (suite, outline) = (&chosen.suite, &mut earlier.manifest.suite);
    let cases = load::select(suite, &earlier.assignment.run.cases).unwrap_or_default();
    if take_rubrics(outline, suite, &cases) {
        return None;
    }
    let was_shown = |case: &&Case| {
        !outline.hidden_cases.contains(&case.id)
            && outline.case_ids.iter().any(|id| case_id(id) == case.id)
    };
    // An earlier grader did not note which were hidden.
    let is_comparable = outline.name == suite.name && !outline.scoring.is_empty();
    let hides_more = is_comparable && cases.iter().any(|case| case.hidden && was_shown(case));
    Some(if hides_more { SuiteChange::HidesMore } else { SuiteChange::Other })
}

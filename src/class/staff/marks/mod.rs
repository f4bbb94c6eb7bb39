//! The cases that staff mark by hand.

mod awarding;
mod own_sheet;
mod renewing;
mod sheets;

pub use awarding::{GivenMarks, apply, asks_to_confirm, by_student, is_about_marks};
pub use own_sheet::MARK_SHEETS;
pub use renewing::renew_own_sheet;
pub use sheets::{OUT_OF, read, rows};

/// What a comment is about. No case has this id, as each has a group.
pub const COMMENT: &str = "comment";

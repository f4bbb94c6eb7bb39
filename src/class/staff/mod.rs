//! What staff have said about students. It never sees the stored results.

mod adjustments;
mod deadline;
mod decisions;
pub mod fixes;
mod lists;
mod marks;
mod said;

pub use deadline::{Clocks, LateRule, Remembered, choose as choose_commit, versions};
pub use decisions::{Decisions, Turnout, strays};
pub use lists::{ListPaths, ListSheets};
pub use marks::{MARKS, ManualCase, apply as apply_marks, writing as marks_sheet};
pub use said::Said;

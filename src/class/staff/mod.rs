//! What staff have said about students. It never sees the stored results.

mod adjustments;
pub mod deadline;
pub mod decisions;
pub mod fixes;
mod lists;
pub mod marks;

pub use deadline::{Clocks, LateRule, Remembered, Terms};
pub use decisions::Decisions;
pub use fixes::FIXES;
pub use lists::{ListPaths, ListSheets};
pub use marks::{GivenMarks, MARKS, ManualCase, SheetDigests};

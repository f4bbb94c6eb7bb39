//! What staff have said about students, as the files in `staff/`. It never sees the stored results.
//!
//! Each sheet is read as `Statement`s. One that an option gives is compared with what its path
//! brought before (`giving.rs`), and only the difference is carried into the folder's own.

mod adjustments;
mod amending;
mod assignment;
mod binder;
mod clashes;
mod comments;
mod consultation;
mod deadline;
mod decisions;
mod exceptions;
mod fix_files;
mod fixes;
mod folder;
mod given;
mod giving;
mod lists;
mod marks;
mod reader;
mod statement;

pub use adjustments::{rows as adjustment_rows, statement_of as adjustment_statement};
pub use amending::{Amender, Setback};
pub use assignment::{Arrangements, RunOptions};
pub use binder::{Binder, as_row};
pub use clashes::says_the_same;
pub use deadline::{Amount, LateRule, Terms, grace, pick};
pub use decisions::{Decisions, Said};
pub use exceptions::{commit_rows, extension_rows};
pub use fix_files::{FIXES, read_all as read_fixes};
pub use fixes::{Fix, UNCHECKED, bind_fixes};
pub use folder::{MARKS, Options, STAFF, StaffFolder, Topic, open_lock, place};
pub use given::Brought;
pub use lists::{ClassLists, team_rows, team_statement};
pub use marks::{
    COMMENT, apply as apply_marks, asks_to_confirm, is_about_marks, renew_own_sheet,
    rows as mark_rows,
};
pub use reader::Reader;
pub use statement::{Statement, StatementKey};

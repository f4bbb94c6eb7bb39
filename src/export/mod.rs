//! Packages a suite for students, or for a platform that grades with it.

pub mod classroom50;
pub mod gradescope;
pub mod handout;
mod launcher;
mod packages;

pub use handout::Handout;
pub use launcher::Shipment;
pub use packages::Packages;

use std::fs;
use std::path::Path;

use crate::author::AuthorError;

/// Nothing is ever written over an earlier export, where a file that is now hidden could stay behind.
pub fn check_folder_is_new(out: &Path) -> Result<(), AuthorError> {
    let is_empty = fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_none());
    if out.symlink_metadata().is_ok() && !is_empty {
        return Err(AuthorError::Unusable(format!(
            "{} exists already; remove it, or give --out a new folder",
            out.display()
        )));
    }
    Ok(())
}

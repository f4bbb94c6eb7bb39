//! Writes the files that users keep.

use std::path::Path;

use crate::model::Fault;
use crate::sys::files;

/// Replaces a file atomically. The fault names it.
pub fn save(path: &Path, bytes: &[u8]) -> Result<(), Fault> {
    files::write_atomically(path, bytes)
        .map_err(Fault::while_trying(format!("write {}", path.display())))
}

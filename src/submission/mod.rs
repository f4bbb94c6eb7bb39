//! From an archive, a folder or a repository to one student's files.

pub mod archive;
mod checksum;
mod fixing;
pub mod git;
mod nested;
mod parts;
mod prepared;
mod source_copy;
mod staging;

pub use checksum::submitted_files;
pub use parts::{Files, Obstacle, Revision};
pub use prepared::{Prepared, is_sources, prepare, prepare_target, recognise};
pub use source_copy::SourceCopy;
pub use staging::{lone_program, stage};

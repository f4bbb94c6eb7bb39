//! From an archive, a folder or a repository to one student's files.

pub mod archive;
pub mod checksum;
pub mod git;
mod nested;
mod prepared;
mod source_copy;
mod staging;

pub use archive::{Allowance, ArchiveError, Unpacker};
pub use git::{Dated, GitError, Log, Repository};
pub use prepared::{Prepared, is_sources, prepare_target, recognise};
pub use source_copy::{SourceCopy, handed_in};
pub use staging::lone_program;

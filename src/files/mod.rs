//! A project's files: listing, copying and saving.

mod litter;
mod project;
mod save;
pub mod sources;

pub use litter::{is_dependency_folder, is_environment, is_litter};
pub use project::{find_project, is_named_as_a_spare, required_file};
pub use save::save;
pub use sources::{
    Copied, CopyError, Products, copy, file_within, is_inward_link, listing, names_in, overlay,
    own_files, source_files,
};

//! A project's files: listing, copying, placing and saving.

mod bundle;
mod copying;
mod listing;
mod litter;
mod names;
mod placing;
mod products;
mod project;
mod save;

pub use bundle::{Bundle, Packed};
pub use copying::{Copied, CopyError, Products, copy, is_inward_link};
pub use listing::{
    LARGEST_COPY, MOST_FILES, file_within, listing, names_in, own_files, source_files,
};
pub use litter::{
    ENVIRONMENT_PARTS, is_backup, is_dependency_folder, is_litter, may_be_environment,
};
pub use names::{is_document, is_notebook, name_of};
pub use placing::{overlay, place_fixtures, would_replace};
pub use products::compiled;
pub use project::{Inventory, is_below, required_file};
pub use save::save;

//! Cases as TOML. All of it is laid out by `toml_edit`; `literal` says how a text is spelled.

mod changes;
mod document;
mod literal;
mod new_case;
mod slots;
mod values;

pub use changes::{ChangedMeanwhile, Changes};
pub use document::document;
pub use literal::{block, inline, one_line, rows, table, text, words};
pub use new_case::{append_case, names_in};
pub use slots::{key_of, label, side_ending};
pub use values::{call_ending, exit};

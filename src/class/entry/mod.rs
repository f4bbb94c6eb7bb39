//! One thing that was handed in, and its id.

mod digest;
pub mod fingerprint;
mod handed_in;
mod names;
mod shard;

pub use handed_in::{Entry, Handover, Upload, Work};
pub use names::{agree, site_student, slug, spellings, team_folder_name, team_letters};
pub use shard::Shard;

//! One thing that was handed in, and its id.

mod digest;
pub mod fingerprint;
mod handed_in;
mod names;
mod shard;

pub use handed_in::{ALL_FIX, AS_IT_LIES, Arrival, Entry, Handover, NO_WORK, Upload, Version};
pub use names::{
    agree, free_id, site_student, slug, spellings, team_folder_name, team_letters, words,
};
pub use shard::Shard;

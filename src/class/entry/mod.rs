//! One thing that was handed in, and its id.

pub mod fingerprint;
mod handed_in;
mod names;
mod shard;

pub use fingerprint::Watched;
pub use handed_in::{Entry, Files, Obstacle, Origin, Revision, StagingError, Upload, Work};
pub use names::{agree, site_student, slug, spellings, team_folder_name, team_letters};
pub use shard::Shard;

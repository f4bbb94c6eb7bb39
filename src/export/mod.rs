//! Packages a suite for students, or for a platform that grades with it.

mod bundle;
pub mod classroom50;
pub mod gradescope;
pub mod handout;
mod launcher;
mod packages;

pub use bundle::check_folder_is_new;
pub use handout::Handout;
pub use launcher::Launch;
pub use packages::Packages;

//! Who is in the class, and whose work is whose.

mod directory;
mod enrolment;
mod finder;
mod ownership;
pub mod roster;
pub mod teams;

pub use directory::Directory;
pub use enrolment::{Lists, enrol};
pub use finder::{Addressee, Finder};
pub use roster::Roster;
pub use teams::Membership;

//! Who is in the class, and whose work is whose.

mod directory;
mod enrolment;
mod finder;
mod ownership;
mod roster;
mod teams;
#[cfg(test)]
mod tests;

pub use directory::Directory;
pub use enrolment::{Lists, enrol};
pub use finder::{Addressee, Finder};
pub use roster::{Roster, stored as stored_roster};
pub use teams::{Membership, read as read_teams};

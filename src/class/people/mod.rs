//! Who is in the class, and whose work is whose.

mod directory;
mod enrolment;
mod finder;
mod ownership;
mod recognition;
mod register;
mod roster;
mod teams;
#[cfg(test)]
mod tests;

pub use enrolment::{Enrolment, Lists, enrol};
pub use finder::{Finder, Subject};
pub use recognition::recognise;
pub use register::{Person, Register};
pub use roster::Roster;
pub use teams::Membership;

//! Self-contained pages: a student's feedback, the same for staff, and the overview of a class.
//!
//! The files here decide what a page says, and `templates` holds all the markup.

mod failure;
pub mod feedback;
mod highlight;
pub mod marking;
pub mod names;
pub mod overview;
mod results;
pub mod sources;
pub mod staff;
mod text;

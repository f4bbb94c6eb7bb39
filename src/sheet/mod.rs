//! From a sheet's bytes to a table with headings, numbers and dates.

mod moment;
mod numbers;
mod table;

pub use moment::{DateOrder, Moment};
pub use numbers::{Decimal, NumberError};
pub use table::{Sheet, SheetRow};

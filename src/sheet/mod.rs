//! From a sheet's bytes to a table with headings, numbers and dates.

mod cells;
mod headings;
mod moment;
mod numbers;
mod table;
mod workbook;

pub use cells::{LARGEST_SHEET, Sheet, SheetRow};
pub use headings::Heading;
pub use moment::{DateOrder, Moment};
pub use numbers::{Decimal, NumberError};
pub use table::{HeadedSheet, Whom};

//! How a program was built, and the other ways in which it can be.

use std::path::PathBuf;

use crate::files::Products;

/// What it takes to build a program again as it was built.
#[derive(Debug)]
pub struct Origin {
    pub sources: PathBuf,
    pub products: Products,
    pub fallback: Option<usize>,
    pub has_objects: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    /// The same code as was graded.
    Faithful,
    Unoptimised,
    Sanitized,
}

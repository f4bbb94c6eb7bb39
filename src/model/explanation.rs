//! Where in the student's source a failure comes from. Every text is safe to show.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// A few words that are the same for all who made this mistake, such as "a null pointer".
    pub kind: String,
    pub sentence: String,
    /// The line at fault first, then any other that the sentence names.
    pub listings: Vec<Listing>,
    /// The student's own functions that led there, innermost first.
    pub calls: Vec<String>,
    /// What the compiler said of those lines.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// From the project's folder.
    pub file: String,
    pub line: usize,
}

/// A line of source, among its neighbours.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub place: Place,
    /// The number of the first of `lines`.
    pub first: usize,
    pub lines: Vec<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

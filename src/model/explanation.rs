//! Where in the student's source a failure comes from. Every text is safe to show.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::End;

/// What is kept of a failing run until it has been explained. Never stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Lead {
    pub seed: u64,
    pub end: End,
    pub cpu: Duration,
    /// How many inputs of a dialogue it had been given.
    pub inputs: usize,
    /// The start and the end of it.
    pub stderr: String,
    pub variation: Variation,
}

/// How a run differed from its case's usual one.
#[derive(Clone, Debug, PartialEq)]
pub enum Variation {
    None,
    /// It was a call with only the statements that it needs.
    Lean,
    /// It was this test by itself.
    Alone(String),
}

/// The first line that differs, each with its newline if it has one.
#[derive(Clone, Debug, PartialEq)]
pub struct Slip {
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// A few words that are the same for all who made this mistake, such as "a null pointer".
    pub kind: String,
    /// Empty where the finding has given the line already.
    pub sentence: String,
    /// The line at fault first, then any other that the sentence names.
    pub listings: Vec<Listing>,
    /// The student's own functions that led there, innermost first.
    pub calls: Vec<String>,
    /// What the compiler said of those lines.
    pub warnings: Vec<String>,
    /// Whether the error was only seen in the failing run, with nothing to show that it is the cause.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_on_the_way: bool,
    /// For an error that passing cases have too: the id of the one that it is told from.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub seen_in: String,
    /// In a batch: that case as it was then.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub case_fingerprint: String,
    /// Whether that case may be hidden by now, so that only staff are shown this.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_hidden: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// From the top of the submission.
    pub file: String,
    pub line: usize,
}

/// A line of source, among its neighbours. There are no `lines` if the file is not at hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub place: Place,
    /// The number of the first of `lines`.
    pub first: usize,
    pub lines: Vec<String>,
}

impl Explanation {
    pub fn place(&self) -> Option<&Place> {
        self.listings.first().map(|listing| &listing.place)
    }
}

impl Slip {
    /// No memory error makes such a mistake: a space or a newline too many or too few, or a blank line.
    pub fn is_only_spacing(&self) -> bool {
        let [expected, actual] =
            [&self.expected, &self.actual].map(|line| line.replace([' ', '\n'], ""));
        expected == actual || self.expected == "\n"
    }
}

impl Listing {
    pub fn shows(&self, place: &Place) -> bool {
        place.file == self.place.file
            && (self.first..self.first + self.lines.len()).contains(&place.line)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

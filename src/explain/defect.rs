//! One error that a tool saw in a run.

use super::frame::Frame;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    NullPointer,
    WildPointer,
    ReadOnly,
    OutOfBounds,
    UseAfterFree,
    UseAfterReturn,
    BadFree,
    Overlap,
    StackOverflow,
    DivisionByZero,
    NumberTooLarge,
    MissingReturn,
    UnsetValue,
    Leak,
    Assertion,
    Exception,
    Abort,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::NullPointer => "a null pointer",
            Self::WildPointer => "a pointer to nowhere",
            Self::ReadOnly => "a write to read-only memory",
            Self::OutOfBounds => "an access out of bounds",
            Self::UseAfterFree => "a use after free",
            Self::UseAfterReturn => "a local variable used after its end",
            Self::BadFree => "a bad free",
            Self::Overlap => "a copy onto itself",
            Self::StackOverflow => "a stack overflow",
            Self::DivisionByZero => "a division by zero",
            Self::NumberTooLarge => "a number too large for its type",
            Self::MissingReturn => "a missing return",
            Self::UnsetValue => "a value that was never set",
            Self::Leak => "a leak",
            Self::Assertion => "a failed assertion",
            Self::Exception => "an uncaught exception",
            Self::Abort => "an abort",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub kind: Kind,
    /// What the line does: "reads past the end of a block of 8 bytes".
    pub deed: String,
    /// Innermost first.
    pub stack: Vec<Frame>,
    /// Other places that belong to the story, each with its words: "made at".
    pub related: Vec<(&'static str, Vec<Frame>)>,
    /// Whether it can damage memory, and so bring on a crash elsewhere.
    pub damages: bool,
    /// Whether the run died of it.
    pub is_fatal: bool,
}

impl Defect {
    pub fn new(kind: Kind, deed: impl Into<String>, stack: Vec<Frame>) -> Self {
        let damages = matches!(kind, Kind::UseAfterFree | Kind::UseAfterReturn | Kind::BadFree);
        Self { kind, deed: deed.into(), stack, related: Vec::new(), damages, is_fatal: false }
    }

    /// Adds the stack that follows the first line with `heading` in it, if one has.
    pub fn relate(&mut self, words: &'static str, lines: &[&str], heading: &str) {
        if let Some(at) = lines.iter().position(|line| line.contains(heading)) {
            self.related.push((words, Frame::first_stack(&lines[at..])));
        }
    }
}

/// The parts of a log that each start with a line of which `starts` is true.
pub fn sections<'a>(lines: &'a [&'a str], starts: impl Fn(&str) -> bool) -> Vec<&'a [&'a str]> {
    lines.chunk_by(|_, next| !starts(next)).filter(|section| starts(section[0])).collect()
}

//! One error that a tool saw in a run.

use strum::Display;

use crate::exec::{Frame, LogLine};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub enum DefectKind {
    #[strum(to_string = "a null pointer")]
    NullPointer,
    #[strum(to_string = "a pointer to nowhere")]
    WildPointer,
    #[strum(to_string = "a write to read-only memory")]
    ReadOnly,
    #[strum(to_string = "an access out of bounds")]
    OutOfBounds,
    #[strum(to_string = "a use after free")]
    UseAfterFree,
    #[strum(to_string = "a local variable used after its end")]
    UseAfterReturn,
    #[strum(to_string = "a bad free")]
    BadFree,
    #[strum(to_string = "a copy onto itself")]
    Overlap,
    #[strum(to_string = "a stack overflow")]
    StackOverflow,
    #[strum(to_string = "a division by zero")]
    DivisionByZero,
    #[strum(to_string = "a number too large for its type")]
    NumberTooLarge,
    #[strum(to_string = "a missing return")]
    MissingReturn,
    #[strum(to_string = "a value that was never set")]
    UnsetValue,
    /// It says where in memory to look, as a pointer or an index does.
    #[strum(to_string = "a value that was never set")]
    UnsetAddress,
    #[strum(to_string = "a value that was never set")]
    UnsetOutput,
    #[strum(to_string = "an exit code that was never set")]
    UnsetExitCode,
    #[strum(to_string = "a leak")]
    Leak,
    #[strum(to_string = "a failed assertion")]
    Assertion,
    #[strum(to_string = "an uncaught exception")]
    Exception,
    #[strum(to_string = "an abort")]
    Abort,
}

impl DefectKind {
    /// Whether an unset value was used, other than as the exit code.
    pub fn is_unset(self) -> bool {
        matches!(self, Self::UnsetValue | Self::UnsetAddress | Self::UnsetOutput)
    }

    /// What valgrind would call this death, if it came of a value that was never set. Such a value
    /// may be anything, null too.
    pub fn if_unset(self) -> Option<Self> {
        match self {
            Self::NullPointer | Self::WildPointer | Self::ReadOnly => Some(Self::UnsetAddress),
            Self::BadFree | Self::DivisionByZero => Some(Self::UnsetValue),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub kind: DefectKind,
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
    pub fn new(kind: DefectKind, deed: impl Into<String>, stack: Vec<Frame>) -> Self {
        let damages = matches!(
            kind,
            DefectKind::UseAfterFree | DefectKind::UseAfterReturn | DefectKind::BadFree
        );
        Self { kind, deed: deed.into(), stack, related: Vec::new(), damages, is_fatal: false }
    }

    /// Adds the stack that follows the first line with `heading` in it, if one has.
    pub fn relate(&mut self, words: &'static str, lines: &[LogLine], heading: &str) {
        if let Some(at) = lines.iter().position(|line| line.text().contains(heading)) {
            self.related.push((words, Frame::first_stack(&lines[at..])));
        }
    }
}

/// The parts of a log that each start with a line of which `starts` is true.
pub fn sections(lines: &[LogLine], starts: impl Fn(&str) -> bool) -> Vec<&[LogLine]> {
    let all = lines.chunk_by(|_, next| !starts(next.text()));
    all.filter(|section| starts(section[0].text())).collect()
}

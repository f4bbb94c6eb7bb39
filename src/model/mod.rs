//! Plain data: suites, what a program did, and what came of it.

mod build;
mod call;
mod case;
mod check;
mod class;
mod content;
mod explanation;
mod fault;
mod folding;
mod invocation;
mod keys;
mod leniency;
mod limits;
mod matcher;
mod observation;
mod outcome;
mod overview;
mod pattern;
mod plugin;
mod points;
mod python_value;
mod random;
pub mod shell;
mod signal;
mod suite;
mod text;
mod tokens;
mod tolerance;
mod trial;
mod verdict;
pub mod visible;
mod words;

pub use fault::{CommandError, Fault};
pub use folding::{composed, folded, without_accents};

pub use build::{Build, Fallback, Language, Method, Recipe, is_header};
pub use call::{CallEnding, CallOutcome, CallReport, GivenUp, PythonCall, Raised, UnknownName};
pub use case::{Case, Group, MakeRule, Origin, ProjectCheck, Task, case_id, group_and_name};
pub use check::{
    Check, Exit, Helper, Judge, ResultSource, Results, RunScope, Setting, Slot, TEST_PLACE,
    Validator,
};
pub use class::*;
pub use content::{Content, Fixture, Part, shuts_out_owner};
pub use explanation::{Explanation, Lead, Listing, Place, Slip, Variation};
pub use invocation::{Clock, CommandLine, FolderTurn, Invocation, Reply};
pub use keys::Keys;
pub use leniency::Leniency;
pub use limits::{Breach, Limits};
pub use matcher::{Ignore, Matcher, Pattern, Rule};
pub use observation::{End, Exchange, LeftFile, MakeEffect, Observation, Shortfall};
pub use outcome::{
    ASSIGNMENT_FILE, BATCH_FILE, CaseResult, DiffLine, Event, Evidence, Excerpt, FORMAT,
    FallbackUsed, FileChange, Finding, Halt, LineKind, OTHER_USER, PRIVATE_MACHINE, Report, Review,
    Span,
};
pub use overview::*;
pub use pattern::{fixed_pattern, in_units, trimmed_as_in_javascript, unit_as_char};
pub use plugin::{Answer, BuiltIn, Referee, RefereeSetup, Ruling};
pub use points::Points;
pub use python_value::PythonValue;
pub use random::Random;
pub use signal::Signal;
pub use suite::{Access, Hunt, HuntInput, KnownWrong, Reference, Suite};
pub use text::{BYTE_ORDER_MARK, Text, is_windows_text, with_plain_line_ends, without_mark};
pub use tokens::TokenRules;
pub use tolerance::Tolerance;
pub use trial::Trial;
pub use verdict::Verdict;
pub use words::{closest, seconds, size, some_of, thousands};

/// The same few hundred inputs in every run.
#[cfg(test)]
pub fn property_tests() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() }
}

//! What an assignment compiled into the grader supplies, and how a referee is asked.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::{Reply, Setting, Verdict};

#[derive(Clone)]
pub struct BuiltIn {
    pub name: &'static str,
    /// The suite's files, by their paths from its folder.
    pub files: Vec<(&'static str, &'static [u8])>,
    pub reference: fn(&[OsString]) -> u8,
    /// The reference's, in Rust, which start at `main.rs`.
    pub sources: Vec<(&'static str, &'static [u8])>,
    pub referee: Option<MakeReferee>,
    /// Takes a seed and a size.
    pub generator: fn(u64, u64) -> String,
}

/// The error says what is wrong with the setup.
type MakeReferee = fn(&RefereeSetup) -> Result<Box<dyn Referee>, String>;

pub struct RefereeSetup<'a> {
    pub settings: &'a BTreeMap<String, Setting>,
    /// The arguments that the program is given.
    pub args: &'a [String],
    pub seed: u64,
}

pub trait Referee {
    /// `output` is what is new; `exit` is `None` while the program waits for input.
    /// An error is a fault of the referee's.
    fn answer(&mut self, output: &[u8], exit: Option<i32>) -> Result<Answer, String>;

    /// What stands if the program crashes or meets a limit. Without one, that is its verdict.
    fn ruling_if_cut_short(&self) -> Option<Ruling> {
        None
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Reply(Reply),
    Ruling(Ruling),
}

#[derive(Clone, Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    pub message: String,
    /// The share of the points that a missed goal still earns.
    pub credit: f64,
    /// Whether it was given before the program crashed or met a limit, and so stands.
    pub came_first: bool,
}

impl Ruling {
    pub fn new(verdict: Verdict, message: String) -> Self {
        Self { verdict, message, credit: 0.0, came_first: false }
    }
}

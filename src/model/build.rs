//! How a folder of sources becomes a program.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::Path;

use super::{Adjustment, Fixture, Limits};

#[derive(Clone, Debug, Hash)]
pub struct Build {
    pub method: Method,
    pub require: Vec<String>,
    pub files: BTreeMap<String, Fixture>,
    pub env: BTreeMap<String, String>,
    pub limits: Limits,
    pub fallbacks: Vec<Fallback>,
}

#[derive(Clone, Debug, Hash)]
pub enum Method {
    /// For the shell.
    Command(String),
    /// The grader builds the sources itself, in whichever of these they are written.
    Languages(Vec<Language>),
}

/// Another way to build, for a project that the usual one fails on.
#[derive(Clone, Debug)]
pub struct Fallback {
    pub method: Method,
    /// Never above 0.
    pub penalty: Adjustment,
}

/// The penalty is left out: a change to it needs no new run.
impl Hash for Fallback {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.method.hash(state);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    Java,
    Python,
    JavaScript,
    Rust,
    Shell,
}

impl Language {
    /// In the order of the variants.
    pub const NAMES: [(&str, Self); 7] = [
        ("c", Self::C),
        ("c++", Self::Cpp),
        ("java", Self::Java),
        ("python", Self::Python),
        ("javascript", Self::JavaScript),
        ("rust", Self::Rust),
        ("shell", Self::Shell),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    pub fn is_interpreted(self) -> bool {
        matches!(self, Self::Python | Self::JavaScript | Self::Shell)
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        Self::of_ending(path.extension()?.to_str()?)
    }

    /// The language of a source file with this ending.
    pub fn of_ending(ending: &str) -> Option<Self> {
        Some(match ending {
            "c" => Self::C,
            "cpp" | "cc" | "cxx" | "c++" | "C" => Self::Cpp,
            "java" => Self::Java,
            "py" => Self::Python,
            "js" | "mjs" | "cjs" => Self::JavaScript,
            "rs" => Self::Rust,
            "sh" | "bash" => Self::Shell,
            _ => return None,
        })
    }
}

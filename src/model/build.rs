//! How a folder of sources becomes a program.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Adjustment, Fixture, Limits};

#[derive(Clone, Debug, Serialize)]
pub struct Build {
    pub method: Method,
    pub require: Vec<String>,
    pub files: BTreeMap<String, Fixture>,
    pub env: BTreeMap<String, String>,
    pub limits: Limits,
    pub fallbacks: Vec<Fallback>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Method {
    /// For the shell.
    Command(String),
    /// The grader builds the sources itself, in whichever of these they are written.
    Languages(Vec<Language>),
}

/// Another way to build, for a project that the usual one fails on.
#[derive(Clone, Debug, Serialize)]
pub struct Fallback {
    pub method: Method,
    /// Never above 0. It is no part of a fingerprint, since a change to it needs no new run.
    #[serde(skip)]
    pub penalty: Adjustment,
}

/// One way to make one program, in which nothing is left to choose.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// Put in the project first.
    pub files: BTreeMap<String, Fixture>,
    /// For the shell, in the project's folder.
    pub command: String,
    /// What messages call the command.
    pub label: String,
    /// The file to run afterwards, from the project's folder. Empty if there is no one program.
    pub product: String,
    /// The words to put before that file, in place of the suite's interpreter.
    pub interpreter: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    C,
    #[strum(to_string = "c++")]
    Cpp,
    Java,
    Python,
    JavaScript,
    Rust,
    Shell,
}

impl Language {
    pub fn is_interpreted(self) -> bool {
        matches!(self, Self::Python | Self::JavaScript | Self::Shell)
    }

    pub fn grammar(self) -> Option<tree_sitter::Language> {
        Some(match self {
            Self::C => tree_sitter_c::LANGUAGE.into(),
            Self::Cpp => tree_sitter_cpp::LANGUAGE.into(),
            Self::Java => tree_sitter_java::LANGUAGE.into(),
            Self::Python => tree_sitter_python::LANGUAGE.into(),
            Self::JavaScript => tree_sitter_javascript::LANGUAGE.into(),
            Self::Rust => tree_sitter_rust::LANGUAGE.into(),
            Self::Shell => return None,
        })
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        Self::of_ending(path.extension()?.to_str()?)
    }

    /// The language of a source file with this ending.
    pub fn of_ending(ending: &str) -> Option<Self> {
        Some(match &*ending.to_ascii_lowercase() {
            "c" if ending == "c" => Self::C,
            "c" | "cpp" | "cc" | "cxx" | "c++" => Self::Cpp,
            "java" => Self::Java,
            "py" => Self::Python,
            "js" | "mjs" | "cjs" => Self::JavaScript,
            "rs" => Self::Rust,
            "sh" | "bash" => Self::Shell,
            _ => return None,
        })
    }
}

/// Whether a file is one that C or C++ sources include, and that is not compiled by itself.
pub fn is_header(path: impl AsRef<Path>) -> bool {
    let ending = path.as_ref().extension().and_then(|ending| ending.to_str());
    matches!(ending, Some("h" | "hpp" | "hh" | "hxx" | "tpp" | "inl"))
}

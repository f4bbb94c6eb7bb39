//! A call of a student's Python: what a case asks of it, and what came of it.

use serde::{Deserialize, Serialize};

use super::PythonValue;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PythonCall {
    /// One or more statements, the last an expression.
    pub text: String,
    /// Whether only those statements of the top level run that the definitions need.
    #[serde(skip)]
    pub is_lean: bool,
}

#[derive(Clone, Debug, Serialize)]
pub enum CallEnding {
    /// `None` waits for `bless`.
    Returns(Option<PythonValue>),
    /// The name of an exception's class.
    Raises(String),
}

/// As `exec/call.py` writes it, once the top level has run and again after the call.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CallReport {
    pub is_lean: bool,
    /// The call's last statement.
    pub last: String,
    /// Whether the top level has nothing but definitions and imports.
    pub only_defines: bool,
    /// Whether it took a part of the time limit that could matter.
    pub is_slow: bool,
    /// Whether a plain `import` would do just the same.
    pub can_be_imported: bool,
    /// The modules that were imported, and not found.
    pub libraries: Vec<String>,
    pub outcome: Option<CallOutcome>,
    /// The files that the call opened, without their folders.
    pub opened: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallOutcome {
    Returned(PythonValue),
    Raised(Box<Raised>),
    /// What is wrong with the call itself.
    Invalid(String),
}

#[derive(Clone, Debug, Deserialize)]
pub struct Raised {
    /// Of the call.
    pub statement: String,
    pub is_last: bool,
    /// The exception's class, and then its bases.
    pub kinds: Vec<String>,
    pub message: String,
    /// Those in the submission's files, the innermost last.
    pub frames: Vec<PythonFrame>,
    pub lack: Option<UnknownName>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct PythonFrame {
    pub path: String,
    pub line: usize,
    pub function: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct UnknownName {
    pub name: String,
    /// The student's class that it was looked for in, if not at the top level.
    pub class: Option<String>,
    /// The names that are there.
    pub known: Vec<String>,
    /// The line of a definition of it, which then stands in the wrong place.
    pub defined_at: Option<usize>,
    pub given_up: Option<GivenUp>,
}

/// A statement of the top level that would have set a name.
#[derive(Clone, Debug, Deserialize)]
pub struct GivenUp {
    pub line: usize,
    /// The class of its exception. `None` if it asked for input.
    pub kind: Option<String>,
    pub message: String,
}

impl CallReport {
    /// Whether the case's file of this name may bear on what the call did.
    pub fn may_depend_on(&self, name: &str) -> bool {
        self.outcome.is_none()
            || self.opened.iter().any(|it| Some(&**it) == name.rsplit('/').next())
    }
}

impl Raised {
    pub fn kind(&self) -> &str {
        self.kinds.first().map_or("an exception", |kind| kind)
    }

    /// As Python would print it, but for the lines of source.
    pub fn traceback(&self) -> String {
        let mut text = "Traceback (most recent call last):\n".to_owned();
        for PythonFrame { path, line, function } in &self.frames {
            text += &format!("  File \"{path}\", line {line}, in {function}\n");
        }
        format!("{text}{}: {}\n", self.kind(), self.message)
    }
}

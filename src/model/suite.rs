//! A whole suite, loaded and valid.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{Case, Content, Helper, Limits, Verdict};

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    /// Canonical. A built-in suite has none.
    pub folder: Option<PathBuf>,
    pub binary: Option<String>,
    pub interpreter: Vec<String>,
    pub reference: Option<Reference>,
    pub limits: Limits,
    pub build: Option<Build>,
    pub access: Access,
    /// Whether the cases marked for it run under a memory checker, or are skipped.
    pub memory_check: bool,
    pub hunt: Option<Hunt>,
    pub wrong: Vec<KnownWrong>,
    pub cases: Vec<Case>,
    /// The input and expected output that cases name, from the suite's folder.
    pub side_files: BTreeSet<String>,
    /// The files in the folder that nothing in the suite names.
    pub unused_files: BTreeSet<String>,
}

impl Suite {
    /// The files that a folder must have to be a student's project.
    pub fn project_marks(&self) -> &[String] {
        self.build.as_ref().map_or(self.binary.as_slice(), |build| &build.require)
    }
}

#[derive(Clone, Debug)]
pub enum Reference {
    Path(PathBuf),
    BuiltIn(String),
}

#[derive(Clone, Debug, Hash)]
pub struct Build {
    /// A shell command.
    pub command: String,
    pub require: Vec<String>,
    pub files: BTreeMap<String, Content>,
    pub env: BTreeMap<String, String>,
    pub limits: Limits,
}

/// What submissions get beyond the defaults.
#[derive(Clone, Debug, Default, Hash)]
pub struct Access {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub chmod: bool,
}

#[derive(Clone, Debug)]
pub struct Hunt {
    pub generator: Helper,
    /// The id of the case that generated ones are modelled on.
    pub like: Option<String>,
    pub input: Option<HuntInput>,
    pub max_size: u64,
}

/// Where a generator's output goes.
#[derive(Clone, Debug)]
pub enum HuntInput {
    Stdin,
    Args,
    File(String),
}

#[derive(Clone, Debug)]
pub struct KnownWrong {
    pub program: PathBuf,
    /// The verdict that at least one case must give it.
    pub verdict: Option<Verdict>,
}

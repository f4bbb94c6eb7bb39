//! A program that is ready to run: its command line and what it may read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flavour::{Flavour, Provenance};
use super::habits::Habits;
use super::leftovers::Leftovers;
use super::workspace::Workspaces;
use crate::sys::{Folder, Policy};

/// The first argument that makes the grader's executable act as a built-in reference.
pub const REFERENCE_ARGUMENT: &str = "__reference";

#[derive(Clone, Debug)]
pub enum Target {
    /// A program, run where it lies, or a folder of sources, built in a copy.
    Path(PathBuf),
    /// A folder of sources that holds several uploads, and the folder in it that has the latest.
    Uploads(PathBuf, String),
    BuiltInReference(String),
}

#[derive(Debug, Default)]
pub struct Program {
    /// As the program's machine sees them. The first is absolute. A project that only the cases'
    /// own commands run, such as a library, has none.
    pub argv: Vec<OsString>,
    /// The names that its student would start it by, without a folder. The first is its own.
    pub names: Vec<String>,
    pub policy: Policy,
    /// The path that a command in its project starts it by. May be empty.
    pub name_in_project: String,
    pub is_built_in: bool,
    pub workspaces: Workspaces,
    pub leftovers: Leftovers,
    /// Its interpreter, if it has one.
    pub tools: Vec<PathBuf>,
    pub habits: Habits,
    /// The executable or script itself, or else the project's folder.
    pub file: PathBuf,
    /// The copy of its sources, and the project's folder within that.
    pub copy: Option<(Arc<Folder>, PathBuf)>,
    /// Set for a script.
    pub home: Option<ScriptHome>,
    pub provenance: Option<Provenance>,
    /// Set if it was built again, to look into a failure.
    pub flavour: Option<Flavour>,
}

/// What lies beside a script.
#[derive(Debug)]
pub struct ScriptHome {
    /// Only for one that was named by itself, and so has no copy of its sources.
    pub neighbours: Vec<PathBuf>,
    /// From its folder, the student's own copies of files that cases supply.
    pub old_data: Vec<String>,
}

impl Program {
    /// The top of the copy of its sources, and the project's folder within that.
    pub fn sources(&self) -> Option<(&Path, &Path)> {
        self.copy.as_ref().map(|(copy, project)| (copy.path(), &**project))
    }

    pub fn interpreter(&self) -> Option<&Path> {
        self.tools.first().map(AsRef::as_ref)
    }

    /// What its student types before its file's name.
    pub fn interpreter_words(&self) -> Vec<String> {
        let mut words = self.words();
        words.pop();
        if let (Some(first), Some(name)) =
            (words.first_mut(), self.interpreter().and_then(Path::file_name))
        {
            *first = name.to_string_lossy().into();
        }
        words
    }

    /// The command that starts it, as its machine sees it.
    pub fn words(&self) -> Vec<String> {
        self.argv.iter().map(|word| word.to_string_lossy().into()).collect()
    }

    /// The command that starts it unconfined.
    pub fn words_outside(&self) -> Vec<String> {
        let mut words = self.words();
        words.pop();
        words.push(self.file.display().to_string());
        words
    }
}

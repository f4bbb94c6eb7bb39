//! Which suite a command is about.

use std::path::{Path, PathBuf};

use super::problem::SuiteError;
use super::source::{SUITE_FILE, Source};
use super::{Gaps, load};
use crate::model::{BuiltIn, Suite};

/// What the user has said of the suite.
pub struct SuiteOptions<'a> {
    pub named: Option<&'a Path>,
    pub memory_check: bool,
    /// More folders that programs may read.
    pub allow: &'a [PathBuf],
    pub built_ins: &'a [BuiltIn],
}

pub struct Chosen {
    pub suite: Suite,
    /// Why, for the report.
    pub reason: String,
    /// What `--suite` would have to be.
    pub argument: String,
    pub warning: Option<&'static str>,
}

#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Suite(#[from] SuiteError),
}

impl SuiteOptions<'_> {
    pub fn built_in_names(&self) -> String {
        self.built_ins.iter().map(|built_in| built_in.name).collect::<Vec<_>>().join(", ")
    }

    fn load(&self, source: &Source, gaps: Gaps, reason: &str) -> Result<Chosen, ChoiceError> {
        let mut suite = load(source, gaps, self.built_ins)?;
        suite.memory_check |= self.memory_check;
        for folder in self.allow {
            suite.access.read.push(folder.canonicalize().map_err(|error| {
                ChoiceError::Unusable(format!("--allow {}: {error}", folder.display()))
            })?);
        }
        let argument = match source {
            Source::Folder(folder) => folder.display().to_string(),
            Source::BuiltIn(built_in) => built_in.name.into(),
        };
        Ok(Chosen { suite, reason: reason.into(), argument, warning: None })
    }

    /// The suite that `--suite` names, or else the current folder's. That one can run commands,
    /// so it is not taken if it lies at or below `untrusted`.
    pub fn stated(
        &self,
        gaps: Gaps,
        untrusted: Option<&Path>,
    ) -> Result<Option<Chosen>, ChoiceError> {
        let Some(given) = self.named else {
            if !Path::new(SUITE_FILE).is_file() || untrusted.is_some_and(current_folder_is_in) {
                return Ok(None);
            }
            let reason = "suite.toml is in the current folder";
            return self.load(&Source::Folder(".".into()), gaps, reason).map(Some);
        };
        let folder = if given.ends_with(SUITE_FILE) && given.is_file() {
            Path::new(".").join(given).with_file_name("")
        } else {
            given.into()
        };
        let source = if folder.join(SUITE_FILE).is_file() {
            Source::Folder(folder)
        } else if let Some(built_in) =
            self.built_ins.iter().find(|one| given.as_os_str() == one.name)
        {
            Source::BuiltIn(built_in)
        } else {
            let (given, names) = (given.display(), self.built_in_names());
            return Err(ChoiceError::Unusable(format!(
                "--suite {given} is neither a folder with a suite.toml nor a built-in suite ({names}); give the path of your own copy of the suite"
            )));
        };
        self.load(&source, gaps, "named by --suite").map(Some)
    }

    /// For commands that have no target to tell the suite by.
    pub fn required(&self, gaps: Gaps) -> Result<Chosen, ChoiceError> {
        let names = self.built_in_names();
        self.stated(gaps, None)?.ok_or_else(|| {
            ChoiceError::Unusable(format!(
                "there is no suite.toml here; give --suite a suite's folder, or one of: {names}"
            ))
        })
    }

    pub fn built_in_suites(&self) -> Result<Vec<Suite>, ChoiceError> {
        let suite = |built_in| Ok(self.load(&Source::BuiltIn(built_in), Gaps::Refuse, "")?.suite);
        self.built_ins.iter().map(suite).collect()
    }

    /// Where none is stated, `recognise` picks among the built-in suites, with a reason.
    pub fn choose(
        &self,
        untrusted: Option<&Path>,
        recognise: impl FnOnce(&[Suite]) -> Option<(usize, String)>,
    ) -> Result<Chosen, ChoiceError> {
        const PASSED_OVER: &str = "the suite.toml here lies in the submission's own folder and \
                                   could run commands, so it was not used; `--suite .` uses it";
        if let Some(chosen) = self.stated(Gaps::Refuse, untrusted)? {
            return Ok(chosen);
        }
        let warning = if Path::new(SUITE_FILE).is_file() { Some(PASSED_OVER) } else { None };
        let mut suites = self.built_in_suites()?;
        let Some((index, reason)) = recognise(&suites) else {
            let note = warning.map(|note| format!("\nnote: {note}")).unwrap_or_default();
            return Err(ChoiceError::Unusable(format!(
                "cannot tell which suite to use; give --suite a suite's folder, or one of: {}{note}",
                self.built_in_names()
            )));
        };
        let argument = self.built_ins[index].name.into();
        Ok(Chosen { suite: suites.swap_remove(index), reason, argument, warning })
    }
}

fn current_folder_is_in(folder: &Path) -> bool {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    folder.canonicalize().is_ok_and(|folder| here.starts_with(folder))
}

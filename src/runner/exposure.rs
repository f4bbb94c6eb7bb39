//! What submissions could reach of staff's files in spite of the guards.

use std::path::{Path, PathBuf};

use super::{Grader, Submission, reference_path};
use crate::load::SUITE_FILE;
use crate::model::visible::escape;

impl Grader<'_> {
    /// Warnings about staff files that this submission could read in spite of the guards.
    pub fn exposures(&self, target: &Path, submission: &Submission) -> Vec<String> {
        let target = target.canonicalize().unwrap_or_default();
        // A folder of sources is copied whole, and a reference is welcome to read itself.
        let is_readable = |path: &Path| {
            path != target
                && (path.parent() == Some(&target) && path.ends_with(SUITE_FILE)
                    || submission.program.as_ref().is_ok_and(|program| program.can_read(path)))
        };
        self.warn_of(is_readable)
    }

    /// The same, for what every submission could read.
    pub fn shared_exposures(&self) -> Vec<String> {
        self.warn_of(|path| self.sandbox.exposes(path))
    }

    fn warn_of(&self, is_readable: impl Fn(&Path) -> bool) -> Vec<String> {
        let secrets = [
            ("suite", self.suite.folder.as_ref().map(|folder| folder.join(SUITE_FILE))),
            ("reference", reference_path(self.suite)),
        ];
        let warn = |(what, path): (&str, Option<PathBuf>)| {
            let path =
                path.filter(|path| self.sandbox.engine().guards().files && is_readable(path))?;
            Some(format!(
                "The {what} lies where submissions can read it: {}.",
                escape(path.as_os_str().as_encoded_bytes())
            ))
        };
        let guards = self.sandbox.engine().guards();
        let is_unguarded = guards.system_calls && !guards.attributes && self.suite.build.is_some();
        let attributes = is_unguarded
            .then(|| "On this host a build can change the modes and times of your files.".into());
        secrets.into_iter().filter_map(warn).chain(attributes).collect()
    }
}

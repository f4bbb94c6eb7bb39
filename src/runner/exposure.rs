//! What submissions could reach of staff's files in spite of the guards.

use std::path::Path;

use super::{Grader, Submission, reference_path};
use crate::load::SUITE_FILE;
use crate::model::visible::escape;

/// Warnings about staff files that this submission could read in spite of the guards.
pub fn exposures(grader: &Grader, target: &Path, submission: &Submission) -> Vec<String> {
    let target = target.canonicalize().unwrap_or_default();
    // A folder of sources is copied whole, and a reference is welcome to read itself.
    let is_readable = |path: &Path| {
        path != target
            && (path.parent() == Some(&target) && path.ends_with(SUITE_FILE)
                || submission
                    .program
                    .as_ref()
                    .is_ok_and(|program| grader.sandbox.engine().lets_read(&program.policy, path)))
    };
    warn_of(grader, is_readable)
}

/// The same, for what every submission could read.
pub fn shared_exposures(grader: &Grader) -> Vec<String> {
    let policy = grader.sandbox.policy(Vec::new(), &[]);
    warn_of(grader, |path| grader.sandbox.engine().lets_read(&policy, path))
}

fn warn_of(grader: &Grader, is_readable: impl Fn(&Path) -> bool) -> Vec<String> {
    let secrets = [
        ("suite", grader.suite.folder.as_ref().map(|folder| folder.join(SUITE_FILE))),
        ("reference", reference_path(grader.suite)),
    ];
    let guards = grader.sandbox.engine().guards();
    let mut warnings = Vec::new();
    for (what, path) in secrets {
        if guards.files
            && let Some(path) = path
            && is_readable(&path)
        {
            let path = escape(path.as_os_str().as_encoded_bytes());
            warnings.push(format!("The {what} lies where submissions can read it: {path}."));
        }
    }
    if guards.system_calls && !guards.attributes && grader.suite.build.is_some() {
        warnings.push("On this host a build can change the modes and times of your files.".into());
    }
    warnings
}

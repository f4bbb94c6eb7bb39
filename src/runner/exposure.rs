//! What submissions could reach of staff's files in spite of the guards.

use std::path::{Path, PathBuf};

use super::{Grader, Submission, reference_path};
use crate::model::visible::escape;
use crate::sys::{Engine, Policy, files, host};

/// Warnings about staff files that this submission could read in spite of the guards.
pub fn exposures(grader: &Grader, target: &Path, submission: &Submission) -> Vec<String> {
    let Ok(program) = &submission.program else { return Vec::new() };
    // Staff's own solution is welcome to read itself, and what lies beside it.
    if grader.sandbox.is_a_solution(target) {
        return Vec::new();
    }
    let (mut warnings, target) = (warn_of(grader, &program.policy), files::resolve(target));
    let folder = if target.is_dir() { Some(&*target) } else { target.parent() };
    if folder == grader.suite.folder.as_deref() && grader.suite.cases.iter().any(|case| case.hidden)
    {
        warnings.push("It lies in the suite's folder, and so gets the files there that the suite does not name.".into());
    }
    warnings
}

/// The same, for what every submission could read.
pub fn shared_exposures(grader: &Grader) -> Vec<String> {
    warn_of(grader, &grader.sandbox.policy(Vec::new(), &[]))
}

fn shown(path: &Path) -> String {
    escape(path.as_os_str().as_encoded_bytes())
}

fn warn_of(grader: &Grader, policy: &Policy) -> Vec<String> {
    let engine = grader.sandbox.engine();
    if !engine.guards().keep_it_apart() {
        return Vec::new();
    }
    let allowed: Vec<PathBuf> =
        grader.suite.access.read.iter().map(|it| files::resolve(it)).collect();
    let side_files = allowed.iter().flat_map(|folder| grader.sandbox.suite_files_in(folder));
    let side_file = side_files.into_iter().find(|path| !policy.hidden.contains(path));
    let secrets = [("suite", side_file), ("reference", reference_path(grader.suite))];
    let mut warnings = Vec::new();
    for (what, path) in secrets {
        if let Some(path) = path
            && engine.lets_read(policy, &path)
        {
            warnings
                .push(format!("The {what} lies where submissions can read it: {}.", shown(&path)));
        }
    }
    warnings
}

/// Why this host cannot keep submissions from staff's files, if it cannot.
pub fn why_not_apart(engine: &Engine) -> Option<String> {
    if engine.guards().keep_it_apart() {
        return None;
    }
    let Some(reason) = engine.why_no_private_machine() else {
        return Some("the grader has guards only on Linux".into());
    };
    let as_another = if host::is_root() {
        "either root cannot become another user or other users cannot enter TMPDIR"
    } else {
        "only root could run them as another user"
    };
    Some(format!(
        "there is no private machine ({reason}), Landlock is missing or unusable, and {as_another}"
    ))
}

/// The same for the files of one grading, on a host that can.
pub fn why_not_hidden(grader: &Grader) -> Option<String> {
    let (engine, policy) = (grader.sandbox.engine(), grader.sandbox.policy(Vec::new(), &[]));
    let mut allowed = grader.suite.access.read.iter().map(|path| files::resolve(path));
    if engine.guards().other_user
        && let Some(path) = allowed.find(|path| path.exists() && !engine.lets_read(&policy, path))
    {
        return Some(format!("they would run as another user, who may not read {}", shown(&path)));
    }
    engine.check_can_hide(&policy).err().map(|error| error.to_string())
}

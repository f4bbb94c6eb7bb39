//! A script that imports what this machine lacks may be right, so it gets no mark.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::exec::Program;
use crate::files::{name_of, own_files};
use crate::model::visible::clipped;
use crate::model::{End, Finding, Invocation, Language, Observation, Review, fixed_pattern};

/// As Python says it, also under a test runner, and as Node does.
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    fixed_pattern(
        r"ModuleNotFoundError: No module named '(\w+)'|Cannot find (?:module|package) '([\w@][\w./-]*)'",
    )
});

/// For a run that has failed, or that made a call.
pub fn lacking(program: &Program, given: &Invocation, seen: &Observation) -> Option<Finding> {
    let is_in_error = matches!(seen.end, End::Exited(1..)) || given.run.is_some();
    let said = if is_in_error { seen.both_streams() } else { Vec::new() };
    let said = String::from_utf8_lossy(&said);
    let mut missing = seen.call.as_ref().map(|call| call.libraries.clone()).unwrap_or_default();
    let named = NOT_FOUND.captures_iter(&said).filter_map(|it| it.get(1).or(it.get(2)));
    let named: Vec<String> = named.take(20).map(|name| name.as_str().into()).collect();
    if missing.is_empty() && named.is_empty() {
        return None;
    }
    let own = own_names(program);
    // What only staff's test imports is a file that was to be handed in.
    let is_in_the_trace = |name: &String| {
        Language::of_file(name.as_ref()).is_some_and(Language::is_interpreted)
            && !given.files.contains_key(name)
            && said.contains(&**name)
    };
    if own.iter().any(is_in_the_trace) || said.contains(&name_of(&program.file)) {
        missing.extend(named);
    }
    let is_own = |module: &String| {
        let module = Path::new(module).iter().next().unwrap_or_default();
        let is_its_source = |name: &&String| {
            let path = Path::new(name);
            path.extension().is_none() || Language::of_file(path).is_some()
        };
        let stems = own.iter().filter(is_its_source).filter_map(|it| Path::new(it).file_stem());
        stems.into_iter().any(|stem| stem.eq_ignore_ascii_case(module))
    };
    let library = clipped(missing.iter().find(|module| !is_own(module))?.as_bytes(), 100);
    let mut finding = Finding::held(Review {
        reason: format!(
            "The program needs the library `{library}`, which is neither on this machine nor in the submission."
        ),
        next_step: "If the assignment allows it, install it for every user or in a virtual \
                    environment, and grade again. Otherwise the program must do without it; staff \
                    can use --fixes, or set a score with --adjust."
            .into(),
    });
    finding.evidence.has_run = true;
    Some(finding)
}

/// Of the submission's files and folders.
fn own_names(program: &Program) -> Vec<String> {
    match program.sources() {
        Some((top, _)) => own_files(top).map(|entry| name_of(entry.path())).collect(),
        None => vec![name_of(&program.file), name_of(program.name_in_project.as_ref())],
    }
}

//! The shell command that repeats a failure without the grader, where one can.

use std::path::Path;

use super::Submission;
use crate::exec::Program;
use crate::judge::replay;
use crate::model::visible::shell_word;
use crate::model::{Language, Method, Observation, Suite, Trial};

/// `None` where it would not do as the run did. Reports then give `grader debug`.
pub fn by_hand(
    suite: &Suite,
    submission: &Submission,
    trial: &Trial,
    seen: &Observation,
) -> Option<String> {
    let program = submission.program.as_ref().ok()?;
    let habits = program.habits.symbols;
    // A referee's inputs answer the moves of that run, and a pipe hands over all lines at once.
    let is_unrepeatable = habits.seeds_itself && trial.referee().is_some()
        || habits.reads_unbuffered && seen.exchanges.len() > 1;
    // It would lack what the earlier cases left.
    let has_a_past = trial.invocation.turn.as_ref().is_some_and(|turn| turn.previous.is_some());
    if is_unrepeatable || has_a_past {
        return None;
    }
    if trial.invocation.call.is_some() {
        return call_by_hand(submission, program, trial, seen);
    }
    // It would write over the student's own data, or read that in place of the case's.
    if program.home.as_ref().is_some_and(|home| !home.old_data.is_empty()) {
        return None;
    }
    let Some((copy, project)) = program.sources() else {
        return replay(trial, seen, &submission.command);
    };
    let here =
        |path: &Path| Some(tidy(&submission.folder.as_ref()?.join(path.strip_prefix(copy).ok()?)));
    let build = build_command(suite, program)?;
    let enter = Some(here(project)?)
        .filter(|folder| folder != ".")
        .map(|folder| format!("cd {}", shell_word(&folder)));
    let is_nested = enter.is_some();
    let joined = |steps: Vec<String>| {
        if is_nested { format!("({})", steps.join(" && ")) } else { steps.join(" && ") }
    };
    let start = |file: &str| {
        let words = [program.interpreter_words(), vec![file.into()]].concat();
        Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ")
    };
    if trial.invocation.starts_in_project() {
        // The case's files would be written over the student's own.
        if !trial.invocation.files.is_empty() {
            return None;
        }
        let file = tidy(&Path::new(".").join(program.file.strip_prefix(project).ok()?));
        let run = replay(trial, seen, &start(&file))?;
        return Some(joined(enter.into_iter().chain(build).chain([run]).collect()));
    }
    let run = replay(trial, seen, &start(&here(&program.file)?))?;
    Some(match build {
        Some(build) => {
            format!("{} && {run}", joined(enter.into_iter().chain([build]).collect()))
        }
        None => run,
    })
}

/// An `import` serves only where it would leave out nothing that the grader did.
fn call_by_hand(
    submission: &Submission,
    program: &Program,
    trial: &Trial,
    seen: &Observation,
) -> Option<String> {
    let (given, report) = (&trial.invocation, seen.call.as_ref()?);
    let is_altered = program.provenance.as_ref().is_some_and(|origin| origin.is_altered);
    // The case's files would be written over the student's own.
    let needs_files = given
        .files
        .keys()
        .any(|name| report.may_depend_on(name) || Language::of_file(name.as_ref()).is_some());
    if !report.can_be_imported || is_altered || needs_files || given.in_project {
        return None;
    }
    let script = match program.sources() {
        Some((copy, project)) if program.file == project.join(&program.name_in_project) => {
            submission.folder.as_ref()?.join(program.file.strip_prefix(copy).ok()?)
        }
        Some(_) => return None,
        None => shlex::split(&submission.command)?.pop()?.into(),
    };
    let module = script.file_name()?.to_str()?.strip_suffix(".py")?;
    if !module.chars().all(|it| it.is_alphanumeric() || it == '_')
        || module.starts_with(char::is_numeric)
    {
        return None;
    }
    let first = given.call.as_ref()?.text.strip_suffix(&report.last)?;
    let gap = if first.contains('\n') { "\n" } else { "; " };
    let code = format!("from {module} import *{gap}{first}print(repr({}))", report.last);
    let mut start =
        format!("{} -c {}", shell_word(program.interpreter_words().first()?), shell_word(&code));
    let folder = tidy(script.parent()?);
    if !matches!(&*folder, "" | ".") {
        start = format!("PYTHONPATH={} {start}", shell_word(&folder));
    }
    let mut bare = trial.clone();
    bare.invocation.files.clear();
    replay(&bare, seen, &start)
}

/// `Some(None)` if there is nothing to build, and `None` if only the grader can build it.
fn build_command(suite: &Suite, program: &Program) -> Option<Option<String>> {
    let origin = program.provenance.as_ref();
    if origin.is_some_and(|origin| origin.is_altered || origin.is_fallback) {
        return None;
    }
    let Some(build) = &suite.build else { return Some(None) };
    if !build.files.is_empty() || !build.env.is_empty() {
        return None;
    }
    match &build.method {
        Method::Command(command)
            if !command.trim().contains(['\n', '#']) && !command.contains("cd ") =>
        {
            Some(Some(command.trim().into()))
        }
        Method::Languages(_) if program.interpreter_words().len() == 1 => Some(None),
        _ => None,
    }
}

/// With no `.` but the first.
fn tidy(path: &Path) -> String {
    let path: std::path::PathBuf = path.components().collect();
    path.display().to_string()
}

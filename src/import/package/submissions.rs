//! A package's solutions, which become the suite's reference and its known-wrong ones.

use std::path::Path;

use super::problem::Package;
use crate::case_text::one_line;
use crate::import::draft::{Draft, at_line, below, entries, files_below};
use crate::model::{CommandError, Language};

/// Sets the draft's reference, and returns the `wrong` line.
pub fn copy_all(package: &Package, draft: &mut Draft) -> Result<String, CommandError> {
    let top = package.top.join("submissions");
    let (mut wrong, mut accepted) = (String::new(), Vec::new());
    for folder in entries(&top).iter().filter(|folder| folder.is_dir()) {
        let filed_as = below(folder, &top);
        let Some(verdict) = verdict_key(&filed_as, package.has_validator) else {
            draft.note(
                folder.display(),
                "these are left out, since the folder's name is no verdict",
            );
            continue;
        };
        for path in entries(folder) {
            let name = format!("submissions/{filed_as}/{}", below(&path, folder).replace('.', "-"));
            match copy(&path, package.top, &name, draft)? {
                Some(language) if filed_as == "accepted" => accepted.push((language as u8, name)),
                Some(_) => wrong += &format!("  {{ program = {}{verdict} }},\n", one_line(&name)),
                None => {}
            }
        }
    }
    draft.reference = accepted.into_iter().min().map(|(_, name)| name);
    Ok(if wrong.is_empty() { wrong } else { format!("wrong = [\n{wrong}]\n") })
}

/// What follows `program` in `wrong`, for the solutions in a folder of this name.
fn verdict_key(filed_as: &str, has_validator: bool) -> Option<&'static str> {
    Some(match filed_as {
        "accepted" | "partially_accepted" | "rejected" | "brute_force" => "",
        "wrong_answer" => r#", verdict = "wrong-output""#,
        "time_limit_exceeded" => r#", verdict = "timeout""#,
        "run_time_error" if has_validator => {
            r#", verdict = ["crash", "wrong-exit", "memory-limit"]"#
        }
        // A program that gives up before its output is whole is told of both faults, the output first.
        "run_time_error" => {
            r#", verdict = ["crash", "wrong-exit", "memory-limit", "wrong-output"]"#
        }
        _ => return None,
    })
}

/// Gives a solution a folder, as a student's work would have. `None` if it is left out.
fn copy(
    path: &Path,
    top: &Path,
    name: &str,
    draft: &mut Draft,
) -> Result<Option<Language>, CommandError> {
    let sources = files_below(path, top)?;
    let main = sources.iter().find_map(|source| Some((source, Language::of_file(source)?)));
    let Some((main, language)) = main else {
        draft
            .note(path.display(), "this is left out, since the grader does not build its language");
        return Ok(None);
    };
    let text = draft.read(main)?;
    let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if first_line.starts_with(b"#!") && first_line.trim_ascii_end().ends_with(b"python2") {
        draft.note(at_line(main, 1), "this is left out, since the grader does not run Python 2");
        return Ok(None);
    }
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(top) };
    for source in &sources {
        draft.copy(source, &format!("{name}/{}", below(source, folder)))?;
    }
    Ok(Some(language))
}

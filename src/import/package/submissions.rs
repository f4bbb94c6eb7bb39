//! A package's solutions, which become the suite's reference and its right and wrong ones.

use std::path::Path;

use super::problem::{Package, PackageVersion};
use crate::case_text::one_line;
use crate::import::draft::{Draft, at_line, below, entries, files_below};
use crate::import::yaml::Yaml;
use crate::model::{CommandError, Language};

pub struct PackageSolutions {
    /// `right` and `wrong`, for `suite.toml`.
    pub lines: String,
    /// Those from which the judge works out a time limit.
    pub in_time: Vec<String>,
}

/// Sets the draft's reference too.
pub fn copy_all(package: &Package, draft: &mut Draft) -> Result<PackageSolutions, CommandError> {
    let top = package.top.join("submissions");
    let (mut wrong, mut accepted, mut in_time) = (Vec::new(), Vec::new(), Vec::new());
    for folder in entries(&top).iter().filter(|folder| folder.is_dir()) {
        let filed_as = below(folder, &top);
        let Some(verdict) = verdict_key(&filed_as, package.has_validator) else {
            let reason = "these are left out, since the folder's name is no verdict";
            draft.note(folder.display(), reason);
            continue;
        };
        // One that an interactive validator has rejected may well go on for ever.
        let must_be_in_time = filed_as == "accepted"
            || package.version != PackageVersion::Legacy
                && !package.is_interactive
                && matches!(&*filed_as, "wrong_answer" | "run_time_error");
        for path in entries(folder) {
            let name = format!("submissions/{filed_as}/{}", below(&path, folder).replace('.', "-"));
            let Some(language) = copy(&path, package.top, &name, draft)? else { continue };
            if must_be_in_time {
                in_time.push(name.clone());
            }
            if filed_as == "accepted" {
                accepted.push((language as u8, name));
            } else {
                wrong.push(format!("{{ program = {}{verdict} }}", one_line(&name)));
            }
        }
    }
    // With that key, a package picks solutions and tests of its own to work the limit out from.
    let rules = Yaml::read(&top.join("submissions.yaml"), draft)?;
    if accepted.is_empty() || rules.line_of("use_for_time_limit").is_some() {
        in_time.clear();
    }
    accepted.sort();
    let mut accepted = accepted.into_iter().map(|(_, name)| name);
    draft.reference = accepted.next();
    let right: Vec<String> = accepted.map(|name| one_line(&name)).collect();
    Ok(PackageSolutions { lines: list("right", &right) + &list("wrong", &wrong), in_time })
}

fn list(key: &str, items: &[String]) -> String {
    if items.is_empty() {
        String::new()
    } else {
        format!("{key} = [\n  {},\n]\n", items.join(",\n  "))
    }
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

//! Work that came as a notebook or a document. Run as a script it would earn a zero, though it
//! may be right.

use std::path::{Path, PathBuf};

use super::outcome::BuildFailure;
use super::{blame, misnamed};
use crate::files::{is_document, is_notebook, listing, name_of};
use crate::model::{Language, Method, Review, Suite};
use crate::sys::files;

const NOTEBOOK: &str = "a notebook";

fn held(name: &str, kind: &str, suite: &Suite) -> BuildFailure {
    let wanted = suite
        .binary
        .as_deref()
        .filter(|it| Language::of_file(it.as_ref()).is_some())
        .unwrap_or("a source file");
    let review = Review {
        reason: format!("{name} is {kind}, which cannot be run as a program."),
        next_step: format!(
            "Save its code as plain text, in {wanted}; staff can use --fixes, or set a score with --adjust."
        ),
    };
    BuildFailure::Doubtful(review, None)
}

/// By its contents too, as it may have been given a script's name.
fn kind_of(path: &Path) -> Option<&'static str> {
    use infer::{archive, doc, odf, text};
    let head = files::head(path, 8 << 10).unwrap_or_default();
    let formats =
        [doc::is_doc, doc::is_docx, odf::is_odt, archive::is_pdf, archive::is_rtf, text::is_html];
    if is_notebook(path) {
        Some(NOTEBOOK)
    } else if path.extension().is_some() && is_document(path)
        || formats.iter().any(|is_it| is_it(&head))
    {
        Some("a document")
    } else {
        None
    }
}

/// Fails if `file` is about to be given to a language's own interpreter, and is no source. A runner
/// of staff's may take anything.
pub fn check(suite: &Suite, interpreter: &[String], file: &Path) -> Result<(), BuildFailure> {
    let Some((tool, options)) = interpreter.split_first() else { return Ok(()) };
    let tool = name_of(tool.as_ref());
    let is_plain = (tool.starts_with("python") || ["node", "sh", "bash"].contains(&&*tool))
        && options.iter().all(|option| option.starts_with('-'));
    let name = name_of(file);
    let is_asked_for = suite.binary.as_ref().is_some_and(|it| is_document(it.as_ref()));
    let is_notepad_s =
        name.strip_suffix(".txt").is_some_and(|it| Language::of_file(it.as_ref()).is_some());
    match kind_of(file) {
        Some(kind) if is_plain && !is_asked_for && !is_notepad_s => Err(held(&name, kind, suite)),
        _ => Ok(()),
    }
}

/// Fails if the script is empty, and a notebook beside it may have the work.
pub fn check_blank(suite: &Suite, script: &Path, all: &[PathBuf]) -> Result<(), BuildFailure> {
    let is_blank = files::head(script, 4096).is_ok_and(|head| head.trim_ascii().is_empty());
    match all.iter().find(|path| is_blank && is_notebook(path)) {
        Some(notebook) => Err(held(&name_of(notebook), NOTEBOOK, suite)),
        None => Ok(()),
    }
}

/// For a project that has failed for want of a source: why another file may be that source.
pub fn instead(suite: &Suite, project: &Path, failure: &BuildFailure) -> Option<BuildFailure> {
    let lacking = misnamed::lacking(suite, project, true);
    let is_lacking = match (suite.build.as_ref(), failure) {
        // A fallback is staff's own way of dealing with it.
        (Some(build), _) if !build.fallbacks.is_empty() => return None,
        (_, BuildFailure::Command(run)) => blame::missed_file(run, &lacking).is_some(),
        _ => !lacking.is_empty() || suite.picks_a_language(),
    };
    if !is_lacking {
        let asked = misnamed::asked_for(suite, project, true);
        return asked
            .iter()
            .find_map(|name| Some(held(name, kind_of(&project.join(name))?, suite)));
    }
    let mut spare = misnamed::unasked(suite, project);
    spare.retain(|name| !name.to_lowercase().contains("readme") && !name.ends_with(".md"));
    let Some(asked) = lacking.first() else {
        let method = suite.build.as_ref().map(|build| &build.method);
        let takes_python =
            matches!(method, Some(Method::Languages(all)) if all.contains(&Language::Python));
        let notebook =
            spare.iter().find(|name| takes_python && is_notebook(&project.join(name)))?;
        return Some(held(notebook, NOTEBOOK, suite));
    };
    // Beside other sources that were asked for, one that is missing may just not be written yet.
    let is_all_missing = misnamed::asked_for(suite, project, true).len() == lacking.len();
    spare.retain(|name| is_all_missing || misnamed::is_named_after(name, asked));
    in_place_of(asked, &spare, project, suite)
}

/// For a suite that has only commands, whose cases would each fail for want of a script.
pub fn check_commands(suite: &Suite, project: &Path) -> Result<(), BuildFailure> {
    for asked in misnamed::lacking(suite, project, false) {
        let mut spare = misnamed::unasked(suite, project);
        spare.retain(|name| misnamed::is_named_after(name, &asked) && !name.ends_with(".md"));
        spare.retain(|name| {
            Language::of_file(name.as_ref()).is_some() || is_notebook(&project.join(name))
        });
        if let Some(held) = in_place_of(&asked, &spare, project, suite) {
            return Err(held);
        }
    }
    Ok(())
}

fn in_place_of(
    asked: &str,
    spare: &[String],
    project: &Path,
    suite: &Suite,
) -> Option<BuildFailure> {
    let (sources, others): (Vec<String>, _) =
        spare.iter().cloned().partition(|it| Language::of_file(it.as_ref()).is_some());
    let documents = others.iter().filter_map(|name| Some((name, kind_of(&project.join(name))?)));
    match documents.min_by_key(|&(_, kind)| kind != NOTEBOOK) {
        Some((name, kind)) if kind == NOTEBOOK || sources.is_empty() => {
            Some(held(name, kind, suite))
        }
        _ if sources.is_empty() => None,
        _ => {
            let review = Review {
                reason: format!("The submission has no {asked}, but has {}.", listing(&sources)),
                next_step: format!(
                    "Name the right one {asked}; staff can use --fixes, or set a score with --adjust."
                ),
            };
            Some(BuildFailure::Doubtful(review, None))
        }
    }
}

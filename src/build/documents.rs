//! Work that came as a notebook or a document. Run as a script it would earn a zero, though it
//! may be right.

use std::path::Path;

use super::outcome::BuildFailure;
use crate::files::{Inventory, is_document, is_notebook, name_of};
use crate::model::{Language, Method, Review, Suite};
use crate::sys::files;

fn held(name: &str, kind: &str, suite: &Suite) -> BuildFailure {
    let wanted = suite.binary.as_deref().unwrap_or("a source file");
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
        Some("a notebook")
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

/// For a project that lacks its script: the file that may hold the work instead.
pub fn instead(suite: &Suite, project: &Path) -> Option<BuildFailure> {
    let takes_python = match suite.build.as_ref().map(|build| &build.method) {
        Some(Method::Languages(languages)) => languages.contains(&Language::Python),
        Some(Method::Command(_)) => return None,
        None => Language::of_file(suite.binary.as_ref()?.as_ref())? == Language::Python,
    };
    let (files, supplied) = (Inventory::of(project, &[]).files, suite.supplied_names());
    let has_a_source = files.iter().any(|path| Language::of_file(path).is_some());
    let may_be_the_work = |path: &&std::path::PathBuf| {
        let name = name_of(path);
        let is_a_readme = name.to_lowercase().starts_with("readme") || name.ends_with(".md");
        takes_python && is_notebook(path)
            || suite.build.is_none() && !has_a_source && !is_a_readme && !supplied.contains(&*name)
    };
    let mut found: Vec<_> = files.iter().filter(may_be_the_work).collect();
    found.sort_by_key(|path| !is_notebook(path));
    found.iter().find_map(|path| Some(held(&name_of(path), kind_of(path)?, suite)))
}

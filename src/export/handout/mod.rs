//! The copy of a suite that students may have.
//!
//! Nothing is deleted from a copy of the teacher's folder. The visible cases are written out anew
//! from their values, so without any comment, and only the files that they use go with them.

mod cases;
mod files;
mod needed;
mod proof;
mod secrets;
mod uses;
mod worth;

pub use proof::Rehearsal;

use std::path::{Path, PathBuf};

use tempfile::TempDir;
use toml::Value;

use crate::author::AuthorError;
use crate::case_text::document;
use crate::files::{Bundle, Packed};
use crate::load::{self, SUITE_FILE, Source, is_case_file};
use crate::model::visible::counted;
use crate::model::{BuiltIn, Case, Fault, Suite};
use needed::NeedSearch;
use uses::Uses;

/// The keys of `suite.toml` that are for staff alone, or that are written anew.
const STAFF_KEYS: [&str; 5] = ["reference", "right", "wrong", "hunt", "exclude"];

pub struct Handout {
    pub files: Bundle,
    /// What those files load as.
    pub suite: Suite,
    pub hidden_cases: usize,
    /// Where `suite` lies until the export ends.
    _scratch: TempDir,
}

/// `included` are more files or folders to hand out, whatever they are. `warnings` get what the
/// teacher should know, also if there is no copy.
pub fn build(
    rehearsal: &Rehearsal,
    included: &[PathBuf],
    warnings: &mut Vec<String>,
) -> Result<Handout, AuthorError> {
    let (suite, built_ins) = (rehearsal.original, rehearsal.built_ins);
    let hidden_cases = suite.cases.iter().filter(|case| case.hidden).count();
    if hidden_cases == suite.cases.len() {
        return Err(AuthorError::Unusable(format!(
            "{} has no visible case, so there is nothing to hand out; give one `hidden = false`",
            suite.name
        )));
    }
    let scratch = tempfile::tempdir().map_err(Fault::while_trying("make a scratch folder"))?;
    let folder = match &suite.folder {
        Some(folder) => folder.clone(),
        None => unpack_built_in(suite, built_ins, &scratch.path().join("built-in"))?,
    };
    let (loaded, mut origins) = load::load_with_origins(&Source::Folder(folder.clone()), built_ins)
        .map_err(|_| changed_meanwhile())?;
    let outline = |case: &Case| (case.id.clone(), case.hidden, case.origin.index);
    if !loaded.cases.iter().map(outline).eq(suite.cases.iter().map(outline)) {
        return Err(changed_meanwhile().into());
    }
    let worth = worth::Worth::of(suite, warnings);
    let (mut visible, mut hidden) = (Uses::default(), Uses::default());
    let mut header = origins.values.remove(SUITE_FILE).unwrap_or_default();
    header.retain(|key, _| !STAFF_KEYS.contains(&key));
    worth.restate_total(&mut header);
    visible.add_settings(&header, &origins.build);

    if hidden_cases > 0 {
        hidden.add_folders(&origins.build);
    }

    let all: Vec<_> = loaded.cases.iter().zip(&origins.cases).collect();
    for &(case, ingredients) in &all {
        if case.hidden { &mut hidden } else { &mut visible }.add_case(case, ingredients);
    }
    let mut case_files = Vec::new();
    for in_file in all.chunk_by(|(one, _), (next, _)| one.origin.file == next.origin.file) {
        let (shown, ingredients): (Vec<&Case>, Vec<_>) =
            in_file.iter().copied().filter(|(case, _)| !case.hidden).unzip();
        let Some(first) = shown.first() else { continue };
        let path = &first.origin.file;
        let mut file = origins.values[path].clone();
        cases::prune_defaults(&mut file, &ingredients);
        cases::keep_only(&mut file, &shown);
        cases::drop_hidden_needs(&mut file, first.group(), &loaded, &origins);
        worth.restate_group(&mut file, &shown);
        case_files.push((path, file));
    }

    let gathered = files::gather(suite, &folder, (&visible, &hidden), included)?;
    let line_end = if origins.has_windows_line_ends { "\r\n" } else { "\n" };
    let copy_with = |mut files: Bundle| {
        files.add_all(gathered.certain.clone());
        let mut header = header.clone();
        // Data that happens to be TOML must not be read as cases.
        let data: Vec<Value> = files
            .paths()
            .filter(|path| is_case_file(path) && !suite.defaults.contains_key(*path))
            .map(|path| globset::escape(path).into())
            .collect();
        if !data.is_empty() {
            header.insert("exclude".into(), data.into());
        }
        let settings = preface(hidden_cases) + &document(&header);
        files.add(SUITE_FILE, Packed::text(settings.replace('\n', line_end)));
        for (path, file) in &case_files {
            files.add(*path, Packed::text(document(file).trim_start()));
        }
        files
    };
    let needed = NeedSearch::run(rehearsal, &copy_with, &gathered.doubtful)?;
    let files = copy_with(needed.files);
    warnings.extend(gathered.warnings(&files, &needed.emptied));
    let (copy, scratch) = rehearsal.load(&files)?;
    proof::prove(rehearsal, &copy, warnings)?;
    Ok(Handout { files, suite: copy, hidden_cases, _scratch: scratch })
}

fn preface(hidden_cases: usize) -> String {
    let mut text = "# To grade your work: grader run YOUR_FOLDER --suite THIS_FOLDER\n".to_owned();
    if hidden_cases > 0 {
        let more = counted(hidden_cases, "hidden case");
        text += &format!("# Staff also run {more}, so the score here is not your mark.\n");
    }
    text
}

fn unpack_built_in(suite: &Suite, built_ins: &[BuiltIn], folder: &Path) -> Result<PathBuf, Fault> {
    let mut files = Bundle::default();
    for built_in in built_ins.iter().filter(|built_in| built_in.name == suite.name) {
        built_in.files.iter().for_each(|&(path, bytes)| files.add(path, Packed::text(bytes)));
    }
    let unpacked = files.write_into(folder).and_then(|()| folder.canonicalize());
    unpacked.map_err(Fault::while_trying("unpack the built-in suite"))
}

fn changed_meanwhile() -> Fault {
    Fault("The suite changed while it was being exported. Try again.".into())
}

//! Starts a suite: from a template, from a built-in, or from another tool's tests.

use std::path::{Path, PathBuf};

use super::AuthorError;
use crate::case_text::one_line;
use crate::files::save;
use crate::import::{Draft, DraftFile, import};
use crate::load::{self, Gaps, SUITE_FILE, Source};
use crate::model::{BuiltIn, Fault};
use crate::sys::files;

const TEMPLATE: [(&str, &str); 5] = [
    (SUITE_FILE, include_str!("template/suite.toml")),
    ("basics.toml", include_str!("template/basics.toml")),
    ("generate.sh", include_str!("template/generate.sh")),
    ("solution/adder.sh", include_str!("template/solution/adder.sh")),
    ("wrong/subtracts.sh", include_str!("template/wrong/subtracts.sh")),
];

pub enum Start<'a> {
    Template,
    Copy(&'a BuiltIn),
    Import { source: &'a Path, reference: Option<&'a Path> },
}

pub struct Started {
    /// What the teacher should know about the new suite.
    pub notes: Vec<String>,
    pub has_reference: bool,
}

pub fn init(folder: &Path, start: &Start) -> Result<Started, AuthorError> {
    let absolute = files::resolve(folder);
    let name =
        one_line(&absolute.file_name().map_or("assignment".into(), |name| name.to_string_lossy()));
    let (mut draft, mut has_reference) = (Draft::default(), true);
    match start {
        Start::Template => {
            for (path, text) in TEMPLATE {
                let bytes = text.replace("\"NAME\"", &name).into();
                draft
                    .files
                    .insert(path.into(), DraftFile { bytes, is_runnable: path.ends_with(".sh") });
            }
        }
        Start::Copy(built_in) => {
            built_in.files.iter().for_each(|&(path, bytes)| draft.write(path, bytes))
        }
        Start::Import { source, reference } => {
            draft = import(source)?;
            let reference = match reference {
                Some(path) => Some(path_from(&absolute, path)?),
                None => draft.reference.take(),
            };
            has_reference = reference.is_some();
            let reference = match reference {
                Some(path) => format!("reference = {}", one_line(&path)),
                None => "# reference = \"solution\"   # for bless, check, hunt and record".into(),
            };
            draft.write(
                SUITE_FILE,
                format!("format = 1\nname = {name}\n{reference}\n{}", draft.settings),
            );
            check_it_loads(&draft, source)?;
        }
    }
    if let Some(path) = draft
        .files
        .keys()
        .map(|path| folder.join(path))
        .find(|path| path.symlink_metadata().is_ok())
    {
        return Err(AuthorError::Unusable(format!(
            "{} exists already; choose a new folder",
            path.display()
        )));
    }
    let is_new = !folder.exists();
    if let Err(fault) = write(&draft, folder) {
        // Half a suite would stand in the way of the next try.
        for path in draft.files.keys() {
            let _ = std::fs::remove_file(folder.join(path));
        }
        if is_new {
            let _ = files::remove_folder(folder);
        }
        return Err(fault.into());
    }
    Ok(Started { notes: draft.notes, has_reference })
}

fn write(draft: &Draft, folder: &Path) -> Result<(), Fault> {
    for (name, DraftFile { bytes, is_runnable }) in &draft.files {
        save(&folder.join(name), bytes)?;
        if *is_runnable {
            files::make_runnable(&folder.join(name))
                .map_err(Fault::while_trying(format!("make {name} runnable")))?;
        }
    }
    Ok(())
}

/// A source may hold what no importer foresaw, such as a limit out of range.
fn check_it_loads(draft: &Draft, source: &Path) -> Result<(), AuthorError> {
    let trial = tempfile::tempdir().map_err(Fault::while_trying("make a scratch folder"))?;
    write(draft, trial.path())?;
    load::load(&Source::Folder(trial.path().into()), Gaps::Refuse, &[]).map(drop).map_err(|error| {
        let problems = error.to_string().replace(&format!("{}/", trial.path().display()), "");
        AuthorError::Unusable(format!(
            "{} makes no usable suite, so nothing was written: {problems}",
            source.display()
        ))
    })
}

/// `file`, written from the suite's folder, so that the two can be moved together.
fn path_from(folder: &Path, file: &Path) -> Result<String, AuthorError> {
    let file = file.canonicalize().map_err(|error| {
        AuthorError::Unusable(format!("cannot use the reference {}: {error}", file.display()))
    })?;
    let shared =
        folder.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let up: PathBuf = folder.components().skip(shared).map(|_| "..").collect();
    Ok(up.join(file.components().skip(shared).collect::<PathBuf>()).display().to_string())
}

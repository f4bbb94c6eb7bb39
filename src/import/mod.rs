//! Makes a suite of another tool's tests, with one file for each tool. Nothing is run.

mod classroom;
mod draft;
mod ostep;
mod package;
mod pairs;
mod pattern;
mod vpl;

pub use draft::{Draft, DraftFile};

use std::path::{Path, PathBuf};

use crate::model::CommandError;
use draft::refusal;

pub fn import(source: &Path) -> Result<Draft, CommandError> {
    let mut draft = Draft::default();
    let inside = |names: &[&str]| -> Option<PathBuf> {
        names.iter().map(|name| source.join(name)).find(|path| path.is_file())
    };
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let beside =
        source.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if !source.exists() {
        return Err(refusal(source.display(), "there is no such file or folder"));
    } else if source.is_file() {
        match source.extension().and_then(|ending| ending.to_str()) {
            Some("cases") => vpl::read(source, &mut draft),
            Some("json") => classroom::read(source, &mut draft),
            _ if name == package::MARK => package::read(beside, &mut draft),
            _ => Err(refusal(
                source.display(),
                "this is no problem.yaml, vpl_evaluate.cases or autograding.json; name one of those or a folder of tests, and unpack an archive first",
            )),
        }?;
    } else if inside(&[package::MARK, "domjudge-problem.ini"]).is_some() {
        package::read(source, &mut draft)?;
    } else if let Some(file) = inside(&["vpl_evaluate.cases"]) {
        vpl::read(&file, &mut draft)?;
    } else if let Some(file) = inside(&[
        ".github/classroom/autograding.json",
        "classroom/autograding.json",
        "autograding.json",
    ]) {
        classroom::read(&file, &mut draft)?;
    } else if let Some(tests) =
        [source.join("tests"), source.into()].into_iter().find(|folder| ostep::holds_tests(folder))
    {
        ostep::read(&tests, &mut draft)?;
    } else {
        pairs::read(source, &mut draft)?;
    }
    Ok(draft)
}

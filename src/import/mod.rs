//! Makes a suite of another tool's tests, with one file for each tool. Nothing is run.

mod classroom;
mod draft;
mod ostep;
mod package;
mod pairs;
mod vpl;
mod yaml;

pub use draft::{Draft, DraftFile, ImportOptions, TimeRule};

use std::path::{Path, PathBuf};

use crate::model::CommandError;
use draft::{folder_of, refusal};

pub fn import(source: &Path, options: &ImportOptions) -> Result<Draft, CommandError> {
    let mut draft = Draft::default();
    if !source.exists() {
        return Err(refusal(source.display(), "there is no such file or folder"));
    }
    let inside = |names: &[&str]| -> Option<PathBuf> {
        names.iter().map(|name| source.join(name)).find(|path| path.is_file())
    };
    let marks = [
        &[package::MARK, package::DOMJUDGE_MARK, vpl::MARK][..],
        &classroom::WORKFLOWS,
        &classroom::TEST_LISTS,
    ];
    let file = if source.is_file() { Some(source.into()) } else { inside(&marks.concat()) };
    let ending = file.as_ref().and_then(|file| file.extension()?.to_str());
    if options.total.is_some() && ending != Some("cases") {
        let reason =
            "--total is for a VPL activity; to scale this suite, set `total` in its suite.toml";
        return Err(refusal(source.display(), reason));
    }
    let numbered = [source.join("tests"), source.into()];
    match (&file, ending) {
        (Some(file), _)
            if file.ends_with(package::MARK) || file.ends_with(package::DOMJUDGE_MARK) =>
        {
            package::read(folder_of(file), &mut draft)
        }
        (Some(file), Some("cases")) => vpl::read(file, source, options, &mut draft),
        (Some(file), Some("yml" | "yaml")) => classroom::read_workflow(file, &mut draft),
        (Some(file), Some("json")) => classroom::read_list(file, &mut draft),
        (Some(_), _) => Err(refusal(
            source.display(),
            "this is no problem.yaml, vpl_evaluate.cases, classroom.yml or autograding.json; name one of those or a folder of tests, and unpack an archive first",
        )),
        (None, _) => match numbered.iter().find(|folder| ostep::holds_tests(folder)) {
            Some(tests) => ostep::read(tests, &mut draft),
            None => pairs::read(source, &mut draft),
        },
    }?;
    if let (Some(rule), Some(reference)) = (&mut draft.time_rule, options.reference)
        && rule.programs.is_empty()
    {
        rule.programs.push(crate::sys::files::resolve(reference).display().to_string());
    }
    Ok(draft)
}

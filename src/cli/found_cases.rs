//! `--save`, for the cases that `hunt` and `check --mutants` find.

use std::path::Path;

use super::{App, Failure};
use crate::author::cases_that_count;
use crate::author::exam::Examiner;
use crate::author::pool::InputPool;
use crate::case_text::append_case;
use crate::load::is_case_file;
use crate::model::visible::counted;
use crate::model::{Case, Suite, Trial};
use crate::report::Tone;
use crate::sys::files;

/// Call before the search, so that none is wasted.
pub fn check_destination(app: &App, path: &Path) -> Result<(), Failure> {
    if !is_case_file(&path.to_string_lossy()) {
        app.console.warn(&format!(
            "no suite will load {}: a case file is a .toml file other than suite.toml",
            path.display()
        ));
    }
    files::check_writable(path)
        .map_err(|error| Failure::Usage(format!("cannot save to {}: {error}", path.display())))
}

/// Refuses a case file in which the saved cases would not do what they were saved for.
pub fn check_effect(examiner: &Examiner, path: &Path) -> Result<(), Failure> {
    let (suite, file) = (examiner.grader.suite, files::resolve(path));
    examiner.check_destination(&file)?;
    let is_there =
        |case: &&Case| suite.folder.as_ref().is_some_and(|it| it.join(&case.origin.file) == file);
    let cases = Vec::from_iter(suite.cases.iter().filter(is_there));
    if !cases.is_empty() && cases_that_count(suite, &cases).is_empty() {
        return Err(Failure::Usage(format!(
            "the cases of {} cost no points, and more there might not either; give --save a new file",
            path.display()
        )));
    }
    Ok(())
}

/// Each case comes with its description.
pub fn save(
    app: &App,
    suite: &Suite,
    path: &Path,
    cases: &[(&Trial, String)],
) -> Result<(), Failure> {
    let inherited = suite.defaults_for(&files::resolve(path));
    for (trial, description) in cases {
        append_case(path, "found", description, trial, &inherited)?.write()?;
    }
    let what = if cases.len() == 1 { "a case".into() } else { counted(cases.len(), "case") };
    app.console.say(Tone::Plain, &format!("Saved as {what} in {}.", path.display()))
}

pub fn tell_of_the_inputs(app: &App, pool: &InputPool) -> Result<(), Failure> {
    app.console.say(Tone::Faint, &pool.about_the_model)?;
    if !app.common.cases.is_empty() {
        app.console
            .say(Tone::Faint, "Of the suite, only the cases that --case picks count here.")?;
    }
    if pool.refused > 0 {
        let inputs = counted(pool.refused, "generated input");
        app.console.warn(&format!("left out {inputs} that the reference refused or failed on"));
    }
    if pool.disputed > 0 {
        app.console.warn(&format!(
            "left out {} on which a solution in `right` disagrees with the reference; `grader hunt` \
             on that solution shows how",
            counted(pool.disputed, "generated input")
        ));
    }
    if pool.is_cut_short {
        app.console.warn("there was no time to generate the largest inputs; raise --seconds");
    }
    Ok(())
}

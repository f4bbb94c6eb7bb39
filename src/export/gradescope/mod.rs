//! The autograder zip that a teacher uploads to Gradescope.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::launcher::Shipment;
use super::packages::Packages;
use crate::author::AuthorError;
use crate::files::{Bundle, Packed, source_files};
use crate::model::visible::shell_word;
use crate::model::{BATCH_FILE, Fault, Suite};
use crate::runner::reference_path;

const SETUP: &str = include_str!("setup.sh");
const RUN: &str = include_str!("run_autograder");

/// Of the platform's time, what is kept for starting and for collecting the results.
const SPARE_SECONDS: u32 = 40;

/// `minutes` is the platform's own timeout. `out` is left out of the zip, if it lies in the suite.
pub fn package(
    suite: &Suite,
    shipment: &Shipment,
    minutes: u32,
    out: &Path,
) -> Result<Vec<u8>, AuthorError> {
    let mut bundle = Bundle::default();
    let mut suite_argument = suite.name.as_str();
    if let Some(folder) = &suite.folder {
        suite_argument = "suite";
        bundle.add_below(suite_argument, suite_files(suite, folder, out)?);
    }
    let command = shipment.pack(&mut bundle, suite_argument)?;
    let command: Vec<String> = command.iter().map(|word| shell_word(word)).collect();
    let run = RUN
        .replace("seconds=SECONDS", &format!("seconds={}", minutes * 60 - SPARE_SECONDS))
        .replace("./grader run", &command.join(" "));
    bundle.add("run_autograder", Packed::program(run));
    let setup = SETUP.replace("PACKAGES", &Packages::of(suite).names().join(" "));
    bundle.add("setup.sh", Packed::program(setup));
    Ok(bundle.zip().map_err(Fault::while_trying("pack the autograder"))?)
}

/// Grading needs neither the reference nor the known-wrong solutions, so they stay at home.
fn suite_files(suite: &Suite, folder: &Path, out: &Path) -> Result<Bundle, AuthorError> {
    for path in suite.side_files.iter().chain(&suite.fixture_folders) {
        if path.starts_with("../") || path.starts_with('/') {
            return Err(AuthorError::Unusable(format!(
                "the suite uses {path}, which lies outside its folder; move it in"
            )));
        }
    }
    let mut left_out: Vec<PathBuf> = reference_path(suite).into_iter().collect();
    left_out.extend(suite.known_solutions());
    left_out.extend(out.canonicalize());
    left_out
        .retain(|path| !suite.side_files.iter().any(|used| folder.join(used).starts_with(path)));

    let is_batch_output = |path: &Path| {
        let mut above = path.ancestors().take_while(|above| *above != folder);
        above.any(|above| above.join(BATCH_FILE).exists())
    };
    let unreadable = |error| Fault(format!("The grader could not read the suite: {error}."));
    let name = |path: &Path| path.strip_prefix(folder).unwrap_or(path).display().to_string();
    let mut bundle = Bundle::default();
    for entry in source_files(folder, &left_out) {
        let path = entry.map_err(unreadable)?.into_path();
        if path.is_file() && !is_batch_output(&path) {
            bundle.add(name(&path), Packed::read(&path)?);
        }
    }
    // A fixture is copied whole, with its links and with what would elsewhere be litter.
    for fixture in suite.fixture_folders.iter().map(|fixture| folder.join(fixture)) {
        bundle.add(name(&fixture), Packed::read(&fixture)?);
        for entry in WalkDir::new(fixture).min_depth(1) {
            let path = entry.map_err(unreadable)?.into_path();
            bundle.add(name(&path), Packed::read_as_it_is(&path)?);
        }
    }
    Ok(bundle)
}

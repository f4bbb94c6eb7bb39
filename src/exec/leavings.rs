//! Reads the files that a run has left.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use globset::GlobBuilder;
use walkdir::WalkDir;

use super::beside::written_beside;
use crate::files::{file_within, names_in};
use crate::model::{Fault, LeftFile, Slot, Trial};
use crate::sys::files;

const MOST_REPORTS: usize = 1000;

pub fn checked_files(
    folder: &Path,
    script: Option<&Path>,
    trial: &Trial,
) -> Result<BTreeMap<String, LeftFile>, Fault> {
    let names = trial
        .texts()
        .filter_map(|(slot, _)| if let Slot::File(name) = slot { Some(name) } else { None });
    let read = |name: &String| {
        let beside = script.and_then(|script| written_beside(script, trial, name));
        let folder = beside.unwrap_or(folder);
        Ok((name.clone(), left_file(folder, name, trial.invocation.limits.output)?))
    };
    names.map(read).collect()
}

pub fn reports(folder: &Path, trial: &Trial) -> Result<Vec<LeftFile>, Fault> {
    let mut room = trial.invocation.limits.output;
    let read = |name: &String| {
        let report = left_file(folder, name, room)?;
        if let LeftFile::Bytes(bytes) = &report {
            room = room.saturating_sub(bytes.len() as u64);
        }
        Ok(report)
    };
    report_names(folder, trial).iter().take(MOST_REPORTS).map(read).collect()
}

/// A report that was handed in must not be taken for this run's.
pub fn remove_old_reports(folder: &Path, trial: &Trial) -> Result<(), Fault> {
    let remove = |name: &String| {
        fs::remove_file(folder.join(name)).map_err(Fault::while_trying(format!("remove {name}")))
    };
    report_names(folder, trial).iter().try_for_each(remove)?;
    // Nor one that a link leads to.
    let pattern = trial.results().and_then(|results| results.source.files()).unwrap_or_default();
    let mut folders = pattern.match_indices('/').map(|(at, _)| &pattern[..at]);
    folders.find(|name| folder.join(name).is_symlink()).map_or(Ok(()), |name| remove(&name.into()))
}

fn report_names(folder: &Path, trial: &Trial) -> Vec<String> {
    let pattern = trial.results().and_then(|results| results.source.files());
    let Some(glob) =
        pattern.and_then(|pattern| GlobBuilder::new(pattern).literal_separator(true).build().ok())
    else {
        return Vec::new();
    };
    let depth = if glob.glob().contains("**") { 32 } else { glob.glob().split('/').count() };
    let glob = glob.compile_matcher();
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    let name = |entry: walkdir::DirEntry| {
        Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned())
    };
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(name)
        .filter(|name| glob.is_match(name))
        .collect()
}

/// The program is gone by now, so no link can change between the check and the read.
fn left_file(folder: &Path, name: &str, largest: u64) -> Result<LeftFile, Fault> {
    let Some(path) = file_within(folder, &folder.join(name)) else {
        // What lies in a folder that the program has locked is not known to be absent.
        let exists = fs::symlink_metadata(folder.join(name))
            .err()
            .is_none_or(|error| error.kind() == ErrorKind::PermissionDenied);
        return Ok(if exists { LeftFile::NotAFile } else { LeftFile::Missing(names_in(folder)) });
    };
    let reading = || Fault::while_trying(format!("read {name}"));
    let length = fs::metadata(&path).map_err(reading())?.len();
    if length > largest {
        return Ok(LeftFile::TooLarge(length));
    }
    // A program that forgets `open`'s mode leaves a file that only root could read as it is.
    let bytes =
        fs::read(&path).or_else(|_| files::make_runnable(&path).and_then(|()| fs::read(&path)));
    Ok(LeftFile::Bytes(bytes.map_err(reading())?))
}

//! The autograder zip that a teacher uploads to Gradescope.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::AuthorError;
use crate::exec::{Fault, source_files};
use crate::judge::visible::shell_word;
use crate::model::{BATCH_FILE, Suite};
use crate::runner::reference_path;
use crate::sys::{files, host};

const SETUP: &str = include_str!("gradescope/setup.sh");
const RUN: &str = include_str!("gradescope/run_autograder");

const PROGRAM_MODE: u32 = 0o755;

/// With its mode.
enum Packed {
    File(Vec<u8>, u32),
    Folder(u32),
    Link(String),
}

/// `options` are passed on to `grader run`. `out` is left out of the zip, if it lies in the suite.
pub fn package(suite: &Suite, options: &[String], out: &Path) -> Result<Vec<u8>, AuthorError> {
    let packing = |error| Fault::while_trying("pack the autograder")(error);
    let grader = host::own_executable().and_then(fs::read).map_err(packing)?;
    let mut entries = vec![("grader".to_owned(), Packed::File(grader, PROGRAM_MODE))];
    // Their image may have an older C library than this executable needs, so ours goes along.
    let mut start = "./grader".to_owned();
    for library in host::own_libraries() {
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("ld-") {
            start = format!("lib/{name} --library-path lib ./grader");
        }
        entries.push((
            format!("lib/{name}"),
            Packed::File(fs::read(&library).map_err(packing)?, PROGRAM_MODE),
        ));
    }
    let chosen = match &suite.folder {
        Some(folder) => {
            entries.extend(suite_files(suite, folder, out)?);
            "suite"
        }
        None => &suite.name,
    };
    let arguments: Vec<String> = ["--suite", chosen]
        .into_iter()
        .chain(options.iter().map(String::as_str))
        .map(shell_word)
        .collect();
    let run = RUN.replace("./grader run", &format!("{start} run {}", arguments.join(" ")));
    let needs_valgrind = suite.memory_check
        && suite
            .cases
            .iter()
            .any(|case| case.trial().is_some_and(|trial| trial.invocation.memory_check));
    let setup = if needs_valgrind {
        SETUP.replace("build-essential", "build-essential valgrind")
    } else {
        SETUP.into()
    };
    entries.extend(
        [("setup.sh", setup), ("run_autograder", run)]
            .map(|(name, text)| (name.into(), Packed::File(text.into(), PROGRAM_MODE))),
    );

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let with_mode = |mode| SimpleFileOptions::default().unix_permissions(mode);
    for (name, packed) in entries {
        match packed {
            Packed::File(bytes, mode) => {
                zip.start_file(name, with_mode(mode)).and_then(|()| Ok(zip.write_all(&bytes)?))
            }
            Packed::Folder(mode) => zip.add_directory(name, with_mode(mode)),
            Packed::Link(target) => zip.add_symlink(name, target, with_mode(0o777)),
        }
        .map_err(|error| packing(error.into()))?;
    }
    Ok(zip.finish().map_err(|error| packing(error.into()))?.into_inner())
}

/// Grading needs neither the reference nor the known-wrong solutions, so they stay at home.
fn suite_files(
    suite: &Suite,
    folder: &Path,
    out: &Path,
) -> Result<Vec<(String, Packed)>, AuthorError> {
    if let Some(outside) = suite
        .side_files
        .iter()
        .chain(&suite.fixture_folders)
        .find(|path| path.starts_with("../") || path.starts_with('/'))
    {
        return Err(AuthorError::Unusable(format!(
            "the suite uses {outside}, which lies outside its folder; move it in"
        )));
    }
    let wrong = suite.wrong.iter().map(|known| known.program.clone());
    let solutions = reference_path(suite).into_iter().chain(wrong).chain([out.into()]);
    let is_needed =
        |path: &Path| suite.side_files.iter().any(|used| folder.join(used).starts_with(path));
    let left_out: Vec<_> = solutions
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| !is_needed(path))
        .collect();
    let is_batch_output = |path: &Path| {
        path.ancestors()
            .take_while(|above| *above != folder)
            .any(|above| above.join(BATCH_FILE).exists())
    };
    let unreadable = |error: &dyn std::fmt::Display| {
        Fault(format!("The grader could not read the suite: {error}."))
    };
    let mut paths = BTreeSet::new();
    for entry in source_files(folder, &left_out) {
        paths.insert(entry.map_err(|error| unreadable(&error))?.into_path());
    }
    paths.retain(|path| !is_batch_output(path) && path.is_file());
    // A fixture is copied whole, with what would elsewhere be litter.
    for fixture in &suite.fixture_folders {
        for entry in WalkDir::new(folder.join(fixture)) {
            paths.insert(entry.map_err(|error| unreadable(&error))?.into_path());
        }
    }
    let pack = |path: &Path| -> std::io::Result<Packed> {
        if path.is_symlink() && is_fixture(suite, folder, path) {
            return Ok(Packed::Link(fs::read_link(path)?.to_string_lossy().into()));
        }
        let mode = files::mode(&fs::metadata(path)?);
        Ok(if path.is_dir() { Packed::Folder(mode) } else { Packed::File(fs::read(path)?, mode) })
    };
    let entry = |path: &PathBuf| {
        let packed = pack(path).map_err(Fault::while_trying(format!("read {}", path.display())))?;
        Ok((format!("suite/{}", path.strip_prefix(folder).unwrap_or(path).display()), packed))
    };
    paths.iter().map(entry).collect()
}

/// Whether the path lies below a folder that a case copies.
fn is_fixture(suite: &Suite, folder: &Path, path: &Path) -> bool {
    let mut above = path.strip_prefix(folder).unwrap_or(path).ancestors().skip(1);
    above.any(|above| above.to_str().is_some_and(|name| suite.fixture_folders.contains(name)))
}

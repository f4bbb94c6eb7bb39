//! The autograder zip that a teacher uploads to Gradescope.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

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

/// `options` are passed on to `grader run`. `out` is left out of the zip, if it lies in the suite.
pub fn package(suite: &Suite, options: &[String], out: &Path) -> Result<Vec<u8>, AuthorError> {
    let packing = |error| Fault::while_trying("pack the autograder")(error);
    let mut entries = vec![(
        "grader".to_owned(),
        host::own_executable().and_then(fs::read).map_err(packing)?,
        true,
    )];
    // Their image may have an older C library than this executable needs, so ours goes along.
    let mut start = "./grader".to_owned();
    for library in host::own_libraries() {
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("ld-") {
            start = format!("lib/{name} --library-path lib ./grader");
        }
        entries.push((format!("lib/{name}"), fs::read(&library).map_err(packing)?, true));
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
    entries.extend([
        ("setup.sh".into(), setup.into(), true),
        ("run_autograder".into(), run.into(), true),
    ]);

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes, runnable) in entries {
        let options =
            SimpleFileOptions::default().unix_permissions(if runnable { 0o755 } else { 0o644 });
        zip.start_file(name, options)
            .map_err(Into::into)
            .and_then(|()| zip.write_all(&bytes))
            .map_err(packing)?;
    }
    Ok(zip.finish().map_err(|error| packing(error.into()))?.into_inner())
}

/// Grading needs neither the reference nor the known-wrong solutions, so they stay at home.
fn suite_files(
    suite: &Suite,
    folder: &Path,
    out: &Path,
) -> Result<Vec<(String, Vec<u8>, bool)>, AuthorError> {
    if let Some(outside) =
        suite.side_files.iter().find(|path| path.starts_with("../") || path.starts_with('/'))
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
    let mut entries = Vec::new();
    for entry in source_files(folder, &left_out) {
        let path = entry
            .map_err(|error| Fault(format!("The grader could not read the suite: {error}.")))?
            .into_path();
        if path.is_file() && !is_batch_output(&path) {
            let bytes =
                fs::read(&path).map_err(Fault::while_trying(format!("read {}", path.display())))?;
            entries.push((
                format!("suite/{}", path.strip_prefix(folder).unwrap_or(&path).display()),
                bytes,
                files::is_runnable(&path),
            ));
        }
    }
    Ok(entries)
}

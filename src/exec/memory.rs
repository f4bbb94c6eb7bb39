//! The memory check: valgrind, or the program's own sanitizer.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::program::Program;
use super::start::Venue;
use crate::files::file_within;
use crate::model::{Fault, Limits};
use crate::sys::executable::{self, is_sanitized};
use crate::sys::{FileKind, SUBMISSION, WORK_FOLDER, host};

/// Each process has a log of its own, with its id after this.
const VALGRIND_LOG: &str = ".valgrind.log.";
const SYSTEM_TOOLS: [&str; 4] = ["/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"];
const ERROR_STARTS: &str = "ERROR-STARTS";
const ERROR_ENDS: &str = "ERROR-ENDS";

/// Outside a memory check a leak costs nothing, as it would in a plain build, and a bad access
/// stays a crash rather than becoming an exit code that a case might expect.
pub fn add_sanitizer_options(env: &mut BTreeMap<String, String>, checking: bool) {
    let options = if checking { "detect_leaks=1" } else { "detect_leaks=0:abort_on_error=1" };
    for name in ["ASAN_OPTIONS", "LSAN_OPTIONS"] {
        env.entry(name.into()).or_insert_with(|| options.into());
    }
    // It would otherwise refuse to start behind the library of chance.
    env.entry("ASAN_OPTIONS".into())
        .and_modify(|options| options.push_str(":verify_asan_link_order=0"));
}

pub fn sanitizer_report(stderr: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(stderr);
    let start = ["ERROR: AddressSanitizer", "ERROR: LeakSanitizer"]
        .iter()
        .find_map(|sign| text.find(sign))?;
    Some(text[start..].into())
}

/// `is_launched` means that a script or a command starts the program.
pub fn valgrind_command(
    folder: &Path,
    program: &Program,
    is_launched: bool,
) -> Result<Vec<OsString>, Fault> {
    if !is_launched {
        check_is_dynamic(&program.file)?;
    }
    let missing = "The memory check needs valgrind, which is not installed. Install it, or build \
                   with -fsanitize=address.";
    let valgrind = host::find_tool("valgrind").ok_or_else(|| Fault(missing.into()))?;
    let mut options = vec![
        "--trace-children=yes".into(),
        "--vgdb=no".into(),
        "--leak-check=full".into(),
        "--show-leak-kinds=definite".into(),
        "--errors-for-leak-kinds=definite".into(),
        format!("--error-markers={ERROR_STARTS},{ERROR_ENDS}"),
        format!("--log-file={}%p", folder.join(VALGRIND_LOG).display()),
    ];
    // A launcher may start the program through a system tool, so there none is passed over.
    if !is_launched {
        let skipped = SYSTEM_TOOLS.map(|folder| format!("{folder}*")).join(",");
        options.push(format!("--trace-children-skip={skipped}"));
    }
    Ok([valgrind.into()].into_iter().chain(options.into_iter().map(OsString::from)).collect())
}

/// Valgrind is slow to start and to run, and shadows all memory.
pub fn valgrind_limits(limits: Limits) -> Limits {
    Limits {
        time: limits.time * 20,
        wall: limits.wall + limits.time * 20,
        memory: limits.memory * 2 + (256 << 20),
        ..limits
    }
}

/// Valgrind sees no allocation in a static program, and takes the C library's own code for errors.
fn check_is_dynamic(file: &Path) -> Result<(), Fault> {
    let is_readable = std::fs::File::open(file).is_ok();
    if is_readable
        && executable::kind(file) == FileKind::Native
        && executable::called_functions(file).is_none()
    {
        return Err(Fault("The memory check cannot look into a program that is linked statically. Link it without -static.".into()));
    }
    Ok(())
}

/// The errors that valgrind logged in `folder` for the submission's own executables. A shell or an
/// interpreter has leaks of its own, which are not the student's.
pub fn valgrind_report(
    folder: &Path,
    launched: Option<(&Program, &Venue)>,
) -> Result<Option<String>, Fault> {
    let listing = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut logs: Vec<_> = listing
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(VALGRIND_LOG))
        .filter_map(|entry| file_within(folder, &entry.path()))
        .collect();
    logs.sort();
    if logs.is_empty() {
        return Err(Fault("Valgrind did not start.".into()));
    }
    let mut has_checked = false;
    for path in logs {
        let log = std::fs::read(path).map_err(Fault::while_trying("read valgrind's log"))?;
        let log = String::from_utf8_lossy(&log);
        // Each line starts with a pid between equals signs.
        let lines: Vec<&str> =
            log.lines().map(|line| line.split_once("== ").map_or(line, |(_, text)| text)).collect();
        if let Some((program, place)) = launched {
            let Some(file) = own_executable(&lines, folder, program, place) else { continue };
            check_is_dynamic(&file)?;
            if is_sanitized(&file) {
                return Err(Fault("Valgrind cannot check a program that has a sanitizer. Build it under [build], or put -fsanitize=address in the case's own command.".into()));
            }
        }
        has_checked = true;
        if let Some(errors) = errors_in(&lines)? {
            return Ok(Some(errors));
        }
    }
    if has_checked {
        return Ok(None);
    }
    Err(Fault("The memory check is for compiled programs, and this script started none of the submission's own.".into()))
}

/// The executable that a log is about, unless it is the system's or the interpreter's.
fn own_executable(
    lines: &[&str],
    folder: &Path,
    program: &Program,
    place: &Venue,
) -> Option<PathBuf> {
    let command = lines.iter().find_map(|line| line.strip_prefix("Command: "))?;
    let name = command.replace("\\ ", "\0").split(' ').next()?.replace('\0', " ");
    let home = program.copy.as_ref().map_or(program.file.parent()?, |(copy, _)| copy.path());
    let home = place.workspace.as_ref().map_or(home, |workspace| workspace.path());
    let name = [SUBMISSION, WORK_FOLDER]
        .iter()
        .zip([home, folder])
        .find_map(|(inside, outside)| {
            Some(outside.join(Path::new(&name).strip_prefix(inside).ok()?))
        })
        .unwrap_or(name.into());
    // The launcher may have changed to its own folder first.
    let starts = [
        Some(&*place.folder),
        program.file.parent(),
        program.copy.as_ref().map(|(_, project)| &**project),
    ];
    let is_own = |file: &PathBuf| executable::kind(file) == FileKind::Native;
    starts.into_iter().flatten().find_map(|start| {
        [home, folder]
            .into_iter()
            .find_map(|root| file_within(root, &start.join(&name)))
            .filter(is_own)
    })
}

fn errors_in(lines: &[&str]) -> Result<Option<String>, Fault> {
    let errors = lines.split(|&line| line == ERROR_STARTS).skip(1);
    let errors: Vec<&str> = errors
        .flat_map(|error| error.iter().copied().take_while(|&line| line != ERROR_ENDS))
        .collect();
    if !errors.is_empty() {
        return Ok(Some(errors.join("\n")));
    }
    match lines.iter().find(|line| line.to_lowercase().starts_with("valgrind:")) {
        Some(line) => Err(Fault(format!("Valgrind could not check this program: {line}"))),
        None => Ok(None),
    }
}

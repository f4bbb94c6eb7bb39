//! An activity's other execution files, which VPL puts beside the student's own.

use std::path::Path;

use crate::case_text::one_line;
use crate::files::{compiled, is_backup, name_of};
use crate::import::draft::{Draft, at_line, below, entries, files_below, folder_of, refusal};
use crate::model::{CommandError, Language, is_header, some_of};
use crate::sys::files::{head, resolve};

/// With these, an activity builds or judges in its own way.
const SCRIPTS: [&str; 3] = ["vpl_run.sh", "vpl_evaluate.sh", "pre_vpl_run.sh"];
pub const FOLDER: &str = "files";

/// Copies them, and returns their lines for `[build]`. `named` is what the import was given.
pub fn copy_all(
    cases: &Path,
    named: &Path,
    reference: Option<&Path>,
    draft: &mut Draft,
) -> Result<String, CommandError> {
    let top = folder_of(cases);
    let reference = reference.map(resolve);
    let (mut lines, mut supplied) = (String::new(), Vec::new());
    for entry in entries(top) {
        let name = below(&entry, top);
        if SCRIPTS.contains(&&*name) {
            check_is_idle(&entry, draft)?;
            continue;
        } else if name == "vpl_debug.sh" || name.ends_with(".cases") {
            continue;
        }
        let mut paths = files_below(&entry, top)?;
        for path in paths.extract_if(.., |path| is_a_leftover(path)) {
            draft
                .note(path.display(), "this is left out, since it is compiled, packed or a backup");
        }
        if let Some(reference) = &reference {
            // Where the solution is the activity's whole folder, the data there is still everyone's.
            let has_the_data = resolve(top).starts_with(reference);
            if has_the_data && let Some(header) = paths.iter().find(|path| is_header(path)) {
                let reason = "this may be part of your solution, or be for every submission; move the solution into a folder of its own, and name that with --reference";
                return Err(refusal(header.display(), reason));
            }
            paths.retain(|path| {
                !resolve(path).starts_with(reference)
                    || has_the_data && Language::of_file(path).is_none()
            });
        }
        // Were it a solution, it would be built with every student's work and earn their marks.
        match paths.iter().find(|path| Language::of_file(path).is_some()) {
            Some(_) if named.is_file() && entry.is_dir() => {
                draft.note(entry.display(), "this folder holds programs, and is left out");
            }
            Some(source) => {
                let reason = "this source lies among the activity's files; if it is your solution, name it with --reference, and if every submission needs it, move it away, import again and list it under `build.files`";
                return Err(refusal(source.display(), reason));
            }
            None => supplied.extend(paths),
        }
    }
    for path in &supplied {
        let (name, copy) = (below(path, top), format!("{FOLDER}/{}", below(path, top)));
        draft.copy(path, &copy)?;
        lines += &format!("files.{}.file = {}\n", one_line(&name), one_line(&copy));
    }
    if !supplied.is_empty() {
        let names = some_of(supplied.iter().map(|path| below(path, top)), 50);
        draft.note(top.display(), format!("every program gets, and can read, {names}"));
    }
    Ok(lines)
}

/// A solution may lie in any of these.
fn is_a_leftover(path: &Path) -> bool {
    let kind = infer::get(&head(path, 512).unwrap_or_default());
    let is_packed =
        kind.is_some_and(|it| ["zip", "tar", "gz", "7z", "rar"].contains(&it.extension()));
    is_backup(&name_of(path)) || compiled(path).is_some() || is_packed
}

fn check_is_idle(script: &Path, draft: &mut Draft) -> Result<(), CommandError> {
    let is_a_command = |line: &str| !line.trim().is_empty() && !line.trim().starts_with('#');
    match draft.read_text(script)?.lines().position(is_a_command) {
        Some(index) => Err(refusal(
            at_line(script, index + 1),
            "an activity's own script cannot be carried over; move it away, import again, and do what it does under [build]",
        )),
        None => Ok(()),
    }
}

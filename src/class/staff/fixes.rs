//! Staff's changes to submissions: a folder for each student, laid over their files.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::class::entry::{Entry, Work, fingerprint};
use crate::class::people::Directory;
use crate::files::{CopyError, Products, copy as copy_sources, is_document, is_litter, name_of};
use crate::load::closest;
use crate::model::{CommandError, Fault};
use crate::submission::Files;
use crate::sys::files;

/// Where an output folder remembers them.
pub const FIXES: &str = "fixes";

/// Gives each entry its folder. One that fits nobody is an error if the fixes are new, and
/// otherwise a warning, which is returned.
pub fn assign(
    folder: &Path,
    is_new: bool,
    entries: &mut [Entry],
) -> Result<Vec<String>, CommandError> {
    let students: Vec<_> = entries
        .iter()
        .enumerate()
        .flat_map(|(place, entry)| entry.students.iter().map(move |student| (place, student)))
        .collect();
    let directory = Directory::new(students.iter().map(|&(_, student)| student));
    let (mut fixed, mut warnings): (HashMap<usize, PathBuf>, Vec<String>) = Default::default();
    for path in students_folders(folder)? {
        let name = name_of(&path);
        let mut places: Vec<usize> =
            directory.find(&name).into_iter().map(|at| students[at].0).collect();
        places.dedup();
        let problem = match places[..] {
            _ if !path.is_dir() => {
                "is not a folder; put each fix in a folder named by its student's id".into()
            }
            [place] => match fixed.insert(place, path.clone()) {
                None => continue,
                Some(other) => {
                    format!("is for the same submission as {}; join the two", other.display())
                }
            },
            [] => match closest(&name, students.iter().map(|(_, student)| student.id.as_str())) {
                Some(id) => format!("is no student's id; did you mean {id}?"),
                None => "is no student's id; use one from grades.csv".into(),
            },
            _ => "fits several students; use an id from grades.csv".into(),
        };
        let message = format!("{} {problem}", path.display());
        if is_new {
            return Err(CommandError::Unusable(message));
        }
        warnings.push(message);
    }
    for (place, path) in fixed {
        let entry = &mut entries[place];
        // Work that came by other ways is all fix.
        if matches!(entry.work, Work::Nothing) {
            entry.work = Work::Files(Files::default());
        }
        match entry.files_mut() {
            Some(files) => files.fixes = Some(path),
            None if is_new => warnings.push(format!(
                "{} waits until its submission is graded again, as that is not in this download",
                path.display()
            )),
            None => {}
        }
    }
    Ok(warnings)
}

/// Notes which submission each fix was made for. Returns a warning for each that has changed since.
pub fn record(
    fixed: &mut BTreeMap<String, String>,
    is_new: bool,
    entries: &[Entry],
) -> Vec<String> {
    let (earlier, mut warnings) = (std::mem::take(fixed), Vec::new());
    for entry in entries {
        let made_for = earlier.get(&entry.first().id).cloned();
        let digest = match entry.files() {
            None => made_for,
            Some(files) if files.fixes.is_none() => None,
            Some(files) => {
                let now = fingerprint::of_work(files).unwrap_or_default();
                let outdated = made_for.filter(|then| *then != now && !is_new);
                if outdated.is_some() {
                    warnings.push(format!(
                        "{} has handed in other work since their fix was made, and the fix is \
                         still laid over it; give --fixes again to confirm or remove it",
                        entry.first().id
                    ));
                }
                outdated.or(Some(now))
            }
        };
        if let Some(digest) = digest {
            fixed.extend(entry.students.iter().map(|student| (student.id.clone(), digest.clone())));
        }
    }
    warnings
}

fn students_folders(folder: &Path) -> Result<Vec<PathBuf>, CommandError> {
    let listing = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = listing.map_err(|error| {
        CommandError::Unusable(format!("cannot read the fixes in {}: {error}", folder.display()))
    })?;
    paths.retain(|path| {
        !is_litter(&name_of(path))
            && (path.is_dir() && !name_of(path).starts_with('.')
                || !is_document(path)
                || path.ends_with("Makefile"))
    });
    paths.sort();
    Ok(paths)
}

pub fn remembered(out: &Path) -> Option<PathBuf> {
    Some(out.join(FIXES)).filter(|folder| folder.is_dir())
}

/// Replaces the fixes that `out` remembers. The old ones go only once the new are whole.
pub fn remember(folder: &Path, out: &Path) -> Result<(), Fault> {
    let (place, draft) = (out.join(FIXES), out.join(format!("{}{FIXES}", files::DRAFT_PREFIX)));
    if files::resolve(folder) == place {
        return Ok(());
    }
    let _ = files::remove_folder(&draft);
    let copied = fs::create_dir(&draft)
        .map_err(CopyError::Io)
        .and_then(|()| copy_sources(folder, &draft, &[], Products::Keep));
    copied.map_err(|error| Fault(format!("The grader could not copy the fixes: {error}")))?;
    files::replace_folder(&draft, &place).map_err(Fault::while_trying("keep the fixes"))
}

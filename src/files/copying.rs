//! Copies of a student's sources. The original is only ever read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::listing::{DEEPEST, LARGEST_COPY, MOST_FILES, is_dependency, source_files};
use super::products::{Compiled, compiled};
use crate::model::size;
use crate::sys::files;

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error(
        "The submission is too large: the limits are {MOST_FILES} files, {} and {DEEPEST} nested \
         folders.",
        size(LARGEST_COPY)
    )]
    TooLarge,
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Products {
    /// Everything, with its times: a project as its build left it.
    Keep,
    /// No executables, and object files made older than every source, so that make redoes them.
    Outdate,
    /// Neither executables nor object files.
    Omit,
}

/// What a copy left out or changed, by path from the top.
#[derive(Default)]
pub struct Copied {
    pub executables: Vec<String>,
    pub objects: Vec<String>,
    /// Named like objects, but data or damaged. They go as objects do, until the build is over.
    pub set_aside: Vec<String>,
    pub escaping_links: Vec<String>,
}

/// Make goes by names, and must not take a damaged object for a fresh one.
fn is_a_target_of_make(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "o" || ending == "a")
}

pub fn copy(
    from: &Path,
    to: &Path,
    hidden: &[PathBuf],
    products: Products,
) -> Result<Copied, CopyError> {
    let from = from.canonicalize()?;
    let mut copied = Copied::default();
    // One time for all sources, so that the order of copying decides nothing.
    let source_time = SystemTime::now() - Duration::from_secs(3600);
    // Files and bytes.
    let (mut own_use, mut dependencies_use) = ((0, 0), (0, 0));
    let mut folder_times = Vec::new();
    for entry in source_files(&from, hidden) {
        let entry = entry.map_err(io::Error::from)?;
        let relative = entry.path().strip_prefix(&from).unwrap_or(entry.path());
        let (destination, name) = (to.join(relative), relative.display().to_string());
        let found = fs::symlink_metadata(entry.path())?;
        let is_dependency = is_dependency(entry.path(), &from);
        let (count, bytes) = if is_dependency { &mut dependencies_use } else { &mut own_use };
        (*count, *bytes) = (*count + 1, *bytes + found.len());
        let products = if is_dependency { Products::Keep } else { products };
        if *count > MOST_FILES || *bytes > LARGEST_COPY || entry.depth() > DEEPEST {
            if !is_dependency {
                return Err(CopyError::TooLarge);
            }
        } else if found.is_dir() {
            fs::create_dir_all(&destination)?;
            folder_times.push((
                destination,
                if products == Products::Keep { found.modified()? } else { source_time },
            ));
        } else if found.is_symlink() {
            match inward_link(entry.path(), &from, entry.depth()) {
                // A link to a library is as much a product of the build as the library is.
                Some(_)
                    if products == Products::Omit
                        && (is_a_target_of_make(entry.path())
                            || compiled(entry.path()) == Some(Compiled::Part)) =>
                {
                    copied.objects.push(name)
                }
                Some(target) => files::symlink(target, destination)?,
                None => copied.escaping_links.push(name),
            }
        } else if found.is_file() {
            let mut source = File::open(entry.path())
                .map_err(|error| io::Error::other(format!("{name}: {error}")))?;
            let head = files::read_at_most(&mut source, 4)?;
            let kind = if products == Products::Keep { None } else { compiled(entry.path()) };
            let outdated = source_time - Duration::from_secs(3600);
            let modified = match kind {
                Some(Compiled::Part) => {
                    copied.objects.push(name);
                    if products == Products::Omit {
                        continue;
                    }
                    outdated
                }
                Some(Compiled::Program) => {
                    copied.executables.push(name);
                    continue;
                }
                None if products == Products::Keep => found.modified()?,
                None if is_a_target_of_make(entry.path()) => {
                    if products == Products::Omit {
                        copied.set_aside.push(name);
                        continue;
                    }
                    outdated
                }
                None => source_time,
            };
            // Archives and course sites lose run bits.
            let mut file =
                files::create(&destination, files::has_run_bit(&found) || head.starts_with(b"#!"))?;
            io::copy(&mut head.as_slice().chain(source), &mut file)?;
            file.set_modified(modified)?;
        }
    }
    // Last, since filling a folder changes its time, and a folder may be a rule's prerequisite.
    for (folder, time) in folder_times {
        File::open(folder)?.set_modified(time)?;
    }
    Ok(copied)
}

/// Whether a link `depth` levels down stays inside: it goes up through real folders only, then
/// down, where every other link is of the same kind.
pub fn is_inward_link(target: &Path, depth: usize) -> bool {
    let ups = target.components().take_while(|part| *part == Component::ParentDir).count();
    ups < depth
        && target
            .components()
            .skip(ups)
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// The link's target, rewritten if need be so that it stays in the copy. `None` if it leads outside.
fn inward_link(link: &Path, root: &Path, depth: usize) -> Option<PathBuf> {
    let written = fs::read_link(link).ok()?;
    if is_inward_link(&written, depth) {
        return Some(written);
    }
    let real = link.canonicalize().ok()?;
    Some(Path::new(&"../".repeat(depth - 1)).join(".").join(real.strip_prefix(root).ok()?))
}

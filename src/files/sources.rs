//! Copies of a student's sources. The original is only ever read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::litter::{is_dependency_folder, is_environment, is_litter};
use crate::model::{Content, size, some_of};
use crate::sys::{executable, files};

const MOST_FILES: usize = 20_000;
const LARGEST_COPY: u64 = 512 << 20;
const DEEPEST: usize = 40;

/// Everything below `root`, in order, apart from litter and the `hidden` paths. Follows no link.
pub fn source_files<'a>(
    root: &Path,
    hidden: &'a [PathBuf],
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<'a> {
    let walk = WalkDir::new(root)
        .min_depth(1)
        .max_depth(DEEPEST + 1)
        .sort_by(|one, other| one.file_name().cmp(other.file_name()));
    walk.into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_passed_over = is_litter(&name)
            || hidden.iter().any(|secret| secret == entry.path())
            || entry.file_type().is_dir() && is_unwanted_folder(&name, entry.path());
        !is_passed_over
    })
}

fn is_unwanted_folder(name: &str, path: &Path) -> bool {
    is_environment(name, |inner| path.join(inner).exists())
        || is_dependency_folder(name) && !is_within_limits(path)
}

fn is_within_limits(folder: &Path) -> bool {
    let mut bytes = 0;
    WalkDir::new(folder).into_iter().flatten().enumerate().all(|(count, entry)| {
        bytes += entry.metadata().map_or(0, |found| found.len());
        count < MOST_FILES && bytes <= LARGEST_COPY
    })
}

fn is_dependency(path: &Path, root: &Path) -> bool {
    let inner = path.strip_prefix(root).unwrap_or(path);
    inner.iter().any(|part| is_dependency_folder(&part.to_string_lossy()))
}

/// The readable files and folders below `root` that the student wrote.
pub fn own_files(root: &Path) -> impl Iterator<Item = DirEntry> {
    source_files(root, &[]).flatten().filter(move |entry| !is_dependency(entry.path(), root))
}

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
    pub escaping_links: Vec<String>,
}

pub fn is_object(path: &Path) -> bool {
    path.extension().is_some_and(|ending| {
        ["o", "a", "so", "obj", "gch", "pch", "d", "class"].iter().any(|known| ending == *known)
    }) && !is_d_source(path)
}

/// `.d` is both a compiler's dependency list and the D language.
fn is_d_source(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "d") && !path.with_extension("o").exists()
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
    // The files and bytes of the student's own work, then of its dependencies.
    let mut used = [(0, 0); 2];
    let mut folder_times = Vec::new();
    for entry in source_files(&from, hidden) {
        let entry = entry.map_err(io::Error::from)?;
        let relative = entry.path().strip_prefix(&from).unwrap_or(entry.path());
        let (destination, name) = (to.join(relative), relative.display().to_string());
        let found = fs::symlink_metadata(entry.path())?;
        let is_dependency = is_dependency(entry.path(), &from);
        let (count, bytes) = &mut used[usize::from(is_dependency)];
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
                Some(_) if products == Products::Omit && is_object(entry.path()) => {
                    copied.objects.push(name)
                }
                Some(target) => files::symlink(target, destination)?,
                None => copied.escaping_links.push(name),
            }
        } else if found.is_file() {
            let mut source = File::open(entry.path())
                .map_err(|error| io::Error::other(format!("{name}: {error}")))?;
            let mut head = Vec::new();
            source.by_ref().take(4).read_to_end(&mut head)?;
            let modified = match products {
                Products::Keep => found.modified()?,
                _ if is_object(entry.path()) => {
                    copied.objects.push(name);
                    if products == Products::Omit {
                        continue;
                    }
                    source_time - Duration::from_secs(3600)
                }
                _ if executable::is_native(&head) && !name.contains(".so.") => {
                    copied.executables.push(name);
                    continue;
                }
                _ => source_time,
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

/// Writes a file in place of whatever is at `name`, without following a link on the way.
pub fn overlay(project: &Path, name: &str, content: &Content) -> io::Result<()> {
    write(&make_room(project, name, false)?, content)
}

/// Removes what stands in the way of `name`, and returns its path.
pub fn make_room(project: &Path, name: &str, keeps_a_folder: bool) -> io::Result<PathBuf> {
    let mut path = project.to_owned();
    let mut parts = name.split('/').peekable();
    while let Some(part) = parts.next() {
        path.push(part);
        match fs::symlink_metadata(&path) {
            Ok(found) if !found.is_dir() => fs::remove_file(&path)?,
            Ok(_) if parts.peek().is_none() && !keeps_a_folder => files::remove_folder(&path)?,
            _ => {}
        }
    }
    Ok(path)
}

pub fn write(path: &Path, content: &Content) -> io::Result<()> {
    io::Write::write_all(&mut files::create(path, content.is_runnable())?, &content.bytes())
}

/// The real path of an ordinary file, unless a link leads out of `root` to it.
pub fn file_within(root: &Path, path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| real.starts_with(root) && real.is_file())
}

/// Up to a dozen names, for a message.
pub fn listing(names: &[String]) -> String {
    if names.is_empty() { "nothing".into() } else { some_of(names.iter().cloned(), 12) }
}

pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(1000);
    let mut names: Vec<String> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

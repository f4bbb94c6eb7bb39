//! Copies of a student's sources. The original is only ever read.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use crate::model::{Content, size, some_of};
use crate::sys::files;

const MOST_FILES: usize = 20_000;
const LARGEST_COPY: u64 = 512 << 20;
const DEEPEST: usize = 40;

/// What archivers and version control leave around, and no build needs.
pub fn is_litter(name: &str) -> bool {
    name.starts_with("._")
        || ["__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".hg", ".svn"]
            .contains(&name)
}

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
        !is_litter(&entry.file_name().to_string_lossy())
            && !hidden.iter().any(|secret| secret == entry.path())
    })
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

#[derive(Clone, Copy, PartialEq, Eq)]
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
    let mut bytes = 0;
    let mut folder_times = Vec::new();
    for (count, entry) in source_files(&from, hidden).enumerate() {
        let entry = entry.map_err(io::Error::from)?;
        let relative = entry.path().strip_prefix(&from).unwrap_or(entry.path());
        let (destination, name) = (to.join(relative), relative.display().to_string());
        let found = fs::symlink_metadata(entry.path())?;
        bytes += found.len();
        if count >= MOST_FILES || bytes > LARGEST_COPY || entry.depth() > DEEPEST {
            return Err(CopyError::TooLarge);
        } else if found.is_dir() {
            fs::create_dir_all(&destination)?;
            folder_times.push((
                destination,
                if products == Products::Keep { found.modified()? } else { source_time },
            ));
        } else if found.is_symlink() {
            match inward_link(entry.path(), &from, entry.depth()) {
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
                _ if head == b"\x7fELF" && !name.contains(".so.") => {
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
    let mut path = project.to_owned();
    let mut parts = name.split('/').peekable();
    while let Some(part) = parts.next() {
        path.push(part);
        match fs::symlink_metadata(&path) {
            Ok(found) if !found.is_dir() => fs::remove_file(&path)?,
            Ok(_) if parts.peek().is_none() => files::remove_folder(&path)?,
            _ => {}
        }
    }
    write(&path, content)
}

pub fn write(path: &Path, content: &Content) -> io::Result<()> {
    io::Write::write_all(&mut files::create(path, content.is_runnable())?, &content.bytes())
}

/// The file that stands for `required` in a folder. Make takes its makefile under three names.
pub fn required_file(folder: &Path, required: &str) -> Option<PathBuf> {
    let names: &[&str] =
        if required == "Makefile" { &["GNUmakefile", "makefile", "Makefile"] } else { &[required] };
    names.iter().map(|name| folder.join(name)).find(|path| path.exists())
}

/// The folder that is the project, and any others that could as well have been.
///
/// It is the shallowest with every `required` file. Of several, it is one whose files speak of
/// `binary`, that is not named like a backup, and that sorts last, as `v2` does. Failing any, it
/// is the one inside the wrapping folders.
pub fn find_project(root: &Path, required: &[String], binary: &str) -> (PathBuf, Vec<PathBuf>) {
    let inner = source_files(root, &[]).flatten().filter(|entry| entry.file_type().is_dir());
    let folders = [(0, root.to_owned())]
        .into_iter()
        .chain(inner.map(|entry| (entry.depth(), entry.into_path())));
    let speaks = |file: &PathBuf| {
        let mut head = Vec::new();
        file.is_file()
            && File::open(file).and_then(|file| file.take(1 << 20).read_to_end(&mut head)).is_ok()
            && memchr::memmem::find(&head, binary.as_bytes()).is_some()
    };
    let complete = folders.filter_map(|(depth, folder)| {
        let found: Vec<PathBuf> =
            required.iter().map(|name| required_file(&folder, name)).collect::<Option<_>>()?;
        (!found.is_empty()).then(|| ((depth, !found.iter().any(speaks)), folder))
    });
    let complete: Vec<_> = complete.collect();
    let best = complete.iter().map(|(rank, _)| *rank).min();
    let mut equals: Vec<PathBuf> = complete
        .into_iter()
        .filter(|(rank, _)| Some(*rank) == best)
        .map(|(_, folder)| folder)
        .collect();
    equals.sort_by_key(|folder| {
        let name = folder.strip_prefix(root).unwrap_or(folder).to_string_lossy().to_lowercase();
        !name
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| ["old", "backup", "bak", "copy", "bonus"].contains(&word))
    });
    (equals.pop().unwrap_or_else(|| unwrapped(root)), equals)
}

fn unwrapped(folder: &Path) -> PathBuf {
    let entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    match &entries[..] {
        // A lone `src` is part of a project, not a wrapping around one.
        [only] if only.file_type().is_ok_and(|kind| kind.is_dir()) && only.file_name() != "src" => {
            unwrapped(&only.path())
        }
        _ => folder.into(),
    }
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

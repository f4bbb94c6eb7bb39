//! Where a suite's files come from: a folder, or the grader's own executable.

use std::fs;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use globset::GlobSet;
use walkdir::WalkDir;

use super::DEEPEST_NESTING;
use crate::model::{ASSIGNMENT_FILE, BATCH_FILE, BuiltIn, size};
use crate::sys::files;

pub const SUITE_FILE: &str = "suite.toml";

/// Other tools' files, which a reference solution may bring along.
const FOREIGN_TOML: &[&str] = &[
    "Cargo.toml",
    "pyproject.toml",
    "rustfmt.toml",
    "clippy.toml",
    "rust-toolchain.toml",
    "ruff.toml",
    "deny.toml",
    "poetry.toml",
    "uv.toml",
    "pixi.toml",
    "mise.toml",
    "Project.toml",
    "Manifest.toml",
];
const FOREIGN_FOLDERS: &[&str] = &["node_modules", "__pycache__", "__MACOSX"];

pub enum Source<'a> {
    /// As the user wrote it.
    Folder(PathBuf),
    BuiltIn(&'a BuiltIn),
}

pub fn is_case_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.ends_with(".toml") && name != SUITE_FILE && !FOREIGN_TOML.contains(&name)
}

impl Source<'_> {
    /// How messages name a file.
    pub fn describe(&self, path: &str) -> String {
        match self {
            Self::Folder(folder) if folder == Path::new(".") => path.into(),
            Self::Folder(folder) => folder.join(path).display().to_string(),
            Self::BuiltIn(built_in) => format!("built-in {}/{path}", built_in.name),
        }
    }

    pub(super) fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => folder.canonicalize().ok(),
            Self::BuiltIn(_) => None,
        }
    }

    /// Every file that belongs to the suite, in path order.
    pub(super) fn list(&self, exclude: &GlobSet) -> Result<Vec<String>, String> {
        let mut paths = match self {
            Self::BuiltIn(built_in) => {
                built_in.files.iter().map(|&(path, _)| path.to_owned()).collect()
            }
            Self::Folder(folder) => list_folder(folder, exclude)?,
        };
        // Without the ending, `errors.toml` sorts before `errors-more.toml`.
        paths.sort_by_cached_key(|path| PathBuf::from(path.strip_suffix(".toml").unwrap_or(path)));
        Ok(paths)
    }

    /// The paths from `start` of the files below it, whether or not they are excluded.
    pub(super) fn files_below(&self, start: &str, most: usize) -> Result<Vec<String>, String> {
        let below = |path: &Path, top: &Path| {
            Some(path.strip_prefix(top).ok()?.to_string_lossy().into_owned())
        };
        let top = match self {
            Self::Folder(folder) => folder.join(start),
            Self::BuiltIn(built_in) => {
                return Ok(built_in
                    .files
                    .iter()
                    .filter_map(|(path, _)| below(path.as_ref(), start.as_ref()))
                    .collect());
            }
        };
        let is_shown =
            |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut paths = Vec::new();
        if !top.is_dir() {
            return Ok(paths);
        }
        for entry in
            WalkDir::new(&top).min_depth(1).follow_links(true).into_iter().filter_entry(is_shown)
        {
            let entry = entry.map_err(|error| error.to_string())?;
            if !entry.file_type().is_dir() {
                paths.extend(below(entry.path(), &top));
            }
            if paths.len() > most {
                return Err(format!("{} holds more than {most} files", top.display()));
            }
        }
        Ok(paths)
    }

    /// The bytes, and whether the file may be run. `Ok(None)` if there is no such file.
    pub(super) fn read(&self, path: &str, most: u64) -> Result<Option<(Vec<u8>, bool)>, String> {
        let path = match self {
            Self::Folder(folder) => folder.join(path),
            Self::BuiltIn(built_in) => {
                let found = built_in.files.iter().find(|&&(name, _)| name == path);
                return Ok(found.map(|&(_, bytes)| (bytes.to_vec(), false)));
            }
        };
        let found = match fs::metadata(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            found => found.map_err(|error| error.to_string())?,
        };
        if !found.is_file() {
            return Err("it is not an ordinary file".into());
        } else if found.len() > most {
            return Err(format!("it has {}, and the limit is {}", size(found.len()), size(most)));
        }
        let bytes = fs::read(&path).map_err(|error| error.to_string())?;
        Ok(Some((bytes, files::has_run_bit(&found))))
    }
}

fn list_folder(folder: &Path, exclude: &GlobSet) -> Result<Vec<String>, String> {
    let relative = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
    let belongs = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // A folder with one of these is another suite, a build cache, or a batch's output.
        let is_foreign = || {
            [SUITE_FILE, "CACHEDIR.TAG", BATCH_FILE, ASSIGNMENT_FILE]
                .iter()
                .any(|file| entry.path().join(file).exists())
        };
        !(name.starts_with('.')
            || FOREIGN_FOLDERS.contains(&&*name)
            || exclude.is_match(relative(entry.path()))
            || entry.file_type().is_dir() && is_foreign())
    };
    let mut paths = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(belongs) {
        let entry = entry.map_err(|error| error.to_string())?;
        if entry.depth() > DEEPEST_NESTING {
            return Err(format!(
                "{} lies more than {DEEPEST_NESTING} folders deep",
                entry.path().display()
            ));
        } else if !entry.file_type().is_dir() {
            paths.push(relative(entry.path()).to_string_lossy().into_owned());
        }
    }
    Ok(paths)
}

/// `name` as written in the file `from`, made relative to the suite's folder.
pub fn resolve(from: &str, name: &str) -> String {
    let path = path_clean::clean(Path::new(from).with_file_name("").join(name));
    if path == Path::new(".") { String::new() } else { path.to_string_lossy().into_owned() }
}

/// Source as editors save it, without a byte-order mark or Windows line ends. An encoding that
/// must be guessed is refused, since a wrong guess would change what cases expect.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    if !is_damaged {
        return Ok(text.replace("\r\n", "\n"));
    }
    match bytes.utf8_chunks().next().map(|chunk| (chunk.valid(), chunk.invalid())) {
        Some((before, [byte, ..])) if encoding == UTF_8 => {
            let line = before.matches('\n').count() + 1;
            Err(format!("line {line} has the byte 0x{byte:02X}, which is not UTF-8"))
        }
        _ => Err(format!("the file is damaged {}", encoding.name())),
    }
}

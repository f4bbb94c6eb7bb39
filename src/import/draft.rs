//! A suite being put together from another tool's files.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::case_text::{block, inline, one_line};
use crate::files::is_litter;
use crate::model::visible::escape;
use crate::model::{CommandError, Points, size};
use crate::sys::files;

/// What a suite's side files may hold together.
const LARGEST_IMPORT: u64 = 2 << 30;
const MOST_FILES: usize = 300_000;

pub const ANY_LANGUAGE: &str = "\n[build]\nlanguage = \"auto\"\n";

/// What the teacher says beside the source.
#[derive(Clone, Copy)]
pub struct ImportOptions<'a> {
    pub reference: Option<&'a Path>,
    /// A VPL activity's maximum grade.
    pub total: Option<f64>,
}

#[derive(Default)]
pub struct Draft {
    /// The lines of `suite.toml` that follow its name and reference.
    pub settings: String,
    /// From the suite's folder, if the source has a solution.
    pub reference: Option<String>,
    pub files: BTreeMap<String, DraftFile>,
    pub notes: Vec<String>,
    /// Set if `settings` end in a `[limits]` table that still lacks its `time`.
    pub time_rule: Option<TimeRule>,
    /// That of the case that was begun last.
    pub last_name: String,
    names: HashSet<String>,
    bytes_read: u64,
}

/// How a judge works out a time limit that is not given.
pub struct TimeRule {
    /// Where it could be given.
    pub place: String,
    /// The solutions that must be in time, from the suite's folder.
    pub programs: Vec<String>,
    /// The limit is this many times what the slowest takes, rounded up to the resolution.
    pub multiplier: f64,
    pub resolution: f64,
}

pub struct DraftFile {
    pub bytes: Vec<u8>,
    pub is_runnable: bool,
}

/// `place` is a file, or a file and a line.
pub fn refusal(place: impl Display, reason: impl Display) -> CommandError {
    CommandError::Unusable(format!("{place}: {reason}"))
}

pub fn at_line(path: &Path, line: usize) -> String {
    format!("{}:{line}", path.display())
}

/// The files below a folder, as people number them. A link counts as its file if that is in `top`.
pub fn files_below(folder: &Path, top: &Path) -> Result<Vec<PathBuf>, CommandError> {
    let top = files::resolve(top);
    let walk = WalkDir::new(folder).follow_links(true).into_iter();
    let mut paths = Vec::new();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy())
    }) {
        let entry = entry.map_err(|error| unreadable(&error, folder))?;
        if entry.path_is_symlink() && !files::resolve(entry.path()).starts_with(&top) {
            return Err(refusal(
                entry.path().display(),
                "this link leads outside what is imported; put a copy in its place",
            ));
        } else if paths.len() == MOST_FILES {
            return Err(refusal(
                folder.display(),
                format!("it holds more than {MOST_FILES} files; name the tests' own folder"),
            ));
        } else if entry.file_type().is_file() {
            paths.push(entry.into_path());
        }
    }
    paths.sort_by_cached_key(|path| in_counting_order(&path.to_string_lossy()));
    Ok(paths)
}

fn unreadable(error: &walkdir::Error, folder: &Path) -> CommandError {
    let path = error.path().unwrap_or(folder);
    let reason = match (fs::read_link(path), error.io_error()) {
        (Ok(target), Some(cause)) if cause.kind() == ErrorKind::NotFound => format!(
            "this link leads to {}, which does not exist; mend or remove it",
            target.display()
        ),
        (_, Some(cause)) => format!("it cannot be read ({cause}); mend or remove it"),
        (_, None) => "this link leads to a folder that it lies in; remove it".into(),
    };
    refusal(path.display(), reason)
}

/// A key that puts `2` before `009` and `10`. The crates for this read a leading zero as a fraction.
fn in_counting_order(name: &str) -> String {
    let pieces =
        name.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    let padded = |piece: &[u8]| {
        let width = if piece[0].is_ascii_digit() { 20 } else { 0 };
        format!("{:0>width$}", String::from_utf8_lossy(piece))
    };
    pieces.map(padded).collect()
}

/// What a folder holds, in order, without hidden files.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| !below(path, folder).starts_with('.'));
    paths.sort();
    paths
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

pub fn below(path: &Path, top: &Path) -> String {
    path.strip_prefix(top).unwrap_or(path).to_string_lossy().into()
}

impl Draft {
    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>, CommandError> {
        let unreadable =
            |error| CommandError::Unusable(format!("cannot read {}: {error}", path.display()));
        let found = fs::metadata(path).map_err(unreadable)?;
        self.bytes_read += found.len();
        if !found.is_file() {
            return Err(refusal(path.display(), "this is not an ordinary file"));
        } else if self.bytes_read > LARGEST_IMPORT {
            return Err(refusal(
                path.display(),
                format!("with this the files exceed {}; import fewer", size(LARGEST_IMPORT)),
            ));
        }
        fs::read(path).map_err(unreadable)
    }

    /// Without a byte-order mark or Windows line ends.
    pub fn read_text(&mut self, path: &Path) -> Result<String, CommandError> {
        crate::load::decode(&self.read(path)?)
            .map_err(|reason| refusal(path.display(), format!("{reason}; save it as UTF-8")))
    }

    pub fn write(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(name.into(), DraftFile { bytes: bytes.into(), is_runnable: false });
    }

    pub fn copy(&mut self, path: &Path, name: &str) -> Result<(), CommandError> {
        let bytes = self.read(path)?;
        self.files.insert(name.into(), DraftFile { bytes, is_runnable: files::is_runnable(path) });
        Ok(())
    }

    pub fn copy_folder(
        &mut self,
        folder: &Path,
        top: &Path,
        name: &str,
    ) -> Result<(), CommandError> {
        files_below(folder, top)?
            .iter()
            .try_for_each(|path| self.copy(path, &format!("{name}/{}", below(path, folder))))
    }

    pub fn note(&mut self, place: impl Display, text: impl Display) {
        self.notes.push(format!("{place}: {text}."));
    }

    /// For a source of which no case could be kept.
    pub fn nothing_left(&self, source: &Path) -> CommandError {
        let reasons: String = self.notes.iter().take(10).map(|note| format!("\n{note}")).collect();
        refusal(source.display(), format!("there is no case that can be carried over{reasons}"))
    }

    /// The start of a case's table, with a name that is made from its title and is not in use.
    pub fn case_header(&mut self, title: &str) -> String {
        // Typed on a Mac, an accent may be a character of its own, which is no letter.
        let title = &*title.nfc().collect::<String>();
        let words =
            title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String =
            words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect();
        let stem = if stem.is_empty() { "case".into() } else { stem };
        let numbered = (self.names.len() + 1..).map(|number| format!("{stem}-{number}"));
        let name = [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.names.insert(name.clone()))
            .unwrap_or_default();
        let description = if name == title || title.is_empty() {
            String::new()
        } else {
            format!("description = {}\n", one_line(title))
        };
        self.last_name = name;
        format!("\n[[case]]\nname = {}\n{description}", one_line(&self.last_name))
    }

    /// A case that keeps the points of a test which cannot be carried over, until staff settle it.
    /// `reason` completes "since".
    pub fn by_hand(
        &mut self,
        place: &str,
        title: &str,
        points: Points,
        reason: impl Display,
    ) -> String {
        self.note(place, format!("the test {title:?} must be marked by hand, since {reason}"));
        let why = escape(reason.to_string());
        format!("{}manual = true   # since {why}\npoints = {points}\n", self.case_header(title))
    }

    /// The `stdin` line of the case that was begun last. A long text goes in a side file.
    pub fn stdin(&mut self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        } else if inline(text.as_bytes()).is_some() {
            return format!("stdin = {}\n", block(text));
        }
        let name = format!("data/{}.in", self.names.len());
        self.write(&name, text);
        format!("stdin.file = \"{name}\"\n")
    }
}

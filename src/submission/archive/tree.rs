//! Writes an archive's entries to a folder, within limits and never outside it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::{ArchiveError, reading};
use crate::files::{
    ENVIRONMENT_PARTS, is_dependency_folder, is_inward_link, is_litter, may_be_environment,
};
use crate::model::{Fault, size};
use crate::sys::files;

const DEEPEST_PATH: usize = 40;
const LONGEST_NAME: usize = 4000;
const LARGEST_FILE: u64 = 512 << 20;
/// What is passed over costs time too, so it may be at most this many times the allowance.
const PASSED_OVER_FACTOR: u64 = 16;

/// How much may still be unpacked. A folder counts as a file.
#[derive(Clone, Copy)]
pub struct Allowance {
    files: u64,
    bytes: u64,
}

impl Allowance {
    pub const STUDENT: Self = Self { files: 20_000, bytes: LARGEST_FILE };
    pub const CLASS: Self = Self { files: 2_000_000, bytes: 32 << 30 };

    fn is_spent(self) -> bool {
        self.files == 0 || self.bytes == 0
    }
}

pub enum MemberKind {
    Folder,
    File {
        runnable: bool,
    },
    Link(PathBuf),
    /// Another name for an earlier entry.
    Twin(String),
    /// A device or a pipe.
    Other,
}

pub struct Unpacker {
    root: PathBuf,
    whole: Allowance,
    left: Allowance,
    left_for_dependencies: Allowance,
    /// In bytes, with each entry counted as a tar's header.
    left_to_pass_over: u64,
    folders: HashSet<PathBuf>,
    /// As prefixes of entries' names.
    environments: HashSet<String>,
    dependency_folders: HashSet<PathBuf>,
    written: HashSet<PathBuf>,
    /// Made last, so that nothing is ever written through one.
    links: Vec<(PathBuf, PathBuf)>,
    /// In a class's download, a bad entry is noted here, with as much of its path as is safe, and
    /// the rest goes on.
    pub bad_entries: Option<Vec<(PathBuf, ArchiveError)>>,
    pub files_written: u64,
    /// How the entries' names were read, where they were not UTF-8.
    pub names_encoding: Option<&'static str>,
}

/// A clash between entries is the archive's fault; anything else is the disk's.
fn unwritable(error: io::Error) -> ArchiveError {
    use io::ErrorKind::{
        AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory,
    };
    match error.kind() {
        AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory => {
            ArchiveError::Refused(format!("has a path that cannot be made ({})", error.kind()))
        }
        _ => ArchiveError::Fault(Fault::while_trying("unpack an archive")(error)),
    }
}

impl Unpacker {
    pub fn new(allowance: Allowance) -> Self {
        Self {
            root: PathBuf::new(),
            whole: allowance,
            left: allowance,
            left_for_dependencies: allowance,
            left_to_pass_over: allowance.bytes * PASSED_OVER_FACTOR,
            folders: HashSet::new(),
            environments: HashSet::new(),
            dependency_folders: HashSet::new(),
            written: HashSet::new(),
            links: Vec::new(),
            bad_entries: None,
            files_written: 0,
            names_encoding: None,
        }
    }

    pub fn begin(&mut self, root: &Path) -> Result<(), ArchiveError> {
        (self.root, self.environments, self.links) = (root.into(), HashSet::new(), Vec::new());
        fs::create_dir_all(root).map_err(unwritable)
    }

    pub fn finish(&mut self) -> Result<(), ArchiveError> {
        for (path, target) in std::mem::take(&mut self.links) {
            if path.symlink_metadata().is_err() {
                files::symlink(target, path).map_err(unwritable)?;
            }
        }
        // In a tar, the file that marks an environment may come after others of it.
        for parts in self.environments.iter().flat_map(|folder| inner_parts(folder)) {
            let path = files::resolve(&self.root).join(parts.join("/"));
            if path.canonicalize().is_ok_and(|real| real == path) {
                let _ = files::remove_folder(&path);
            }
        }
        // Half a library would fail in stranger ways than none.
        if self.left_for_dependencies.is_spent() {
            for folder in self.dependency_folders.drain().filter(|folder| !folder.is_symlink()) {
                let _ = files::remove_folder(&folder);
            }
        }
        Ok(())
    }

    /// Learns from entries' names which folders are virtual environments.
    pub fn note_names<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        for (folder, file) in
            names.into_iter().filter_map(|name| name.trim_end_matches('/').rsplit_once('/'))
        {
            match file {
                _ if !may_be_environment(folder.rsplit('/').next().unwrap_or(folder)) => {}
                "conda-meta" => self.environments.extend([folder.into()]),
                "pyvenv.cfg" => {
                    self.environments.extend(ENVIRONMENT_PARTS.map(|it| format!("{folder}/{it}")));
                }
                _ => {}
            }
        }
    }

    pub fn is_unwanted(&self, name: &str) -> bool {
        let is_in_environment = || {
            name.match_indices('/')
                .take(DEEPEST_PATH)
                .any(|(at, _)| self.environments.contains(&name[..at]))
        };
        name.split('/').any(is_litter) || is_in_environment()
    }

    /// Reads to the end of what is not wanted.
    pub fn pass_over(&mut self, source: &mut dyn Read) -> Result<(), ArchiveError> {
        let length =
            io::copy(&mut source.take(self.left_to_pass_over), &mut io::sink()).map_err(reading)?;
        self.left_to_pass_over = self.left_to_pass_over.saturating_sub(length + 512);
        match self.left_to_pass_over {
            0 => Err(too_large(self.whole.bytes * PASSED_OVER_FACTOR)),
            _ => Ok(()),
        }
    }

    /// Lets a class's download go on past one student's bad entry.
    pub(super) fn tolerate(
        &mut self,
        name: &str,
        outcome: Result<(), ArchiveError>,
    ) -> Result<(), ArchiveError> {
        match (outcome, &mut self.bad_entries) {
            (Err(error), Some(noted))
                if !self.left.is_spent() && !matches!(error, ArchiveError::Fault(_)) =>
            {
                let parts = name
                    .split('/')
                    .take_while(|&part| part != ".." && part.len() < 256 && !part.contains('\0'));
                let safe = parts
                    .filter(|part| !matches!(*part, "" | ".") && !name.starts_with('/'))
                    .take(DEEPEST_PATH);
                noted.push((safe.collect(), error));
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    pub fn add(
        &mut self,
        name: &str,
        kind: MemberKind,
        source: &mut dyn Read,
    ) -> Result<(), ArchiveError> {
        if self.is_unwanted(name) {
            return Ok(());
        }
        let parts: Vec<&str> = name.split('/').take(DEEPEST_PATH).collect();
        let Some(at) = parts.iter().position(|part| is_dependency_folder(part)) else {
            return self.place(name, kind, source);
        };
        self.dependency_folders
            .insert(self.root.join(inner_parts(&parts[..=at].join("/"))?.join("/")));
        if self.left_for_dependencies.is_spent() {
            return Ok(());
        }
        std::mem::swap(&mut self.left, &mut self.left_for_dependencies);
        let outcome = self.place(name, kind, source);
        std::mem::swap(&mut self.left, &mut self.left_for_dependencies);
        outcome.or_else(
            |error| if matches!(error, ArchiveError::Refused(_)) { Ok(()) } else { Err(error) },
        )
    }

    fn place(
        &mut self,
        name: &str,
        kind: MemberKind,
        source: &mut dyn Read,
    ) -> Result<(), ArchiveError> {
        let parts = inner_parts(name)?;
        let Some((_, above)) = parts.split_last() else { return Ok(()) };
        let path = self.root.join(parts.join("/"));
        if matches!(kind, MemberKind::Folder) {
            return self.make_folders(&parts);
        }
        self.make_folders(above)?;
        self.count_one()?;
        match kind {
            MemberKind::File { runnable } => self.write(&path, runnable, source),
            MemberKind::Link(target) if is_inward_link(&target, parts.len()) => {
                self.links.push((path, target));
                Ok(())
            }
            MemberKind::Twin(earlier) => match self.root.join(inner_parts(&earlier)?.join("/")) {
                // The first name may have been in something that was passed over.
                earlier if earlier == path || !earlier.exists() => Ok(()),
                earlier => self.write(
                    &path,
                    files::is_runnable(&earlier),
                    &mut File::open(&earlier).map_err(reading)?,
                ),
            },
            // As in a folder of sources, a link that leads outside is dropped and costs nothing.
            MemberKind::Link(_) | MemberKind::Folder | MemberKind::Other => Ok(()),
        }
    }

    fn count_one(&mut self) -> Result<(), ArchiveError> {
        let too_many =
            || ArchiveError::Refused(format!("holds more than {} files", self.whole.files));
        self.left.files = self.left.files.checked_sub(1).ok_or_else(too_many)?;
        Ok(())
    }

    /// Folders count whether or not they have an entry of their own.
    fn make_folders(&mut self, parts: &[&str]) -> Result<(), ArchiveError> {
        let mut path = self.root.clone();
        for part in parts {
            path.push(part);
            if !self.folders.contains(&path) {
                self.count_one()?;
                fs::create_dir_all(&path).map_err(unwritable)?;
                self.folders.insert(path.clone());
            }
        }
        Ok(())
    }

    /// Counts the bytes that really come out, whatever the archive declares.
    fn write(
        &mut self,
        path: &Path,
        runnable: bool,
        source: &mut dyn Read,
    ) -> Result<(), ArchiveError> {
        // A later entry of the same name replaces the earlier one.
        let is_new = self.written.insert(path.into());
        if is_new && path.is_file() {
            let name = path.file_name().unwrap_or_default().display();
            return Err(ArchiveError::Unreadable(format!(
                "has {name} and a name that differs only in case, which this file system takes for one"
            )));
        }
        let _ = fs::remove_file(path);
        let mut file = files::create(path, runnable).map_err(unwritable)?;
        let (mut buffer, mut written) = ([0; 1 << 15], 0);
        loop {
            let length = source.read(&mut buffer).map_err(reading)?;
            if length == 0 {
                self.files_written += 1;
                return Ok(());
            }
            written += length as u64;
            self.left.bytes = self.left.bytes.saturating_sub(length as u64);
            if self.left.bytes == 0 || written > LARGEST_FILE {
                let _ = file.set_len(0);
                return Err(too_large(if self.left.bytes == 0 {
                    self.whole.bytes
                } else {
                    LARGEST_FILE
                }));
            }
            file.write_all(&buffer[..length]).map_err(unwritable)?;
        }
    }
}

fn too_large(limit: u64) -> ArchiveError {
    ArchiveError::Refused(format!("unpacks to more than {}", size(limit)))
}

fn inner_parts(name: &str) -> Result<Vec<&str>, ArchiveError> {
    if name.len() > LONGEST_NAME {
        return Err(ArchiveError::Refused("has an entry whose name is too long".into()));
    }
    let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if name.starts_with('/') && !parts.is_empty() || parts.contains(&"..") {
        let shown: String = name.chars().take(100).collect();
        Err(ArchiveError::Refused(format!("has a path that leads outside it: {shown}")))
    } else if parts.len() > DEEPEST_PATH {
        Err(ArchiveError::Refused(format!("has a path more than {DEEPEST_PATH} folders deep")))
    } else {
        Ok(parts)
    }
}

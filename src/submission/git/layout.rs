//! What a repository's own folder holds, read as data and without following a link.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::GitError;

/// Of `packed-refs` and the like.
const LARGEST_LIST: u64 = 16 << 20;
const MOST_BRANCHES: usize = 10_000;
const MOST_OBJECT_FILES: usize = 500_000;

pub struct GitFolder {
    folder: PathBuf,
}

#[derive(Serialize)]
pub struct Branches {
    /// The newest commit of the default branch, if there is one.
    pub head: Option<String>,
    /// Of every branch and tag.
    pub by_name: BTreeMap<String, String>,
}

pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").symlink_metadata().is_ok() || is_bare(folder)
}

/// Differs after any commit, push or fetch.
pub fn state_of(repository: &Path) -> Option<impl Serialize> {
    GitFolder::of(repository).ok().map(|folder| (folder.branches(), folder.shallow_ends()))
}

pub fn is_bare(folder: &Path) -> bool {
    folder.join("HEAD").is_file()
        && folder.join("objects").is_dir()
        && folder.join("config").is_file()
        && folder.join(".git").symlink_metadata().is_err()
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && is_hex(text)
}

/// Empty unless it is a regular file of a sane size.
fn text_of(path: &Path) -> String {
    let is_plain = |found: fs::Metadata| found.is_file() && found.len() <= LARGEST_LIST;
    if !path.symlink_metadata().is_ok_and(is_plain) {
        return String::new();
    }
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

/// With each one's path from `root`.
fn regular_files(root: &Path, depth: usize) -> impl Iterator<Item = (PathBuf, String)> {
    let walk = WalkDir::new(root).follow_root_links(false).max_depth(depth).into_iter().flatten();
    walk.filter(|entry| entry.file_type().is_file()).filter_map(move |entry| {
        let inner = entry.path().strip_prefix(root).ok()?.to_str()?.into();
        Some((entry.into_path(), inner))
    })
}

impl GitFolder {
    pub fn of(repository: &Path) -> Result<Self, GitError> {
        let top = repository.canonicalize()?;
        let folder = if is_bare(&top) { top } else { top.join(".git") };
        if !is_real_folder(&folder) || !is_real_folder(&folder.join("objects")) {
            return Err(GitError::unreadable(
                "keeps its history somewhere else, where the grader does not follow",
            ));
        } else if folder.join("reftable").exists() {
            return Err(GitError::unreadable(
                "keeps its branches in a reftable, and the grader reads only those cloned with \
                 --ref-format=files",
            ));
        }
        Ok(Self { folder })
    }

    /// The packs and loose objects, each with its path below `objects`.
    pub fn object_files(&self) -> Result<Vec<(PathBuf, String)>, GitError> {
        let is_object = |inner: &str| match inner.split_once('/') {
            Some(("pack", name)) => name.ends_with(".pack") || name.ends_with(".idx"),
            Some((start, rest)) => start.len() == 2 && is_id(&format!("{start}{rest}")),
            None => false,
        };
        let root = self.folder.join("objects");
        let files = regular_files(&root, 2).filter(|(_, inner)| is_object(inner));
        let files: Vec<_> = files.take(MOST_OBJECT_FILES + 1).collect();
        if files.len() > MOST_OBJECT_FILES {
            return Err(GitError::unreadable(format!("has over {MOST_OBJECT_FILES} object files")));
        }
        Ok(files)
    }

    /// The commits at which a shallow clone's history is cut off.
    pub fn shallow_ends(&self) -> Vec<String> {
        let text = text_of(&self.folder.join("shallow"));
        text.lines().filter(|line| is_id(line)).map(Into::into).collect()
    }

    pub fn branches(&self) -> Branches {
        let mut by_name: BTreeMap<String, String> = BTreeMap::new();
        let packed = text_of(&self.folder.join("packed-refs"));
        for (id, name) in packed.lines().filter_map(|line| line.split_once(' ')) {
            by_name.insert(name.into(), id.into());
        }
        for (path, inner) in regular_files(&self.folder.join("refs"), 20).take(MOST_BRANCHES) {
            let id = text_of(&path).trim().chars().take(100).collect();
            by_name.insert(format!("refs/{inner}"), id);
        }
        let is_branch =
            |name: &str| name.starts_with("refs/heads/") || name.starts_with("refs/remotes/");
        by_name.retain(|name, id| is_id(id) && (is_branch(name) || name.starts_with("refs/tags/")));
        let by_name: BTreeMap<String, String> = by_name.into_iter().take(MOST_BRANCHES).collect();
        let branches = by_name.iter().filter(|(name, _)| is_branch(name));
        let mut tips: Vec<String> = branches.map(|(_, id)| id.clone()).collect();
        tips.sort();
        tips.dedup();
        let written = text_of(&self.folder.join("HEAD"));
        let mut head = match written.trim().strip_prefix("ref:") {
            Some(name) => by_name.get(name.trim()).cloned(),
            None => Some(written.trim().to_owned()).filter(|id| is_id(id)),
        };
        // A server's repository may wait for `master` while the student pushes to `main`.
        if let (None, [only]) = (&head, &tips[..]) {
            head = Some(only.clone());
        }
        Branches { head, by_name }
    }
}

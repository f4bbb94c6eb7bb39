//! What a student handed in, with the SHA-256 that they can check with `sha256sum`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::files::{is_dependency_folder, name_of, source_files};
use crate::model::HashedFile;
use crate::sys::files;

/// No submission that can be graded has more files.
const MOST_LOOKED_AT: usize = 20_000;

/// The regular files at or below `root` that the student handed in, each with its path from there.
pub fn handed_in(root: &Path, hidden: &[PathBuf]) -> Vec<(PathBuf, PathBuf)> {
    if !root.is_dir() {
        return vec![(root.into(), name_of(root).into())];
    }
    let root = files::resolve(root);
    let mut found = Vec::new();
    for entry in source_files(&root, hidden).flatten() {
        let Ok(inner) = entry.path().strip_prefix(&root) else { continue };
        let is_dependency = inner.iter().any(|part| is_dependency_folder(&part.to_string_lossy()));
        if entry.file_type().is_file() && !is_dependency {
            found.push((entry.path().into(), inner.into()));
        }
        if found.len() == MOST_LOOKED_AT {
            break;
        }
    }
    found
}

/// A file that cannot be read is left out; grading it says why.
pub fn submitted_files(
    sources: &[(PathBuf, Option<String>)],
    hidden: &[PathBuf],
) -> Vec<HashedFile> {
    let mut hashed = Vec::new();
    for (source, name) in sources {
        let name = Path::new(name.as_deref().unwrap_or_default());
        let is_folder = source.is_dir();
        for (path, inner) in handed_in(source, hidden) {
            let shown = if is_folder { name.join(inner) } else { name.into() };
            hashed.extend(of_file(&shown.to_string_lossy(), &path).ok());
        }
    }
    hashed
}

pub fn of_bytes(name: &str, bytes: &[u8]) -> HashedFile {
    HashedFile {
        path: name.into(),
        bytes: bytes.len() as u64,
        sha256: hex::encode(Sha256::digest(bytes)),
    }
}

fn of_file(name: &str, path: &Path) -> io::Result<HashedFile> {
    let mut reader = BufReader::new(File::open(path)?);
    let (mut hasher, mut bytes) = (Sha256::new(), 0);
    loop {
        let piece = reader.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(HashedFile {
                path: name.into(),
                bytes,
                sha256: hex::encode(hasher.finalize()),
            });
        }
        hasher.update(piece);
        reader.consume(length);
        bytes += length as u64;
    }
}

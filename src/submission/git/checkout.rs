//! Writes a commit's files as they are stored, with no filter, and within an archive's limits.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;

use super::GitError;
use super::repository::Repository;
use crate::submission::archive::{Allowance, ArchiveError, MemberKind, Unpacker};
use crate::sys::{Engine, files};

const LONGEST_LINK: u64 = 4096;

struct TreeEntry {
    mode: Mode,
    id: String,
    path: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Folder,
    File,
    Program,
    Link,
    Submodule,
}

impl TreeEntry {
    /// From "MODE TYPE ID\tPATH".
    fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let (about, path) = line.split_once('\t')?;
        let mode = match about.split(' ').next()? {
            "040000" => Mode::Folder,
            "100755" => Mode::Program,
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        };
        Some(Self { mode, id: about.rsplit(' ').next()?.into(), path: path.into() })
    }
}

impl From<GitError> for ArchiveError {
    fn from(error: GitError) -> Self {
        match error {
            GitError::Unreadable(review) => {
                Self::Unreadable(format!("cannot be read. {}", review.reason.trim_end_matches('.')))
            }
            GitError::Fault(fault) => Self::Fault(fault),
        }
    }
}

/// Returns the paths of the submodules, whose files are in no commit of this repository.
pub fn check_out(
    engine: &Engine,
    repository: &Path,
    commit: &str,
    to: &Path,
) -> Result<Vec<String>, ArchiveError> {
    let repository = Repository::open(engine, repository)?;
    let listing = repository.ask(&["ls-tree", "-r", "-t", "-z", commit], "")?;
    let entries: Vec<TreeEntry> =
        listing.split(|&byte| byte == 0).filter_map(TreeEntry::parse).collect();
    let mut command = repository.command(&["cat-file", "--batch"]);
    let mut git = command.stdin(Stdio::piped()).spawn().map_err(GitError::from)?;
    let written = match (git.stdin.take(), git.stdout.take()) {
        (Some(questions), Some(answers)) => write(&entries, questions, BufReader::new(answers), to),
        _ => Err(incomplete()),
    };
    let _ = git.kill();
    git.wait().map_err(GitError::from)?;
    written?;
    let submodules = entries.into_iter().filter(|entry| entry.mode == Mode::Submodule);
    Ok(submodules.map(|entry| entry.path).collect())
}

fn incomplete() -> ArchiveError {
    ArchiveError::Unreadable("lacks some of its files, as in a partial or damaged clone".into())
}

fn write(
    entries: &[TreeEntry],
    mut questions: impl Write,
    mut answers: impl BufRead,
    to: &Path,
) -> Result<(), ArchiveError> {
    let mut unpacker = Unpacker::new(Allowance::STUDENT);
    unpacker.begin(to)?;
    unpacker.note_names(entries.iter().map(|entry| entry.path.as_str()));
    for TreeEntry { mode, id, path } in entries {
        if matches!(mode, Mode::Folder | Mode::Submodule) {
            unpacker.add(path, MemberKind::Folder, &mut io::empty())?;
            continue;
        } else if unpacker.is_unwanted(path) {
            continue;
        }
        let size = request(id, &mut questions, &mut answers).ok_or_else(incomplete)?;
        let mut blob = answers.by_ref().take(size);
        let kind = if *mode == Mode::Link {
            let target = files::read_at_most(&mut blob, LONGEST_LINK).map_err(|_| incomplete())?;
            MemberKind::Link(String::from_utf8_lossy(&target).into_owned().into())
        } else {
            MemberKind::File { runnable: *mode == Mode::Program }
        };
        unpacker.add(path, kind, &mut blob)?;
        unpacker.pass_over(&mut blob)?;
        // A newline ends each answer, so this fails if git stopped partway.
        answers.read_exact(&mut [0]).map_err(|_| incomplete())?;
    }
    unpacker.finish()
}

/// Asks for a file's contents, and reads their size from "ID blob SIZE".
fn request(id: &str, questions: &mut impl Write, answers: &mut impl BufRead) -> Option<u64> {
    questions.write_all(format!("{id}\n").as_bytes()).ok()?;
    let mut header = String::new();
    answers.read_line(&mut header).ok()?;
    header.trim_end().split_once(" blob ")?.1.parse().ok()
}

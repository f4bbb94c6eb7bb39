//! A repository's commits and their dates.

use std::collections::HashMap;

use super::GitError;
use super::repository::Repository;
use crate::model::Review;

pub struct Dated {
    pub id: String,
    /// The committer's date, since 1970.
    pub second: i64,
}

pub struct Log {
    /// The default branch by first parents, the newest first: each state that it has had.
    pub main_line: Vec<Dated>,
    /// The commits of other branches, merged or not.
    pub others: Vec<Dated>,
    pub is_shallow: bool,
}

impl Log {
    pub fn newest(&self) -> Result<&Dated, GitError> {
        match (self.main_line.first(), self.others.is_empty()) {
            (Some(newest), _) => Ok(newest),
            (None, true) => Err(GitError::unreadable("has no commit that the grader can read")),
            (None, false) => Err(GitError::Unreadable(Review {
                reason: "The repository has several branches, and none is its default.".into(),
                next_step: "Name the commit that counts with --commits.".into(),
            })),
        }
    }
}

/// Reads "SECOND ID PARENT…" into the commit and its first parent.
fn parse(line: &str) -> Option<(Dated, Option<&str>)> {
    let mut words = line.split(' ');
    let second = words.next()?.parse().unwrap_or(i64::MAX);
    Some((Dated { id: words.next()?.into(), second }, words.next()))
}

impl Repository {
    pub fn log(&self) -> Result<Log, GitError> {
        let starts = self.branches.head.iter().chain(&self.branches.tips);
        let input = starts.fold(String::new(), |lines, id| lines + id + "\n");
        let args = ["rev-list", "--ignore-missing", "--timestamp", "--parents", "--stdin"];
        let answer = if input.is_empty() { Vec::new() } else { self.ask(&args, &input)? };
        let text = String::from_utf8_lossy(&answer);
        let mut by_id: HashMap<String, (Dated, Option<&str>)> = HashMap::new();
        for (dated, parent) in text.lines().filter_map(parse) {
            by_id.insert(dated.id.clone(), (dated, parent));
        }
        let (mut main_line, mut next) = (Vec::new(), self.branches.head.as_deref());
        while let Some((dated, parent)) = next.and_then(|id| by_id.remove(id)) {
            main_line.push(dated);
            next = parent;
        }
        let mut others: Vec<Dated> = by_id.into_values().map(|(dated, _)| dated).collect();
        others.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(Log { main_line, others, is_shallow: self.is_shallow })
    }

    /// The one commit whose id starts so, on a branch or not.
    pub fn find(&self, start: &str) -> Result<Dated, GitError> {
        let name = format!("{start}^{{commit}}");
        let answer = match self.ask(&["rev-list", "--timestamp", "--no-walk", &name, "--"], "") {
            Err(GitError::Unreadable(_)) => Vec::new(),
            answer => answer?,
        };
        let text = String::from_utf8_lossy(&answer);
        let found = parse(text.trim()).map(|(dated, _)| dated);
        found.ok_or_else(|| {
            GitError::Unreadable(Review {
                reason: format!("The repository has no one commit whose id starts with {start}."),
                next_step: "Fetch it, as the student may have rewritten their history, or mend \
                            --commits."
                    .into(),
            })
        })
    }
}

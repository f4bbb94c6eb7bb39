//! A repository's commits and their dates. An output folder keeps this, so that a deadline can
//! change after the repository is gone.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::GitError;
use super::repository::Repository;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Dated {
    pub id: String,
    /// The committer's date, since 1970.
    pub second: i64,
    pub parents: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Log {
    /// By id.
    pub commits: BTreeMap<String, Dated>,
    /// The newest commit of the default branch, if there is one.
    pub head: Option<String>,
    /// The commit of each branch and tag, by its full name.
    pub names: BTreeMap<String, String>,
    /// Those that staff named, and that no branch or tag leads to.
    pub loose: BTreeMap<String, Dated>,
    pub is_shallow: bool,
}

impl Log {
    /// By first parents, the newest first: each state that the branch with this tip has had.
    pub fn line(&self, tip: &str) -> Vec<&Dated> {
        let line = std::iter::successors(self.commits.get(tip), |dated| {
            self.commits.get(dated.parents.first()?)
        });
        line.take(self.commits.len()).collect()
    }

    /// The ids of these commits, and of all that they hold.
    pub fn held_by<'a>(
        &'a self,
        tips: impl IntoIterator<Item = &'a String>,
    ) -> HashSet<&'a String> {
        let (mut held, mut unread) = (HashSet::new(), Vec::from_iter(tips));
        while let Some(id) = unread.pop() {
            if held.insert(id) {
                unread.extend(self.commits.get(id).iter().flat_map(|dated| &dated.parents));
            }
        }
        held
    }

    /// The one commit whose id starts so.
    pub fn starting_with(&self, start: &str) -> Option<&Dated> {
        let start = start.to_ascii_lowercase();
        let mut fitting = self.commits.values().chain(self.loose.values());
        let first = fitting.find(|dated| dated.id.starts_with(&start))?;
        if fitting.any(|dated| dated.id.starts_with(&start)) { None } else { Some(first) }
    }

    pub fn tag(&self, name: &str) -> Option<&Dated> {
        let name = name.trim_start_matches("refs/").trim_start_matches("tags/");
        self.commits.get(self.names.get(&format!("refs/tags/{name}"))?)
    }

    /// A clone's own branch falls behind the server's, so the one that holds the other counts.
    pub fn branch(&self, name: &str) -> Option<&Dated> {
        let name = name.trim_start_matches("refs/").trim_start_matches("heads/");
        let tips = ["remotes/origin", "heads", "remotes"]
            .map(|place| self.names.get(&format!("refs/{place}/{name}")));
        let tips: Vec<&String> = tips.into_iter().flatten().collect();
        let holds_the_first = |tip: &&&String| self.held_by([**tip]).contains(tips[0]);
        self.commits.get(*tips.iter().rfind(holds_the_first)?)
    }
}

/// From "SECOND ID PARENT…".
fn parse(line: &str) -> Option<(String, Dated)> {
    let mut words = line.split(' ');
    let (second, id) = (words.next()?.parse().unwrap_or(i64::MAX), words.next()?);
    Some((id.into(), Dated { id: id.into(), second, parents: words.map(Into::into).collect() }))
}

impl Repository {
    fn ask_of<'a>(
        &self,
        args: &[&str],
        lines: impl Iterator<Item = &'a String>,
    ) -> Result<String, GitError> {
        let input = lines.fold(String::new(), |input, line| input + line + "\n");
        let answer = if input.is_empty() { Vec::new() } else { self.ask(args, &input)? };
        Ok(String::from_utf8_lossy(&answer).into())
    }

    /// `named` is what staff gave as the commit that counts.
    pub fn log(&self, named: Option<&str>) -> Result<Log, GitError> {
        let (head, mut names) = (self.branches.head.clone(), self.branches.by_name.clone());
        // A tag with a message is an object of its own, which points at the commit.
        let tags = names.iter().filter(|(name, _)| name.starts_with("refs/tags/"));
        let tags: Vec<String> = tags.map(|(_, id)| format!("{id}^{{commit}}")).collect();
        let peeled = self.ask_of(&["cat-file", "--batch-check=%(objectname)"], tags.iter())?;
        let peeled: HashMap<&str, &str> =
            tags.iter().filter_map(|tag| tag.split('^').next()).zip(peeled.lines()).collect();
        for id in names.values_mut() {
            *id = peeled.get(id.as_str()).map_or(id.clone(), |commit| (*commit).into());
        }
        names.retain(|_, id| !id.contains(' '));
        let args = ["rev-list", "--ignore-missing", "--timestamp", "--parents", "--stdin"];
        let commits = self.ask_of(&args, head.iter().chain(names.values()))?;
        let commits = commits.lines().filter_map(parse).collect();
        let mut log = Log { commits, head, names, is_shallow: self.is_shallow, ..Log::default() };
        if let Some(start) = named.filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))
            && log.starting_with(start).is_none()
        {
            let name = format!("{start}^{{commit}}");
            let args = ["rev-list", "--timestamp", "--parents", "--no-walk", &name, "--"];
            match self.ask(&args, "") {
                Ok(answer) => log.loose.extend(parse(String::from_utf8_lossy(&answer).trim())),
                Err(GitError::Unreadable(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(log)
    }
}

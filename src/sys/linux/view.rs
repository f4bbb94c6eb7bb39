//! What a private machine shows of the real one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The grader's own paths, the same on every private machine.
pub const SUPPORT: &str = "/.grader";
pub const RUN_STATE: &str = "/.grader-run";
/// Each run has these to itself.
pub const FRESH: [&str; 2] = ["/tmp", "/dev/shm"];
/// The user that programs run as, in both senses.
pub const STUDENT_ID: u32 = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// By the path inside, so that a folder comes before what lies in it.
    pub shown: BTreeMap<PathBuf, Binding>,
    /// Empty unless something shown lies in them.
    pub folders: BTreeSet<PathBuf>,
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// What is covered up within something shown.
    pub masked: Vec<PathBuf>,
    /// Whether root's right to read other users' files must be passed on.
    pub needs_privilege: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    pub source: PathBuf,
    pub is_writable: bool,
}

impl View {
    pub fn show_at(&mut self, inside: impl Into<PathBuf>, source: &Path, is_writable: bool) {
        self.shown.insert(inside.into(), Binding { source: source.into(), is_writable });
    }

    /// Under its own canonical path. Of `/tmp` itself, that is only what it holds.
    pub fn show(&mut self, path: &Path, is_writable: bool, apart_from: &Path) {
        let is_replaced = ["/", "/dev"].iter().chain(&FRESH).any(|own| path == Path::new(own));
        if is_replaced {
            for entry in fs::read_dir(path)
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| !entry.path().is_symlink())
            {
                self.show(&entry.path(), is_writable, apart_from);
            }
        } else if !path.starts_with(apart_from)
            && !path.starts_with("/proc")
            && (is_writable || !self.holds(path))
        {
            self.show_at(path, path, is_writable);
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.shown.contains_key(above))
    }

    /// Notes each link on the way to `path`, so that it leads to the same place inside.
    pub fn follow(&mut self, path: &Path) {
        const MOST_LINKS: usize = 40;
        let (mut reached, mut followed) = (PathBuf::from("/"), 0);
        let mut ahead: Vec<PathBuf> = path.iter().rev().map(PathBuf::from).collect();
        while let Some(part) = ahead.pop() {
            if part == Path::new("..") {
                self.folders.insert(reached.clone());
                reached.pop();
                continue;
            }
            let next: PathBuf = reached.join(part).components().collect();
            match fs::read_link(&next) {
                Ok(target) if followed < MOST_LINKS => {
                    followed += 1;
                    ahead.extend(target.iter().rev().map(PathBuf::from));
                    self.links.insert(next, target);
                }
                _ => reached = next,
            }
        }
    }
}

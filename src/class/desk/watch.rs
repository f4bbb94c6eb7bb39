//! Tells whether someone else has changed the files that a class was read from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use strum::IntoEnumIterator;
use walkdir::WalkDir;

use crate::class::staff::{FIXES, STAFF, Topic, place};
use crate::model::BATCH_FILE;
use crate::sys::files::{self, Stamp};

/// Of the fixes, and of a suite.
const MOST_FILES: usize = 2000;

pub struct Watch(BTreeMap<PathBuf, Option<Stamp>>);

impl Watch {
    /// Call before the files are read.
    pub fn over(out: &Path) -> Self {
        let mut watch = Self(BTreeMap::new());
        // That one changes with every publication, and bears on no mark.
        let sheets = Topic::iter().filter(|&topic| topic != Topic::Given);
        let fixes = out.join(STAFF).join(FIXES);
        let fixed =
            WalkDir::new(&fixes).into_iter().flatten().take(MOST_FILES).map(|it| it.into_path());
        for path in sheets.map(|topic| place(out, topic)).chain(fixed).chain([fixes]) {
            watch.note(path);
        }
        watch.note(out.join(BATCH_FILE));
        watch
    }

    /// A folder's own stamp tells of a file that is new in it, or back.
    pub fn add_suite(&mut self, folder: &Path) {
        self.note(folder.into());
        let all = WalkDir::new(folder).min_depth(1).into_iter();
        let own = all.filter_entry(|it| !it.path().join(BATCH_FILE).exists()).flatten();
        let matters =
            |path: &PathBuf| path.is_dir() || path.extension().is_some_and(|it| it == "toml");
        for path in own.map(|it| it.into_path()).filter(matters).take(MOST_FILES) {
            self.note(path);
        }
    }

    /// Takes the file as it is now.
    pub fn note(&mut self, path: PathBuf) {
        let stamp = files::stamp(&path);
        self.0.insert(path, stamp);
    }

    pub fn leave_out(&mut self, path: &Path) {
        self.0.remove(path);
    }

    pub fn has_seen_a_change(&self) -> bool {
        self.0.iter().any(|(path, stamp)| files::stamp(path) != *stamp)
    }
}

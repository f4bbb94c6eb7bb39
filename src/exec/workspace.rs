//! Copies of a built project for cases to run in.
//!
//! A copy is used again, and before each case only what the last one changed is put back. So a case
//! costs a look at each file, whatever their sizes, and there are no more copies than jobs, apart
//! from one for each group that shares a folder.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::snapshot::{FolderImage, Original, put_back};
use crate::model::FolderTurn;
use crate::sys::{Engine, Folder, files};

#[derive(Debug, Default)]
pub struct Workspaces {
    /// What a fresh copy holds.
    fresh: OnceLock<FolderImage>,
    /// By the first case of the group that shares them. Its files may hold their own paths.
    idle: Mutex<HashMap<Option<usize>, Vec<Replica>>>,
}

#[derive(Debug)]
struct Replica {
    folder: Folder,
    /// Of each entry, what it is a copy of, and its state when that was last so.
    states: HashMap<PathBuf, (Arc<Original>, [i64; 7])>,
}

/// The use of one copy.
pub struct Workspace<'a> {
    home: &'a Workspaces,
    shared_by: Option<usize>,
    copy: Option<Replica>,
}

impl Workspaces {
    /// A copy with `source`, a folder or one file, at `name`. Both are the same in every call.
    /// It holds what an earlier case `left`, if that is given.
    pub fn take(
        &self,
        engine: &Engine,
        source: Option<(&Path, &Path)>,
        turn: Option<&FolderTurn>,
        left: Option<&FolderImage>,
    ) -> io::Result<Workspace<'_>> {
        let listed = || match source {
            Some((source, name)) => FolderImage::of(source, name),
            None => Ok(FolderImage::default()),
        };
        let wanted = match left.or(self.fresh.get()) {
            Some(known) => known,
            None => listed().map(|listed| self.fresh.get_or_init(|| listed))?,
        };
        let shared_by = turn.map(|turn| turn.first);
        let idle = self.idle.lock().entry(shared_by).or_default().pop();
        let mut copy = match idle {
            Some(copy) => copy,
            None => Replica { folder: engine.folder()?, states: HashMap::new() },
        };
        copy.restore(wanted)?;
        Ok(Workspace { home: self, shared_by, copy: Some(copy) })
    }
}

impl Workspace<'_> {
    pub fn path(&self) -> &Path {
        self.copy.as_ref().expect("held until dropped").folder.path()
    }

    /// What it holds now, which may be `room` bytes more than it was given.
    pub fn save(&mut self, engine: &Engine, room: u64) -> io::Result<FolderImage> {
        let copy = self.copy.as_mut().expect("held until dropped");
        let given: u64 = copy.states.values().map(|(original, _)| original.found.len()).sum();
        let unchanged = |name: &Path, now: &Metadata| copy.unchanged(name, now).cloned();
        let saved = FolderImage::save(engine, copy.folder.path(), given + room, unchanged)?;
        copy.states.clear();
        copy.note_states(saved.originals());
        Ok(saved)
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        self.home.idle.lock().entry(self.shared_by).or_default().extend(self.copy.take());
    }
}

impl Replica {
    fn restore(&mut self, wanted: &FolderImage) -> io::Result<()> {
        let by_name = wanted.originals().iter().map(|one| (&*one.name, one)).collect();
        let intact = self.remove_changes(&by_name)?;
        let missing = wanted.originals().iter().filter(|one| !intact.contains(&one.name));
        let missing: Vec<Arc<Original>> = missing.cloned().collect();
        put_back(&missing, self.folder.path())?;
        self.note_states(&missing);
        Ok(())
    }

    fn note_states(&mut self, originals: &[Arc<Original>]) {
        for original in originals {
            let name = &original.name;
            // What is locked cannot be looked into, and so is always made again.
            if !original.is_locked()
                && let Ok(now) = fs::symlink_metadata(self.folder.path().join(name))
            {
                self.states.insert(name.clone(), (Arc::clone(original), files::state(&now)));
            }
        }
    }

    /// What the entry is still a copy of.
    fn unchanged(&self, name: &Path, now: &Metadata) -> Option<&Arc<Original>> {
        let (original, state) = self.states.get(name)?;
        if *state == files::state(now) { Some(original) } else { None }
    }

    /// Returns the names of what is as it is `wanted`. Of the rest, only the wanted folders stay.
    fn remove_changes(
        &self,
        wanted: &HashMap<&Path, &Arc<Original>>,
    ) -> io::Result<HashSet<PathBuf>> {
        let is_as_wanted = |name: &Path, now: &Metadata| {
            self.unchanged(name, now).zip(wanted.get(name)).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
        };
        let (mut intact, mut unvisited) = (HashSet::new(), vec![PathBuf::new()]);
        while let Some(folder) = unvisited.pop() {
            let path = self.folder.path().join(&folder);
            let mut is_intact = is_as_wanted(&folder, &fs::symlink_metadata(&path)?);
            if !is_intact {
                files::reset_attributes(&path)?;
            }
            for entry in fs::read_dir(&path)? {
                let entry = entry?;
                let (name, now) = (folder.join(entry.file_name()), entry.metadata()?);
                if now.is_dir() && wanted.get(&*name).is_some_and(|one| one.found.is_dir()) {
                    unvisited.push(name);
                } else if is_as_wanted(&name, &now) {
                    intact.insert(name);
                } else {
                    is_intact = false;
                    if now.is_dir() {
                        files::remove_folder(&entry.path())
                    } else {
                        fs::remove_file(entry.path())
                    }?;
                }
            }
            if is_intact {
                intact.insert(folder);
            }
        }
        Ok(intact)
    }
}

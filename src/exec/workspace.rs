//! Copies of a built project for cases to run in.
//!
//! A copy is used again, and before each case only what the last one changed is put back. So a case
//! costs a look at each file, whatever their sizes, and there are no more copies than jobs.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;
use walkdir::WalkDir;

use crate::sys::{Engine, Folder, files};

#[derive(Debug, Default)]
pub struct Workspaces {
    /// What a copy holds, each folder before its contents.
    originals: OnceLock<Vec<Original>>,
    idle: Mutex<Vec<Replica>>,
}

#[derive(Debug)]
struct Original {
    name: PathBuf,
    source: PathBuf,
    found: Metadata,
}

#[derive(Debug)]
struct Replica {
    folder: Folder,
    /// Of each entry, as it was when the copy was last whole.
    states: HashMap<PathBuf, [i64; 7]>,
}

/// The use of one copy.
pub struct Workspace<'a> {
    home: &'a Workspaces,
    copy: Option<Replica>,
}

impl Workspaces {
    /// A copy with `source`, a folder or one file, at `name`. Both are the same in every call.
    pub fn take(
        &self,
        engine: &Engine,
        source: Option<(&Path, &Path)>,
    ) -> io::Result<Workspace<'_>> {
        let listed = || source.map_or(Ok(Vec::new()), |(source, name)| list(source, name));
        let originals = match self.originals.get() {
            Some(known) => known,
            None => listed().map(|listed| self.originals.get_or_init(|| listed))?,
        };
        let idle = self.idle.lock().pop();
        let mut copy = match idle {
            Some(copy) => copy,
            None => Replica { folder: engine.folder()?, states: HashMap::new() },
        };
        copy.restore(originals)?;
        Ok(Workspace { home: self, copy: Some(copy) })
    }
}

impl Workspace<'_> {
    pub fn path(&self) -> &Path {
        self.copy.as_ref().expect("held until dropped").folder.path()
    }
}

impl Drop for Workspace<'_> {
    fn drop(&mut self) {
        self.home.idle.lock().extend(self.copy.take());
    }
}

fn list(source: &Path, name: &Path) -> io::Result<Vec<Original>> {
    let mut originals = Vec::new();
    for entry in WalkDir::new(source).sort_by_file_name() {
        let entry = match entry {
            // What a build has locked is no use to its program either.
            Err(error) if error.io_error().is_some_and(is_denial) => continue,
            entry => entry?,
        };
        let name = name
            .join(entry.path().strip_prefix(source).unwrap_or(entry.path()))
            .components()
            .collect();
        originals.push(Original {
            name,
            found: fs::symlink_metadata(entry.path())?,
            source: entry.into_path(),
        });
    }
    Ok(originals)
}

fn is_denial(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

impl Replica {
    fn restore(&mut self, originals: &[Original]) -> io::Result<()> {
        let folders: HashSet<&Path> =
            originals.iter().filter(|one| one.found.is_dir()).map(|one| &*one.name).collect();
        let intact = self.remove_changes(&folders)?;
        let missing: Vec<&Original> =
            originals.iter().filter(|one| !intact.contains(&one.name)).collect();
        for Original { name, source, found } in &missing {
            let path = self.folder.path().join(name);
            if found.is_dir() {
                fs::create_dir_all(&path)?;
            } else if found.is_symlink() {
                files::symlink(fs::read_link(source)?, &path)?;
            } else if found.is_file() {
                let mut from = match File::open(source) {
                    Err(error) if is_denial(&error) => continue,
                    opened => opened?,
                };
                let mut to = files::create(&path, files::has_run_bit(found))?;
                io::copy(&mut from, &mut to)?;
                to.set_modified(found.modified()?)?;
            }
        }
        // Last, since filling a folder changes its time, which make may look at.
        for Original { name, found, .. } in missing {
            let path = self.folder.path().join(name);
            if found.is_dir() {
                files::set_mode(&path, 0o755)?;
                File::open(&path)?.set_modified(found.modified()?)?;
            }
            self.states.extend(
                fs::symlink_metadata(path).ok().map(|now| (name.clone(), files::state(&now))),
            );
        }
        Ok(())
    }

    /// Returns the names of what is as it was. Of the rest, only the original `folders` stay.
    fn remove_changes(&self, folders: &HashSet<&Path>) -> io::Result<HashSet<PathBuf>> {
        let (mut intact, mut unvisited) = (HashSet::new(), vec![PathBuf::new()]);
        while let Some(folder) = unvisited.pop() {
            let path = self.folder.path().join(&folder);
            let is_unchanged =
                |name: &Path, now: &Metadata| self.states.get(name) == Some(&files::state(now));
            let mut is_intact = is_unchanged(&folder, &fs::symlink_metadata(&path)?);
            if !is_intact {
                files::reset_attributes(&path)?;
            }
            for entry in fs::read_dir(&path)? {
                let entry = entry?;
                let (name, now) = (folder.join(entry.file_name()), entry.metadata()?);
                if now.is_dir() && folders.contains(&*name) {
                    unvisited.push(name);
                } else if is_unchanged(&name, &now) {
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

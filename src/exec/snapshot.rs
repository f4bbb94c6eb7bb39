//! What a folder held at one moment, from which it can be filled again.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::model::shuts_out_owner;
use crate::sys::{Engine, Folder, files};

/// Each folder comes before its contents.
#[derive(Clone, Debug, Default)]
pub struct FolderImage(Arc<[Arc<Original>]>);

#[derive(Debug)]
pub struct Original {
    pub name: PathBuf,
    pub found: Metadata,
    source: PathBuf,
    /// Where `source` lies, if it is a copy of what a case left. It then keeps its very mode.
    store: Option<Arc<Folder>>,
}

impl Original {
    pub fn is_locked(&self) -> bool {
        self.store.is_some() && shuts_out_owner(files::mode(&self.found), self.found.is_dir())
    }
}

impl FolderImage {
    /// Of a folder or a file that nothing changes, and so needs no copy. It goes by `name`.
    pub fn of(source: &Path, name: &Path) -> io::Result<Self> {
        let mut originals = Vec::new();
        for entry in WalkDir::new(source).sort_by_file_name() {
            let entry = match entry {
                // What a build has locked is no use to its program either.
                Err(error) if error.io_error().is_some_and(is_denial) => continue,
                entry => entry?,
            };
            let inner = entry.path().strip_prefix(source).unwrap_or(entry.path());
            originals.push(Arc::new(Original {
                name: name.join(inner).components().collect(),
                found: fs::symlink_metadata(entry.path())?,
                source: entry.into_path(),
                store: None,
            }));
        }
        Ok(Self(originals.into()))
    }

    /// Copies at most `room` bytes of what `top` holds, apart from what is `unchanged` since an
    /// earlier snapshot. What is locked there is left open.
    pub fn save(
        engine: &Engine,
        top: &Path,
        mut room: u64,
        unchanged: impl Fn(&Path, &Metadata) -> Option<Arc<Original>>,
    ) -> io::Result<Self> {
        let store = Arc::new(engine.folder()?);
        let (mut originals, mut unvisited) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(name) = unvisited.pop() {
            let path = top.join(&name);
            let found = fs::symlink_metadata(&path)?;
            if !found.is_symlink() && shuts_out_owner(files::mode(&found), found.is_dir()) {
                files::set_mode(&path, 0o700)?;
            }
            if found.is_dir() {
                for entry in fs::read_dir(&path)? {
                    unvisited.push(name.join(entry?.file_name()));
                }
            }
            if let Some(known) = unchanged(&name, &found) {
                originals.push(known);
                continue;
            }
            let source = store.path().join(originals.len().to_string());
            if found.is_symlink() {
                files::symlink(fs::read_link(&path)?, &source)?;
            } else if found.is_file() {
                // With links or holes, files can be far longer than the disk that they take.
                room = room.checked_sub(found.len()).ok_or(io::ErrorKind::FileTooLarge)?;
                io::copy(&mut File::open(&path)?, &mut files::create(&source, false)?)?;
            }
            originals.push(Arc::new(Original { name, found, source, store: Some(store.clone()) }));
        }
        Ok(Self(originals.into()))
    }

    pub fn originals(&self) -> &[Arc<Original>] {
        &self.0
    }

    pub fn size(&self) -> u64 {
        self.0.iter().map(|original| original.found.len()).sum()
    }
}

/// Makes these in `top`, which has none of them but perhaps the folders.
pub fn put_back(originals: &[Arc<Original>], top: &Path) -> io::Result<()> {
    for original in originals {
        let Original { name, source, found, .. } = &**original;
        let path = top.join(name);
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
    // Last, since filling a folder changes its time, which make may look at. The innermost go
    // first, as a folder's mode may shut the grader out too.
    for original in originals.iter().rev() {
        let Original { name, found, store, .. } = &**original;
        let path = top.join(name);
        if found.is_dir() {
            files::set_mode(&path, 0o755)?;
            File::open(&path)?.set_modified(found.modified()?)?;
        }
        let is_top = name.as_os_str().is_empty();
        if store.is_some() && !is_top && (found.is_dir() || found.is_file()) {
            files::set_mode(&path, files::mode(found))?;
        }
    }
    Ok(())
}

fn is_denial(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

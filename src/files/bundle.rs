//! Files gathered in memory, and then written as a folder or an archive.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::model::Fault;
use crate::sys::files;

const PROGRAM_MODE: u32 = 0o755;
const TEXT_MODE: u32 = 0o644;
const LINK_MODE: u32 = 0o777;

#[derive(Clone)]
pub enum Packed {
    File { bytes: Vec<u8>, mode: u32 },
    Folder { mode: u32 },
    Link { target: String },
}

impl Packed {
    pub fn program(bytes: impl Into<Vec<u8>>) -> Self {
        Self::File { bytes: bytes.into(), mode: PROGRAM_MODE }
    }

    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        Self::File { bytes: bytes.into(), mode: TEXT_MODE }
    }

    pub fn folder() -> Self {
        Self::Folder { mode: PROGRAM_MODE }
    }

    /// What is at the path or, for a link, what that leads to.
    pub fn read(path: &Path) -> Result<Self, Fault> {
        let found = fs::metadata(path).map_err(unreadable(path))?;
        let mode = files::mode(&found);
        if found.is_dir() {
            return Ok(Self::Folder { mode });
        }
        Ok(Self::File { bytes: fs::read(path).map_err(unreadable(path))?, mode })
    }

    /// The same, but a link stays a link.
    pub fn read_as_it_is(path: &Path) -> Result<Self, Fault> {
        if !path.is_symlink() {
            return Self::read(path);
        }
        let target = fs::read_link(path).map_err(unreadable(path))?;
        Ok(Self::Link { target: target.to_string_lossy().into() })
    }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Fault {
    Fault::while_trying(format!("read {}", path.display()))
}

/// The entries by their paths, so that each folder comes before what it holds.
#[derive(Clone, Default)]
pub struct Bundle(BTreeMap<String, Packed>);

impl Bundle {
    pub fn add(&mut self, path: impl Into<String>, entry: Packed) {
        self.0.insert(path.into(), entry);
    }

    pub fn add_all(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn add_below(&mut self, folder: &str, other: Self) {
        for (path, entry) in other.0 {
            self.add(format!("{folder}/{path}"), entry);
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// The folder appears whole, or not at all.
    pub fn save_as_folder(&self, out: &Path) -> Result<(), Fault> {
        let save = || {
            let place = files::resolve(out);
            let parent = place.parent().unwrap_or(Path::new("/"));
            fs::create_dir_all(parent)?;
            let draft = tempfile::Builder::new().prefix(files::DRAFT_PREFIX).tempdir_in(parent)?;
            let folder = draft.path().join("export");
            self.write_into(&folder)?;
            fs::rename(folder, place)
        };
        save().map_err(Fault::while_trying(format!("write {}", out.display())))
    }

    pub fn write_into(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        // Backwards, since a folder's own mode may forbid adding to it.
        for (name, entry) in self.0.iter().rev() {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            match entry {
                Packed::File { bytes, mode } => {
                    fs::write(&path, bytes)?;
                    files::set_mode(&path, *mode)?;
                }
                Packed::Folder { mode } => {
                    fs::create_dir_all(&path)?;
                    files::set_mode(&path, *mode)?;
                }
                // What was named through this link has been written in its place.
                Packed::Link { .. } if path.is_dir() => {}
                Packed::Link { target } => files::symlink(target, &path)?,
            }
        }
        Ok(())
    }

    pub fn zip(&self) -> io::Result<Vec<u8>> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let with_mode = |mode| SimpleFileOptions::default().unix_permissions(mode);
        for (name, entry) in &self.0 {
            match entry {
                Packed::File { bytes, mode } => {
                    zip.start_file(name, with_mode(*mode))?;
                    zip.write_all(bytes)?;
                }
                Packed::Folder { mode } => zip.add_directory(name, with_mode(*mode))?,
                Packed::Link { target } => zip.add_symlink(name, target, with_mode(LINK_MODE))?,
            }
        }
        Ok(zip.finish()?.into_inner())
    }

    pub fn tar_gz(&self) -> io::Result<Vec<u8>> {
        self.tar_into(GzEncoder::new(Vec::new(), Compression::default()))?.finish()
    }

    pub fn tar_into<W: Write>(&self, out: W) -> io::Result<W> {
        let mut tar = tar::Builder::new(out);
        let header = |kind, mode, size: usize| {
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_size(size as u64);
            header.set_uid(0);
            header.set_gid(0);
            // A fixed time, so that exporting twice changes nothing in the teacher's repository.
            header.set_mtime(1_000_000_000);
            header
        };
        for (name, entry) in &self.0 {
            match entry {
                Packed::File { bytes, mode } => {
                    let mut header = header(tar::EntryType::Regular, *mode, bytes.len());
                    tar.append_data(&mut header, name, &bytes[..])?;
                }
                Packed::Folder { mode } => {
                    let mut header = header(tar::EntryType::Directory, *mode, 0);
                    tar.append_data(&mut header, name, io::empty())?;
                }
                Packed::Link { target } => {
                    let mut header = header(tar::EntryType::Symlink, LINK_MODE, 0);
                    tar.append_link(&mut header, name, target)?;
                }
            }
        }
        tar.into_inner()
    }
}

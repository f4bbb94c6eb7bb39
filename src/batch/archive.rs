//! Unpacks zip and tar archives that nobody trusts.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::exec::{Fault, is_inward_link, is_litter};
use crate::model::size;
use crate::sys::files;

const ENDINGS: [&str; 4] = [".zip", ".tar.gz", ".tgz", ".tar"];
const OTHER_ENDINGS: [&str; 6] = [".rar", ".7z", ".tar.xz", ".tar.bz2", ".tar.zst", ".gz"];
const DEEPEST_PATH: usize = 40;
const LARGEST_FILE: u64 = 512 << 20;

/// The name without its ending, if it is an archive's.
pub fn stem(name: &str) -> Option<&str> {
    let lower = name.to_ascii_lowercase();
    ENDINGS
        .iter()
        .chain(&OTHER_ENDINGS)
        .find(|ending| lower.ends_with(*ending))
        .map(|ending| &name[..name.len() - ending.len()])
}

/// How much may still be unpacked.
#[derive(Clone, Copy)]
pub struct Allowance {
    files: u64,
    bytes: u64,
}

impl Allowance {
    pub const STUDENT: Self = Self { files: 20_000, bytes: LARGEST_FILE };
    pub const CLASS: Self = Self { files: 2_000_000, bytes: 32 << 30 };
}

#[derive(Debug)]
pub enum Trouble {
    /// The archive's fault. Completes "The archive NAME".
    Bad(String),
    Fault(Fault),
}

fn corrupt(error: impl std::fmt::Display) -> Trouble {
    Trouble::Bad(format!(
        "cannot be read: it is damaged, encrypted or packed in an unusual way ({error})"
    ))
}

/// A clash between entries is the archive's fault; anything else is the disk's.
fn unwritable(error: io::Error) -> Trouble {
    use io::ErrorKind::{
        AlreadyExists, InvalidFilename, InvalidInput, IsADirectory, NotADirectory,
    };
    match error.kind() {
        AlreadyExists | InvalidFilename | InvalidInput | IsADirectory | NotADirectory => {
            Trouble::Bad(format!("has a path that cannot be made ({})", error.kind()))
        }
        _ => Trouble::Fault(Fault::while_trying("unpack an archive")(error)),
    }
}

enum Kind {
    Folder,
    File {
        runnable: bool,
    },
    Link(PathBuf),
    /// Another name for an earlier entry.
    Twin(String),
}

pub struct Unpacker {
    whole: Allowance,
    left: Allowance,
    /// Made last, so that nothing is ever written through one.
    links: Vec<(PathBuf, PathBuf)>,
    /// In a class's download, a bad entry is noted here, with as much of its path as is safe, and
    /// the rest goes on.
    pub bad_entries: Option<Vec<(PathBuf, String)>>,
}

impl Unpacker {
    pub fn new(allowance: Allowance) -> Self {
        Self { whole: allowance, left: allowance, links: Vec::new(), bad_entries: None }
    }

    /// The format is told from the first bytes, since students rename archives.
    pub fn unpack(&mut self, archive: &Path, to: &Path) -> Result<(), Trouble> {
        let opening = || Fault::while_trying(format!("read {}", archive.display()));
        let open = || {
            File::open(archive)
                .map(BufReader::new)
                .map_err(|error| Trouble::Fault(opening()(error)))
        };
        let mut head = Vec::new();
        open()?.take(262).read_to_end(&mut head).map_err(corrupt)?;
        fs::create_dir_all(to).map_err(unwritable)?;
        match &head[..] {
            [b'P', b'K', ..] => self.unzip(open()?, to)?,
            [0x1f, 0x8b, ..] => {
                // Headers and skipped entries cost time too, though they are never written.
                let most = self.left.bytes.saturating_add(self.left.files * 2048);
                let mut stream = flate2::read::MultiGzDecoder::new(open()?).take(most);
                self.untar(&mut stream, to)?;
                // The checksum is at the very end.
                io::copy(&mut stream, &mut io::sink()).map_err(corrupt)?;
            }
            _ if head.ends_with(b"ustar") => self.untar(open()?, to)?,
            _ => return Err(Trouble::Bad("is not a zip, tar or tar.gz file".into())),
        }
        let links = std::mem::take(&mut self.links);
        for (path, _) in &links {
            fs::create_dir_all(path.parent().unwrap_or(to)).map_err(unwritable)?;
        }
        for (path, target) in links.into_iter().filter(|(path, _)| path.symlink_metadata().is_err())
        {
            files::symlink(target, path).map_err(unwritable)?;
        }
        Ok(())
    }

    fn unzip(&mut self, source: BufReader<File>, to: &Path) -> Result<(), Trouble> {
        let mut zip = zip::ZipArchive::new(source).map_err(corrupt)?;
        if zip.len() as u64 > self.left.files {
            return Err(self.too_many());
        }
        // Many tools write UTF-8 without saying so; the rest mean the format's old code page.
        let names = zip.file_names_raw().zip(zip.file_names());
        let names = names.map(|(raw, decoded)| {
            str::from_utf8(raw).map(String::from).or_else(|_| decoded.map(String::from))
        });
        for (index, name) in
            names.collect::<Result<Vec<_>, _>>().map_err(corrupt)?.iter().enumerate()
        {
            let name = name.replace('\\', "/");
            let outcome = zip.by_index(index).map_err(corrupt).and_then(|mut entry| {
                let kind = if name.ends_with('/') {
                    Kind::Folder
                } else if entry.is_symlink() {
                    Kind::Link(
                        io::read_to_string(entry.by_ref().take(4096)).map_err(corrupt)?.into(),
                    )
                } else {
                    Kind::File { runnable: entry.unix_mode().is_some_and(|mode| mode & 0o111 != 0) }
                };
                self.add(to, &name, kind, &mut entry)
            });
            self.settle(&name, outcome)?;
        }
        Ok(())
    }

    fn untar(&mut self, source: impl Read, to: &Path) -> Result<(), Trouble> {
        let mut tar = tar::Archive::new(source);
        for entry in tar.entries().map_err(corrupt)? {
            let mut entry = entry.map_err(corrupt)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let target = || {
                String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned()
            };
            let kind = match entry.header().entry_type() {
                tar::EntryType::Directory => Kind::Folder,
                tar::EntryType::Symlink => Kind::Link(target().into()),
                tar::EntryType::Link => Kind::Twin(target()),
                tar::EntryType::Regular
                | tar::EntryType::Continuous
                | tar::EntryType::GNUSparse => Kind::File {
                    runnable: entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0),
                },
                _ => continue,
            };
            let outcome = self.add(to, &name, kind, &mut entry);
            self.settle(&name, outcome)?;
        }
        Ok(())
    }

    fn settle(&mut self, name: &str, outcome: Result<(), Trouble>) -> Result<(), Trouble> {
        match (outcome, &mut self.bad_entries) {
            (Err(Trouble::Bad(reason)), Some(noted))
                if self.left.files > 0 && self.left.bytes > 0 =>
            {
                let parts = name
                    .split('/')
                    .take_while(|&part| part != ".." && part.len() < 256 && !part.contains('\0'));
                let safe = parts
                    .filter(|part| !matches!(*part, "" | ".") && !name.starts_with('/'))
                    .take(DEEPEST_PATH)
                    .collect();
                noted.push((safe, reason));
                Ok(())
            }
            (outcome, _) => outcome,
        }
    }

    fn too_many(&self) -> Trouble {
        Trouble::Bad(format!("holds more than {} files", self.whole.files))
    }

    fn add(
        &mut self,
        to: &Path,
        name: &str,
        kind: Kind,
        source: &mut dyn Read,
    ) -> Result<(), Trouble> {
        let parts = inner_parts(name)?;
        self.left.files = self.left.files.checked_sub(1).ok_or_else(|| self.too_many())?;
        if parts.is_empty() || parts.iter().any(|part| is_litter(part)) {
            return Ok(());
        }
        let path = to.join(parts.join("/"));
        match kind {
            Kind::Folder => fs::create_dir_all(path).map_err(unwritable),
            Kind::File { runnable } => self.write(&path, runnable, source),
            Kind::Link(target) if is_inward_link(&target, parts.len()) => {
                self.links.push((path, target));
                Ok(())
            }
            // As in a folder of sources, a link that leads outside is dropped and costs nothing.
            Kind::Link(_) => Ok(()),
            Kind::Twin(earlier) => match to.join(inner_parts(&earlier)?.join("/")) {
                earlier if earlier == path => Ok(()),
                earlier => self.write(
                    &path,
                    files::is_runnable(&earlier),
                    &mut File::open(&earlier).map_err(corrupt)?,
                ),
            },
        }
    }

    /// Counts the bytes that really come out, whatever the archive declares.
    fn write(&mut self, path: &Path, runnable: bool, source: &mut dyn Read) -> Result<(), Trouble> {
        // A later entry of the same name replaces the earlier one.
        let _ = fs::remove_file(path);
        let mut file = files::create(path, runnable).map_err(unwritable)?;
        let (mut buffer, mut written) = ([0; 1 << 15], 0);
        loop {
            let length = source.read(&mut buffer).map_err(corrupt)?;
            if length == 0 {
                return Ok(());
            }
            written += length as u64;
            self.left.bytes = self.left.bytes.saturating_sub(length as u64);
            if self.left.bytes == 0 || written > LARGEST_FILE {
                let _ = file.set_len(0);
                let limit = if self.left.bytes == 0 { self.whole.bytes } else { LARGEST_FILE };
                return Err(Trouble::Bad(format!("unpacks to more than {}", size(limit))));
            }
            file.write_all(&buffer[..length]).map_err(unwritable)?;
        }
    }
}

fn inner_parts(name: &str) -> Result<Vec<&str>, Trouble> {
    let parts: Vec<&str> = name.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let shown: String = name.chars().take(100).collect();
    if name.starts_with('/') && !parts.is_empty() || parts.contains(&"..") {
        Err(Trouble::Bad(format!("has a path that leads outside it: {shown}")))
    } else if parts.len() > DEEPEST_PATH {
        Err(Trouble::Bad(format!("has a path more than {DEEPEST_PATH} folders deep")))
    } else {
        Ok(parts)
    }
}

//! Unpacks archives that nobody trusts: one file a format, and one that writes what they hold.

mod seven_zip;
mod tar;
mod tree;
mod zip;

pub use tree::{Allowance, Kind, Unpacker};

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use crate::model::Fault;

/// Longer ones first.
const ENDINGS: [&str; 13] = [
    ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".tgz", ".txz", ".tbz2", ".tbz", ".tar", ".zip",
    ".zipx", ".7z", ".rar",
];
/// These may be one compressed file as well as an archive.
const COMPRESSED_ENDINGS: [&str; 4] = [".gz", ".xz", ".bz2", ".zst"];
/// What a decompressor may ask for, in KiB. The strongest usual settings need an eighth of it.
const MOST_DECODER_MEMORY: u32 = 512 << 10;

/// The name without its ending, if it is an archive's.
pub fn stem(name: &str) -> Option<&str> {
    without_ending(name, &ENDINGS).or_else(|| without_ending(name, &COMPRESSED_ENDINGS))
}

/// For a file that has lost its ending.
pub fn starts_like_one(path: &Path) -> bool {
    let head =
        File::open(path).ok().and_then(|mut file| read_head(&mut file).ok()).unwrap_or_default();
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"7z\xbc\xaf") || is_tar(&head)
}

/// Whether the name is like `words.txt.gz`, which is more often data than a project.
pub fn may_be_one_file(name: &str) -> bool {
    without_ending(name, &ENDINGS).is_none()
}

fn without_ending<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    let lower = name.to_ascii_lowercase();
    endings
        .iter()
        .find(|ending| lower.ends_with(*ending))
        .map(|ending| &name[..name.len() - ending.len()])
}

/// Each text completes "The archive NAME".
#[derive(Debug)]
pub enum ArchiveError {
    /// It leads outside itself, or exceeds a limit.
    Refused(String),
    Damaged(String),
    /// It may be sound, but has a password or a format that the grader does not read.
    Unreadable(String),
    Fault(Fault),
}

impl ArchiveError {
    fn damaged(error: impl std::fmt::Display) -> Self {
        Self::Damaged(format!("cannot be read: it is damaged ({error})"))
    }

    fn encrypted() -> Self {
        Self::Unreadable("is encrypted with a password".into())
    }

    fn unsupported(how: impl std::fmt::Display) -> Self {
        Self::Unreadable(format!("is packed in a way that the grader cannot read ({how})"))
    }
}

impl Unpacker {
    /// The format is told from the first bytes, since students rename archives.
    pub fn unpack(&mut self, archive: &Path, to: &Path) -> Result<(), ArchiveError> {
        let open = || {
            let opening = Fault::while_trying(format!("read {}", archive.display()));
            File::open(archive)
                .map(BufReader::new)
                .map_err(|error| ArchiveError::Fault(opening(error)))
        };
        let head = read_head(&mut open()?)?;
        self.begin(to)?;
        let name = archive.file_name().unwrap_or_default().to_string_lossy();
        let name = stem(&name).unwrap_or("file");
        match &head[..] {
            [b'P', b'K', ..] => zip::unpack(open()?, self)?,
            [b'7', b'z', 0xbc, 0xaf, ..] => seven_zip::unpack(open()?, self)?,
            [0x1f, 0x8b, ..] => {
                self.unpack_stream(flate2::read::MultiGzDecoder::new(open()?), name)?
            }
            [b'B', b'Z', b'h', ..] => {
                self.unpack_stream(bzip2::read::MultiBzDecoder::new(open()?), name)?
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                self.unpack_stream(
                    lzma_rust2::XzReader::new_mem_limit(open()?, true, MOST_DECODER_MEMORY),
                    name,
                )?;
            }
            _ if is_tar(&head) => tar::unpack(open()?, self)?,
            [] => return Err(ArchiveError::Damaged("is empty".into())),
            other => {
                let what = match other {
                    [b'R', b'a', b'r', b'!', ..] => "a RAR file, ",
                    [0x28, 0xb5, 0x2f, 0xfd, ..] => "a Zstandard file, ",
                    _ => "",
                };
                return Err(ArchiveError::Unreadable(format!(
                    "is {what}not a zip, 7z or tar file"
                )));
            }
        }
        self.finish()
    }

    /// A compressed tar, or else one compressed file, which gets `name`.
    fn unpack_stream(&mut self, mut stream: impl Read, name: &str) -> Result<(), ArchiveError> {
        let head = read_head(&mut stream)?;
        let mut whole = head.as_slice().chain(stream);
        if !is_tar(&head) {
            return self.add(name, Kind::File { runnable: false }, &mut whole);
        }
        tar::unpack(&mut whole, self)?;
        // The checksum is at the very end.
        self.pass_over(&mut whole)
    }
}

fn read_head(source: &mut impl Read) -> Result<Vec<u8>, ArchiveError> {
    let mut head = Vec::new();
    source.take(262).read_to_end(&mut head).map_err(reading)?;
    Ok(head)
}

fn is_tar(head: &[u8]) -> bool {
    head.get(257..) == Some(b"ustar")
}

fn reading(error: io::Error) -> ArchiveError {
    match error.kind() {
        io::ErrorKind::OutOfMemory | io::ErrorKind::Unsupported => ArchiveError::unsupported(error),
        _ => ArchiveError::damaged(error),
    }
}

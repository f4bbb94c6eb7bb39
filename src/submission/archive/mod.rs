//! Unpacks archives that nobody trusts: one file a format, and one that writes what they hold.

mod seven_zip;
mod tar;
mod tree;
mod zip;

pub use tree::{Allowance, MemberKind, Unpacker};

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use infer::archive as sniff;

use crate::model::Fault;
use crate::sys::files;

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
    sniff::is_zip(&head) || sniff::is_7z(&head) || sniff::is_tar(&head)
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

    fn of_another_kind(head: &[u8]) -> Self {
        let what = match head {
            [] => return Self::Damaged("is empty".into()),
            _ if sniff::is_rar(head) => "a RAR file, ",
            _ if sniff::is_zst(head) => "a Zstandard file, ",
            _ => "",
        };
        Self::Unreadable(format!("is {what}not a zip, 7z or tar file"))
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
        if sniff::is_zip(&head) {
            zip::unpack(open()?, self)?;
        } else if sniff::is_7z(&head) {
            seven_zip::unpack(open()?, self)?;
        } else if sniff::is_gz(&head) {
            self.unpack_stream(flate2::read::MultiGzDecoder::new(open()?), name)?;
        } else if sniff::is_bz2(&head) {
            self.unpack_stream(bzip2::read::MultiBzDecoder::new(open()?), name)?;
        } else if sniff::is_xz(&head) {
            let stream = lzma_rust2::XzReader::new_mem_limit(open()?, true, MOST_DECODER_MEMORY);
            self.unpack_stream(stream, name)?;
        } else if sniff::is_tar(&head) {
            tar::unpack(open()?, self)?;
        } else {
            return Err(ArchiveError::of_another_kind(&head));
        }
        self.finish()
    }

    /// A compressed tar, or else one compressed file, which gets `name`.
    fn unpack_stream(&mut self, mut stream: impl Read, name: &str) -> Result<(), ArchiveError> {
        let head = read_head(&mut stream)?;
        let mut whole = head.as_slice().chain(stream);
        if !sniff::is_tar(&head) {
            return self.add(name, MemberKind::File { runnable: false }, &mut whole);
        }
        tar::unpack(&mut whole, self)?;
        // The checksum is at the very end.
        self.pass_over(&mut whole)
    }
}

fn read_head(source: &mut impl Read) -> Result<Vec<u8>, ArchiveError> {
    files::read_at_most(source, 262).map_err(reading)
}

fn reading(error: io::Error) -> ArchiveError {
    match error.kind() {
        io::ErrorKind::OutOfMemory | io::ErrorKind::Unsupported => ArchiveError::unsupported(error),
        _ => ArchiveError::damaged(error),
    }
}

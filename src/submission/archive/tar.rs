//! Tar streams.

use std::cell::Cell;
use std::io::{self, Read};

use tar::EntryType;

use super::tree::{MemberKind, Unpacker};
use super::{ArchiveError, reading};

/// The tar crate holds an entry's name and attributes in memory, whatever their size.
const LARGEST_HEADERS: u64 = 1 << 20;

/// Gives no more than `left`, which can be set while the reader is lent out.
struct Rationed<'a, R> {
    source: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.by_ref().take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - length as u64);
        Ok(length)
    }
}

pub fn unpack(source: impl Read, unpacker: &mut Unpacker) -> Result<(), ArchiveError> {
    let left = Cell::new(0);
    let mut tar = tar::Archive::new(Rationed { source, left: &left });
    let mut entries = tar.entries().map_err(reading)?;
    loop {
        left.set(LARGEST_HEADERS);
        let next = entries.next();
        if left.replace(u64::MAX) == 0 {
            return Err(ArchiveError::Refused("has an entry whose name is too long".into()));
        }
        let Some(mut entry) = next.transpose().map_err(reading)? else { return Ok(()) };
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target =
            || String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        let kind = match entry.header().entry_type() {
            EntryType::Directory => MemberKind::Folder,
            EntryType::Symlink => MemberKind::Link(target().into()),
            EntryType::Link => MemberKind::Twin(target()),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => MemberKind::File {
                runnable: entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0),
            },
            _ => MemberKind::Other,
        };
        unpacker.note_names([name.as_str()]);
        let outcome = unpacker.add(&name, kind, &mut entry);
        unpacker.tolerate(&name, outcome)?;
        unpacker.pass_over(&mut entry)?;
    }
}

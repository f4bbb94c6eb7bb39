//! 7z files.

use std::io::{self, Read, Seek};

use sevenz_rust2::{ArchiveEntry, ArchiveReader, Error, Password};

use super::tree::{MemberKind, Unpacker};
use super::{ArchiveError, MOST_DECODER_MEMORY};

pub fn unpack(source: impl Read + Seek, unpacker: &mut Unpacker) -> Result<(), ArchiveError> {
    let mut reader = ArchiveReader::new_with_memory_limit(
        source,
        Password::empty(),
        MOST_DECODER_MEMORY as usize,
    )
    .map_err(error_of)?;
    // Students are already unpacked side by side.
    reader.set_thread_count(1);
    unpacker.note_names(reader.archive().files.iter().map(|entry| entry.name.as_str()));
    let mut outcome = Ok(());
    let walked = reader.for_each_entries(|entry, content| {
        if outcome.is_ok() {
            outcome = add(entry, content, unpacker);
        }
        Ok(outcome.is_ok())
    });
    outcome.and(walked.map_err(error_of))
}

fn add(
    entry: &ArchiveEntry,
    content: &mut dyn Read,
    unpacker: &mut Unpacker,
) -> Result<(), ArchiveError> {
    const HAS_UNIX_MODE: u32 = 0x8000;
    const LINK: u32 = 0o120_000;
    let mode = if entry.windows_attributes & HAS_UNIX_MODE == 0 {
        0
    } else {
        entry.windows_attributes >> 16
    };
    let kind = if entry.is_directory {
        MemberKind::Folder
    } else if mode & 0o170_000 == LINK {
        MemberKind::Link(
            io::read_to_string(content.take(4096)).map_err(ArchiveError::damaged)?.into(),
        )
    } else {
        MemberKind::File { runnable: mode & 0o111 != 0 }
    };
    let name = entry.name.replace('\\', "/");
    let outcome = unpacker.add(&name, kind, content);
    unpacker.tolerate(&name, outcome)?;
    // The entries share one stream, so the next starts where this one ends.
    unpacker.pass_over(content)
}

fn error_of(error: Error) -> ArchiveError {
    match error {
        Error::PasswordRequired | Error::MaybeBadPassword(_) => ArchiveError::encrypted(),
        Error::UnsupportedCompressionMethod(method) if method.contains("AES") => {
            ArchiveError::encrypted()
        }
        Error::UnsupportedCompressionMethod(_)
        | Error::UnsupportedVersion { .. }
        | Error::Unsupported(_)
        | Error::ExternalUnsupported
        | Error::MaxMemLimited { .. } => ArchiveError::unsupported(error),
        _ => ArchiveError::damaged(error),
    }
}

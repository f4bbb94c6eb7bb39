//! Zip files.

use std::io::{self, Read, Seek};

use zip::ZipArchive;
use zip::result::ZipError;

use super::ArchiveError;
use super::tree::{MemberKind, Unpacker};
use crate::model::Text;

pub fn unpack(source: impl Read + Seek, unpacker: &mut Unpacker) -> Result<(), ArchiveError> {
    let mut zip = ZipArchive::new(source).map_err(error_of)?;
    let names = names(&zip, unpacker)?;
    unpacker.note_names(names.iter().map(String::as_str));
    for (index, name) in names.iter().enumerate() {
        if unpacker.is_unwanted(name) {
            continue;
        }
        let outcome = zip.by_index(index).map_err(error_of).and_then(|mut entry| {
            let kind = if name.ends_with('/') {
                MemberKind::Folder
            } else if entry.is_symlink() {
                MemberKind::Link(
                    io::read_to_string(entry.by_ref().take(4096))
                        .map_err(ArchiveError::damaged)?
                        .into(),
                )
            } else {
                MemberKind::File {
                    runnable: entry.unix_mode().is_some_and(|mode| mode & 0o111 != 0),
                }
            };
            unpacker.add(name, kind, &mut entry)
        });
        unpacker.tolerate(name, outcome)?;
    }
    Ok(())
}

/// Many tools write UTF-8 without saying so. The rest use their machine's code page, which the
/// format takes to be the old American one, though it is another in East Asia and Russia.
fn names(
    zip: &ZipArchive<impl Read + Seek>,
    unpacker: &mut Unpacker,
) -> Result<Vec<String>, ArchiveError> {
    let legacy: Vec<&[u8]> =
        zip.file_names_raw().filter(|raw| str::from_utf8(raw).is_err()).collect();
    let guess = Text::decode(&legacy.join(&b'\n')).encoding;
    let guess =
        if !guess.is_single_byte() || guess == encoding_rs::IBM866 { Some(guess) } else { None };
    if !legacy.is_empty() {
        unpacker.names_encoding = Some(guess.map_or("code page 437", |guess| guess.name()));
    }
    let name = |(raw, standard): (&[u8], Result<_, _>)| {
        let name: String = match (str::from_utf8(raw), guess) {
            (Ok(name), _) => name.into(),
            (_, Some(guess)) => guess.decode(raw).0.into(),
            (_, None) => standard.map(String::from).map_err(ArchiveError::damaged)?,
        };
        Ok(name.replace('\\', "/"))
    };
    zip.file_names_raw().zip(zip.file_names()).map(name).collect()
}

fn error_of(error: ZipError) -> ArchiveError {
    match error {
        ZipError::InvalidPassword => ArchiveError::encrypted(),
        ZipError::UnsupportedArchive(why)
            if why == ZipError::PASSWORD_REQUIRED || why.contains("AES") =>
        {
            ArchiveError::encrypted()
        }
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            ArchiveError::unsupported(error)
        }
        _ => ArchiveError::damaged(error),
    }
}

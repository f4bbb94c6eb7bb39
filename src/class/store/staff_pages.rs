//! Each student's page for staff. These are written last, since each links to its neighbours.

use std::path::Path;
use std::{fs, io};

use super::{Store, remove_drafts};
use crate::model::{Class, CommandError, HashedFile, SOURCES_FOLDER, STAFF_PAGE, size};
use crate::report::html::sources::SourceFile;
use crate::report::html::staff::{self, Dossier, Seat};
use crate::sys::files;

/// A page's stamp lies within this many bytes of its start.
const HEAD_SIZE: u64 = 512;
/// How much source a page lists. A browser is slow to lay out much more.
const SOURCE_ROOM: u64 = 512 << 10;

impl Store {
    /// One student at a time, and only the pages that would change.
    pub fn save_staff_pages(&self, class: &Class) -> Result<(), CommandError> {
        Seat::all(class).try_for_each(|seat| self.save_staff_page(&seat))
    }

    pub fn save_staff_page(&self, seat: &Seat) -> Result<(), CommandError> {
        let id = &seat.row.student.id;
        let folder = self.student_folder(id);
        let stamp = stamp(seat);
        if has_stamp(&folder.join(STAFF_PAGE), &stamp) {
            return Ok(());
        }
        let report = self.result(id)?;
        let record = report.as_ref().and_then(|report| report.student.as_ref()?.record.as_ref());
        let listed = record.map_or(&[][..], |record| &record.sources);
        let sources =
            listed_sources(listed, |path| fs::read(folder.join(SOURCES_FOLDER).join(path)));
        let history = report.iter().flat_map(|it| &it.student).map(|it| &*it.history).next();
        let dossier = Dossier {
            report: report.as_ref(),
            sources: &sources,
            history: history.unwrap_or_default(),
            stamp: &stamp,
        };
        remove_drafts(&folder);
        self.write(folder.join(STAFF_PAGE), staff::render(seat, &dossier).as_bytes())?;
        Ok(())
    }
}

/// The smallest files get the room first, so that a large data file does not crowd out the code.
pub fn listed_sources(
    listed: &[HashedFile],
    read: impl Fn(&str) -> io::Result<Vec<u8>>,
) -> Vec<SourceFile> {
    let mut smallest_first: Vec<&HashedFile> = listed.iter().collect();
    smallest_first.sort_by_key(|file| file.bytes);
    let (mut sources, mut used) = (Vec::new(), 0_u64);
    for HashedFile { path, bytes, .. } in smallest_first {
        used = used.saturating_add(*bytes);
        let text = if used > SOURCE_ROOM {
            Err(format!("{}, too much for this page. It is in {SOURCES_FOLDER}/.", size(*bytes)))
        } else {
            read(path).map_err(|error| format!("Its copy cannot be read: {error}."))
        };
        sources.push(SourceFile { path: path.clone(), text });
    }
    sources.sort_by(|one, other| one.path.cmp(&other.path));
    sources
}

/// A digest of what the page takes from the class. A new result needs none: saving it removes the page.
fn stamp(seat: &Seat) -> String {
    let mut digest = blake3::Hasher::new();
    digest.update(env!("CARGO_PKG_VERSION").as_bytes());
    digest.update(seat.particulars().as_bytes());
    digest.finalize().to_string()
}

fn has_stamp(page: &Path, stamp: &str) -> bool {
    files::head(page, HEAD_SIZE)
        .is_ok_and(|head| memchr::memmem::find(&head, stamp.as_bytes()).is_some())
}

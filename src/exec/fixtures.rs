//! Puts a case's or a build's files, folders and links in place.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use crate::files::sources;
use crate::model::Fault;
use crate::model::Fixture;
use crate::sys::files;

/// Unless the folder `is_empty`, each takes the place of what is there, and a folder is added to.
pub fn place_fixtures(
    folder: &Path,
    fixtures: &BTreeMap<String, Fixture>,
    is_empty: bool,
) -> Result<(), Fault> {
    let failing = |name| Fault::while_trying(format!("write {name}"));
    for (name, fixture) in fixtures {
        let path = match is_empty {
            true => Ok(folder.join(name)),
            false => sources::make_room(folder, name, matches!(fixture, Fixture::Folder { .. })),
        };
        path.and_then(|path| make(&path, fixture)).map_err(failing(name))?;
    }
    // The innermost first, as a folder's mode may shut the grader out too.
    for (name, mode) in
        fixtures.iter().rev().filter_map(|(name, fixture)| Some((name, fixture.mode()?)))
    {
        files::set_mode(&folder.join(name), mode).map_err(failing(name))?;
    }
    Ok(())
}

fn make(path: &Path, fixture: &Fixture) -> io::Result<()> {
    match fixture {
        Fixture::File { content, .. } => sources::write(path, content),
        Fixture::Folder { .. } => fs::create_dir_all(path),
        Fixture::Link(target) => path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| files::symlink(target, path)),
    }
}

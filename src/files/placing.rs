//! Puts a case's or a build's files, folders and links in place.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::listing::file_within;
use crate::model::{Content, Fault, Fixture, with_plain_line_ends};
use crate::sys::files;

/// Unless the folder `is_empty`, each takes the place of what is there, and a folder is added to.
pub fn place_fixtures(
    folder: &Path,
    fixtures: &BTreeMap<String, Fixture>,
    is_empty: bool,
) -> Result<(), Fault> {
    let failing = |name| Fault::while_trying(format!("write {name}"));
    for (name, fixture) in fixtures {
        let path = if is_empty {
            Ok(folder.join(name))
        } else {
            make_room(folder, name, matches!(fixture, Fixture::Folder { .. }))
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

/// The files in `folder` that these would take the place of, and that say something else.
pub fn would_replace(folder: &Path, fixtures: &BTreeMap<String, Fixture>) -> Vec<String> {
    let differs = |name: &String, content: &Content| {
        let Some(own) = file_within(folder, &folder.join(name)) else { return false };
        let theirs = content.bytes();
        // With CRLF it is at most twice as long.
        files::head(&own, 2 * theirs.len() as u64 + 1)
            .is_ok_and(|own| with_plain_line_ends(&own) != with_plain_line_ends(&theirs))
    };
    let replaced =
        fixtures.iter().filter(|(name, it)| it.content().is_some_and(|it| differs(name, it)));
    replaced.map(|(name, _)| name.clone()).collect()
}

fn make(path: &Path, fixture: &Fixture) -> io::Result<()> {
    match fixture {
        Fixture::File { content, .. } => write(path, content),
        Fixture::Folder { .. } => fs::create_dir_all(path),
        Fixture::Link(target) => path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| files::symlink(target, path)),
    }
}

/// Writes a file in place of whatever is at `name`, without following a link on the way.
pub fn overlay(project: &Path, name: &str, content: &Content) -> io::Result<()> {
    write(&make_room(project, name, false)?, content)
}

/// Removes what stands in the way of `name`, and returns its path.
fn make_room(project: &Path, name: &str, keeps_a_folder: bool) -> io::Result<PathBuf> {
    let mut path = project.to_owned();
    let mut parts = name.split('/').peekable();
    while let Some(part) = parts.next() {
        path.push(part);
        match fs::symlink_metadata(&path) {
            Ok(found) if !found.is_dir() => fs::remove_file(&path)?,
            Ok(_) if parts.peek().is_none() && !keeps_a_folder => files::remove_folder(&path)?,
            _ => {}
        }
    }
    Ok(path)
}

fn write(path: &Path, content: &Content) -> io::Result<()> {
    io::Write::write_all(&mut files::create(path, content.is_runnable())?, &content.bytes())
}

//! `files`: the files, folders and links that a case or a build starts with.

use std::collections::BTreeMap;
use std::fs;

use walkdir::WalkDir;

use super::content::{self, inner_path, side_file_at};
use super::context::NamedPath;
use super::node::Node;
use super::shapes;
use super::source::resolve;
use crate::model::{Content, Fixture};
use crate::sys::files;

const FORMS: [&str; 5] = ["text", "file", "parts", "dir", "link"];
const MOST_IN_A_FOLDER: usize = 20_000;

type Fixtures = BTreeMap<String, Fixture>;

/// Adds a `files` table to those inherited.
pub fn add_all(files: &mut Fixtures, node: Option<Node>) {
    for entry in node.iter().flat_map(Node::entries) {
        let Some((name, fixture)) = inner_path(&entry, entry.key).zip(read(&entry)) else {
            continue;
        };
        if matches!(files.get(&name), Some(Fixture::Folder { .. })) {
            files.retain(|other, _| {
                !other.strip_prefix(&name).is_some_and(|rest| rest.starts_with('/'))
            });
        }
        add(files, &entry, name.clone(), fixture);
        // `dir = true` is an empty folder, which git could not keep.
        if let Some(folder) =
            entry.peek("dir").filter(|folder| folder.value().as_bool() != Some(true))
        {
            add_contents(files, &folder, &name);
        }
    }
}

pub fn add(files: &mut Fixtures, entry: &Node, name: String, fixture: Fixture) {
    let is_no_folder = |fixture: &Fixture| !matches!(fixture, Fixture::Folder { .. });
    let as_folder = format!("{name}/");
    let below = files
        .range(as_folder.clone()..)
        .next()
        .filter(|(other, _)| other.starts_with(&as_folder) && is_no_folder(&fixture));
    let above = name
        .match_indices('/')
        .filter_map(|(at, _)| files.get_key_value(&name[..at]))
        .find(|(_, other)| is_no_folder(other));
    if let Some((other, _)) = below.or(above) {
        entry.complain(
            format!("{name:?} and {other:?} need one name to be both a file and a folder"),
            "rename one",
        );
    }
    files.insert(name, fixture);
}

fn read(node: &Node) -> Option<Fixture> {
    if !node.value().is_table() {
        return content::read(node).map(Fixture::file);
    }
    let table = node.table(&shapes::FIXTURE)?;
    let (mode, form) = (table.read("mode", mode), table.one_of(&FORMS)?);
    Some(match form.key {
        "link" if mode.is_some() => return form.refuse("a link has no mode", "remove `mode`"),
        "link" if form.text()?.is_empty() => {
            return form.mistyped("the path that the link leads to");
        }
        "link" => Fixture::Link(form.word()?),
        "dir" => Fixture::Folder { mode },
        "text" => Fixture::File { content: Content::plain(form.text()?.as_bytes()), mode },
        _ => Fixture::File { content: content::of_form(&form)?, mode },
    })
}

fn mode(node: &Node) -> Option<u32> {
    let digits = node.value().as_str().filter(|text| matches!(text.len(), 3 | 4));
    let mode =
        digits.and_then(|text| u32::from_str_radix(text, 8).ok()).filter(|&mode| mode <= 0o777);
    mode.or_else(|| node.mistyped("three octal digits in quotes, such as \"644\""))
}

/// Everything below the folder that `node` names goes below `name`.
fn add_contents(files: &mut Fixtures, node: &Node, name: &str) -> Option<()> {
    let (source, path) = (node.file.context.source, resolve(node.file.path, &node.word()?));
    let Some(top) = source.folder().map(|folder| folder.join(&path)).filter(|top| top.is_dir())
    else {
        return node.refuse(
            format!("there is no folder {}", source.describe(&path)),
            "paths are relative to the file that names them",
        );
    };
    node.file.context.named_paths.borrow_mut().insert(path.clone());
    node.stands_for(NamedPath::Folder { path: path.clone(), work_name: name.into() });
    node.file.context.fixture_folders.borrow_mut().insert(path.clone());
    let unreadable = |reason: String| {
        node.complain(
            format!("cannot read {}: {reason}", source.describe(&path)),
            "mend the folder, or name another",
        )
    };
    for (count, entry) in WalkDir::new(&top).min_depth(1).into_iter().enumerate() {
        let entry = entry.map_err(|error| unreadable(error.to_string())).ok()?;
        let inner = entry.path().strip_prefix(&top).ok()?.to_str().or_else(|| {
            unreadable(format!("the name {:?} is not UTF-8", entry.file_name()));
            None
        })?;
        if count == MOST_IN_A_FOLDER {
            unreadable(format!("it holds more than {MOST_IN_A_FOLDER} files"));
            return None;
        }
        let mode = fs::symlink_metadata(entry.path()).ok().map(|found| files::mode(&found));
        let fixture = if entry.path_is_symlink() {
            Fixture::Link(
                fs::read_link(entry.path())
                    .map_err(|error| unreadable(error.to_string()))
                    .ok()?
                    .to_string_lossy()
                    .into(),
            )
        } else if entry.file_type().is_dir() {
            Fixture::Folder { mode }
        } else {
            let (_, bytes, runnable) = side_file_at(
                node,
                std::path::Path::new(&path).join(inner).to_string_lossy().into(),
                false,
            )?;
            Fixture::File { content: Content::Bytes { bytes, runnable }, mode }
        };
        add(files, node, format!("{name}/{inner}"), fixture);
    }
    Some(())
}

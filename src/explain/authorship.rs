//! Which files of a build are the student's. It may have copied staff's anywhere, or into theirs, so
//! only what was handed in, or what the grader made of that, is evidence.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use crate::exec::Provenance;
use crate::files::{file_within, own_files};
use crate::model::{Fixture, Text};
use crate::sys::files;

pub const LARGEST_FILE: u64 = 1 << 20;

/// Without what changes when a source is recoded for its build.
fn letters(text: &str) -> Vec<u8> {
    text.bytes().filter(u8::is_ascii_graphic).collect()
}

fn read(root: &Path, path: &Path) -> Option<String> {
    Some(Text::of_file(&files::head(&file_within(root, path)?, LARGEST_FILE).ok()?))
}

/// As `sed -i` leaves a file: each line where it was, and most of them the same.
fn has_the_lines_of(built: &str, original: &str) -> bool {
    let (count, pairs) = (original.lines().count(), built.lines().zip(original.lines()));
    let same = pairs.filter(|(one, other)| letters(one) == letters(other)).count();
    built.lines().count() == count && 2 * same >= count
}

/// Of those `built` files, which lie under `root`, each that is the student's, with the text to quote.
pub fn own_texts(
    Provenance { site, recipe, .. }: &Provenance,
    root: &Path,
    built: &BTreeSet<String>,
) -> HashMap<String, String> {
    let sources = files::resolve(&site.sources);
    let digest = |text: &str| blake3::hash(&letters(text));
    let handed_in = own_files(&sources).filter_map(|entry| read(&sources, entry.path()));
    let made =
        recipe.files.values().filter_map(Fixture::content).map(|it| Text::of_file(&it.bytes()));
    let known: HashSet<blake3::Hash> = handed_in.chain(made).map(|text| digest(&text)).collect();
    let own = |name: &String| {
        let text = read(root, &root.join(name))?;
        if known.contains(&digest(&text)) {
            return Some((name.clone(), text));
        }
        let original = read(&sources, &sources.join(name))?;
        if has_the_lines_of(&text, &original) { Some((name.clone(), original)) } else { None }
    };
    built.iter().filter_map(own).collect()
}

//! Holds the code to `docs/architecture.md`: who may use whom, and that one name means one type.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use source::{Crate, ModulePath};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

fn grader() -> Crate {
    Crate::read(&Path::new(REPOSITORY).join("src"))
}

/// Each room of the page's table, with those that it may use.
fn rooms(page: &str) -> BTreeMap<String, Vec<String>> {
    let mut rooms = BTreeMap::new();
    for row in page.lines().filter(|line| line.starts_with("| `src/")) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let may_use: Vec<String> = match cells[3] {
            "The above" => rooms.keys().cloned().collect(),
            named => named.split(", ").map(String::from).collect(),
        };
        for room in cells[1].split(", ") {
            rooms.insert(room.trim_matches('`').replacen("src/", "", 1), may_use.clone());
        }
    }
    rooms
}

fn trespasses(code: &Crate, rooms: &BTreeMap<String, Vec<String>>) -> BTreeSet<String> {
    let room_of = |path: &[String]| {
        let mut folders = (1..=path.len()).rev().map(|depth| path[..depth].join("/"));
        folders.find(|folder| rooms.contains_key(folder))
    };
    let mut found = BTreeSet::new();
    for (file, module) in &code.0 {
        let Some(own) = room_of(file) else {
            found.insert(format!("{} is in no room", file.join("/")));
            continue;
        };
        for used in module.paths.iter().filter_map(|path| room_of(path)) {
            if used != own && !rooms[&own].contains(&used) {
                found.insert(format!("{} uses {used}", file.join("/")));
            }
        }
    }
    for room in rooms.keys() {
        if !code.0.keys().any(|file| file.join("/") == *room) {
            found.insert(format!("{room} does not exist"));
        }
    }
    found
}

/// Among the files and folders that lie side by side, those that lead back to themselves.
/// A folder's `mod.rs` is its door, and takes no part.
fn circles(code: &Crate) -> BTreeSet<String> {
    let mut uses: BTreeMap<ModulePath, BTreeSet<ModulePath>> = BTreeMap::new();
    for (file, module) in &code.0 {
        for home in module.paths.iter().map(|path| code.home_of(path)) {
            if let Some(fork) = file.iter().zip(&home).position(|(ours, theirs)| ours != theirs) {
                uses.entry(file[..=fork].into()).or_default().insert(home[..=fork].into());
            }
        }
    }
    let mut found = BTreeSet::new();
    for start in uses.keys() {
        let mut seen = BTreeSet::new();
        let mut trails = std::collections::VecDeque::from([vec![start]]);
        while let Some(trail) = trails.pop_front() {
            let next = uses.get(*trail.last().unwrap());
            if next.is_some_and(|next| next.contains(start)) {
                let mut names: Vec<String> = trail.iter().map(|file| file.join("/")).collect();
                let first = (0..names.len()).min_by_key(|&at| &names[at]).unwrap();
                names.rotate_left(first);
                found.insert(names.join(" → "));
                break;
            }
            let unseen = next.into_iter().flatten().filter(|&file| seen.insert(file));
            trails.extend(unseen.map(|file| [&trail[..], &[file]].concat()));
        }
    }
    found
}

fn namesakes(code: &Crate) -> BTreeSet<String> {
    let mut homes: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (file, module) in &code.0 {
        for name in &module.types {
            homes.entry(name).or_default().push(file.join("/"));
        }
    }
    // Only one engine is ever compiled, and the two must give the same names.
    let are_twins = |files: &[String]| matches!(files, [one, other] if one.starts_with("sys/linux/") && other.starts_with("sys/portable/"));
    homes.retain(|_, files| files.len() > 1 && !are_twins(files));
    homes.iter().map(|(name, files)| format!("{name}: {}", files.join(", "))).collect()
}

#[track_caller]
fn assert_found(found: BTreeSet<String>, expected: &[&str]) {
    let found: Vec<String> = found.into_iter().collect();
    assert!(found == expected, "found:\n{}", found.join("\n"));
}

#[test]
fn imports_go_the_way_the_architecture_page_says() {
    let page = std::fs::read_to_string(format!("{REPOSITORY}/docs/architecture.md")).unwrap();
    assert_found(trespasses(&grader(), &rooms(&page)), &[]);
}

#[test]
fn no_imports_go_round_in_a_circle() {
    assert_found(circles(&grader()), &[]);
}

#[test]
fn one_name_means_one_type() {
    assert_found(namesakes(&grader()), &[]);
}

#[test]
fn a_trespass_is_seen_however_it_is_written() {
    let page =
        "| `src/low` | | |\n| `src/high/part` | | low |\n| `src/high`, `src/gone` | | The above |";
    let code = Crate::of([
        ("low/mod.rs", "// crate::high in a comment is no import."),
        ("low/braces.rs", "use crate::{low::Thing, high::{self, Other}};"),
        ("low/inline.rs", "fn f() { println!(\"{}\", super::super::high::part::NAME); }"),
        ("high/mod.rs", "mod part; use part::NAME; use crate::low;"),
        ("high/part/mod.rs", "use super::Other;"),
        ("stray.rs", ""),
    ]);
    let expected = [
        "gone does not exist",
        "high/part uses high",
        "low/braces uses high",
        "low/inline uses high/part",
        "stray is in no room",
    ];
    assert_found(trespasses(&code, &rooms(page)), &expected);
}

#[test]
fn a_circle_is_seen_through_exports_folders_and_third_files() {
    let code = Crate::of([
        ("room/mod.rs", "mod a; mod b; mod c; mod d; pub use b::{Other, Thing};"),
        ("room/a.rs", "use super::Thing; mod tests { use super::*; }"),
        ("room/b.rs", "fn f(x: crate::room::c::Deep) {}"),
        ("room/c/mod.rs", "mod inner; pub use inner::Deep;"),
        ("room/c/inner.rs", "use crate::room::a;"),
        ("room/d.rs", "use super::a;"),
    ]);
    assert_found(circles(&code), &["room/a → room/b → room/c"]);
}

#[test]
fn a_namesake_is_seen_but_an_associated_type_is_none() {
    let code = Crate::of([
        ("a.rs", "pub struct Place; impl FromStr for Place { type Err = (); }"),
        ("b.rs", "type Place = u8; enum Other {} impl FromStr for Other { type Err = (); }"),
    ]);
    assert_found(namesakes(&code), &["Place: a, b"]);
}

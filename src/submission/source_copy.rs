//! The copy of a submission's sources that the output folder keeps.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::checksum::{self, handed_in};
use crate::files::name_of;
use crate::model::{Fault, HashedFile, Language, is_header};
use crate::sys::files;

const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_COPY: u64 = 4 << 20;
const MOST_FILES: usize = 1000;
const LONGEST_PATH: usize = 1000;
/// What Cargo and CMake leave in the folders that they build in.
const BUILD_FOLDER_MARKS: [&str; 2] = ["CACHEDIR.TAG", "CMakeCache.txt"];

#[derive(Default)]
pub struct SourceCopy {
    /// By path.
    files: BTreeMap<String, Vec<u8>>,
    /// How many more there were than fit.
    pub left_out: usize,
}

impl SourceCopy {
    /// The text files at or below `root`. Code goes first, so that data cannot crowd it out.
    pub fn of(root: &Path, hidden: &[PathBuf]) -> Self {
        let mut found = handed_in(root, hidden);
        leave_out_products(&mut found);
        found.sort_by_key(|(_, inner)| !is_code(inner));
        let (mut copy, mut room) = (Self::default(), LARGEST_COPY);
        for (path, inner) in found {
            let length = path.metadata().map_or(0, |found| found.len());
            let fits = length <= LARGEST_FILE.min(room) && copy.files.len() < MOST_FILES;
            let name = inner.to_str().filter(|name| fits && name.len() <= LONGEST_PATH);
            match name.map(|name| (name, fs::read(&path))) {
                Some((name, Ok(bytes))) if is_text(&bytes) => {
                    room -= length;
                    copy.files.insert(name.into(), bytes);
                }
                Some((_, Ok(_))) => {}
                _ if starts_as_text(&path) => copy.left_out += 1,
                _ => {}
            }
        }
        copy
    }

    /// `None` if the folder no longer holds what the record lists.
    pub fn load(folder: &Path, listed: &[HashedFile]) -> Option<Self> {
        let copy = if folder.is_dir() { Self::of(folder, &[]) } else { Self::default() };
        if copy.hashes() == listed { Some(copy) } else { None }
    }

    /// As one file, which is quicker to keep than a folder.
    pub fn packed(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.files).expect("plain data")
    }

    /// `None` unless it holds what the record lists.
    pub fn unpacked(bytes: &[u8], listed: &[HashedFile]) -> Option<Self> {
        let copy = Self { files: postcard::from_bytes(bytes).ok()?, left_out: 0 };
        let is_inside = |path: &String| {
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        if copy.hashes() == listed && copy.files.keys().all(is_inside) { Some(copy) } else { None }
    }

    /// The paths of what git keeps elsewhere, and is not here: large files, and submodules.
    pub fn kept_elsewhere(&self) -> Vec<String> {
        let mut absent = Vec::new();
        for (path, bytes) in self.files() {
            if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
                absent.push(path.to_owned());
            } else if let Some(folder) = path.strip_suffix(".gitmodules") {
                let text = String::from_utf8_lossy(bytes);
                let settings = text.lines().filter_map(|line| line.split_once('='));
                for (_, inner) in settings.filter(|(key, _)| key.trim() == "path") {
                    let module = format!("{folder}{}", inner.trim());
                    let mut below = self.files.range(format!("{module}/")..);
                    if below.next().is_none_or(|(it, _)| !Path::new(it).starts_with(&module)) {
                        absent.push(module);
                    }
                }
            }
        }
        absent
    }

    pub fn hashes(&self) -> Vec<HashedFile> {
        self.files().map(|(path, bytes)| checksum::of_bytes(path, bytes)).collect()
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(Vec::as_slice)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }

    /// Replaces the folder as a whole, unless it holds this already.
    pub fn save(&self, place: &Path) -> Result<(), Fault> {
        if place.is_dir() && Self::of(place, &[]).files == self.files {
            return Ok(());
        }
        self.replace(place).map_err(Fault::while_trying(format!("write {}", place.display())))
    }

    fn replace(&self, place: &Path) -> io::Result<()> {
        let draft = place.with_file_name(format!("{}{}", files::DRAFT_PREFIX, name_of(place)));
        if draft.exists() {
            files::remove_folder(&draft)?;
        }
        fs::create_dir_all(&draft)?;
        self.write_into(&draft)?;
        files::replace_folder(&draft, place)
    }

    pub fn write_into(&self, folder: &Path) -> io::Result<()> {
        for (path, bytes) in self.files() {
            files::create(&folder.join(path), false)?.write_all(bytes)?;
        }
        Ok(())
    }
}

/// Those that are text. The others are known by their bytes.
fn leave_out_products(found: &mut Vec<(PathBuf, PathBuf)>) {
    let marks = found.iter().map(|(_, inner)| inner);
    let marks = marks.filter(|inner| BUILD_FOLDER_MARKS.iter().any(|mark| inner.ends_with(mark)));
    let mut build_folders: HashSet<PathBuf> =
        marks.filter_map(|mark| Some(mark.parent()?.into())).collect();
    // A build that was run among the sources does not make them its products.
    for (_, inner) in found.iter().filter(|(_, inner)| is_build_script(inner)) {
        build_folders.remove(inner.parent().unwrap_or(inner));
    }
    found.retain(|(path, inner)| {
        let lists_dependencies = path.extension().is_some_and(|ending| ending == "d")
            && path.with_extension("o").exists();
        let is_built = inner
            .ancestors()
            .any(|above| above.ends_with("CMakeFiles") || build_folders.contains(above));
        !lists_dependencies && !is_built
    });
}

fn is_build_script(path: &Path) -> bool {
    path.ends_with("CMakeLists.txt") || path.ends_with("Cargo.toml")
}

fn is_code(path: &Path) -> bool {
    Language::of_file(path).is_some()
        || is_header(path)
        || name_of(path).eq_ignore_ascii_case("makefile")
}

fn is_text(bytes: &[u8]) -> bool {
    let has_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
    has_mark || memchr::memchr(0, bytes).is_none() && !bytes.starts_with(b"%PDF")
}

fn starts_as_text(path: &Path) -> bool {
    files::head(path, 4096).ok().is_none_or(|head| is_text(&head))
}

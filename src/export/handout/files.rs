//! Gathers the files that the visible cases use.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::needed::Doubtful;
use super::secrets::Secrets;
use super::uses::{Uses, is_inside};
use crate::author::AuthorError;
use crate::files::{Bundle, Packed};
use crate::load::{SUITE_FILE, resolve};
use crate::model::{Fault, Language, Suite, some_of};

struct Gatherer<'a> {
    folder: &'a Path,
    visible: &'a Uses,
    secrets: Secrets,
    /// What the teacher has said may go out, from the suite's folder.
    included: Vec<String>,
    gathered: Gathered,
}

#[derive(Default)]
pub struct Gathered {
    pub certain: Bundle,
    /// What else lies in the folders that hidden cases use too.
    pub doubtful: Vec<Doubtful>,
    withheld: BTreeSet<String>,
    taken_whole: BTreeSet<String>,
}

pub fn gather(
    suite: &Suite,
    folder: &Path,
    (visible, hidden): (&Uses, &Uses),
    included: &[PathBuf],
) -> Result<Gathered, AuthorError> {
    let included: Vec<String> =
        included.iter().map(|path| included_path(suite, folder, path)).collect::<Result<_, _>>()?;
    let mut gatherer = Gatherer {
        folder,
        visible,
        secrets: Secrets::new(suite, folder, visible, hidden),
        included: included.clone(),
        gathered: Gathered::default(),
    };
    for (path, work_names) in &visible.folders {
        gatherer.add_named(path, work_names)?;
    }
    // A word that is an absolute path names a program of the machine's.
    let is_own_path =
        |word: &&String| !word.is_empty() && !word.starts_with('/') && folder.join(word).exists();
    for path in visible.command_words.iter().filter(is_own_path) {
        gatherer.add_named(path, &BTreeSet::new())?;
        gatherer.add_headers_beside(path)?;
    }
    for path in visible.files.iter().chain(&included) {
        gatherer.add_named(path, &BTreeSet::new())?;
    }
    for path in visible.writable.iter().filter(|path| folder.join(path).is_dir()) {
        gatherer.gathered.certain.add(path, Packed::folder());
    }
    let Gatherer { mut gathered, .. } = gatherer;
    let certain = &gathered.certain;
    let holds_certain: HashSet<&Path> =
        certain.paths().flat_map(|it| Path::new(it).ancestors()).collect();
    let (around, doubtful): (Vec<_>, _) =
        gathered.doubtful.into_iter().partition(|one| holds_certain.contains(Path::new(&one.path)));
    for one in around {
        if !gathered.certain.has(&one.path) {
            gathered.certain.add(one.path, one.packed);
        }
    }
    Ok(Gathered { doubtful, ..gathered })
}

impl Gathered {
    /// `copy` is what goes out.
    pub fn warnings(&self, copy: &Bundle, emptied: &[String]) -> Vec<String> {
        let withheld = self.withheld.iter().filter(|path| !copy.has(path));
        let files = self
            .doubtful
            .iter()
            .filter(|one| !matches!(one.packed, Packed::Folder { .. }))
            .map(|one| &one.path);
        let unneeded = files.clone().filter(|path| !copy.has(path));
        let include = ". --include PATH hands one out";
        let is_read = |path: &&String| copy.has(path) && !emptied.contains(path);
        let lists: [(&str, BTreeSet<&String>, &str); 5] = [
            (
                "handed out although hidden cases use their folder too, since your reference reads them in a visible case",
                files.filter(is_read).collect(),
                "",
            ),
            (
                "left out of the folders that visible cases use, as hidden cases' files, solutions or backups",
                withheld.collect(),
                include,
            ),
            (
                "left out, since hidden cases use their folder too and no visible case was seen to need them",
                unneeded.collect(),
                include,
            ),
            (
                "emptied, since hidden cases use their folder too and the visible ones need only their names",
                emptied.iter().collect(),
                include,
            ),
            (
                "visible cases use these folders whole, so look through them before you hand them out",
                self.taken_whole.iter().collect(),
                "",
            ),
        ];
        let lists = lists.into_iter().filter(|(_, paths, _)| !paths.is_empty());
        let line = |(what, paths, advice): (&str, BTreeSet<&String>, &str)| {
            format!("{what}: {}{advice}", some_of(paths.into_iter().cloned(), 12))
        };
        lists.map(line).collect()
    }
}

/// Takes a path from the suite's folder, or from the current one.
fn included_path(suite: &Suite, folder: &Path, given: &Path) -> Result<String, AuthorError> {
    let refuse =
        |reason: &str| AuthorError::Unusable(format!("--include {}: {reason}", given.display()));
    let from_here = given.canonicalize().unwrap_or_default();
    let path = resolve("", &from_here.strip_prefix(folder).unwrap_or(given).to_string_lossy());
    if !is_inside(&path) || !folder.join(&path).exists() {
        return Err(refuse("the suite's folder has no such file or folder"));
    }
    let mut toml_files = suite.defaults.keys().map(String::as_str).chain([SUITE_FILE]);
    match toml_files.find(|file| Path::new(file).starts_with(&path)) {
        Some(file) => {
            Err(refuse(&format!("that would hand out {file} as it is; name other files")))
        }
        None => Ok(path),
    }
}

impl Gatherer<'_> {
    fn is_included(&self, path: &str) -> bool {
        self.included.iter().any(|included| Path::new(path).starts_with(included))
    }

    /// Adds a file or a folder that visible cases name themselves. A link is replaced by what it
    /// leads to, which they see anyway.
    fn add_named(&mut self, path: &str, work_names: &BTreeSet<String>) -> Result<(), AuthorError> {
        let on_disk = self.folder.join(path);
        if !is_inside(path) {
            return Err(AuthorError::Unusable(format!(
                "a visible case uses {path}, which lies outside the suite's folder; move it in"
            )));
        } else if self.secrets.is_solution(&on_disk) && !self.is_included(path) {
            return Err(AuthorError::Unusable(format!(
                "the build or a visible case uses {path}, which is part of a solution; hide that \
                 case, or give --include {path} if students may have it"
            )));
        }
        if !path.is_empty() {
            self.gathered.certain.add(path, Packed::read(&on_disk)?);
        }
        if on_disk.is_dir() {
            self.add_contents(path, work_names)?;
        }
        Ok(())
    }

    fn add_contents(&mut self, top: &str, work_names: &BTreeSet<String>) -> Result<(), Fault> {
        let on_disk = self.folder.join(top);
        let is_shared = self.secrets.is_shared(&on_disk);
        if !self.is_included(top) && !is_shared {
            self.gathered.taken_whole.insert(if top.is_empty() { "." } else { top }.into());
        }
        let mut walk = WalkDir::new(&on_disk).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry
                .map_err(|error| Fault(format!("The grader could not read {top}: {error}.")))?;
            let inner =
                entry.path().strip_prefix(&on_disk).unwrap_or(entry.path()).to_string_lossy();
            let path = Path::new(top).join(&*inner).to_string_lossy().into_owned();
            let work_paths: Vec<String> =
                work_names.iter().map(|name| format!("{name}/{inner}")).collect();
            let is_wanted = self.is_included(&path)
                || work_paths.iter().any(|own| self.visible.mentions.contains(own))
                    && !self.secrets.is_solution(entry.path());
            if !is_wanted && self.secrets.holds(entry.path()) {
                self.gathered.withheld.insert(path);
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                continue;
            }
            let packed = Packed::read_as_it_is(entry.path())?;
            if is_wanted || !is_shared {
                self.gathered.certain.add(path, packed);
            } else {
                self.gathered.doubtful.push(Doubtful { path, packed, work_paths });
            }
        }
        Ok(())
    }

    /// A validator that is one C or C++ file is built with the headers beside it.
    fn add_headers_beside(&mut self, source: &str) -> Result<(), Fault> {
        if !matches!(Language::of_file(source.as_ref()), Some(Language::C | Language::Cpp)) {
            return Ok(());
        }
        let beside = self.folder.join(source).with_file_name("");
        for entry in fs::read_dir(beside).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if (name.ends_with(".h") || name.ends_with(".hpp"))
                && !self.secrets.holds(&entry.path())
            {
                self.gathered.certain.add(resolve(source, &name), Packed::read(&entry.path())?);
            }
        }
        Ok(())
    }
}

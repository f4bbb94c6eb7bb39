//! What must stay at home although it lies in a folder that visible cases take whole.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::uses::Uses;
use crate::files::{is_backup, is_litter};
use crate::load::SUITE_FILE;
use crate::model::{Helper, Language, Suite};
use crate::runner::reference_path;

/// Shorter files, such as an answer of `0`, are equal by chance.
const SHORTEST_COPY: usize = 16;

/// Its paths are canonical, so that no link leads round them.
pub struct Secrets {
    /// The reference and the other solutions, files or folders.
    solutions: Vec<PathBuf>,
    /// The other files and folders that only staff and hidden cases use.
    paths: HashSet<PathBuf>,
    contents: HashSet<blake3::Hash>,
    /// Their data, which visible cases may use as well.
    used_by_hidden_cases: Vec<PathBuf>,
}

impl Secrets {
    pub fn new(suite: &Suite, folder: &Path, visible: &Uses, hidden: &Uses) -> Self {
        let on_disk = |uses: &Uses| -> HashSet<PathBuf> {
            let paths = uses.files.iter().chain(uses.folders.keys()).chain(&uses.command_words);
            paths.flat_map(|path| folder.join(path).canonicalize()).collect()
        };
        let public = on_disk(visible);
        let mut paths = on_disk(hidden);
        let hidden_data = hidden.files.iter().chain(hidden.folders.keys());
        let used_by_hidden_cases =
            hidden_data.flat_map(|it| folder.join(it).canonicalize()).collect();
        if let Some(Helper::Command(words)) = suite.hunt.as_ref().map(|hunt| &hunt.generator) {
            paths.extend(words.iter().flat_map(|word| folder.join(word).canonicalize()));
        }
        // Hidden cases may copy a folder of which the visible ones get a part.
        let holds_public: HashSet<&Path> =
            public.iter().flat_map(|path| path.ancestors()).collect();
        paths.retain(|path| !holds_public.contains(path.as_path()));

        let mut solutions: Vec<PathBuf> = reference_path(suite).into_iter().collect();
        solutions.extend(suite.known_solutions());
        solutions.retain(|path| !folder.starts_with(path));
        paths.extend(solutions.iter().flat_map(|solution| sources_beside(solution, folder)));

        let toml_files = suite.defaults.keys().map(String::as_str).chain([SUITE_FILE]);
        paths.extend(toml_files.flat_map(|path| folder.join(path).canonicalize()));

        let mut contents = HashSet::new();
        // Nothing is swept up where no folder is taken whole, so nothing need be read.
        if public.iter().any(|path| path.is_dir()) {
            let below = paths.iter().chain(&solutions).flat_map(WalkDir::new).flatten();
            contents.extend(below.filter_map(|entry| digest(entry.path())));
            for own in public.iter().filter_map(|path| digest(path)) {
                contents.remove(&own);
            }
        }
        Self { solutions, paths, contents, used_by_hidden_cases }
    }

    /// Whether hidden cases use this folder too, or something in it.
    pub fn is_shared(&self, folder: &Path) -> bool {
        let real = folder.canonicalize().unwrap_or_default();
        self.used_by_hidden_cases
            .iter()
            .any(|path| path.starts_with(&real) || real.starts_with(path))
    }

    pub fn is_solution(&self, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or_default();
        self.solutions.iter().any(|solution| real.starts_with(solution))
    }

    /// For a file, a folder or a link.
    pub fn holds(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        is_litter(&name)
            || is_backup(&name)
            || self.is_solution(path)
            || self.paths.contains(&real)
            || digest(path).is_some_and(|digest| self.contents.contains(&digest))
    }
}

/// The sources of a built solution lie beside it, unless that is the suite's own folder.
fn sources_beside(solution: &Path, suite_folder: &Path) -> Vec<PathBuf> {
    let parent = solution.parent().filter(|parent| solution.is_file() && *parent != suite_folder);
    let entries = parent.into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| Language::of_file(path).is_some()).collect()
}

fn digest(path: &Path) -> Option<blake3::Hash> {
    let bytes = if path.is_file() { fs::read(path).ok()? } else { return None };
    if bytes.len() < SHORTEST_COPY { None } else { Some(blake3::hash(&bytes)) }
}

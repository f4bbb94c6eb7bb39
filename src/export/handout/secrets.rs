//! What must stay at home although it lies in a folder that visible cases take whole.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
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
    /// The reference and the wrong solutions, files or folders.
    solutions: Vec<PathBuf>,
    /// The other files and folders that only staff and hidden cases use.
    paths: HashSet<PathBuf>,
    /// Those files without their endings: `7.desc` tells of `7.in`.
    stems: HashSet<PathBuf>,
    /// The names that only hidden cases have: `7.run` tells of the case `7`.
    case_names: HashSet<OsString>,
    contents: HashSet<blake3::Hash>,
    /// What only hidden cases give to a program, as the ends of paths.
    mentions: HashSet<String>,
    mentioned_globs: GlobSet,
}

impl Secrets {
    pub fn new(suite: &Suite, folder: &Path, visible: &Uses, hidden: &Uses) -> Self {
        let on_disk = |uses: &Uses| -> HashSet<PathBuf> {
            let paths = uses.files.iter().chain(uses.folders.keys()).chain(&uses.command_words);
            paths.flat_map(|path| folder.join(path).canonicalize()).collect()
        };
        let public = on_disk(visible);
        let mut paths = on_disk(hidden);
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

        let public_stems: HashSet<PathBuf> = public.iter().map(|path| stem(path)).collect();
        let files = paths.iter().chain(&solutions).filter(|path| path.is_file());
        let stems =
            files.map(|path| stem(path)).filter(|own| !public_stems.contains(own)).collect();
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
        let mentions: HashSet<String> =
            hidden.mentions.difference(&visible.mentions).cloned().collect();
        let globs =
            mentions.iter().filter(|word| word.contains(['*', '?']) && word.contains(['/', '.']));
        let globs = globs.flat_map(|word| GlobBuilder::new(word).literal_separator(true).build());
        let mentioned_globs = GlobSet::new(globs).unwrap_or_else(|_| GlobSet::empty());
        let case_names = hidden_names(suite);
        Self { solutions, paths, stems, case_names, contents, mentions, mentioned_globs }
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
            || real.is_file() && self.stems.contains(&stem(&real))
            || path.file_prefix().is_some_and(|start| self.case_names.contains(start))
            || digest(path).is_some_and(|digest| self.contents.contains(&digest))
    }

    /// Whether only hidden cases speak of this path in a working folder. They may have changed
    /// into one of its folders first.
    pub fn is_mentioned(&self, work_path: &str) -> bool {
        let ends = work_path.match_indices('/').map(|(at, _)| &work_path[at + 1..]);
        ends.chain([work_path])
            .any(|end| self.mentions.contains(end) || self.mentioned_globs.is_match(end))
    }
}

fn hidden_names(suite: &Suite) -> HashSet<OsString> {
    let names = |hidden: bool| -> HashSet<OsString> {
        let cases = suite.cases.iter().filter(|case| case.hidden == hidden);
        cases.map(|case| case.name().into()).collect()
    };
    &names(true) - &names(false)
}

/// The sources of a built solution lie beside it, unless that is the suite's own folder.
fn sources_beside(solution: &Path, suite_folder: &Path) -> Vec<PathBuf> {
    let parent = solution.parent().filter(|parent| solution.is_file() && *parent != suite_folder);
    let entries = parent.into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| Language::of_file(path).is_some()).collect()
}

fn stem(path: &Path) -> PathBuf {
    path.with_file_name(path.file_prefix().unwrap_or_default())
}

fn digest(path: &Path) -> Option<blake3::Hash> {
    let bytes = if path.is_file() { fs::read(path).ok()? } else { return None };
    if bytes.len() < SHORTEST_COPY { None } else { Some(blake3::hash(&bytes)) }
}

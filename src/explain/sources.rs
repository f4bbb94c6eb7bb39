//! The student's own source files: which frames are theirs, and what their lines say.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;

use super::authorship::{self, LARGEST_FILE};
use crate::exec::{Frame, Location, Program, Sandbox};
use crate::files::{file_within, is_dependency_folder, name_of, own_files};
use crate::model::visible::clipped;
use crate::model::{Fixture, Language, Listing, Place, Suite, is_header};
use crate::sys::{executable, files};

const MOST_FILES: usize = 2000;
const LINES_AROUND: usize = 2;
const WIDEST_LINE: usize = 160;

pub struct OwnSources<'a> {
    sandbox: &'a Sandbox<'a>,
    root: PathBuf,
    /// From the root. `None` for a program that was graded where it lies.
    files: Option<BTreeSet<String>>,
    /// Where the build had files of staff's too, the text of each file that is the student's own.
    vouched: Option<HashMap<String, String>>,
    /// For a script that was named by itself: the name that its copy runs under, and its own.
    script_names: Option<[String; 2]>,
}

/// A frame of the student's own code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call {
    pub place: Option<Place>,
    pub function: String,
}

impl<'a> OwnSources<'a> {
    pub fn of(sandbox: &'a Sandbox<'a>, suite: &Suite, program: &Program) -> Self {
        let Some((root, project)) = program.sources() else {
            let script_names = if program.home.is_some() {
                Some([program.name_in_project.clone(), name_of(&program.file)])
            } else {
                None
            };
            return Self {
                sandbox,
                root: program.file.with_file_name(""),
                files: None,
                vouched: None,
                script_names,
            };
        };
        // Staff's files are laid over the student's, and may be secret.
        let of_cases = suite
            .cases
            .iter()
            .filter_map(|case| case.trial())
            .flat_map(|trial| &trial.invocation.files);
        let laid_over = suite.build.iter().flat_map(|build| &build.files).chain(of_cases);
        let staffs: BTreeSet<PathBuf> = laid_over
            .filter(|(_, fixture)| matches!(fixture, Fixture::File { .. }))
            .map(|(name, _)| project.join(name))
            .collect();
        let own = own_files(root)
            .filter(|entry| entry.file_type().is_file() && !staffs.contains(entry.path()));
        let sources = own.filter(|entry| {
            Language::of_file(entry.path()).is_some()
                || is_header(entry.path())
                || entry.path() == program.file && program.interpreter().is_some()
        });
        let names = sources
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.into()));
        let mut files: BTreeSet<String> = names.take(MOST_FILES).collect();
        let mut vouched = None;
        if let Some(origin) = &program.provenance
            && suite.build.as_ref().is_some_and(|build| !build.files.is_empty())
        {
            let texts = vouched.insert(authorship::own_texts(origin, root, &files));
            files.retain(|file| texts.contains_key(file));
        }
        Self { sandbox, root: root.into(), files: Some(files), vouched, script_names: None }
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.files.iter().flatten()
    }

    pub fn has_c_or_cpp(&self) -> bool {
        self.files().any(|file| {
            matches!(Language::of_file(file.as_ref()), Some(Language::C | Language::Cpp))
        })
    }

    /// The student's file that a tool means by `path`.
    pub fn find(&self, path: &str) -> Option<String> {
        let tidy = path_clean::clean(path);
        if let Some([in_the_copy, own]) = &self.script_names {
            let inner = tidy.strip_prefix(&self.root).unwrap_or(&tidy);
            let is_own = inner.is_relative() && self.root.join(inner).is_file();
            let is_a_library = inner.iter().any(|part| {
                is_dependency_folder(&part.to_string_lossy()) || part == "site-packages"
            });
            return match inner.to_str()? {
                name if name == in_the_copy => Some(own.clone()),
                name if is_own && !is_a_library => Some(name.into()),
                _ => None,
            };
        }
        let Some(files) = &self.files else {
            let is_own = tidy.is_absolute() && !executable::is_system_code(path)
                || self.root.join(&tidy).is_file();
            if !is_own {
                return None;
            }
            let name = match tidy.strip_prefix(&self.root) {
                Ok(inner) if tidy.is_file() => inner.as_os_str(),
                _ => tidy.file_name()?,
            };
            return name.to_str().map(Into::into);
        };
        let name = tidy.to_str()?;
        if files.contains(name) {
            return Some(name.into());
        }
        // A tool may have been started in a folder further down.
        let mut fitting =
            files.iter().filter(|file| tidy.is_relative() && Path::new(file).ends_with(name));
        match (fitting.next(), fitting.next()) {
            (Some(only), None) => Some(only.clone()),
            _ => None,
        }
    }

    /// Innermost first.
    pub fn calls(&self, stack: &[Frame]) -> Vec<Call> {
        stack.iter().filter_map(|frame| self.call(frame)).collect()
    }

    pub fn call(&self, Frame { function, location }: &Frame) -> Option<Call> {
        let place = match location {
            Location::Line { path, line } => Some(Place { file: self.find(path)?, line: *line }),
            Location::Module(module) => {
                let is_the_runtimes = ["_", "std::", "operator ", "(below"]
                    .iter()
                    .any(|start| function.starts_with(start));
                if function.is_empty() || is_the_runtimes || executable::is_system_code(module) {
                    return None;
                }
                let name = function.rsplit("::").next().unwrap_or(function);
                if self
                    .vouched
                    .as_ref()
                    .is_some_and(|own| !own.values().any(|it| it.contains(name)))
                {
                    return None;
                }
                None
            }
        };
        Some(Call { place, function: function.clone() })
    }

    pub fn text(&self, file: &str) -> Option<String> {
        if let Some(own) = &self.vouched {
            return own.get(file).cloned();
        }
        let path = file_within(&self.root, &self.root.join(file))?;
        // Debugging information can name any file, such as a classmate's.
        let is_staged = self.sandbox.engine().folder_around(&path).is_some();
        if self.files.is_none() && !is_staged && self.sandbox.is_secret(&path) {
            return None;
        }
        Some(UTF_8.decode(&files::head(&path, LARGEST_FILE).ok()?).0.into())
    }

    pub fn line(&self, place: &Place) -> Option<String> {
        self.text(&place.file)?.lines().nth(place.line.checked_sub(1)?).map(Into::into)
    }

    /// A related line is shown without its neighbours.
    pub fn listing(&self, place: &Place, has_neighbours: bool) -> Listing {
        let around = if has_neighbours { LINES_AROUND } else { 0 };
        let first = place.line.saturating_sub(around).max(1);
        let text = self
            .text(&place.file)
            .filter(|text| (1..=text.lines().count()).contains(&place.line))
            .unwrap_or_default();
        let lines: Vec<String> = text
            .lines()
            .take(place.line.saturating_add(around))
            .skip(first - 1)
            .map(|line| line.trim_end().replace('\t', "    "))
            .collect();
        let indents = lines
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| line.len() - line.trim_start_matches(' ').len());
        let indent = indents.min().unwrap_or(0);
        let lines = lines
            .iter()
            .map(|line| clipped(line.get(indent..).unwrap_or_default().as_bytes(), WIDEST_LINE))
            .collect();
        Listing {
            place: Place { file: clipped(place.file.as_bytes(), 300), line: place.line },
            first,
            lines,
        }
    }
}

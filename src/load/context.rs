//! What is shared while one suite loads, and where its problems are collected.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::problem::{Position, Problem, is_enough};
use super::recorded::Origins;
use super::source::{SUITE_FILE, Source};
use super::{Gaps, LARGEST_TOML_FILE};
use crate::model::{BuiltIn, is_windows_text};

/// A side file's bytes, and whether it may be run.
type SideFile = (Arc<[u8]>, bool);

pub struct Context<'a> {
    pub source: &'a Source<'a>,
    pub gaps: Gaps,
    pub built_ins: &'a [BuiltIn],
    /// Each side file is read once, however many cases name it.
    pub side_files: RefCell<HashMap<String, SideFile>>,
    pub side_bytes: Cell<u64>,
    /// Whether `suite.toml` has them, as every text has once git on Windows has checked it out.
    pub has_windows_line_ends: bool,
    /// The side files that were therefore read with plain ones.
    pub converted: RefCell<HashSet<String>>,
    /// Programs and folders that the suite names but does not read.
    pub named_paths: RefCell<HashSet<String>>,
    pub fixture_folders: RefCell<BTreeSet<String>>,
    /// Kept only for a caller that asks, as it costs time and memory for each case.
    pub origins: Option<RefCell<Origins>>,
    problems: RefCell<Vec<Problem>>,
}

impl<'a> Context<'a> {
    pub fn new(source: &'a Source, gaps: Gaps, built_ins: &'a [BuiltIn]) -> Self {
        let (side_files, side_bytes, named_paths, fixture_folders, problems) = Default::default();
        let settings = source.read(SUITE_FILE, LARGEST_TOML_FILE).ok().flatten();
        Self {
            source,
            gaps,
            built_ins,
            side_files,
            side_bytes,
            has_windows_line_ends: settings.is_some_and(|(bytes, _)| is_windows_text(&bytes)),
            converted: RefCell::default(),
            named_paths,
            fixture_folders,
            origins: None,
            problems,
        }
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let mut problems = self.problems.into_inner();
        for file in problems.chunk_by_mut(|one, next| one.file == next.file) {
            file.sort_by_key(|problem| problem.place.as_ref().map(|place| place.line));
        }
        problems
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.borrow().is_empty()
    }

    pub fn complain(&self, path: &str, message: impl Into<String>, help: impl Into<String>) {
        let file = self.source.describe(path);
        self.problems.borrow_mut().push(Problem {
            file,
            place: None,
            message: message.into(),
            help: help.into(),
        });
    }

    pub fn has_enough_problems(&self) -> bool {
        is_enough(&self.problems.borrow())
    }
}

pub struct TomlFile<'a> {
    pub context: &'a Context<'a>,
    /// From the suite's folder.
    pub path: &'a str,
    pub text: &'a str,
    /// Those of the first table read, which is the file's own.
    pub top_keys: OnceCell<Vec<String>>,
    /// What the values that are paths were last taken to mean, by where each starts.
    pub paths: RefCell<HashMap<usize, NamedPath>>,
}

/// From the suite's folder.
pub enum NamedPath {
    File(String),
    /// With the name that it gets in a working folder.
    Folder {
        path: String,
        work_name: String,
    },
}

impl<'a> TomlFile<'a> {
    pub fn new(context: &'a Context<'a>, path: &'a str, text: &'a str) -> Self {
        Self { context, path, text, top_keys: OnceCell::new(), paths: RefCell::default() }
    }

    pub fn complain(&self, span: Range<usize>, message: String, help: String) {
        let mut problems = self.context.problems.borrow_mut();
        if !is_enough(&problems) {
            let (file, place) =
                (self.context.source.describe(self.path), Some(Position::of(self.text, span)));
            let problem = Problem { file, place, message, help };
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
    }
}

//! Typed access to TOML values. A value of the wrong kind is reported, and reads as absent, so
//! that reading goes on and finds the other errors.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::problem::{Place, Problem, is_enough, suggest};
use super::source::{Source, decode};
use super::{Gaps, LARGEST_TOML_FILE};
use crate::model::{BuiltIn, Points};

/// A side file's bytes, and whether it may be run.
type SideFile = (Arc<[u8]>, bool);

/// What is shared while one suite loads.
pub struct Context<'a> {
    pub source: &'a Source<'a>,
    pub gaps: Gaps,
    pub built_ins: &'a [BuiltIn],
    /// Each side file is read once, however many cases name it.
    pub side_files: RefCell<HashMap<String, SideFile>>,
    pub side_bytes: Cell<u64>,
    /// Programs and folders that the suite names but does not read.
    pub named_paths: RefCell<HashSet<String>>,
    pub fixture_folders: RefCell<BTreeSet<String>>,
    problems: RefCell<Vec<Problem>>,
}

impl<'a> Context<'a> {
    pub fn new(source: &'a Source, gaps: Gaps, built_ins: &'a [BuiltIn]) -> Self {
        let (side_files, side_bytes, named_paths, fixture_folders, problems) = Default::default();
        Self {
            source,
            gaps,
            built_ins,
            side_files,
            side_bytes,
            named_paths,
            fixture_folders,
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

    /// Parses a file and hands its top table to `read`.
    pub fn read_toml<T>(&self, path: &str, read: impl FnOnce(Node) -> Option<T>) -> Option<T> {
        let bytes = self
            .source
            .read(path, LARGEST_TOML_FILE)
            .and_then(|found| found.ok_or("it does not exist".into()));
        let (bytes, _) = bytes
            .map_err(|reason| {
                self.complain(
                    path,
                    format!("cannot read the file: {reason}"),
                    "mend, split or `exclude` it",
                )
            })
            .ok()?;
        let text = decode(&bytes)
            .map_err(|reason| self.complain(path, reason, "save it as UTF-8"))
            .ok()?;
        let file = File { context: self, path, text: &text, top_keys: OnceCell::new() };
        let (table, errors) = DeTable::parse_recoverable(&text);
        // One slip often trips the parser several times on the same line.
        let mut last_line = None;
        for error in errors.iter().take(20) {
            let span = error.span().unwrap_or(0..0);
            let line = Some(Place::of(&text, span.clone()).line);
            if std::mem::replace(&mut last_line, line) != line {
                file.complain(
                    span,
                    format!("invalid TOML: {}", error.message()),
                    "mend the syntax here".into(),
                );
            }
        }
        let top = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        errors.is_empty().then(|| read(Node { file: &file, key: "the file", value: &top }))?
    }
}

#[derive(Clone)]
pub struct Bookmark {
    path: String,
    span: Range<usize>,
}

impl Bookmark {
    pub fn complain(&self, context: &Context, message: impl Into<String>, help: impl Into<String>) {
        if !is_enough(&context.problems.borrow()) {
            context.read_toml(&self.path, |top| {
                top.file.complain(self.span.clone(), message.into(), help.into());
                Some(())
            });
        }
    }
}

pub struct File<'a> {
    pub context: &'a Context<'a>,
    /// From the suite's folder.
    pub path: &'a str,
    text: &'a str,
    /// Those of the first table read, which is the file's own.
    top_keys: OnceCell<Vec<String>>,
}

impl File<'_> {
    fn complain(&self, span: Range<usize>, message: String, help: String) {
        let mut problems = self.context.problems.borrow_mut();
        if !is_enough(&problems) {
            let (file, place) =
                (self.context.source.describe(self.path), Some(Place::of(self.text, span)));
            let problem = Problem { file, place, message, help };
            if !problems.contains(&problem) {
                problems.push(problem);
            }
        }
    }
}

/// A value, with the key it stands under.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub file: &'a File<'a>,
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub fn complain(&self, message: impl Into<String>, help: impl Into<String>) {
        self.file.complain(self.value.span(), message.into(), help.into());
    }

    /// Reports a problem, for use as the value of a reader.
    pub fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        self.complain(message, help);
        None
    }

    /// `wanted` completes "must be".
    pub fn mistyped<T>(&self, wanted: &str) -> Option<T> {
        let written = self
            .file
            .text
            .get(self.value.span())
            .and_then(|text| text.lines().next())
            .unwrap_or_default();
        let found: String = written.chars().take(40).collect();
        self.refuse(format!("`{}` cannot be {found}", self.key), format!("it must be {wanted}"))
    }

    pub fn value(&self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    /// The value with its place, for making a changed copy of.
    pub fn spanned(&self) -> &'a Spanned<DeValue<'a>> {
        self.value
    }

    /// The same key with another value.
    pub fn holding(self, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { value, ..self }
    }

    /// For an error that may come to light once the file has been closed.
    pub fn bookmark(&self) -> Bookmark {
        Bookmark { path: self.file.path.into(), span: self.value.span() }
    }

    pub fn line(&self) -> usize {
        Place::of(self.file.text, self.value.span()).line
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value().as_str().or_else(|| self.mistyped("a string, in quotes"))
    }

    /// Text that will be handed to the system, which ends strings at a NUL.
    pub fn word(&self) -> Option<String> {
        let text = self.text()?;
        if text.contains('\0') {
            self.mistyped("a string without a NUL")
        } else {
            Some(text.into())
        }
    }

    pub fn flag(&self) -> Option<bool> {
        self.value().as_bool().or_else(|| self.mistyped("true or false, without quotes"))
    }

    pub fn whole(&self, range: RangeInclusive<i64>) -> Option<i64> {
        let number = self
            .value()
            .as_integer()
            .and_then(|number| i64::from_str_radix(number.as_str(), number.radix()).ok());
        number.filter(|number| range.contains(number)).or_else(|| {
            match (*range.start(), *range.end()) {
                (i64::MIN, _) => self.mistyped("a whole number"),
                (least, i64::MAX) => self.mistyped(&format!("a whole number, {least} or more")),
                (least, most) => self.mistyped(&format!("a whole number from {least} to {most}")),
            }
        })
    }

    /// Finite, and not negative.
    pub fn amount(&self) -> Option<f64> {
        let number = match self.value() {
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .ok()
                .map(|number| number as f64),
            DeValue::Float(number) => number.as_str().parse().ok(),
            _ => None,
        };
        number
            .filter(|number: &f64| number.is_finite() && *number >= 0.0)
            .or_else(|| self.mistyped("a number, 0 or more"))
    }

    pub fn points(&self) -> Option<Points> {
        Points::exactly(self.amount()?)
            .or_else(|| self.mistyped("a number up to 1000000, with at most two decimals"))
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        let text = self.text()?;
        choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value).or_else(|| {
            let names: Vec<&str> = choices.iter().map(|&(name, _)| name).collect();
            self.refuse(format!("`{}` cannot be {text:?}", self.key), suggest(text, &names))
        })
    }

    /// Reads every item, even after a bad one.
    pub fn list<T>(&self, read: impl FnMut(Node<'a>) -> Option<T>) -> Option<Vec<T>> {
        let items =
            self.value().as_array().or_else(|| self.mistyped("a list, in square brackets"))?;
        let read: Vec<Option<T>> =
            items.iter().map(|value| Node { value, ..*self }).map(read).collect();
        read.into_iter().collect()
    }

    pub fn words(&self) -> Option<Vec<String>> {
        self.list(|item| item.word())
    }

    /// The entries of a table whose keys are the teacher's to choose.
    pub fn entries(&self) -> Vec<Node<'a>> {
        let table = self.value().as_table().or_else(|| self.mistyped("a table: { name = value }"));
        let entry = |(key, value): (&'a Spanned<toml::de::DeString>, _)| Node {
            file: self.file,
            key: key.get_ref(),
            value,
        };
        table.into_iter().flatten().map(entry).collect()
    }

    /// A table with fixed keys. Any other is reported.
    pub fn table(&self, known: &[&str]) -> Option<Table<'a>> {
        let table =
            self.value().as_table().or_else(|| self.mistyped("a table: { key = value }"))?;
        let top_keys =
            self.file.top_keys.get_or_init(|| known.iter().map(|&key| key.into()).collect());
        let has_header =
            self.file.text.get(self.value.span()).is_some_and(|text| text.starts_with('['));
        let mut has_unknown_keys = false;
        for key in table.keys().filter(|key| !known.contains(&key.get_ref().as_ref())) {
            let name = key.get_ref();
            // A key added at the end of a file falls into its last table.
            let help = if has_header && top_keys.iter().any(|top_key| top_key == name) {
                format!("here it is part of `{}`; move it above the first [header]", self.key)
            } else {
                suggest(name, known)
            };
            self.file.complain(key.span(), format!("unknown key `{}`", name.escape_debug()), help);
            has_unknown_keys = true;
        }
        Some(Table { node: *self, has_unknown_keys })
    }

    /// An entry of a table, without a look at its other keys.
    pub fn peek(&self, key: &'a str) -> Option<Node<'a>> {
        Some(Node { file: self.file, key, value: self.value().get(key)? })
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub node: Node<'a>,
    /// A misspelt key has been reported, so one that seems missing needs no second error.
    pub has_unknown_keys: bool,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &'a str) -> Option<Node<'a>> {
        self.node.peek(key)
    }

    pub fn read<T>(&self, key: &'a str, read: impl FnOnce(&Node<'a>) -> Option<T>) -> Option<T> {
        read(&self.get(key)?)
    }

    pub fn require(&self, key: &'a str, example: &str) -> Option<Node<'a>> {
        self.get(key).or_else(|| {
            self.lacks(
                format!("`{key}` is missing"),
                format!("add a line such as: {key} = {example}"),
            )
        })
    }

    pub fn lacks<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        if self.has_unknown_keys { None } else { self.node.refuse(message, help) }
    }

    /// The one key of `choices` that the table has.
    pub fn one_of(&self, choices: &[&'a str]) -> Option<Node<'a>> {
        match choices.iter().filter_map(|key| self.get(key)).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            [] => self.lacks(
                format!("`{}` is incomplete", self.node.key),
                format!("add one of: {}", choices.join(", ")),
            ),
            [first, second, ..] => second.refuse(
                format!("`{}` cannot go with `{}`", second.key, first.key),
                "keep one of them",
            ),
        }
    }
}

//! Typed access to TOML values. A value of the wrong kind is reported, and reads as absent, so
//! that reading goes on and finds the other errors.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::LARGEST_TOML_FILE;
use super::context::{Context, NamedPath, TomlFile};
use super::problem::{Position, suggest};
use super::source::decode;
use crate::model::{CommandLine, Points};

impl Context<'_> {
    /// Parses a file and hands its top table to `read`.
    pub fn read_toml<T>(&self, path: &str, read: impl FnOnce(Node) -> Option<T>) -> Option<T> {
        let found = self.source.read(path, LARGEST_TOML_FILE);
        let bytes = match found.and_then(|found| found.ok_or("it does not exist".into())) {
            Ok((bytes, _)) => bytes,
            Err(reason) => {
                let message = format!("cannot read the file: {reason}");
                self.complain(path, message, "mend, split or `exclude` it");
                return None;
            }
        };
        let text = decode(&bytes)
            .map_err(|reason| self.complain(path, reason, "save it as UTF-8"))
            .ok()?;
        let file = TomlFile::new(self, path, &text);
        let (table, errors) = DeTable::parse_recoverable(&text);
        // One slip often trips the parser several times on the same line.
        let mut last_line = None;
        for error in errors.iter().take(20) {
            let span = error.span().unwrap_or(0..0);
            let line = Some(Position::of(&text, span.clone()).line);
            if std::mem::replace(&mut last_line, line) != line {
                file.complain(
                    span,
                    format!("invalid TOML: {}", error.message()),
                    "mend the syntax here".into(),
                );
            }
        }
        let top = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        if !errors.is_empty() {
            return None;
        }
        if let Some(origins) = &self.origins {
            origins.borrow_mut().values.insert(path.into(), text.parse().unwrap_or_default());
        }
        read(Node { file: &file, key: "the file", value: &top })
    }
}

#[derive(Clone)]
pub struct Bookmark {
    path: String,
    span: Range<usize>,
}

impl Bookmark {
    pub fn complain(&self, context: &Context, message: impl Into<String>, help: impl Into<String>) {
        if !context.has_enough_problems() {
            context.read_toml(&self.path, |top| {
                top.file.complain(self.span.clone(), message.into(), help.into());
                Some(())
            });
        }
    }
}

/// A value, with the key it stands under.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub file: &'a TomlFile<'a>,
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

    pub fn stands_for(&self, path: NamedPath) {
        self.file.paths.borrow_mut().insert(self.value.span().start, path);
    }

    pub fn line(&self) -> usize {
        Position::of(self.file.text, self.value.span()).line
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

    pub fn argument(&self) -> Option<String> {
        /// What the system lets one hold.
        const LONGEST: usize = 131_071;
        let word = self.word()?;
        if word.len() > LONGEST {
            self.mistyped("shorter than 128 KiB; pass it in a file")
        } else {
            Some(word)
        }
    }

    pub fn command_line(&self) -> Option<CommandLine> {
        match self.value() {
            DeValue::String(text) if !text.trim().is_empty() => {
                self.argument().map(CommandLine::Shell)
            }
            DeValue::Array(words) if !words.is_empty() => {
                self.list(|word| word.argument()).map(CommandLine::Words)
            }
            _ => {
                self.mistyped("a command for sh, or a list of words such as [\"./zip\", \"a.txt\"]")
            }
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

    /// Reports nothing.
    pub fn number(&self) -> Option<f64> {
        match self.value() {
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .ok()
                .map(|number| number as f64),
            DeValue::Float(number) => number.as_str().parse().ok(),
            _ => None,
        }
    }

    /// Finite, and not negative.
    pub fn amount(&self) -> Option<f64> {
        self.number()
            .filter(|number: &f64| number.is_finite() && *number >= 0.0)
            .or_else(|| self.mistyped("a number, 0 or more"))
    }

    pub fn points(&self) -> Option<Points> {
        Points::exactly(self.amount()?)
            .or_else(|| self.mistyped("a number up to 1000000, with at most two decimals"))
    }

    /// The one of `choices` that is named by how it is displayed.
    pub fn variant<T: Copy + Display>(&self, choices: &[T]) -> Option<T> {
        let names: Vec<String> = choices.iter().map(T::to_string).collect();
        let named: Vec<(&str, T)> =
            names.iter().map(String::as_str).zip(choices.iter().copied()).collect();
        self.choice(&named)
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

    /// An entry of a table, without a look at its other keys.
    pub fn peek(&self, key: &'a str) -> Option<Node<'a>> {
        Some(Node { file: self.file, key, value: self.value().get(key)? })
    }
}

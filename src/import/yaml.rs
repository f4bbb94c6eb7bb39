//! YAML files, read so that a refusal can name its line.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::import::draft::{Draft, at_line, refusal};
use crate::model::CommandError;
use crate::model::closest;

#[derive(Clone, Default)]
pub struct Yaml {
    path: PathBuf,
    pub exists: bool,
    text: String,
    top: Value,
}

pub fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, CommandError> {
    // Or `no` would be false, and no word.
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let place = at_line(path, error.location().map_or(1, |place| place.line() as usize));
        let reason = error.to_string();
        let reason = reason.lines().next().unwrap_or_default().trim_start_matches("error: ");
        refusal(place, format!("this is not YAML of the right form ({reason}); mend it"))
    })
}

impl Yaml {
    /// A missing file is an empty one.
    pub fn read(path: &Path, draft: &mut Draft) -> Result<Self, CommandError> {
        let text = if path.exists() { draft.read_text(path)? } else { String::new() };
        let top = parse::<Option<Value>>(path, &text)?.unwrap_or_default();
        if !top.is_object() && !top.is_null() {
            return Err(refusal(
                at_line(path, 1),
                "this should hold lines of `key: value`; mend it",
            ));
        }
        if path.exists() && text.trim().is_empty() {
            draft.note(path.display(), "the file is empty, so the format's defaults apply");
        }
        Ok(Self { path: path.into(), exists: path.exists(), text, top })
    }

    /// `key` may be `outer/inner`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.top.pointer(&format!("/{key}")).filter(|value| !value.is_null())
    }

    /// Those of a table, or with "" those at the top.
    pub fn keys(&self, table: &str) -> impl Iterator<Item = &String> {
        let table = if table.is_empty() { Some(&self.top) } else { self.get(table) };
        table.and_then(Value::as_object).into_iter().flat_map(|table| table.keys())
    }

    /// Refuses a key of the table that is not among the words of `known`.
    pub fn check_keys(&self, table: &str, known: &str) -> Result<(), CommandError> {
        if self.get(table).is_some_and(|value| !value.is_object()) {
            let reason = format!("`{table}` should hold lines of `key: value`; mend it");
            return Err(self.refuse(table, reason));
        }
        let Some(key) = self.keys(table).find(|key| !known.split(' ').any(|it| it == *key)) else {
            return Ok(());
        };
        match closest(key, known.split(' ')) {
            Some(near) => {
                Err(self.refuse(key, format!("{key:?} is no key here; did you mean {near}?")))
            }
            None => Err(self.unsupported(format!("{table}/{key}").trim_start_matches('/'))),
        }
    }

    /// Removes a table, and puts these of its keys at the top under their new names.
    pub fn unfold(&mut self, table: &str, names: &[(&str, &str)]) {
        let Some(top) = self.top.as_object_mut() else { return };
        let inner = top.remove(table).unwrap_or_default();
        for &(old, new) in names {
            if let Some(value) = inner.get(old) {
                top.insert(new.into(), value.clone());
            }
        }
    }

    /// Of a string, or of each item of a list.
    pub fn words(&self, key: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        match self.get(key) {
            Some(Value::Array(items)) => items.iter().map(text).collect(),
            value => {
                value.map(text).unwrap_or_default().split_whitespace().map(Into::into).collect()
            }
        }
    }

    /// The same, but refuses a number that may have been written in another way, as `007` was.
    pub fn words_as_written(&self, key: &str) -> Result<Vec<String>, CommandError> {
        let written =
            self.text.split(|letter: char| letter.is_whitespace() || "[],".contains(letter));
        let items = self.get(key).and_then(Value::as_array).into_iter().flatten();
        for item in items.filter(|item| !item.is_string()).map(Value::to_string) {
            if written.clone().all(|word| word != item) {
                let reason = format!("YAML reads an item of `{key}` as {item}; put it in quotes");
                return Err(self.refuse(key, reason));
            }
        }
        Ok(self.words(key))
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>, CommandError> {
        let read = |word: &String| word.parse().ok().filter(|number| (0.0..=1e6).contains(number));
        match &self.words(key)[..] {
            [] => Ok(None),
            [word] if read(word).is_some() => Ok(read(word)),
            words => Err(self.refuse(
                key,
                format!("{:?} is not a number from 0 to a million; mend it", words.join(" ")),
            )),
        }
    }

    /// The first that has this key, in any table.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        let own = format!("{}:", key.rsplit('/').next().unwrap_or(key));
        let has_it = |line: &str| line.split('#').next().is_some_and(|line| line.contains(&own));
        self.text.lines().position(has_it).map(|index| index + 1)
    }

    pub fn place(&self, key: &str) -> String {
        self.line_of(key).map_or(self.path.display().to_string(), |line| at_line(&self.path, line))
    }

    pub fn refuse(&self, key: &str, reason: impl std::fmt::Display) -> CommandError {
        refusal(self.place(key), reason)
    }

    /// Refuses any other word, which would otherwise pass for the key's default.
    pub fn check_words(&self, key: &str, known: &[&str]) -> Result<(), CommandError> {
        let Some(word) = self.words(key).into_iter().find(|word| !known.contains(&word.as_str()))
        else {
            return Ok(());
        };
        match closest(&word, known.iter().copied()) {
            Some(near) => {
                Err(self
                    .refuse(key, format!("`{key}` has no value {word:?}; did you mean {near}?")))
            }
            None => Err(self.unsupported(key)),
        }
    }

    /// For what has no equal in a suite.
    pub fn unsupported(&self, key: &str) -> CommandError {
        self.refuse(
            key,
            format!(
                "`{}: {}` cannot be carried over; change it, or write this suite by hand",
                key.rsplit('/').next().unwrap_or(key),
                self.words(key).join(" ")
            ),
        )
    }
}

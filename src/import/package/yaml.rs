//! A problem package's YAML files, read so that a refusal can name its line.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::import::draft::{Draft, at_line, refusal};
use crate::model::CommandError;
use crate::model::closest;

#[derive(Clone, Default)]
pub struct Yaml {
    path: PathBuf,
    text: String,
    top: Value,
}

impl Yaml {
    /// A missing file is an empty one.
    pub fn read(path: &Path, draft: &mut Draft) -> Result<Self, CommandError> {
        let text = if path.exists() { draft.read_text(path)? } else { String::new() };
        let top: Value = serde_saphyr::from_str::<Option<Value>>(&text)
            .map(Option::unwrap_or_default)
            .map_err(|error| {
                let place =
                    at_line(path, error.location().map_or(1, |place| place.line() as usize));
                let reason = error.to_string();
                refusal(
                    place,
                    format!(
                        "this is not YAML ({}); mend it",
                        reason.lines().next().unwrap_or_default().trim_start_matches("error: ")
                    ),
                )
            })?;
        if !top.is_object() && !top.is_null() {
            return Err(refusal(
                at_line(path, 1),
                "this should hold lines of `key: value`; mend it",
            ));
        }
        if path.exists() && text.trim().is_empty() {
            draft.note(path.display(), "the file is empty, so the format's defaults apply");
        }
        Ok(Self { path: path.into(), text, top })
    }

    /// `key` may be `outer/inner`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.top.pointer(&format!("/{key}")).filter(|value| !value.is_null())
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.top.as_object().into_iter().flat_map(|table| table.keys())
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

    pub fn place(&self, key: &str) -> String {
        let own = format!("{}:", key.rsplit('/').next().unwrap_or(key));
        let has_it = |line: &str| line.split('#').next().is_some_and(|line| line.contains(&own));
        self.text
            .lines()
            .position(has_it)
            .map_or(self.path.display().to_string(), |index| at_line(&self.path, index + 1))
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
                "`{key}: {}` cannot be carried over; change it, or write this suite by hand",
                self.words(key).join(" ")
            ),
        )
    }
}

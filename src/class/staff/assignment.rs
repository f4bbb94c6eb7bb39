//! `assignment.toml`: what is graded, with what, and on which terms.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use toml_edit::{Document, DocumentMut, Item, Value};

use super::deadline::{Terms, grace};
use super::folder::{Options, StaffFolder, Topic};
use super::given::{Brought, Giver};
use crate::model::closest;
use crate::model::{CommandError, Text};
use crate::sheet::Moment;

/// Those that every shard must have alike.
const SHARED: [&str; 6] = ["deadline", "late", "grace", "late_cap", "cutoff", "column"];
const OTHERS: [&str; 6] = ["download", "suite", "case", "allow", "memory_check", "isolation"];

/// The options that decide verdicts, for a run that names no download to repeat.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunOptions {
    pub cases: Vec<String>,
    pub allow: Vec<String>,
    pub memory_check: bool,
    pub isolation: Option<String>,
}

#[derive(Default)]
pub struct Arrangements {
    pub download: Option<PathBuf>,
    /// A folder, or a built-in suite's name.
    pub suite: Option<PathBuf>,
    pub column: Option<String>,
    pub terms: Terms,
    pub run: RunOptions,
    /// As they are written.
    pub shared: Vec<(&'static str, Option<String>)>,
}

impl RunOptions {
    pub fn settings(&self) -> Vec<(&'static str, Option<Value>)> {
        let list = |all: &[String]| if all.is_empty() { None } else { Some(Value::from_iter(all)) };
        vec![
            ("case", list(&self.cases)),
            ("allow", list(&self.allow)),
            ("memory_check", if self.memory_check { Some(true.into()) } else { None }),
            ("isolation", self.isolation.as_ref().map(Into::into)),
        ]
    }
}

struct AssignmentFile<'a> {
    path: &'a Path,
    text: &'a str,
    document: Document<&'a str>,
}

impl AssignmentFile<'_> {
    fn complain(&self, key: &str, message: impl std::fmt::Display) -> CommandError {
        let start = self.document.get(key).and_then(Item::span).map_or(0, |span| span.start);
        let line = self.text[..start].matches('\n').count() + 1;
        CommandError::Unusable(format!("{}:{line}: {message}", self.path.display()))
    }

    /// A date or a number may stand without quotes.
    fn text(&self, key: &str) -> Option<String> {
        let item = self.document.get(key)?;
        let written = item.as_str().or_else(|| self.text.get(item.span()?)).unwrap_or("?");
        if matches!(written, "" | "none") { None } else { Some(written.into()) }
    }

    fn read<T, E: std::fmt::Display>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>, CommandError> {
        let complain = |text: &str, why| self.complain(key, format!("{key} = {text:?}: {why}"));
        self.text(key).map(|text| parse(&text).map_err(|why| complain(&text, why))).transpose()
    }

    fn list(&self, key: &str) -> Result<Vec<String>, CommandError> {
        let Some(item) = self.document.get(key) else { return Ok(Vec::new()) };
        let texts = item
            .as_array()
            .and_then(|all| all.iter().map(|it| Some(it.as_str()?.into())).collect());
        texts.ok_or_else(|| {
            self.complain(key, format!("write `{key}` as a list, such as [\"one\"]"))
        })
    }
}

impl StaffFolder {
    fn assignment_text(&self) -> String {
        Text::of_file(self.bytes(Topic::Assignment).unwrap_or_default())
    }

    fn unreadable_assignment(&self, error: &toml_edit::TomlError) -> CommandError {
        CommandError::Unusable(format!("{}: {error}", self.path(Topic::Assignment).display()))
    }

    pub fn assignment(&self) -> Result<Arrangements, CommandError> {
        let (path, text) = (self.path(Topic::Assignment), self.assignment_text());
        let document = Document::parse(&*text).map_err(|it| self.unreadable_assignment(&it))?;
        let file = AssignmentFile { path: &path, text: &text, document };
        let keys = || SHARED.into_iter().chain(OTHERS);
        if let Some((key, _)) = file.document.iter().find(|it| !keys().any(|known| known == it.0)) {
            let help = closest(key, keys())
                .map_or("remove it".into(), |it| format!("did you mean `{it}`?"));
            return Err(file.complain(key, format!("`{key}` means nothing here; {help}")));
        }
        let moment = |zone: TimeZone| {
            move |text: &str| Moment::alone(text, &zone).map_err(|why| format!("it {why}"))
        };
        let deadline = file.read("deadline", moment(TimeZone::system()))?;
        let zone = deadline.as_ref().map_or_else(TimeZone::system, Moment::time_zone);
        let terms = Terms {
            cutoff: file.read("cutoff", moment(zone))?,
            deadline,
            rule: file.read("late", str::parse)?,
            grace: file.read("grace", grace)?.unwrap_or(0),
            cap: file.read("late_cap", str::parse)?,
            ..Terms::default()
        };
        let place = |written: String| {
            let beside = path.with_file_name(&written);
            if Path::new(&written).is_absolute() {
                self.moved(written.as_ref())
            } else if beside.exists() {
                crate::sys::files::resolve(&beside)
            } else {
                written.into()
            }
        };
        Ok(Arrangements {
            download: file.text("download").map(place),
            suite: file.text("suite").map(place),
            column: file.text("column"),
            terms,
            run: RunOptions {
                cases: file.list("case")?,
                allow: file.list("allow")?,
                memory_check: file.read("memory_check", str::parse)?.unwrap_or(false),
                isolation: file.text("isolation"),
            },
            shared: SHARED.map(|key| (key, file.text(key))).into(),
        })
    }

    /// Staff's comments stay.
    pub fn set(&mut self, settings: &[(&'static str, Option<Value>)]) -> Result<(), CommandError> {
        let mut document: DocumentMut =
            self.assignment_text().parse().map_err(|it| self.unreadable_assignment(&it))?;
        let plain = |value: &Value| value.clone().decorated("", "").to_string();
        let mut has_changed = self.bytes(Topic::Assignment).is_none();
        for (key, value) in settings {
            if document.get(key).and_then(Item::as_value).map(plain) != value.as_ref().map(plain) {
                has_changed = true;
                match value {
                    Some(value) => document[key] = Item::Value(value.clone()),
                    None => drop(document.remove(key)),
                }
            }
        }
        if has_changed {
            self.put(Topic::Assignment, document.to_string());
        }
        Ok(())
    }

    pub(super) fn give_settings(&mut self, options: &Options) -> Result<(), CommandError> {
        let mut settings = options.settings.clone();
        if options.is_from_shards {
            // What was edited here stays until the shards' own changes.
            settings.retain(|(key, value)| {
                let digest = value.as_ref().map(Value::to_string).unwrap_or_default();
                let last = self.given.last(key, &Giver::Shards).map_or("", |it| &it.digest);
                let is_new = last != digest;
                self.given.note(key, Giver::Shards, Brought { digest, ..Brought::default() });
                is_new
            });
        }
        self.set(&settings)?;
        // With their zones, so that they mean the same on every machine.
        let Arrangements { terms, download, suite, .. } = self.assignment()?;
        let times = [("deadline", terms.deadline), ("cutoff", terms.cutoff)];
        self.set(&times.map(|(key, time)| (key, time.map(|it| it.written().into()))))?;
        let paths = [("download", download), ("suite", suite)];
        self.set(&paths.map(|(key, path)| (key, path.map(|it| it.display().to_string().into()))))
    }
}

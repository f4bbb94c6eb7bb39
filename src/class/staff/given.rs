//! Which path brought what, so that a sheet given again says only what is new in it. A stored format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::statement::{Statement, StatementKey};
use crate::class::people::Subject;
use crate::sys::files;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    /// The folder that the output folder lay in, by which paths are found after a move.
    pub home: PathBuf,
    /// By the name of the staff folder's file.
    pub brought: BTreeMap<String, Vec<(Source, Brought)>>,
    /// The sheet to fill in, as it was last written or read.
    pub own_sheet: Option<Brought>,
    /// Whether that is as staff saved it.
    pub is_own_sheet_edited: bool,
    /// The cells of it that staff filled in.
    pub typed: BTreeSet<StatementKey>,
    /// When the gradebook was given, and the encoding that it came in.
    pub gradebook: Option<(String, String)>,
    /// The fixes that have had a row.
    pub fix_rows: BTreeSet<Subject>,
    /// The ids that rows have had.
    pub ids: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Path { absolute: PathBuf, from_home: PathBuf },
    Shards,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Brought {
    pub digest: String,
    pub statements: Vec<Statement>,
}

fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.iter().zip(base).take_while(|(one, other)| one == other).count();
    let up = base.iter().skip(shared).map(|_| "..".as_ref());
    up.chain(path.iter().skip(shared)).collect()
}

/// JSON holds only paths that are text.
pub fn as_text(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

impl Source {
    pub fn of(path: &Path, home: &Path) -> Self {
        let absolute = as_text(&files::resolve(path));
        Self::Path { from_home: relative(&absolute, home), absolute }
    }

    /// The output folder may have moved with the sheet, or without it.
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Path { absolute, from_home }, Self::Path { absolute: one, from_home: two }) => {
                absolute == one || from_home == two
            }
            _ => self == other,
        }
    }
}

impl Given {
    pub fn last(&self, file: &str, source: &Source) -> Option<&Brought> {
        let (_, brought) = self.brought.get(file)?.iter().find(|(other, _)| other.is(source))?;
        Some(brought)
    }

    pub fn is_new(&self, file: &str, source: &Source, digest: &str) -> bool {
        self.last(file, source).is_none_or(|last| last.digest != digest)
    }

    pub fn note(&mut self, file: &str, source: Source, brought: Brought) {
        let all = self.brought.entry(file.into()).or_default();
        all.retain(|(other, _)| !other.is(&source));
        all.push((source, brought));
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.brought.values().flatten().filter_map(|(source, _)| match source {
            Source::Path { absolute, .. } => Some(absolute),
            Source::Shards => None,
        })
    }

    /// Where a path is now that the output folder lies in `home`.
    pub fn moved(&self, path: &Path, home: &Path) -> PathBuf {
        let along = path_clean::clean(home.join(relative(path, &self.home)));
        if self.home.is_absolute() && along.exists() { along } else { path.into() }
    }
}

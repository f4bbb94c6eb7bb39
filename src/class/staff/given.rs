//! Which path brought what, so that a sheet given again says only what is new in it. A stored format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::statement::{Statement, StatementKey};
use crate::class::people::Subject;
use crate::model::ASSIGNMENT_FILE;
use crate::sys::files;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Given {
    /// The folder that the output folder lay in, by which paths are found after a move.
    pub home: PathBuf,
    /// By the name of the staff folder's file.
    pub brought: BTreeMap<String, Vec<(Giver, Brought)>>,
    /// The sheet to fill in, as it was last written or read.
    pub own_sheet: Option<Brought>,
    /// Whether that is as staff saved it.
    pub is_own_sheet_edited: bool,
    /// The cells of it that staff filled in.
    pub typed: BTreeSet<StatementKey>,
    /// What its cells held before a change from elsewhere was written into it.
    pub overtaken: BTreeSet<(StatementKey, String)>,
    /// Each mark and fix that has been given for some work: that work, and the value.
    pub bound: BTreeSet<(StatementKey, String, String)>,
    /// When the gradebook was given, and the encoding that it came in.
    pub gradebook: Option<(String, String)>,
    /// The fixes that have had a row.
    pub fix_rows: BTreeSet<Subject>,
    /// The ids that rows have had.
    pub ids: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Giver {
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

impl Giver {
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
    pub fn last(&self, file: &str, source: &Giver) -> Option<&Brought> {
        let (_, brought) = self.brought.get(file)?.iter().find(|(other, _)| other.is(source))?;
        Some(brought)
    }

    pub fn is_new(&self, file: &str, source: &Giver, digest: &str) -> bool {
        self.last(file, source).is_none_or(|last| last.digest != digest)
    }

    pub fn note(&mut self, file: &str, source: Giver, brought: Brought) {
        let all = self.brought.entry(file.into()).or_default();
        all.retain(|(other, _)| !other.is(&source));
        all.push((source, brought));
    }

    pub fn note_bound(&mut self, statements: &[Statement]) {
        let bound = statements.iter().filter(|it| !it.work().is_empty());
        self.bound.extend(bound.map(|it| (it.key(), it.work().into(), it.value.clone())));
    }

    /// To change, in the staff folder, what was given for other work is to give it for today's.
    /// To put back an earlier copy of it is not.
    pub fn take_as_replaced(
        &self,
        statements: &mut [Statement],
        is_stale: &dyn Fn(&Statement) -> bool,
    ) {
        for statement in statements {
            let (key, work) = (statement.key(), statement.work().to_owned());
            let from = self.bound.range((key.clone(), work.clone(), String::new())..);
            let values =
                Vec::from_iter(from.take_while(|it| it.0 == key && it.1 == work).map(|it| &it.2));
            if !values.is_empty() && !values.contains(&&statement.value) && is_stale(statement) {
                statement.work = Some(String::new());
            }
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.brought.values().flatten().filter_map(|(source, _)| match source {
            Giver::Path { absolute, .. } => Some(absolute),
            Giver::Shards => None,
        })
    }

    /// Where a path is now that the output folder lies in `home`.
    pub fn moved(&self, path: &Path, home: &Path) -> PathBuf {
        let along = path_clean::clean(home.join(relative(path, &self.home)));
        // Where both are there, a copy goes with its neighbours, and a folder that moved alone does not.
        let has_a_batch = |folder: fs::DirEntry| folder.path().join(ASSIGNMENT_FILE).exists();
        let is_a_copy = || fs::read_dir(&self.home).is_ok_and(|all| all.flatten().any(has_a_batch));
        if self.home.is_absolute() && along.exists() && (!path.exists() || is_a_copy()) {
            along
        } else {
            path.into()
        }
    }
}

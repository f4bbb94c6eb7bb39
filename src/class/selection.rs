//! Which students a batch is about, and which suite they were set.

use std::collections::BTreeMap;
use std::path::PathBuf;

use globset::{Glob, GlobMatcher};

use super::entry::Entry;
use super::site::{Download, Known};
use crate::model::{BuiltIn, CommandError, Student, Suite};
use crate::runner;
use crate::submission::{Files, stage};
use crate::sys::Engine;

/// How many submissions have a say in which built-in suite the class was set.
const VOTERS: usize = 9;

/// Whom `--student` picks.
pub struct Selection(Vec<GlobMatcher>);

fn fits(matcher: &GlobMatcher, student: &Student) -> bool {
    let others = student.aliases.iter().chain(&student.number).chain(&student.team);
    let mut labels = [&student.id, &student.name].into_iter().chain(others);
    labels.any(|label| matcher.is_match(label.to_lowercase()))
}

impl Selection {
    /// Each pattern must pick someone.
    pub fn new(patterns: &[String], class: &[Student]) -> Result<Self, CommandError> {
        let mut matchers = Vec::new();
        for pattern in patterns {
            let lower = pattern.to_lowercase();
            let glob = Glob::new(&lower).or_else(|_| Glob::new(&globset::escape(&lower)));
            match glob.map(|glob| glob.compile_matcher()) {
                Ok(matcher) if class.iter().any(|student| fits(&matcher, student)) => {
                    matchers.push(matcher)
                }
                _ => {
                    return Err(CommandError::Unusable(format!(
                        "--student {pattern} matches nobody; use a name or an id, with * for the \
                         rest, as in '{pattern}*'"
                    )));
                }
            }
        }
        Ok(Self(matchers))
    }

    pub fn names(&self, student: &Student) -> bool {
        self.0.iter().any(|matcher| fits(matcher, student))
    }

    pub fn includes(&self, entry: &Entry) -> bool {
        self.0.is_empty() || entry.students.iter().any(|student| self.names(student))
    }
}

/// The one of `suites` that most of a few submissions were written for, and the reason.
pub fn vote(
    download: &Download,
    engine: &Engine,
    suites: &[Suite],
    built_ins: &[BuiltIn],
    skip: &[PathBuf],
) -> Option<(usize, String)> {
    let entries = download.contents(&Vec::from_iter(suites), skip, &Known::default()).ok()?.entries;
    let ballots = entries.into_iter().filter_map(|entry| {
        let files = Files { may_be_prebuilt: true, ..entry.files? };
        runner::recognise(engine, suites, built_ins, &stage(&files, engine, None, &[]).ok()?.path)
    });
    let mut votes: BTreeMap<usize, usize> = BTreeMap::new();
    ballots.take(VOTERS).for_each(|(index, _)| *votes.entry(index).or_default() += 1);
    let total: usize = votes.values().sum();
    let (index, _) = votes.into_iter().find(|&(_, count)| count * 2 > total)?;
    Some((index, "most submissions fit it".into()))
}

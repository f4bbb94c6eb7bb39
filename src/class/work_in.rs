//! A download's submissions as they are, for a command that marks nothing and stores nothing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::entry::Arrival;
use super::intake;
use super::people::Register;
use super::site::{Download, Known};
use super::staff::{Terms, pick};
use crate::model::{CommandError, Student};
use crate::runner::Grader;
use crate::submission::git::Repository;
use crate::submission::{Files, Revision};

/// By student id. `own_files` are the grader's, which may lie among the submissions.
pub fn work_in(
    download: &Download,
    grader: &Grader,
    own_files: &[PathBuf],
) -> Result<Vec<(String, Files)>, CommandError> {
    let mut entries = intake::contents(download, grader, own_files, &Known::default())?.entries;
    intake::accept_programs(&mut entries, &[], grader.suite.build.is_some());
    let arrivals = intake::take_in(entries, Vec::new(), &Register::default(), &BTreeMap::new());
    let one = |Arrival { origin, files, .. }| {
        let mut files: Files = files?;
        if origin.is_bare {
            files.revision = last_commit(grader, &files, &origin.student);
        }
        Some((origin.student.id, files))
    };
    Ok(arrivals.into_iter().filter_map(one).collect())
}

fn last_commit(grader: &Grader, files: &Files, student: &Student) -> Option<Revision> {
    let path = intake::repository_of(files)?;
    let log = Repository::open(grader.sandbox.engine(), path).and_then(|it| it.log(None)).ok()?;
    let picked = pick(&Terms::default(), std::slice::from_ref(student), &log, None).ok()?;
    Some(Revision { repository: path.into(), commit: picked.first()?.commit.as_ref()?.id.clone() })
}

//! Gives each submission the versions to grade, or else says what is known of when it came.

use std::collections::HashSet;
use std::path::Path;

use super::commits::{Picked, pick};
use super::terms::Terms;
use crate::class::entry::{Entry, Work};
use crate::class::site::Site;
use crate::model::{CommandError, Delay, Student, Timing, some_of};
use crate::submission::git::{self, GitError, Repository};
use crate::submission::{Files, Obstacle, Revision};
use crate::sys::Engine;

/// Where the times of a class's submissions can come from.
pub struct Clocks<'a> {
    pub site: Site,
    /// The ids of those on Moodle's worksheet, if one was given.
    pub on_worksheet: Option<HashSet<&'a String>>,
}

/// Refuses terms that could have no effect. Returns warnings.
pub fn check(
    terms: &Terms,
    clocks: &Clocks,
    entries: &[Entry],
) -> Result<Vec<String>, CommandError> {
    let refuse = |message: &str| Err(CommandError::Unusable(message.into()));
    let (has_rule, has_deadline) = (terms.rule.is_some(), terms.deadline.is_some());
    let may_be_repository = |entry: &Entry| {
        matches!(entry.work, Work::Stored(_)) || entry.files().and_then(repository_of).is_some()
    };
    let has_repositories = clocks.site == Site::Plain && entries.iter().any(may_be_repository);
    let site_tells = clocks.site == Site::Canvas || clocks.on_worksheet.is_some();
    if !has_repositories && !terms.commits.is_empty() {
        return refuse("--commits needs a folder of git repositories; clone them into one");
    } else if !has_rule && !has_deadline {
        return Ok(Vec::new());
    } else if clocks.site == Site::Moodle && !site_tells {
        return refuse(
            "a Moodle download does not show who was late; give the grading worksheet with \
             --gradebook",
        );
    } else if !site_tells && !has_repositories {
        return refuse(
            "nothing here shows when work was handed in: --deadline and --late need a folder of \
             git repositories (not an archive of one), or a download from Moodle or Canvas; give \
             penalties with --adjust, or clear a stored option with `none`",
        );
    } else if !site_tells && !has_deadline {
        return refuse("--late needs --deadline, to tell which commits are late");
    }
    let warning = match (clocks.site, has_rule) {
        (Site::Canvas, true) => {
            "Canvas takes off its own late policy too, if the course has one; use only one of the \
             two"
        }
        (Site::Canvas | Site::Moodle, false) => {
            "--deadline changes no mark in a course site's download unless --late says what late \
             work loses"
        }
        _ => return Ok(Vec::new()),
    };
    Ok(vec![warning.into()])
}

/// Returns warnings.
pub fn assign(
    engine: &Engine,
    terms: &Terms,
    clocks: &Clocks,
    entries: &mut [Entry],
) -> Result<Vec<String>, CommandError> {
    let (mut undated, mut unnamed) = (Vec::new(), Vec::new());
    for entry in entries {
        let id = entry.first().id.clone();
        let named = named_commit(terms, &entry.students)?;
        let Work::Files(files) = &mut entry.work else { continue };
        let repository = if clocks.site == Site::Plain { repository_of(files) } else { None };
        // A working tree is graded as it lies, unless something says which commit is meant.
        let wants_commit = terms.deadline.is_some() || !terms.commits.is_empty();
        match repository.filter(|path| wants_commit || git::is_bare(path)) {
            Some(path) => match picked(engine, terms, &entry.students, path, named) {
                Ok(picked) => {
                    entry.late_work = use_commits(files, picked);
                    if named.is_none() && !terms.commits.is_empty() {
                        unnamed.push(id);
                    }
                }
                Err(GitError::Unreadable(review)) => files.obstacle = Some(Obstacle::Held(review)),
                Err(GitError::Fault(fault)) => return Err(fault.into()),
            },
            None if wants_commit && clocks.site == Site::Plain => undated.push(id),
            None => {}
        }
    }
    let mut warnings = Vec::new();
    if !undated.is_empty() && clocks.on_worksheet.is_none() {
        let ids = some_of(undated.into_iter(), 10);
        warnings.push(format!("these are not git repositories, and are graded as they are: {ids}"));
    }
    if !unnamed.is_empty() {
        let ids = some_of(unnamed.into_iter(), 10);
        warnings.push(format!("--commits has no row for these, so their dates decide: {ids}"));
    }
    Ok(warnings)
}

/// Where the course site says nothing of a student, they were not thereby in time.
pub fn mark_unknown_delays(clocks: &Clocks, entries: &mut [Entry]) {
    let is_told = |student: &Student| match &clocks.on_worksheet {
        _ if clocks.site == Site::Canvas => true,
        Some(ids) => ids.contains(&student.id),
        None => false,
    };
    for student in entries.iter_mut().flat_map(|entry| &mut entry.students) {
        if !is_told(student) {
            student.delay = Some(Delay::UNKNOWN);
        }
    }
}

fn repository_of(files: &Files) -> Option<&Path> {
    let [(folder, None)] = &files.sources[..] else { return None };
    if git::is_repository(folder) { Some(folder) } else { None }
}

fn named_commit<'a>(
    terms: &'a Terms,
    students: &[Student],
) -> Result<Option<&'a str>, CommandError> {
    let named = students.iter().filter_map(|student| terms.commits.get(&student.id));
    let Some(longest) = named.clone().max_by_key(|id| id.len()) else { return Ok(None) };
    if named.clone().all(|id| longest.starts_with(id)) {
        return Ok(Some(longest));
    }
    Err(CommandError::Unusable(format!(
        "--commits names different commits for {}, who share a repository; keep one",
        some_of(students.iter().map(|student| student.id.clone()), 6)
    )))
}

fn picked(
    engine: &Engine,
    terms: &Terms,
    students: &[Student],
    path: &Path,
    named: Option<&str>,
) -> Result<Picked, GitError> {
    let repository = Repository::open(engine, path)?;
    let named = named.map(|start| repository.find(start)).transpose()?;
    pick(terms, students, &repository.log()?, named)
}

/// Returns the late version, if there is one.
fn use_commits(files: &mut Files, Picked { first, late, remark }: Picked) -> Option<Files> {
    files.remarks.extend(remark);
    let (repository, _) = files.sources.pop()?;
    let revision =
        |timing: Timing| Some(Box::new(Revision { repository: repository.clone(), timing }));
    files.revision = revision(first);
    late.map(|timing| Files { revision: revision(timing), ..files.clone() })
}

//! Gives each submission the versions that could count, or else says what is known of when it came.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::entry::{AS_IT_LIES, Entry, Handover, Version, fingerprint};
use super::intake::repository_of;
use super::site::Site;
use super::staff::{Terms, pick};
use super::store::Store;
use crate::model::{CommandError, CommitChoice, Delay, Review, Student, Timing, some_of};
use crate::submission::git::{GitError, Log, Repository};
use crate::sys::Engine;

/// Of one repository's commits.
const MOST_GRADED: usize = 32;

/// Where the times of a class's submissions can come from.
pub struct Clocks {
    pub site: Site,
    /// The ids of those on Moodle's worksheet, if there is one.
    pub on_worksheet: Option<HashSet<String>>,
    /// Stands for the worksheet's word on a time, where it has no column of dates.
    pub worksheet_digest: String,
    pub is_download_named: bool,
}

fn is_repository(entry: &Entry) -> bool {
    entry.origin.as_ref().is_some_and(|origin| origin.branches.is_some())
}

/// Refuses terms that could have no effect. Returns a warning.
pub fn check(
    terms: &Terms,
    clocks: &Clocks,
    entries: &[Entry],
) -> Result<Option<String>, CommandError> {
    let refuse = |message: &str| Err(CommandError::Unusable(message.into()));
    let has_repositories = entries.iter().any(is_repository);
    let site_marks = clocks.site == Site::Canvas || clocks.on_worksheet.is_some();
    let site_dates = matches!(clocks.site, Site::Blackboard | Site::Brightspace);
    if !has_repositories && !terms.commits.is_empty() {
        refuse("--commits needs a folder of git repositories; clone them into one")
    } else if !terms.minds_time() {
        Ok(None)
    } else if terms
        .cutoff
        .as_ref()
        .zip(terms.deadline.as_ref())
        .is_some_and(|(cutoff, due)| cutoff.second < due.second)
    {
        refuse("--cutoff is before --deadline; mend one, or clear the cutoff with `none`")
    } else if clocks.site == Site::Moodle && !site_marks {
        refuse(
            "a Moodle download does not show who was late; give the grading worksheet with --gradebook",
        )
    } else if !site_marks && !site_dates && !has_repositories {
        refuse(
            "nothing here shows when work was handed in: --deadline and --late need a folder of \
             git repositories (not an archive of one), or a download from a course site; give \
             penalties with --adjust, or clear a stored option with `none`",
        )
    } else if terms.deadline.is_none() && terms.rule.is_some() && !site_marks {
        refuse("--late needs --deadline, to tell which work is late")
    } else if terms.deadline.is_none() && terms.cutoff.is_some() && site_marks && !has_repositories
    {
        refuse("--cutoff needs --deadline, the due date from which the course site counts lateness")
    } else if clocks.site == Site::Canvas && terms.rule.is_some() {
        Ok(Some("Canvas takes off its own late policy too, if the course has one; use only one of the two".into()))
    } else {
        Ok(None)
    }
}

/// Whether what the worksheet says of `student` is about the work that is here.
fn is_timed(origin: &mut Handover, student: &Student, clocks: &Clocks) -> bool {
    let said = student.site_time.clone().unwrap_or_else(|| format!("#{}", clocks.worksheet_digest));
    let is_a_date = |said: &String| !said.starts_with('#');
    let is_just_downloaded = clocks.is_download_named && origin.is_in_last_download;
    let can_be_newer = is_a_date(&said) && !is_just_downloaded;
    match &origin.timed {
        Some((then, work)) if *then == said => return *work == origin.digest,
        // The site has work that no download has brought yet.
        Some((then, work)) if *work == origin.digest && is_a_date(then) && can_be_newer => {
            return !student.late;
        }
        _ => {}
    }
    origin.timed = Some((said, origin.digest.clone()));
    true
}

/// Where the course site says nothing of this work, it was not thereby in time.
pub fn note_unknown_delays(clocks: &Clocks, terms: &Terms, entries: &mut [Entry]) {
    for Entry { students, origin, .. } in entries {
        let is_listed = |student: &Student| {
            student.delay != Some(Delay::UNKNOWN)
                && clocks.on_worksheet.as_ref().is_some_and(|ids| ids.contains(&student.id))
        };
        let is_from_site = origin.as_ref().is_some_and(|origin| origin.is_from_site);
        let is_current = match (origin, students.iter().find(|it| is_listed(it))) {
            (Some(origin), Some(student)) => is_timed(origin, student, clocks),
            _ => false,
        };
        for student in students {
            let is_marked =
                clocks.site == Site::Canvas && is_from_site || is_current && is_listed(student);
            if !is_marked && terms.minds_time() {
                student.delay = Some(Delay::UNKNOWN);
                if !is_from_site || clocks.site == Site::Moodle {
                    student.site_time = None;
                }
            }
        }
    }
}

/// Where the commits of repositories are found.
pub struct Logs<'a> {
    pub engine: Option<&'a Engine>,
    pub store: &'a Store,
    /// By a submission's folder, where a shard has its results.
    pub in_shards: &'a HashMap<String, PathBuf>,
}

/// A submission's folder and branches, and what was read from its repository.
pub type FreshLog = (String, String, Result<Log, Review>);

pub fn assign(
    logs: &Logs,
    terms: &Terms,
    entries: &mut [Entry],
) -> Result<Vec<FreshLog>, CommandError> {
    let one = |entry: &mut Entry| {
        let Some(origin) = &entry.origin else { return Ok(None) };
        // A working tree is graded as it lies, unless something says which commit is meant.
        let wants_commit =
            origin.is_bare || terms.general_due().is_some() || !terms.commits.is_empty();
        let Some(branches) = origin.branches.as_ref().filter(|_| wants_commit) else {
            // An earlier grader kept only the commits that it graded.
            let work = if origin.picked.is_empty() { Some(origin.digest.clone()) } else { None };
            entry.versions = vec![Version { work, ..Version::unknown() }];
            return Ok(None);
        };
        let named = named_commit(terms, &entry.students)?;
        let (log, is_fresh) = match entry.files.as_ref().and_then(repository_of).zip(logs.engine) {
            Some((path, engine)) => {
                match Repository::open(engine, path).and_then(|it| it.log(named)) {
                    Ok(log) => (Ok(log), true),
                    Err(GitError::Unreadable(review)) => (Err(review), true),
                    Err(GitError::Fault(fault)) => return Err(fault.into()),
                }
            }
            None => {
                let place = logs.in_shards.get(&origin.folder).cloned();
                let stored = logs.store.log(
                    &place.unwrap_or_else(|| logs.store.work_folder(&origin.folder)),
                    branches,
                )?;
                let Some(log) = stored else {
                    entry.versions = as_picked_before(origin, terms, &entry.students, named);
                    return Ok(None);
                };
                (log, false)
            }
        };
        let picked = log
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|log| pick(terms, &entry.students, log, named));
        entry.versions = picked.map_or_else(|review| vec![held(review, None)], versions_of);
        Ok(if is_fresh { Some((origin.folder.clone(), branches.clone(), log)) } else { None })
    };
    let read: Result<Vec<_>, CommandError> = entries.par_iter_mut().map(one).collect();
    Ok(read?.into_iter().flatten().collect())
}

fn held(review: Review, timing: Option<Timing>) -> Version {
    Version {
        name: "held".into(),
        work: Some(fingerprint::of(&review.reason)),
        timing,
        obstacle: Some(review),
    }
}

fn versions_of(timings: Vec<Timing>) -> Vec<Version> {
    let one = |(place, timing): (usize, Timing)| {
        let id = timing.commit.as_ref().map_or(AS_IT_LIES, |commit| &commit.id).to_owned();
        if place < MOST_GRADED {
            return Version {
                name: id.clone(),
                work: Some(id),
                timing: Some(timing),
                obstacle: None,
            };
        }
        let reason =
            format!("More than {MOST_GRADED} commits could count, and the rest were not graded.");
        held(
            Review {
                reason,
                next_step: "Name the commit that counts with --commits, or set the score.".into(),
            },
            Some(timing),
        )
    };
    timings.into_iter().enumerate().map(one).collect()
}

/// The commits that an earlier grader picked, if the terms would still pick them.
fn as_picked_before(
    origin: &Handover,
    terms: &Terms,
    students: &[Student],
    named: Option<&str>,
) -> Vec<Version> {
    let mut picked = origin.picked.clone();
    picked.truncate(if terms.rule.is_some() { 2 } else { 1 });
    let holds = picked.first().is_some_and(|first| {
        let was_named = first.commit.as_ref().filter(|commit| commit.choice == CommitChoice::Named);
        first.due == terms.due(students).map(ToString::to_string)
            && was_named
                .map_or(named.is_none(), |commit| named.is_some_and(|it| commit.id.starts_with(it)))
            && (terms.rule.is_none() || first.later_commits == 0 || picked.len() == 2)
            && terms.grace == 0
            && terms.cutoff.is_none()
    });
    if holds { versions_of(picked) } else { vec![Version::unknown()] }
}

fn named_commit<'a>(
    terms: &'a Terms,
    students: &[Student],
) -> Result<Option<&'a str>, CommandError> {
    let named = students.iter().filter_map(|student| terms.commits.get(&student.id));
    let Some(longest) = named.clone().max_by_key(|id| id.len()) else { return Ok(None) };
    let is_id = longest.bytes().all(|byte| byte.is_ascii_hexdigit());
    if named.clone().all(|id| id == longest || is_id && longest.starts_with(id)) {
        return Ok(Some(longest));
    }
    Err(CommandError::Unusable(format!(
        "--commits names different commits for {}, who share a repository; keep one",
        some_of(students.iter().map(|student| student.id.clone()), 6)
    )))
}

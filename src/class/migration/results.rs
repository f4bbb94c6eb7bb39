//! The results and histories, from each student's own folder into `work/` and the log.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use crate::class::entry::{ALL_FIX, AS_IT_LIES, Handover, NO_WORK, fingerprint};
use crate::class::ledger::{HISTORY, PASSED_OVER};
use crate::class::publishing::GRADES;
use crate::class::store::{
    Attempt, Basis, History, HistoryLine, Manifest, Publication, Published, RESULT, STUDENTS,
    Store, record_of,
};
use crate::model::{
    ChangeReason, CommandError, CommitChoice, MarkChange, Report, SOURCES_FOLDER, Status, Timing,
};
use crate::sheet::Sheet;
use crate::submission::SourceCopy;

/// `fixes` has a digest of each, by student id.
pub fn migrate(
    manifest: &mut Manifest,
    fixes: &HashMap<String, String>,
    from: &Store,
    to: &Store,
) -> Result<(), CommandError> {
    let outdated = outdated(manifest, from);
    for origin in &mut manifest.submissions {
        let holder = origin.shared_by[0].clone();
        let folder = from.student_folder(&holder);
        let Some(counted) = from.result(&holder)? else { continue };
        let has_other = timing(&counted).is_some_and(|timing| timing.passed_over.is_some());
        let other: Option<Report> =
            if has_other { from.load(&folder.join(PASSED_OVER).join(RESULT))? } else { None };
        let record = record_of(&counted);
        let is_current = !outdated.contains(&holder)
            && record.is_none_or(|it| it.suite_digest == manifest.suite.fingerprint);
        let basis = Basis {
            fix: origin.shared_by.iter().find_map(|id| fixes.get(id)).cloned().unwrap_or_default(),
            suite: manifest.suite.fingerprint.clone(),
            ..Basis::default()
        };
        for line in record.iter().flat_map(|record| &record.compilers) {
            // Only clang does not start with the name that it was called by.
            let first = line.split(' ').next().unwrap_or_default().replace("Python", "python3");
            let tool = if line.contains("clang") { "clang".into() } else { first };
            manifest.compilers.entry(tool).or_insert(line.clone());
        }
        describe(origin, &counted, other.as_ref());
        let suite =
            counted.command.split_once(" --suite ").and_then(|(_, it)| shlex::split(it)?.pop());
        manifest.earlier_suite = suite.map(Into::into);
        // Work that was all fix was listed as a submission, which no download can have.
        if record.is_some_and(|it| it.files.is_empty())
            && !counted.fixes.is_empty()
            && origin.picked.is_empty()
        {
            let folder = std::mem::replace(&mut origin.folder, holder.clone() + ALL_FIX);
            if manifest.graded_here.remove(&folder) {
                manifest.graded_here.insert(origin.folder.clone());
            }
            origin.digest = NO_WORK.into();
        }
        let reports = [(counted, folder.clone())]
            .into_iter()
            .chain(other.map(|it| (it, folder.join(PASSED_OVER))));
        for (report, folder) in reports.filter(|_| is_current) {
            save(to, origin, basis.clone(), report, &folder)?;
        }
    }
    manifest.submissions.retain(|origin| !origin.folder.ends_with(ALL_FIX));
    histories(manifest, from, to)
}

fn timing(report: &Report) -> Option<&Timing> {
    report.student.as_ref()?.timing.as_ref()
}

/// The ids of those whose result was known to be of other work. Only grades.csv said so.
fn outdated(manifest: &Manifest, from: &Store) -> HashSet<String> {
    let rows = Sheet::read(&from.folder.join(GRADES)).map(|sheet| sheet.rows).unwrap_or_default();
    let column = |name: &str| rows.first().and_then(|header| header.column(&[name]));
    let (status, id) = (column("status"), column("id"));
    let behind = rows
        .iter()
        .filter(|row| !manifest.finished && row.cell_in(status) == Status::Outdated.to_string());
    behind.map(|row| row.cell_in(id).into()).collect()
}

fn describe(origin: &mut Handover, counted: &Report, other: Option<&Report>) {
    let Some(standing) = &counted.student else { return };
    // The first release kept no record, and its fingerprint at least tells two submissions apart.
    origin.digest = standing
        .record
        .as_ref()
        .map_or(standing.fingerprint.clone(), |it| fingerprint::of_record(&it.files));
    origin.may_be_prebuilt = standing.is_program;
    origin.timed = Some(("#".into(), origin.digest.clone()));
    let timings =
        [counted].into_iter().chain(other).filter_map(timing).filter(|it| it.commit.is_some());
    origin.picked =
        timings.map(|it| Timing { penalty: None, passed_over: None, ..it.clone() }).collect();
    origin.picked.sort_by_key(|it| {
        it.commit.as_ref().is_some_and(|commit| commit.choice == CommitChoice::Newest)
    });
    if let Some(first) = origin.picked.first() {
        origin.branches = Some(origin.digest.clone());
        origin.is_bare = first.due.is_none();
    }
}

fn save(
    to: &Store,
    origin: &Handover,
    basis: Basis,
    mut report: Report,
    folder: &Path,
) -> Result<(), CommandError> {
    let commit = timing(&report).and_then(|timing| timing.commit.clone()).map(|commit| commit.id);
    let sources = record_of(&report)
        .and_then(|it| SourceCopy::load(&folder.join(SOURCES_FOLDER), &it.sources));
    // Its command had the path of staff's own suite.
    if let Some((start, suite)) = report.command.clone().split_once(" --suite ") {
        let name = crate::files::name_of(suite.trim_matches('\'').as_ref());
        report.command = format!("{start} --suite {}", crate::model::visible::shell_word(&name));
    }
    if let Some(standing) = &mut report.student {
        // The first release kept these two in the status and among the notes.
        standing.bad_archive |= standing.status == Status::BadArchive;
        if standing.remarks.is_empty() {
            standing.remarks.extend(
                report
                    .notes
                    .iter()
                    .find(|it| it.starts_with("There are several projects"))
                    .cloned(),
            );
        }
    }
    let basis = Basis { work: commit.clone().unwrap_or(origin.digest.clone()), ..basis };
    let name = commit.as_deref().unwrap_or(AS_IT_LIES);
    if to.attempt(&origin.folder, name)?.is_none() {
        to.save_attempt(
            (&origin.folder, name),
            &Attempt::new(basis, Vec::new(), report),
            sources.as_ref(),
        )?;
    }
    Ok(())
}

/// Of everyone who has a folder, whether or not they are still in the class.
fn histories(manifest: &Manifest, from: &Store, to: &Store) -> Result<(), CommandError> {
    let (mut history, mut publication, mut lines) =
        (History::read(to)?, Publication::new(), Vec::new());
    let folders = fs::read_dir(from.folder.join(STUDENTS)).into_iter().flatten().flatten();
    let mut ids: Vec<String> =
        folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    ids.sort();
    for id in ids {
        let alone: Option<Vec<MarkChange>> = from.load(&from.student_folder(&id).join(HISTORY))?;
        let basis = Basis { suite: manifest.suite.fingerprint.clone(), ..Basis::default() };
        let (marks, mut published) = match (alone, from.result(&id)?) {
            (Some(marks), _) => {
                let mark = marks.last().and_then(|last| Some((last.score?, last.max_score)));
                (marks, Published::only(mark))
            }
            (None, Some(report)) => (marks_of(&report), Published::of(&report, basis)),
            (None, None) => continue,
        };
        published.lines = marks.len();
        if history.marks(&id).is_empty() {
            lines.push(HistoryLine::Restored { student: id.clone(), marks });
        }
        publication.insert(id, published);
    }
    history.append(to, lines)?;
    to.save_publication(&publication)
}

fn marks_of(report: &Report) -> Vec<MarkChange> {
    let Some(standing) = &report.student else { return Vec::new() };
    if !standing.history.is_empty() {
        return standing.history.clone();
    }
    vec![MarkChange {
        at: String::new(),
        score: report.score,
        max_score: report.max_score,
        status: standing.status,
        reasons: vec![ChangeReason::EarlierGrading],
        adjustments: standing.adjustments.iter().map(|it| it.reason.clone()).collect(),
        withdrawn: Vec::new(),
        signed: Vec::new(),
    }]
}

//! Builds a student's files. A batch and a single run both come through here, so that they agree.

use std::path::Path;

use super::archive::ArchiveError;
use super::git;
use super::nested::is_archive;
use super::parts::{Files, Obstacle, Revision, StagingError};
use super::staging::{Staged, copy_file, stage};
use crate::build::notebook;
use crate::exec::Target;
use crate::files::name_of;
use crate::model::visible::clipped;
use crate::model::{BuiltIn, FileChange, Finding, Review, Suite, Verdict};
use crate::runner::{self, Grader, Submission, grader_error};
use crate::sys::{Engine, FileKind, Folder, executable, folder_usage};

/// A submission that is ready for its cases.
pub struct Prepared {
    pub submission: Submission,
    pub is_bad_archive: bool,
    pub fixes: Vec<FileChange>,
    /// Whether it is one program, rather than sources.
    pub is_program: bool,
    staged: Option<Staged>,
    /// The files of the commit, if one was built.
    pub checkout: Option<Folder>,
    /// The paths of that commit's, whose files it does not hold.
    pub submodules: Vec<String>,
}

impl Prepared {
    fn of(submission: Submission) -> Self {
        Self {
            submission,
            is_bad_archive: false,
            fixes: Vec::new(),
            is_program: false,
            staged: None,
            checkout: None,
            submodules: Vec::new(),
        }
    }

    fn failed(error: StagingError, suite: &Suite) -> Self {
        let shown = |reason: &str| clipped(reason.as_bytes(), 1000);
        let finding = match error {
            StagingError::Obstacle(Obstacle::BadArchive(reason)) => {
                Finding::new(Verdict::BuildFailed, shown(&reason))
            }
            StagingError::Obstacle(Obstacle::Held(review)) => {
                Finding::held(Review { reason: shown(&review.reason), ..review })
            }
            StagingError::Fault(fault) => grader_error(fault),
        };
        let is_bad_archive = finding.verdict == Verdict::BuildFailed;
        Self {
            is_bad_archive,
            ..Self::of(Submission::unbuilt(Err(finding), suite.build.is_some()))
        }
    }

    /// Removes the copies that its cases ran in. Returns how many bytes it still holds on disk.
    pub fn set_aside(&mut self) -> u64 {
        let mut folders = Vec::new();
        if let Ok(program) = &mut self.submission.program {
            (program.workspaces, program.leftovers) = Default::default();
            folders.extend(program.sources().map(|(top, _)| top));
        }
        let staged = self.staged.iter().flat_map(|staged| &staged.folder);
        let others = staged.chain(&self.checkout).chain(&self.submission.staged);
        folders.extend(others.map(Folder::path));
        folder_usage(&Vec::from_iter(folders.into_iter().map(Into::into)), u64::MAX)
    }

    /// The files as they were before the build. `None` if they could not be gathered.
    pub fn path(&self) -> Option<&Path> {
        self.staged.as_ref().map(|staged| &*staged.path)
    }
}

/// Whether what a user names is sources, loose or packed, rather than a program to run as it is.
pub fn is_sources(target: &Path, suite: &Suite) -> bool {
    let is_built = || match executable::kind(target) {
        FileKind::Script(_) => suite.picks_a_language(),
        kind => kind == FileKind::Text && target.extension().is_some() && suite.builds_one_file(),
    };
    target.is_dir() || is_archive(target) || notebook::asked_for(suite).is_some() || is_built()
}

/// The one of `suites` that what a user names was written for, and the reason.
pub fn recognise(
    engine: &Engine,
    suites: &[Suite],
    built_ins: &[BuiltIn],
    target: &Path,
) -> Option<(usize, String)> {
    let unpacked =
        || stage(&of_target(target), engine, None, &[]).ok().filter(|staged| staged.path != target);
    runner::recognise(engine, suites, built_ins, target)
        .or_else(|| runner::recognise(engine, suites, built_ins, &unpacked()?.path))
}

pub fn prepare_target(grader: &Grader, target: &Path) -> Prepared {
    if !is_sources(target, grader.suite) {
        let submission = runner::prepare(grader, &Target::Path(target.into()), None);
        return Prepared { is_program: true, ..Prepared::of(submission) };
    }
    prepare(&of_target(target), grader, None)
}

fn of_target(target: &Path) -> Files {
    Files {
        sources: vec![(target.into(), if target.is_file() { Some(name_of(target)) } else { None })],
        ..Files::default()
    }
}

/// `keep` gets a copy of the submission as its build left it.
pub fn prepare(files: &Files, grader: &Grader, keep: Option<&Path>) -> Prepared {
    let prepared = match &files.revision {
        Some(revision) => build_commit(files, revision, grader, keep),
        None => build(files, grader, keep),
    };
    prepared.unwrap_or_else(|error| Prepared::failed(error, grader.suite))
}

fn build(files: &Files, grader: &Grader, keep: Option<&Path>) -> Result<Prepared, StagingError> {
    let sandbox = &grader.sandbox;
    let left_out = sandbox.left_out_of(files.paths());
    let mut staged = stage(files, sandbox.engine(), Some(grader.suite), &left_out)?;
    let is_program = staged.path.is_file();
    let target = match &files.latest {
        Some(latest) if !is_program => Target::Uploads(staged.path.clone(), latest.clone()),
        _ => Target::Path(staged.path.clone()),
    };
    let mut submission = runner::prepare(grader, &target, keep);
    if is_program
        && let Some(place) = keep
        && let Err(error) = copy_file(&staged.path, &place.join(name_of(&staged.path)))
    {
        submission.choices.push(format!("The kept copy is incomplete: {error}."));
    }
    let fixes = std::mem::take(&mut staged.fixes);
    Ok(Prepared { fixes, is_program, staged: Some(staged), ..Prepared::of(submission) })
}

fn build_commit(
    files: &Files,
    revision: &Revision,
    grader: &Grader,
    keep: Option<&Path>,
) -> Result<Prepared, StagingError> {
    let engine = grader.sandbox.engine();
    let (folder, commit) = (engine.folder()?, &revision.commit);
    let submodules = git::check_out(engine, &revision.repository, commit, folder.path())
        .map_err(unreadable_commit)?;
    let checked_out =
        Files { sources: vec![(folder.path().into(), None)], revision: None, ..files.clone() };
    let mut prepared = prepare(&checked_out, grader, keep);
    prepared.checkout = Some(folder);
    prepared.submodules = submodules;
    Ok(prepared)
}

fn unreadable_commit(error: ArchiveError) -> StagingError {
    StagingError::Obstacle(match error {
        ArchiveError::Fault(fault) => return StagingError::Fault(fault),
        ArchiveError::Refused(reason) => Obstacle::BadArchive(format!("The commit {reason}.")),
        ArchiveError::Damaged(reason) | ArchiveError::Unreadable(reason) => {
            Obstacle::Held(Review {
                reason: format!("The commit {reason}."),
                next_step:
                    "Clone it again with a plain `git clone`, or set the score with --adjust."
                        .into(),
            })
        }
    })
}

//! Gathers one student's files, unpacks their archives and builds the result. A batch and a single
//! run both come through here, so that they agree.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{self, Allowance, ArchiveError, Unpacker};
use super::entry::{Files, Obstacle};
use super::fixes;
use super::site::{is_document, name_of};
use crate::exec::{
    CopyError, Fault, Format, Products, Target, copy_sources, find_project, own_files,
    required_file,
};
use crate::judge::visible::clipped;
use crate::model::{BuiltIn, FileChange, Finding, Review, Suite, Verdict};
use crate::runner::{self, Grader, Submission, grader_error};
use crate::sys::{Engine, Folder, files};

const DEEPEST_NESTING: usize = 3;

/// A program or a folder of sources, and the scratch folder that it may lie in.
pub struct Staged {
    pub path: PathBuf,
    fixes: Vec<FileChange>,
    _folder: Option<Folder>,
}

pub enum StagingError {
    Obstacle(Obstacle),
    Fault(Fault),
}

impl From<io::Error> for StagingError {
    fn from(error: io::Error) -> Self {
        Self::Fault(Fault::while_trying("copy the submission")(error))
    }
}

/// A submission that is ready for its cases.
pub struct Prepared {
    pub submission: Submission,
    pub is_bad_archive: bool,
    pub fixes: Vec<FileChange>,
    /// Whether it is one program, rather than sources.
    pub is_program: bool,
    staged: Option<Staged>,
}

impl Prepared {
    /// The files as they were before the build. `None` if they could not be gathered.
    pub fn path(&self) -> Option<&Path> {
        self.staged.as_ref().map(|staged| &*staged.path)
    }
}

/// Whether what a user names is sources, loose or packed, rather than a program to run as it is.
pub fn is_sources(target: &Path, suite: &Suite) -> bool {
    let is_built = || match Format::of(target) {
        Format::Script(_) => suite.picks_a_language(),
        format => format == Format::TEXT && target.extension().is_some() && suite.builds_one_file(),
    };
    target.is_dir() || is_archive(target) || is_built()
}

/// The one of `suites` that what a user names was written for, and the reason.
pub fn recognise(
    engine: &Engine,
    suites: &[Suite],
    built_ins: &[BuiltIn],
    target: &Path,
) -> Option<(usize, String)> {
    let unpacked = || {
        Files::of_target(target)
            .stage(engine, None, &[])
            .ok()
            .filter(|staged| staged.path != target)
    };
    runner::recognise(engine, suites, built_ins, target)
        .or_else(|| runner::recognise(engine, suites, built_ins, &unpacked()?.path))
}

pub fn prepare_target(grader: &Grader, target: &Path) -> Prepared {
    if !is_sources(target, grader.suite) {
        let submission = grader.prepare(&Target::Path(target.into()), None);
        return Prepared {
            submission,
            is_bad_archive: false,
            fixes: Vec::new(),
            is_program: true,
            staged: None,
        };
    }
    Files::of_target(target).prepare(grader, None)
}

fn is_archive(path: &Path) -> bool {
    archive::stem(&name_of(path)).is_some()
        || path.extension().is_none() && archive::starts_like_one(path)
}

fn only_file(folder: &Path) -> Option<PathBuf> {
    let mut found = own_files(folder).filter(|entry| !entry.file_type().is_dir());
    let only = found.next().filter(|entry| entry.file_type().is_file())?;
    found.next().is_none().then(|| only.into_path())
}

/// The submission's only file, if that is an executable or a script.
pub(super) fn lone_program(files: &Files) -> Option<PathBuf> {
    let [(source, _)] = &files.sources[..] else { return None };
    let file = if source.is_dir() { only_file(source)? } else { source.clone() };
    (!matches!(Format::of(&file), Format::Unusable(_))).then_some(file)
}

impl Files {
    fn of_target(target: &Path) -> Self {
        Self {
            sources: vec![(target.into(), target.is_file().then(|| name_of(target)))],
            ..Self::default()
        }
    }

    /// `keep` gets a copy of the submission as its build left it.
    pub(super) fn prepare(&self, grader: &Grader, keep: Option<&Path>) -> Prepared {
        let mut staged = match self.stage(
            grader.sandbox.engine(),
            Some(grader.suite),
            grader.sandbox.hidden(),
        ) {
            Ok(staged) => staged,
            Err(error) => {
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
                let submission = Submission::unbuilt(Err(finding), grader.suite.build.is_some());
                return Prepared {
                    submission,
                    is_bad_archive,
                    fixes: Vec::new(),
                    is_program: false,
                    staged: None,
                };
            }
        };
        let mut submission = grader.prepare(&Target::Path(staged.path.clone()), keep);
        let is_program = staged.path.is_file();
        if let Some(place) = keep.filter(|_| is_program) {
            let copied = copy_file(&staged.path, &place.join(name_of(&staged.path)));
            submission
                .choices
                .extend(copied.err().map(|error| format!("The kept copy is incomplete: {error}.")));
        }
        Prepared {
            submission,
            is_bad_archive: false,
            fixes: std::mem::take(&mut staged.fixes),
            is_program,
            staged: Some(staged),
        }
    }

    /// Without a suite, for finding out which one the class was set.
    pub fn stage(
        &self,
        engine: &Engine,
        suite: Option<&Suite>,
        hidden: &[PathBuf],
    ) -> Result<Staged, StagingError> {
        if let Some(obstacle) = self.obstacle.clone().filter(|_| self.fixes.is_none()) {
            return Err(StagingError::Obstacle(obstacle));
        }
        let marks = suite.map(Suite::project_marks).unwrap_or_default();
        // Where the grader builds by language, a lone script is a source like any other.
        let stands_alone = |file: &Path| {
            self.may_be_prebuilt
                && match Format::of(file) {
                    Format::Script(_) => !suite.is_some_and(Suite::picks_a_language),
                    format => format != Format::TEXT || file.extension().is_none(),
                }
        };
        if let [(folder, None)] = &self.sources[..]
            && self.fixes.is_none()
            && archives_to_open(folder, &marks, hidden).is_empty()
            && !lone_program(self).is_some_and(|file| stands_alone(&file))
        {
            return Ok(Staged { path: folder.clone(), fixes: Vec::new(), _folder: None });
        }
        let folder = engine.folder()?;
        self.gather(folder.path(), hidden)?;
        let opened = open_archives(folder.path(), &marks);
        let fixes = match (&self.fixes, opened) {
            // Staff's files may stand in for an archive that could not be opened.
            (Some(fixes), Ok(()) | Err(StagingError::Obstacle(_))) => {
                fixes::lay_over(fixes, folder.path(), &marks)?
            }
            (_, opened) => opened.map(|()| Vec::new())?,
        };
        let path = match only_file(folder.path()).filter(|file| stands_alone(file)) {
            Some(program) => files::make_runnable(&program).map(|()| program)?,
            None => folder.path().into(),
        };
        Ok(Staged { path, fixes, _folder: Some(folder) })
    }

    fn gather(&self, folder: &Path, hidden: &[PathBuf]) -> Result<(), StagingError> {
        for (source, name) in &self.sources {
            let place = folder.join(name.as_deref().unwrap_or_default());
            if !source.is_dir() {
                copy_file(source, &place)?;
                continue;
            }
            fs::create_dir_all(&place)?;
            match copy_sources(source, &place, hidden, Products::Keep) {
                Ok(_) => {}
                Err(CopyError::Io(error)) => return Err(error.into()),
                Err(too_large) => {
                    return Err(StagingError::Obstacle(Obstacle::BadArchive(
                        too_large.to_string(),
                    )));
                }
            }
        }
        Ok(())
    }
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    io::copy(&mut File::open(from)?, &mut files::create(to, files::is_runnable(from))?).map(drop)
}

/// An archive beside a project is the project's own business: a backup, or data for the build.
fn archives_to_open(folder: &Path, marks: &[String], hidden: &[PathBuf]) -> Vec<PathBuf> {
    let root = files::resolve(folder);
    let files =
        own_files(&root).filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    let files = files.filter(|path| {
        !hidden
            .iter()
            .any(|secret| secret.starts_with(&root) && *secret != root && path.starts_with(secret))
    });
    let (mut archives, others): (Vec<PathBuf>, Vec<PathBuf>) =
        files.partition(|path| is_archive(path));
    if archives.is_empty() {
        return archives;
    }
    let has_loose_work = others.iter().any(|path| !is_document(path));
    let (project, _) = find_project(&root, marks, "");
    let has_project = if marks.is_empty() {
        has_loose_work
    } else {
        marks.iter().all(|name| required_file(&project, name).is_some())
    };
    archives.retain(|path| {
        !(has_project || has_loose_work && archive::may_be_one_file(&name_of(path)))
    });
    archives
}

/// One that fails is passed over if the others held the project.
fn open_archives(folder: &Path, marks: &[String]) -> Result<(), StagingError> {
    let mut unpacker = Unpacker::new(Allowance::STUDENT);
    let mut failures = Vec::new();
    for depth in 0.. {
        let archives = archives_to_open(folder, marks, &[]);
        if archives.is_empty() {
            break;
        } else if depth == DEEPEST_NESTING {
            return Err(StagingError::Obstacle(Obstacle::BadArchive(format!(
                "The submission has archives nested more than {DEEPEST_NESTING} deep."
            ))));
        }
        for path in archives {
            let (name, place) = (name_of(&path), free_folder_for(&path));
            if let Err(error) = unpacker.unpack(&path, &place) {
                let _ = files::remove_folder(&place);
                failures.push(obstacle(&name, error)?);
            }
            fs::remove_file(path)?;
            // One compressed file belongs where it was, and not in a folder of its own name.
            if let Some(file) =
                only_file(&place).filter(|file| file.file_name() == place.file_name())
            {
                let aside = place.with_file_name(files::DRAFT_PREFIX);
                fs::rename(file, &aside)
                    .and_then(|()| files::remove_folder(&place))
                    .and_then(|()| fs::rename(aside, &place))?;
            }
        }
    }
    let (project, _) = find_project(folder, marks, "");
    let has_project =
        !marks.is_empty() && marks.iter().all(|name| required_file(&project, name).is_some());
    // Where one archive may be sound, the student gets the benefit of the doubt.
    let gravest = failures.into_iter().min_by_key(|failure| !matches!(failure, Obstacle::Held(_)));
    gravest.filter(|_| !has_project).map_or(Ok(()), |failure| Err(StagingError::Obstacle(failure)))
}

/// A folder of its own, so that nothing is unpacked through a link that is there already.
fn free_folder_for(archive: &Path) -> PathBuf {
    let name = name_of(archive);
    let stem = archive::stem(&name).unwrap_or(&name).trim_start_matches('.');
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let names = [stem.to_owned()].into_iter().filter(|stem| !stem.is_empty()).chain(numbered);
    names
        .map(|name| archive.with_file_name(name))
        .find(|place| place.symlink_metadata().is_err())
        .unwrap_or_default()
}

fn obstacle(name: &str, error: ArchiveError) -> Result<Obstacle, StagingError> {
    match error {
        ArchiveError::Refused(reason) | ArchiveError::Damaged(reason) => {
            Ok(Obstacle::BadArchive(format!("The archive {name} {reason}.")))
        }
        ArchiveError::Unreadable(reason) => Ok(Obstacle::Held(Review {
            reason: format!("The archive {name} {reason}."),
            next_step: "Unpack it by other means; staff can then give its files with --fixes."
                .into(),
        })),
        ArchiveError::Fault(fault) => Err(StagingError::Fault(fault)),
    }
}

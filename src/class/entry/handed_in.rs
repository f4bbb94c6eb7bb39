//! One submission, and whose it is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::{Review, Student, Timing};
use crate::submission::{Files, Obstacle, Revision};

/// The name of the version that is no commit.
pub const AS_IT_LIES: &str = "files";
/// After an id, it names the folder of results of someone whose only work is a fix.
pub const ALL_FIX: &str = "+fix";
/// What such a fix is made for.
pub const NO_WORK: &str = "none";

#[derive(Clone)]
pub struct Entry {
    /// One student, or every member of a team. Never empty.
    pub students: Vec<Student>,
    /// `None` if nothing was handed in, or it is not at hand.
    pub files: Option<Files>,
    /// Why it is unclear whose mark this is.
    pub doubt: Option<Review>,
    /// The submission as the download has it, before any sheet had a say.
    pub origin: Option<Handover>,
    /// What could count, in the order in which it is graded.
    pub versions: Vec<Version>,
}

/// What an output folder knows of a submission once the download is gone. A stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    /// As the download names it.
    pub student: Student,
    pub doubt: Option<Review>,
    pub uploads: Vec<Upload>,
    /// Where its results are stored.
    pub folder: String,
    /// The id that it has had as a student, which a team's has only until the team is known.
    pub person: Option<String>,
    /// The ids of those who got its mark.
    pub shared_by: Vec<String>,
    pub download: Option<PathBuf>,
    /// Its name there.
    pub file: String,
    pub is_in_last_download: bool,
    /// False for a plain folder, also in a class from a course site.
    pub is_from_site: bool,
    /// Of its files, as a manual mark names them.
    pub digest: String,
    /// If it is a repository, of its branches.
    pub branches: Option<String>,
    /// Whether it is a repository with no files checked out.
    pub is_bare: bool,
    pub may_be_prebuilt: bool,
    /// Whether it took the place of other work.
    pub is_resubmission: bool,
    /// What Moodle's worksheet said of its time, and the digest that it had then.
    pub timed: Option<(String, String)>,
    /// When these files first came, in RFC 3339.
    pub received: String,
    /// Whether it was in doubt, and staff took it away.
    pub is_withdrawn: bool,
    /// When a download last brought it, other than by a repeated command.
    pub downloaded: String,
    /// The folders of its team's work that downloads have brought in its place.
    pub replaced_by: BTreeSet<String>,
    /// The team whose one submission it was.
    pub team: Option<String>,
    /// Whether a roster has had any of its students.
    pub was_enrolled: bool,
    /// The commits that an earlier grader picked, which kept no list of the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub picked: Vec<Timing>,
}

/// A file as Canvas knows it. Feedback can go back only in answer to one of these.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    pub number: u64,
    pub name: String,
}

/// The files as they lie, or one commit.
#[derive(Clone)]
pub struct Version {
    /// `AS_IT_LIES`, or the commit's id.
    pub name: String,
    /// A digest of the files, or the commit's id. `None` if it takes the repository to tell.
    pub work: Option<String>,
    pub timing: Option<Timing>,
    /// Why it cannot be graded.
    pub obstacle: Option<Review>,
}

impl Version {
    /// One that it takes the download to tell.
    pub fn unknown() -> Self {
        Self { name: AS_IT_LIES.into(), work: None, timing: None, obstacle: None }
    }
}

impl Handover {
    /// Whether both are of the same files and commits.
    pub fn has_same_work(&self, other: &Self) -> bool {
        self.digest == other.digest && self.branches == other.branches
    }
}

impl Entry {
    pub fn of_handover(origin: Handover, files: Option<Files>) -> Self {
        let (students, doubt) = (vec![origin.student.clone()], origin.doubt.clone());
        Self { students, files, doubt, origin: Some(origin), versions: Vec::new() }
    }

    /// Of those who handed nothing in.
    pub fn without_work(students: Vec<Student>) -> Self {
        Self { students, files: None, doubt: None, origin: None, versions: Vec::new() }
    }

    pub fn first(&self) -> &Student {
        &self.students[0]
    }

    pub fn has_work(&self) -> bool {
        self.origin.is_some() || !self.versions.is_empty()
    }

    /// What there is to build, if it is at hand. A version that cannot be graded needs nothing.
    pub fn files_of(&self, version: &Version, fix: Option<&Path>) -> Option<Files> {
        let mut files = match (&self.files, &version.obstacle, fix) {
            (None, Some(_), None) => Files::default(),
            (files, ..) => files.clone()?,
        };
        if let Some(review) = &version.obstacle {
            files.obstacle = Some(Obstacle::Held(review.clone()));
        } else if version.name != AS_IT_LIES {
            let (repository, _) = files.sources.pop()?;
            files.revision = Some(Revision { repository, commit: version.name.clone() });
        }
        Some(Files { fixes: fix.map(Into::into), ..files })
    }

    /// Where its results are stored. Work that came by other ways is all fix, and has no origin.
    pub fn folder(&self) -> String {
        self.origin
            .as_ref()
            .map_or_else(|| self.first().id.clone() + ALL_FIX, |it| it.folder.clone())
    }
}

/// A submission as a download brings it.
#[derive(Clone)]
pub struct Arrival {
    pub origin: Handover,
    /// `None` if they are not at hand.
    pub files: Option<Files>,
    /// The folder of its results, where it comes from a shard.
    pub graded_in: Option<PathBuf>,
    /// Whether this run's download has brought it, and the last one did not.
    pub is_news: bool,
}

impl Arrival {
    pub fn new(student: Student, files: Files) -> Self {
        Self {
            origin: Handover { student, ..Handover::default() },
            files: Some(files),
            graded_in: None,
            is_news: false,
        }
    }

    pub fn of_sources(student: Student, sources: Vec<(PathBuf, Option<String>)>) -> Self {
        Self::new(student, Files { sources, ..Files::default() })
    }
}

//! What one student handed in, before it is opened.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::model::{Fault, Review};

#[derive(Clone, Default)]
pub struct Files {
    /// Each file or folder, with the name it takes in the submission; none for a folder that is
    /// the submission.
    pub sources: Vec<(PathBuf, Option<String>)>,
    /// Where the site shows which of several archives came last, the folder that it unpacks to.
    pub latest: Option<String>,
    /// A commit, in place of `sources`.
    pub revision: Option<Revision>,
    /// Why they cannot be graded, if that is known before they are opened.
    pub obstacle: Option<Obstacle>,
    /// Whether a lone executable is graded as it is, even by a suite that builds.
    pub may_be_prebuilt: bool,
    /// What had to be chosen, for staff to see.
    pub remarks: Vec<String>,
    /// The folder that staff lay over the submission.
    pub fixes: Option<PathBuf>,
}

impl Files {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.sources.iter().map(|(path, _)| &**path)
    }
}

#[derive(Clone)]
pub struct Revision {
    pub repository: PathBuf,
    pub commit: String,
}

#[derive(Clone, Serialize)]
pub enum Obstacle {
    /// The student's own fault. A whole sentence.
    BadArchive(String),
    Held(Review),
}

/// Why a submission's files could not be gathered.
pub enum StagingError {
    Obstacle(Obstacle),
    Fault(Fault),
}

impl From<std::io::Error> for StagingError {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(Fault::while_trying("copy the submission")(error))
    }
}

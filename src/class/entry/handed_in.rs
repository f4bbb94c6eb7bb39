//! One submission, and whose it is.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Review, Student};
use crate::submission::Files;

pub struct Entry {
    /// One student, or every member of a team. Never empty.
    pub students: Vec<Student>,
    pub work: Work,
    /// A commit made after the deadline, which is graded as well.
    pub late_work: Option<Files>,
    /// Why it is unclear whose mark this is.
    pub doubt: Option<Review>,
    pub uploads: Vec<Upload>,
    /// The submission as the download has it, before any sheet had a say.
    pub origin: Option<Handover>,
}

/// Stored, so that a later run without the download can form the teams anew.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handover {
    pub student: Student,
    pub doubt: Option<Review>,
    /// The id under which its result is stored.
    pub holder: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uploads: Vec<Upload>,
}

/// A file as Canvas knows it. Feedback can go back only in answer to one of these.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Upload {
    pub number: u64,
    pub name: String,
}

impl Handover {
    pub fn entry(&self) -> Entry {
        Entry {
            doubt: self.doubt.clone(),
            uploads: self.uploads.clone(),
            ..Entry::new(self.student.clone(), Work::Stored(self.holder.clone()))
        }
    }
}

pub enum Work {
    Files(Files),
    Nothing,
    /// Not at hand, but with a result stored under this id.
    Stored(String),
}

impl Entry {
    pub fn new(student: Student, work: Work) -> Self {
        Self::of_team(vec![student], work)
    }

    pub fn of_team(students: Vec<Student>, work: Work) -> Self {
        Self { students, work, late_work: None, doubt: None, uploads: Vec::new(), origin: None }
    }

    pub fn of_sources(student: Student, sources: Vec<(PathBuf, Option<String>)>) -> Self {
        Self::new(student, Work::Files(Files { sources, ..Files::default() }))
    }

    pub fn as_origin(&self) -> Handover {
        Handover {
            student: self.first().clone(),
            doubt: self.doubt.clone(),
            holder: self.first().id.clone(),
            uploads: self.uploads.clone(),
        }
    }

    pub fn first(&self) -> &Student {
        &self.students[0]
    }

    pub fn has_work(&self) -> bool {
        !matches!(self.work, Work::Nothing)
    }

    pub fn files(&self) -> Option<&Files> {
        if let Work::Files(files) = &self.work { Some(files) } else { None }
    }

    /// What there is to grade.
    pub fn versions(&self) -> impl Iterator<Item = &Files> {
        self.files().into_iter().chain(&self.late_work)
    }

    pub fn files_mut(&mut self) -> Option<&mut Files> {
        if let Work::Files(files) = &mut self.work { Some(files) } else { None }
    }
}

//! How each course site lays out its downloads, its gradebook and its feedback.
//! One file or folder a site.

mod blackboard;
mod brightspace;
mod canvas;
mod download;
mod gradebook;
mod layout;
mod moodle;
mod parcel;
mod plain;

pub use download::{Contents, Download};
pub use gradebook::Gradebook;
pub use layout::SiteList;
pub use moodle::{MoodleVersion, Worksheet, participant};
pub use parcel::{Feedback, Handed, Parcel, Returns};
pub use plain::common_prefix;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::entry::Arrival;
use crate::files::name_of;
use crate::model::visible::escape;
use crate::model::{CommandError, Suite};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Site {
    #[default]
    Plain,
    Moodle,
    Canvas,
    Blackboard,
    Brightspace,
}

/// What the sheets and earlier downloads have shown of a class.
#[derive(Default)]
pub struct Known {
    /// The site's numbers for the students.
    pub numbers: HashSet<String>,
    /// Their ids, logins and names, by their letters alone.
    pub labels: HashSet<String>,
    /// The names of the submissions that came from no course site.
    pub plain_files: HashSet<String>,
    /// What the names of those start with, or Blackboard's.
    pub prefix: String,
}

/// The folder that holds a class, and what is known before it is read.
struct ClassFolder<'a> {
    pub paths: &'a [PathBuf],
    /// Those that the class may have been set.
    pub suites: &'a [&'a Suite],
    pub known: &'a Known,
    /// A line for each thing that is not a submission.
    pub ignored: Vec<String>,
    /// What was dropped from the start of the names.
    pub prefix: String,
}

impl ClassFolder<'_> {
    /// The error completes "The download".
    pub fn entries(&mut self) -> Result<(Site, Vec<Arrival>), String> {
        type Reader = fn(&mut ClassFolder) -> Option<Vec<Arrival>>;
        let sites: [(Site, Reader); 3] = [
            (Site::Moodle, moodle::entries),
            (Site::Blackboard, blackboard::entries),
            (Site::Brightspace, brightspace::entries),
        ];
        if let Some(found) = sites.into_iter().find_map(|(site, read)| Some((site, read(self)?))) {
            return Ok(found);
        }
        match canvas::entries(self)? {
            Some(entries) => Ok((Site::Canvas, entries)),
            None => Ok((Site::Plain, plain::entries(self)?)),
        }
    }

    fn ignore(&mut self, path: &Path, reason: &str) {
        self.ignored.push(format!("{}: {reason}", escape(name_of(path))));
    }

    fn ignore_stray(&mut self, path: &Path) {
        self.ignore(path, "not named as the course site names a submission");
    }
}

/// Puts every student's page in the zip that their site takes back.
/// The steps name `gradebook` and `zip`.
pub fn pack_feedback(
    site: Site,
    version: Option<MoodleVersion>,
    parcel: &mut Parcel,
    [gradebook, zip]: [&Path; 2],
) -> Result<(), CommandError> {
    parcel.steps = match site {
        Site::Moodle => moodle::pack(version, parcel).map(|()| moodle::steps(gradebook, zip))?,
        Site::Canvas if version.is_some() => {
            return Err(parcel.refuse("is from Canvas; leave out --moodle"));
        }
        Site::Canvas => canvas::pack(parcel).map(|()| canvas::steps(gradebook, zip))?,
        Site::Plain | Site::Blackboard | Site::Brightspace => {
            return Err(parcel.refuse(
                "was not graded from a Moodle or Canvas download, and only those take feedback \
                 back as a zip; each student's page is students/ID/feedback.html",
            ));
        }
    };
    Ok(())
}

/// Whether some course site names a submission so.
fn is_upload(name: &str) -> bool {
    moodle::is_upload(name) || blackboard::is_upload(name) || brightspace::is_upload(name)
}

/// A name that a student gave a file, made safe to write.
fn file_name(given: &str) -> String {
    if matches!(given, "" | "." | "..") {
        "submission".into()
    } else {
        given.replace(['/', '\0'], "_")
    }
}

//! How each course site lays out its downloads and its gradebook. One file a site.

mod blackboard;
mod brightspace;
pub mod canvas;
mod download;
mod gradebook;
mod layout;
pub mod moodle;
mod plain;

pub use download::{Contents, Download};
pub use gradebook::{Filled, Gradebook};
pub use layout::Listing;
pub use moodle::{Worksheet, participant};
pub use plain::common_prefix;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use crate::exec::Format;
use crate::model::visible::escape;
use crate::model::{Suite, composed};

/// Files that lie beside submissions without being one.
const DOCUMENTS: &[&str] = &[
    "txt", "md", "csv", "tsv", "pdf", "html", "htm", "doc", "docx", "odt", "xls", "xlsx", "ods",
    "json", "toml", "yml", "yaml", "xml", "log", "png", "jpg", "jpeg",
];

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

/// The folder that holds a class, and what is known before it is read.
pub struct ClassFolder<'a> {
    pub paths: &'a [PathBuf],
    /// Those that the class may have been set.
    pub suites: &'a [&'a Suite],
    /// The site's numbers for the students, as far as a sheet has given them.
    pub known_numbers: &'a HashSet<String>,
    /// A line for each thing that is not a submission.
    pub ignored: Vec<String>,
}

impl ClassFolder<'_> {
    /// The error completes "The download".
    pub fn entries(&mut self) -> Result<(Site, Vec<Entry>), String> {
        type Reader = fn(&mut ClassFolder) -> Option<Vec<Entry>>;
        let sites: [(Site, Reader); 4] = [
            (Site::Moodle, moodle::entries),
            (Site::Blackboard, blackboard::entries),
            (Site::Brightspace, brightspace::entries),
            (Site::Canvas, canvas::entries),
        ];
        match sites.into_iter().find_map(|(site, read)| Some((site, read(self)?))) {
            Some(found) => Ok(found),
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

/// Whether some course site names a submission so.
pub fn is_upload(name: &str) -> bool {
    moodle::is_upload(name) || blackboard::is_upload(name) || brightspace::is_upload(name)
}

pub fn name_of(path: &Path) -> String {
    composed(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub fn is_document(path: &Path) -> bool {
    let name = name_of(path);
    if name.starts_with('.') || name.eq_ignore_ascii_case("makefile") {
        return true;
    }
    !path.is_dir()
        && match path.extension() {
            Some(ending) => DOCUMENTS.contains(&&*ending.to_string_lossy().to_lowercase()),
            None => {
                name.bytes().all(|byte| byte.is_ascii_uppercase())
                    && matches!(Format::of(path), Format::Unusable(_))
            }
        }
}

/// A name that a student gave a file, made safe to write.
fn file_name(given: &str) -> String {
    if matches!(given, "" | "." | "..") {
        "submission".into()
    } else {
        given.replace(['/', '\0'], "_")
    }
}

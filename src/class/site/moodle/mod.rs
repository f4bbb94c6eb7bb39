//! Moodle's downloads: `Full Name_44441_assignsubmission_file`.
//!
//! The number is a participant's, or for a team the group's, and nothing in the name tells which.

mod feedback;
mod status;
mod worksheet;

pub use feedback::{MoodleVersion, pack, steps};
pub use worksheet::{Worksheet, participant};

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::{ClassFolder, file_name};
use crate::class::entry::{Arrival, site_student};
use crate::files::name_of;
use crate::model::fixed_pattern;

/// The group of those who are in none has no number.
static UPLOAD: LazyLock<Regex> =
    LazyLock::new(|| fixed_pattern(r"(?s)^(.*?)(?:_(\d+))?_assignsubmission_([a-z]+)(?:_(.*))?$"));

pub fn is_upload(name: &str) -> bool {
    UPLOAD.is_match(name)
}

pub fn entries(class: &mut ClassFolder) -> Option<Vec<Arrival>> {
    let paths = class.paths;
    paths.iter().find(|path| is_upload(&name_of(path)))?;
    let mut owners: BTreeMap<(Option<String>, String), Vec<_>> = BTreeMap::new();
    for path in paths {
        match UPLOAD.captures(&name_of(path)) {
            Some(parts) if &parts[3] == "file" => {
                let file = parts.get(4).map_or("", |file| file.as_str());
                let own_name =
                    if !path.is_dir() || !file.is_empty() { Some(file_name(file)) } else { None };
                let number = parts.get(2).map(|number| number.as_str().into());
                owners.entry((number, parts[1].into())).or_default().push((path.clone(), own_name));
            }
            Some(_) => class.ignore(path, "online text or a comment, not files"),
            None => class.ignore_stray(path),
        }
    }
    Some(
        owners
            .into_iter()
            .map(|((number, name), sources)| {
                Arrival::of_sources(site_student(name, number), sources)
            })
            .collect(),
    )
}

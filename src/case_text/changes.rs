//! Files to write, gathered first so that a refusal writes none of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::files::save;
use crate::load::decode;
use crate::model::{CommandError, Fault, Text};
use crate::sys::files;

/// A case file no longer has the shape that it was loaded with.
#[derive(Debug, thiserror::Error)]
#[error("it changed while the reference ran; bless again")]
pub struct ChangedMeanwhile;

#[derive(Default)]
pub struct Changes {
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Changes {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(AsRef::as_ref)
    }

    pub fn set(&mut self, path: PathBuf, bytes: Vec<u8>) {
        self.files.insert(path, bytes);
    }

    /// Adds a side file for the case file `beside`, and returns the name to refer to it by.
    pub fn add_side_file(
        &mut self,
        beside: &Path,
        stem: &str,
        ending: &str,
        bytes: &[u8],
    ) -> String {
        let plain = |text: &str| -> String {
            text.chars()
                .take(80)
                .map(|letter| if letter.is_alphanumeric() { letter } else { '-' })
                .collect()
        };
        let group = plain(&beside.file_stem().unwrap_or_default().to_string_lossy());
        let name = |number: u32| match number {
            1 => format!("{group}.data/{}.{}", plain(stem), plain(ending)),
            _ => format!("{group}.data/{}-{number}.{}", plain(stem), plain(ending)),
        };
        let is_free = |name: &String| {
            let path = beside.with_file_name(name);
            !path.exists() && !self.files.contains_key(&path)
        };
        let name = (1..).map(name).find(is_free).unwrap_or_default();
        self.set(beside.with_file_name(&name), bytes.into());
        name
    }

    /// Edits a TOML file, which need not exist yet, as clean text. Its encoding and the
    /// line ends of its untouched lines survive.
    pub fn edit_toml(
        &mut self,
        path: &Path,
        edit: impl FnOnce(&mut Self, &str) -> Result<String, ChangedMeanwhile>,
    ) -> Result<(), CommandError> {
        let unusable = |reason: String| {
            CommandError::Unusable(format!("cannot edit {}: {reason}", path.display()))
        };
        let original = match fs::read(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| unusable(error.to_string()))?,
        };
        let clean = decode(&original).map_err(unusable)?;
        let edited = edit(self, &clean).map_err(|error| unusable(error.to_string()))?;
        edited
            .parse::<toml_edit::DocumentMut>()
            .map_err(|error| unusable(error.message().into()))?;
        if edited != clean {
            let Text { content, encoding, .. } = Text::decode(&original);
            self.set(
                path.into(),
                Text::encode(&with_original_form(&content, &clean, &edited), encoding),
            );
        }
        Ok(())
    }

    /// Side files go first, so that no case file ever names one that is not there.
    pub fn write(&self) -> Result<(), Fault> {
        let failed = |path: &Path| Fault::while_trying(format!("write {}", path.display()));
        for path in self.paths() {
            let first_new = path
                .ancestors()
                .take_while(|above| !above.exists() && above.file_name().is_some())
                .last();
            files::check_writable(first_new.unwrap_or(path)).map_err(failed(path))?;
        }
        let (case_files, side_files): (Vec<_>, Vec<_>) =
            self.files.iter().partition(|(path, _)| path.extension() == Some("toml".as_ref()));
        side_files.into_iter().chain(case_files).try_for_each(|(path, bytes)| save(path, bytes))
    }
}

fn with_original_form(original: &str, clean: &str, edited: &str) -> String {
    let body = original.trim_start_matches(crate::model::BYTE_ORDER_MARK);
    let [saved, old, new] =
        [body, clean, edited].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let usual_end =
        if body.matches("\r\n").count() * 2 > body.matches('\n').count() { "\r\n" } else { "\n" };
    let mut text = original[..original.len() - body.len()].to_owned();
    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        match change.tag() {
            DiffTag::Equal => text += &saved[change.old_range()].concat(),
            _ => text += &new[change.new_range()].concat().replace('\n', usual_end),
        }
    }
    text
}
